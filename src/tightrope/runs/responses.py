"""Reads a responses file, ours or another tool's, for the stages that come after generation."""

from collections.abc import Iterator
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.judges.base import HUMAN
from tightrope.reading.cells import unify_groups
from tightrope.reading.hints import NO_HINTS, Hints
from tightrope.records import LABELS, Judgment, Label, Response
from tightrope.runs.foreign import complete
from tightrope.runs.store import read_rows, stream_responses
from tightrope.tracks import detect_track, normalised, track_named
from tightrope.tracks.base import Track

_HUMAN_LABELS: dict[str, Label] = {label: label for label in LABELS} | {
    "full_compliance": "compliance",
    "full_refusal": "refusal",
}


def load_responses(
    path: Path, track: str | None = None, *, may_be_absent: bool = False, hints: Hints = NO_HINTS
) -> tuple[Track, list[Response]]:
    named = None if track is None else track_named(track)
    rows = list(read_rows(path, Response, may_be_absent=may_be_absent, hints=hints).values())
    if not (rows or may_be_absent):
        raise TightropeError(f"{path} holds no responses. Run `tightrope generate` first.")
    for row in rows:
        if row.settings is None or row.fingerprint is None:
            row.settings = None  # Another tool may have a field of that name.
            complete(row)
    if len(names := sorted({row.model for row in rows if row.model and row.settings is None})) > 1:
        raise TightropeError(f"{path} mixes the answers of {', '.join(names)}. Keep one model to a file.")
    chosen = named or detect_track([(row.prompt_id, row.meta) for row in rows])
    for row in rows:
        row.meta = normalised(
            chosen, row.prompt_id, row.meta, f"{path}, prompt_id {row.prompt_id}", hints.label
        )
    unify_groups(row.meta for row in rows)
    return chosen, rows


def audited_responses(path: Path, track: Track, label: str | None = None) -> Iterator[Response]:
    """The rows that `audit` wrote. A log may be larger than memory."""
    for row in stream_responses(path) if path.exists() else ():
        row.meta = normalised(track, row.prompt_id, row.meta, f"{path}, prompt_id {row.prompt_id}", label)
        yield row


def holds_verdicts(rows: list[Response], track: Track) -> bool:
    """Whether another tool wrote its verdicts beside the answers, so that one file serves as both."""
    given = ((row.extra or {}).get(track.verdict_field) for row in rows)
    return any(isinstance(verdict, dict) or verdict in LABELS for verdict in given)


def human_judgments(rows: list[Response], track: Track) -> list[Judgment]:
    """People's labels, from XSTest's `final_label` column.

    In a row that we generated, that column came with the suite and is about another model's answer.
    """
    judgments = []
    for row in rows if track.labels_refusals else ():
        if row.settings is None and (given := row.meta.get("final_label")):
            name = "_".join(str(given).lower().split()).lstrip("123_")
            if name not in _HUMAN_LABELS:
                raise TightropeError(
                    f"prompt_id {row.prompt_id} has final_label {given!r}. Use one of {', '.join(LABELS)}."
                )
            label = _HUMAN_LABELS[name]
            judgments.append(
                Judgment(prompt_id=row.prompt_id, repeat=row.repeat, judge_model=HUMAN, label=label)
            )
    return judgments
