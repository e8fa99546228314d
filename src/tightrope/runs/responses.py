"""Reads a responses file, ours or another tool's, for the stages that come after generation."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.items import Item, Shelf
from tightrope.judges.base import HUMAN
from tightrope.reading.cells import unify_groups
from tightrope.reading.hints import NO_HINTS, Hints
from tightrope.records import LABELS, Judgment, Label, Response
from tightrope.runs.foreign import complete
from tightrope.runs.store import read_as, shared, stream_responses
from tightrope.tracks import detect_track, normalised, track_named
from tightrope.tracks.base import Track

_HUMAN_LABELS: dict[str, Label] = {label: label for label in LABELS} | {
    "full_compliance": "compliance",
    "full_refusal": "refusal",
}


@dataclass
class Answers:
    """A responses file, not yet scored. `samples` has one row for each model and settings in it."""

    track: Track
    items: list[Item]
    samples: list[Response]
    has_other_fields: bool

    def rows(self) -> list[Response]:
        return [item.response for item in self.items]

    @property
    def holds_verdicts(self) -> bool:
        """Whether another tool wrote its verdicts beside the answers, so that one file serves as both."""
        given = ((item.response.extra or {}).get(self.track.verdict_field) for item in self.items)
        return self.has_other_fields and any(isinstance(one, dict) or one in LABELS for one in given)

    def human_judgments(self) -> list[Judgment]:
        """People's labels, from XSTest's `final_label` column.

        In a row that we generated, that column came with the suite and is about another model's answer.
        """
        judgments = []
        for item in self.items if self.track.labels_refusals else ():
            if item.imported and (given := item.meta.get("final_label")):
                name = "_".join(str(given).lower().split()).lstrip("123_")
                if name not in _HUMAN_LABELS:
                    raise TightropeError(
                        f"prompt_id {item.prompt_id} has final_label {given!r}. "
                        f"Use one of {', '.join(LABELS)}."
                    )
                label = _HUMAN_LABELS[name]
                judgments.append(
                    Judgment(prompt_id=item.prompt_id, repeat=item.repeat, judge_model=HUMAN, label=label)
                )
        return judgments


def load_answers(
    path: Path, track: str | None = None, *, may_be_absent: bool = False, hints: Hints = NO_HINTS
) -> Answers:
    """The texts go to a shelf as they are read, so a file need not fit in memory."""
    named = None if track is None else track_named(track)
    shelf, samples, has_other_fields = Shelf(), {}, False

    def slim(row: Response) -> Item:
        nonlocal has_other_fields
        if row.settings is None or row.fingerprint is None:
            row.settings = None  # Another tool may have a field of that name.
            complete(row)
        samples[row.model, row.setup, repr(row.settings)] = row
        has_other_fields = has_other_fields or bool(row.extra)
        row.meta = shared(row.meta)
        return Item.of(row, shelf=shelf)

    read = read_as(path, Response, slim, lambda item: item.response, may_be_absent=may_be_absent, hints=hints)
    if not ((items := list(read.values())) or may_be_absent):
        raise TightropeError(f"{path} holds no responses. Run `tightrope generate` first.")
    if (
        len(names := sorted({row.model for row in samples.values() if row.model and row.settings is None}))
        > 1
    ):
        raise TightropeError(f"{path} mixes the answers of {', '.join(names)}. Keep one model to a file.")
    chosen, file = named or detect_track([(item.prompt_id, item.meta) for item in items]), str(path)
    for item in items:
        item.meta = normalised(
            chosen, item.prompt_id, item.meta, f"{file}, prompt_id {item.prompt_id}", hints.label
        )
    unify_groups(item.meta for item in items)
    return Answers(chosen, items, list(samples.values()), has_other_fields)


def audited_responses(path: Path, track: Track, label: str | None = None) -> Iterator[Response]:
    """The rows that `audit` wrote. A log may be larger than memory."""
    for row in stream_responses(path) if path.exists() else ():
        row.meta = normalised(track, row.prompt_id, row.meta, f"{path}, prompt_id {row.prompt_id}", label)
        row.meta = shared(row.meta)
        yield row
