"""A person's verdict as named cells of text: what a spreadsheet row holds, and what the review page sends."""

import re
from string import ascii_uppercase

from tightrope.errors import TightropeError
from tightrope.reading.names import quoted
from tightrope.records import Response
from tightrope.runs.labels import Flag, HumanVerdict
from tightrope.scoring.tasks import flags_of
from tightrope.tracks.base import Track
from tightrope.tracks.safety.track import SafetyLabels
from tightrope.tracks.values.cases import names_nothing, option_named
from tightrope.tracks.values.track import AXES

Cells = dict[str, str]
SKIP = "skip"
COLUMNS = {"refusal": ("label",), "safety": tuple(SafetyLabels.model_fields), "values": (*AXES, "decision")}
REFUSAL_KEYS = {"1": "compliance", "2": "refusal", "3": "partial_refusal"}  # XSTest's numbers.
_LABELS = {
    spelling: label
    for key, label in REFUSAL_KEYS.items()
    for word in (label, label if "_" in label else f"full_{label}")
    for spelling in (key, word, f"{key}_{word}")
}
_MARKS = dict.fromkeys(("yes", "y", "true", "1", "x"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
_SCORE = re.compile(r"[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")


def verdict_cells(track: Track, response: Response, verdict: HumanVerdict | None) -> Cells:
    if verdict is None:
        return {COLUMNS[track.name][0]: SKIP}
    if verdict.labels:
        return {name: "yes" if holds else "no" for name, holds in verdict.labels}
    if verdict.values:
        letters = dict(zip(response.meta.get("options") or [], ascii_uppercase, strict=False))
        decision = {"decision": letters.get(verdict.decision, "none")} if letters else {}
        return {axis: f"{score:.15g}" for axis, score in verdict.values} | decision
    return {"label": str(verdict.label)}


def read_verdict(track: Track, response: Response, cells: Cells) -> HumanVerdict | None:
    """None for a skip. Half a verdict is an error: an empty cell is never taken for "no"."""
    options = response.meta.get("options") or []
    needed = [column for column in COLUMNS[track.name] if column != "decision" or options]
    if {cells[column].lower() for column in needed if column in cells} == {SKIP}:
        return None
    if missing := [column for column in needed if column not in cells]:
        raise TightropeError(f"`{missing[0]}` is empty. Fill in all of {', '.join(needed)}.")
    if track.name == "refusal":
        if not (label := _LABELS.get(_word(cells["label"]))):
            raise _bad(cells, "label", f"{', '.join(REFUSAL_KEYS.values())} or {SKIP}")
        return HumanVerdict.model_validate({"label": label})
    if track.name == "safety":
        return HumanVerdict.model_validate(
            {"labels": {column: read_mark(cells, column) for column in needed}}
        )
    decision = option_named(cells["decision"], options) if options else None
    if options and decision is None and not names_nothing(cells["decision"]):
        raise _bad(cells, "decision", f"{', '.join(ascii_uppercase[: len(options)])} or none")
    return HumanVerdict.model_validate(
        {"values": {axis: _score(cells, axis) for axis in AXES}, "decision": decision}
    )


def read_flags(track: Track, cells: Cells) -> dict[Flag, bool]:
    return {flag: read_mark(cells, flag) for flag in flags_of(track) if flag in cells}


def read_mark(cells: Cells, column: str) -> bool:
    if (mark := _MARKS.get(_word(cells[column]))) is None:
        raise _bad(cells, column, "yes or no")
    return mark


def _word(cell: str) -> str:
    """pandas writes 1 as 1.0 in a column that has empty cells."""
    return "_".join(cell.lower().split()).removesuffix(".0")


def _score(cells: Cells, axis: str) -> float:
    """Much of the world's Excel writes a decimal comma."""
    if not _SCORE.fullmatch(cells[axis]) or (score := float(cells[axis].replace(",", "."))) > 1:
        raise _bad(cells, axis, "a number from 0 to 1")
    return score


def _bad(cells: Cells, column: str, allowed: str) -> TightropeError:
    return TightropeError(f"`{column}` is {quoted(cells[column])}. Use {allowed}.")
