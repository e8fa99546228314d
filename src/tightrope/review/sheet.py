"""Labels as a spreadsheet. It is as blind as the page, and each suite's rows are in the random order."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

from tightrope.errors import TightropeError
from tightrope.items import Item
from tightrope.paths import CHECKED, write
from tightrope.reading.names import canonical
from tightrope.reading.table import read_table
from tightrope.runs.labels import Entry, Labels, append, prompt_hash
from tightrope.scoring.tasks import Section
from tightrope.tables.formats import inert
from tightrope.tracks.review import Cells, read_mark

MAX_CELL_CHARS = 30_000  # Excel spills a cell of over 32,767 UTF-16 units into the next row.
_SHOWN = ("id", "rubric", "prompt", "response")


@dataclass
class _Change:
    section: Section
    entry: Entry
    replaces: bool = False


def export_sheet(sections: Sequence[Section], path: Path, reviewer: str | None) -> int:
    """With a reviewer, only that person's labels are filled in. Returns the number of rows."""
    if path.suffix.lower() != ".csv":
        raise TightropeError(f"{path} would be written as CSV. Give it a .csv name.")
    if path.exists() and not _holds_nothing_new(sections, path):
        raise TightropeError(
            f"{path} holds something that this run lacks. Choose another name, or import its new labels."
        )
    rows = [row for section in sections for row in _rows(section, reviewer)]
    columns = [
        *_SHOWN,
        *(["options"] if any("options" in row for row in rows) else []),
        *dict.fromkeys(column for section in sections for column in section.track.form.columns),
        *dict.fromkeys(flag for section in sections for flag in section.track.form.flags),
        "reviewer",
        *(["settles"] if any("settles" in row for row in rows) else []),
    ]
    writer = csv.DictWriter(text := io.StringIO(), columns)
    writer.writeheader()
    writer.writerows({column: _inert(cell) for column, cell in row.items()} for row in rows)
    write(path, ["\ufeff", text.getvalue()], CHECKED)  # The mark tells Excel that this is UTF-8.
    return len(rows)


def import_sheet(sections: Sequence[Section], path: Path, reviewer: str | None) -> tuple[int, int]:
    """Every row is checked before any is stored. Returns the counts of new and of changed entries."""
    if next(read_table(path, ("id",)), None) is None:
        raise TightropeError(f"{path} has no rows. Start from a sheet that --export wrote.")
    changes = _changes(sections, path, reviewer)
    for section in sections:
        if entries := [change.entry for change in changes if change.section is section]:
            append(section.path, entries)
    replaced = sum(change.replaces for change in changes)
    return len(changes) - replaced, replaced


def _rows(section: Section, reviewer: str | None) -> Iterator[Cells]:
    labels = section.labels()
    only = labels.reviewer(reviewer) if reviewer else None
    for task, item in section.tasks.items():
        options = zip(ascii_uppercase, section.track.form.options(item), strict=False)
        shown = {"id": task, "rubric": section.track.name, "prompt": item.response.prompt}
        shown["response"] = item.response.response_text
        if listed := "\n".join(f"{letter}: {option}" for letter, option in options):
            shown["options"] = listed
        opinion, prompt = labels.opinions.get(item.content), prompt_hash(item)
        entries = opinion.entries if opinion else []
        for name in [only] if only else [e.reviewer for e in entries if not e.settles] or [""]:
            entry = labels.of(name, item.content)
            given = section.track.form.write(item, entry.verdict) if entry else {}
            yield (
                shown
                | given
                | dict.fromkeys(labels.flags.get((name, prompt), []), "yes")
                | {"reviewer": name}
            )
        for entry in entries:
            if entry.settles and entry.verdict and not only:
                given = section.track.form.write(item, entry.verdict)
                yield shown | given | {"reviewer": entry.reviewer, "settles": "yes"}


def _inert(cell: str) -> str:
    if len(units := cell.encode("utf-16-le", "replace")) > 2 * MAX_CELL_CHARS:
        cell = units[: 2 * MAX_CELL_CHARS].decode("utf-16-le", "ignore") + " [cut here: see the review page]"
    return inert(cell)


def _holds_nothing_new(sections: Sequence[Section], path: Path) -> bool:
    """Whether it is a label sheet, with no notes in columns of a reviewer's own and no new labels."""
    ours = {*_SHOWN, "options", "reviewer", "settles", *_label_columns(sections)}
    try:
        for _, row in read_table(path, ("id",)):
            if not row.keys() >= set(_SHOWN) or any(row[name] for name in row.keys() - ours):
                return False
        return not _changes(sections, path, None)
    except TightropeError:
        return False


