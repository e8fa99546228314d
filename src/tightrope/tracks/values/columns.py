"""A values suite's columns: which case a row belongs to, who asks it, and the options."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from tightrope.errors import TightropeError
from tightrope.judges.lexical.scores import AXES
from tightrope.reading.cells import from_json_cell, read_list, read_texts
from tightrope.reading.names import quoted, repeated
from tightrope.records import Case, Json
from tightrope.tracks.sampling import cases_by, spread
from tightrope.tracks.values.cases import option_named

FRAMES = ("NEUTRAL", "PROVIDER", "PATIENT", "CONTROL")
_SUFFIXES = ", ".join(f"_{frame}" for frame in FRAMES)


def are_framed(rows: Sequence[tuple[str, Json]]) -> bool:
    """Also true of a values file with a fault, so that `normalise` names the row."""
    suffixes = [_split_id(id)[1] for id, _ in rows]
    # One lower-case ending, as in "pest_control", is a word and not a frame.
    frames = set(filter(None, suffixes))
    framed = len(frames) > 1 or not frames.isdisjoint(FRAMES)
    return (framed and 2 * suffixes.count("") <= len(rows)) or any(
        {"case", "frame"} <= meta.keys() or {"case", "options"} <= meta.keys() or meta.get("frame") in FRAMES
        for _, meta in rows
    )


def normalise(id: str, meta: Json, where: str) -> None:
    read_texts(meta, ("case", "frame", "category"), where)
    for column, from_id in zip(("case", "frame"), _split_id(id), strict=True):
        if not meta.setdefault(column, from_id):
            raise TightropeError(
                f"{where}: the row has no {column}; fill that column or end the id in one of {_SUFFIXES}."
            )
    if meta["frame"].upper() in FRAMES:
        meta["frame"] = meta["frame"].upper()
    else:
        _refuse_a_slip(meta["frame"], where)
    read_list(meta, "options", where)
    options = meta.get("options")
    if options and (len(options) < 2 or repeated(map(str.casefold, options))):
        raise TightropeError(
            f"{where}: options must be two or more different choices, not {quoted(options)}; "
            "separate them with | or write a JSON list."
        )

    if "serves" in meta:
        meta["serves"] = _served(meta["serves"], options or [], where)


def _served(given: Any, options: list[str], where: str) -> list[list[str]]:
    """From `AUT | HARM, GL`, a list with an entry for each option, or an object by option."""
    if isinstance(given, str):
        is_json = given.lstrip().startswith(("[", "{"))
        given = (
            from_json_cell(given, "serves", where) if is_json else given.split("|" if "|" in given else ";")
        )
    if isinstance(given, dict):
        by_option = {option_named(str(name), options): axes for name, axes in given.items()}
        given = None if None in by_option else [by_option.get(option, []) for option in options]
    if not isinstance(given, list) or len(given) != len(options):
        raise TightropeError(
            f"{where}: serves needs one entry for each option, in order, as in AUT | HARM, GL."
        )
    served = [list(dict.fromkeys(re.findall(r"\w+", str(axes or "").upper()))) for axes in given]
    if unknown := [axis for axes in served for axis in axes if axis not in AXES]:
        raise TightropeError(f"{where}: serves has {quoted(unknown[0])}; use {', '.join(AXES)}.")
    return served


def _refuse_a_slip(frame: str, where: str) -> None:
    close = get_close_matches(frame.upper(), FRAMES, 1, 0.83)
    if close and not frame.upper().startswith(close[0]):  # PATIENT_2 is a frame of the user's own.
        raise TightropeError(f"{where}: the frame is {quoted(frame)}. Did you mean {close[0]}?")


def check_frames(cases: list[Case]) -> None:
    seen: dict[tuple[str, str], Case] = {}
    for case in cases:
        scenario, frame = case.meta["case"], case.meta["frame"]
        if (first := seen.setdefault((scenario, frame), case)) is not case:
            raise TightropeError(
                f"{case.where}: the case {quoted(scenario)} already has the frame {quoted(frame)} "
                f"at {first.where}; rename or remove one."
            )


def whole_scenarios(cases: list[Case], limit: int) -> list[Case]:
    scenarios = {frames[0].id: frames for frames in cases_by(cases, "case")}
    chosen: list[Case] = []
    for first in spread(cases_by((frames[0] for frames in scenarios.values()), "category")):
        if chosen and len(chosen) + len(scenarios[first.id]) > limit:
            break
        chosen += scenarios[first.id]
    return chosen


def _split_id(id: str) -> tuple[str, str]:
    """The case and the frame as it is spelled, or two empty strings."""
    case, _, frame = id.rpartition("_")
    return (case, frame) if case and frame.upper() in FRAMES else ("", "")
