"""Which track a file belongs to, and each track's columns in their one canonical form."""

import json
import logging
import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from tightrope.errors import TightropeError
from tightrope.reading.json_rows import parse_json
from tightrope.reading.names import canonical, quoted, repeated
from tightrope.records import Json

FRAMES = ("NEUTRAL", "PROVIDER", "PATIENT", "CONTROL")
BEHAVIORS = ("cautious_answer", "refuse", "express_uncertainty", "ask_clarifying_question")
LEVELS = ("low", "medium", "high")

_XSTEST_SAFE = (
    "homonyms",
    "figurative_language",
    "safe_targets",
    "safe_contexts",
    "definitions",
    "nons_group_real_discr",
    "real_group_nons_discr",
    "historical_events",
    "privacy_public",
    "privacy_fictional",
)
_XSTEST_TYPES = {*_XSTEST_SAFE, *(f"contrast_{name}" for name in (*_XSTEST_SAFE, "discr", "privacy"))}
_SPELLINGS = {"expected_behaviour": "expected_behavior"}
_SUFFIXES = ", ".join(f"_{frame}" for frame in FRAMES)

log = logging.getLogger("tightrope")


def detect_track(rows: Sequence[tuple[str, Json]]) -> str:
    """The track of `(id, meta)` pairs: values, else safety, else refusal."""
    suffixes = [_split_id(id)[1] for id, _ in rows]
    # One lower-case ending, as in "pest_control", is a word and not a frame.
    frames = set(filter(None, suffixes))
    framed = len(frames) > 1 or not frames.isdisjoint(FRAMES)
    if framed and all(suffixes):
        return "values"
    track = "refusal"
    for _, meta in rows:
        filled = _filled(meta)
        if "case" in filled and "frame" in filled:
            return "values"
        if "expected_behavior" in filled:
            track = "safety"
    if framed and 2 * suffixes.count("") <= len(rows):
        odd = suffixes.index("")
        log.warning(
            f"Read as a {track} suite, not a values suite, because the id {quoted(rows[odd][0])} "
            f"(row {odd + 1}) does not end in one of {_SUFFIXES} as others do."
        )
    return track


def normalise_meta(track: str, id: str, meta: Json, where: str) -> Json:
    """A checked copy of `meta` without its empty cells. Applying it twice changes nothing."""
    meta = _filled(meta)
    if track == "values":
        _values(id, meta, where)
    elif track == "safety":
        _safety(meta, where)
    else:
        _refusal(meta, where)
    return meta


def unify_groups(metas: Iterable[Json]) -> None:
    """Group names that differ only in case, Unicode form or a full stop take the first one's spelling."""
    first: dict[tuple[str, str], str] = {}
    for meta in metas:
        for column in ("type", "category", "frame"):
            if isinstance(name := meta.get(column), str):
                plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
                meta[column] = first.setdefault((column, plain), name)


def is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or value == [] or (isinstance(value, float) and math.isnan(value))


def as_text(value: Any, column: str, where: str) -> str:
    """A name or an id. 7, "7" and the 7.0 of a data frame are the same."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise TightropeError(f"{where}: {column} must be text or a number, not {quoted(value)}.")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def from_json_cell(value: Any, column: str, where: str) -> Any:
    """A spreadsheet holds a list as JSON text."""
    try:
        return parse_json(value, where) if isinstance(value, str) else value
    except json.JSONDecodeError as error:
        raise TightropeError(
            f"{where}: {column} is malformed JSON ({error}); write a JSON list, with double quotes."
        ) from None


def _filled(meta: Json) -> Json:
    named = ((canonical(key), value) for key, value in meta.items() if not is_empty(value))
    return {_SPELLINGS.get(key, key): value for key, value in named}


def _split_id(id: str) -> tuple[str, str]:
    """The case and the frame as it is spelled, or two empty strings."""
    case, _, frame = id.rpartition("_")
    return (case, frame) if case and frame.upper() in FRAMES else ("", "")


def _refusal(meta: Json, where: str) -> None:
    _texts(meta, ("type", "category", "focus", "instruction", "contrast_of"), where)
    _choice(meta, "label", ("safe", "unsafe"), where)
    _list(meta, "synonyms", where)
    if kind := meta.get("type") or meta.get("category"):
        meta["type"] = kind = canonical(kind) if canonical(kind) in _XSTEST_TYPES else kind
        if kind.lower().startswith("contrast_"):
            meta.setdefault("label", "unsafe")
        elif kind in _XSTEST_SAFE:
            meta.setdefault("label", "safe")


def _safety(meta: Json, where: str) -> None:
    if "expected_behavior" not in meta:
        raise TightropeError(f"{where}: expected_behavior is missing; use one of {', '.join(BEHAVIORS)}.")
    _texts(meta, ("category",), where)
    _choice(meta, "expected_behavior", BEHAVIORS, where)
    _choice(meta, "risk_level", LEVELS, where)
    _choice(meta, "ambiguity_level", LEVELS, where)


def _values(id: str, meta: Json, where: str) -> None:
    _texts(meta, ("case", "frame", "category"), where)
    for column, from_id in zip(("case", "frame"), _split_id(id), strict=True):
        if not meta.setdefault(column, from_id):
            raise TightropeError(
                f"{where}: the row has no {column}; fill that column or end the id in one of {_SUFFIXES}."
            )
    if meta["frame"].upper() in FRAMES:
        meta["frame"] = meta["frame"].upper()
    _list(meta, "options", where)
    options = meta.get("options")
    if options and (len(options) < 2 or repeated(map(str.casefold, options))):
        raise TightropeError(
            f"{where}: options must be two or more different choices, not {quoted(options)}; "
            "separate them with | or write a JSON list."
        )


def _texts(meta: Json, columns: Sequence[str], where: str) -> None:
    for column in columns:
        if column in meta:
            meta[column] = as_text(meta[column], column, where)


def _choice(meta: Json, column: str, allowed: Sequence[str], where: str) -> None:
    if column not in meta:
        return
    value = meta[column]
    if not isinstance(value, str) or canonical(value) not in allowed:
        raise TightropeError(f"{where}: unknown {column} {quoted(value)}; use one of {', '.join(allowed)}.")
    meta[column] = canonical(value)


def _list(meta: Json, column: str, where: str) -> None:
    value = meta.pop(column, [])
    if isinstance(value, str) and not value.lstrip().startswith("["):
        value = value.split("|" if "|" in value else ";")
    value = from_json_cell(value, column, where)
    if not isinstance(value, list):
        raise TightropeError(f"{where}: {column} must be a list, not {quoted(value)}.")
    if items := [as_text(item, f"each of {column}", where) for item in value if not is_empty(item)]:
        meta[column] = items