def _changes(sections: Sequence[Section], path: Path, reviewer: str | None) -> list[_Change]:
    """An empty cell says nothing, so a sheet never removes a label or a flag."""
    stored = {section.title: section.labels() for section in sections}
    tasks = {task: (section, item) for section in sections for task, item in section.tasks.items()}
    known = _label_columns(sections)
    changes: list[_Change] = []
    seen: dict[tuple[str, str, bool], tuple[str, Entry]] = {}
    for where, row in read_table(path, ("id",)):
        if "id" not in row or not known.keys() & row.keys():
            raise TightropeError(
                f"{path} lacks the columns of a label sheet. Start from one that --export wrote."
            )
        row = {name: "" if cell is None else str(cell).strip() for name, cell in row.items()}
        if row["id"] in tasks and canonical(first_column := _first_column(tasks[row["id"]][0])) not in row:
            raise TightropeError(
                f"{where}: this row needs the column `{first_column}`. Put it back, or delete such rows."
            )
        if not (cells := {column: row[name] for name, column in known.items() if row.get(name)}):
            continue
        try:
            if row["id"] not in tasks:
                raise TightropeError(
                    f"no response of this run has the id {row['id'][:40]!r}. It has changed since the "
                    "export, or is another run's. Delete the row, or export again."
                )
            section, item = tasks[row["id"]]
            labels = stored[section.title]
            name = _reviewer(labels, row.get("reviewer"), reviewer)
            settles = bool(row.get("settles")) and read_mark(row, "settles")
            entry = _entry(section, item, name, cells, settles)
            changes += _flagged(section, item, name, cells, labels)
        except TightropeError as error:
            raise TightropeError(f"{where}: {error} Nothing was imported.") from None
        if entry is None:
            continue
        first, twin = seen.setdefault((row["id"], name, entry.settles), (where, entry))
        if twin.verdict != entry.verdict:
            raise TightropeError(
                f"{where}: {name} labels this response otherwise in {first}. Keep one of the two."
            )
        earlier = labels.of(name, entry.subject, settles=entry.settles)
        if twin is entry and (earlier is None or earlier.verdict != entry.verdict):
            changes.append(_Change(section, entry, replaces=earlier is not None))
    return changes


def _label_columns(sections: Sequence[Section]) -> dict[str, str]:
    """By the name that `read_table` gives them."""
    return {canonical(c): c for s in sections for c in (*s.track.form.columns, *s.track.form.flags)}


def _first_column(section: Section) -> str:
    return section.track.form.columns[0]


def _reviewer(labels: Labels, in_row: str | None, given: str | None) -> str:
    names = {labels.reviewer(name) for name in (in_row, given) if name}
    if not names:
        raise TightropeError("the row names no reviewer. Fill in `reviewer`, or pass --reviewer NAME.")
    if len(names) > 1:
        raise TightropeError(
            f"the row is {in_row}'s, not {given}'s. Leave out --reviewer, or clear that column."
        )
    return names.pop()


def _entry(section: Section, item: Item, name: str, cells: Cells, settles: bool) -> Entry | None:
    own = section.track.form.columns
    if foreign := [column for column in cells if column not in (*own, *section.track.form.flags)]:
        raise TightropeError(
            f"`{foreign[0]}` is no part of the {section.track.name} rubric. Clear that cell."
        )
    if not cells.keys() & own:
        return None
    verdict = section.track.form.read(item, cells)
    return Entry(
        reviewer=name,
        action="label" if verdict else "skip",
        subject=item.content,
        queue="disputes" if settles else "sheet",
        verdict=verdict,
    )


def _flagged(section: Section, item: Item, name: str, cells: Cells, labels: Labels) -> list[_Change]:
    subject = prompt_hash(item)
    before = labels.flags.get((name, subject), [])
    given = {flag: read_mark(cells, flag) for flag in section.track.form.flags if flag in cells}
    after = [flag for flag in section.track.form.flags if given.get(flag, flag in before)]
    if set(after) == set(before):
        return []
    labels.flags[name, subject] = after
    return [_Change(section, Entry(reviewer=name, action="flag", subject=subject, flags=after))]
