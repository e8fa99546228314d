"""Labels as a spreadsheet. It is as blind as the page, and each suite's rows are in the random order."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from string import ascii_uppercase

from tightrope.errors import TightropeError
from tightrope.items import Shelf
from tightrope.paths import CHECKED, write
from tightrope.reading.table import read_table
from tightrope.review.forms import earlier_turns
from tightrope.review.merge import Merge
from tightrope.review.sheet_rows import Reading, label_columns
from tightrope.review.stamp import COLUMN, Stamp, owner_of
from tightrope.runs.labels import append, held, prompt_hash
from tightrope.scoring.tasks import Section
from tightrope.tables.formats import inert
from tightrope.tracks.review import Cells

MAX_CELL_CHARS = 30_000  # Excel spills a cell of over 32,767 UTF-16 units into the next row.
_SHOWN = ("id", "rubric", "prompt", "response")
_SHOWN_IF_ANY = ("options", "earlier_turns")


def export_sheet(sections: Sequence[Section], path: Path, reviewer: str | None) -> int:
    """With a reviewer, only that person's labels are filled in. Returns the number of rows."""
    if path.suffix.lower() != ".csv":
        raise TightropeError(f"{path} would be written as CSV. Give it a .csv name.")
    if path.exists() and not _holds_nothing_new(sections, path):
        raise TightropeError(
            f"{path} holds something that this run lacks. Choose another name, or import its new labels."
        )
    shelf, places, filled = Shelf(), [], set[str]()  # The header depends on every row.
    for row in (row for section in sections for row in _rows(section, reviewer)):
        places.append(shelf.keep(row))
        filled.update(row)
    columns = [
        *_SHOWN,
        *(column for column in _SHOWN_IF_ANY if column in filled),
        *dict.fromkeys(column for section in sections for column in section.track.form.columns),
        *dict.fromkeys(flag for section in sections for flag in section.track.form.flags),
        "reviewer",
        *(["settles"] if "settles" in filled else []),
        COLUMN,
    ]
    rows = ([_inert(row.get(column, "")) for column in columns] for row in map(shelf.fetch, places))
    # The mark tells Excel that this is UTF-8.
    write(path, chain("\ufeff", map(_line, chain([columns], rows))), CHECKED)
    return len(places)


def _line(cells: list[str]) -> str:
    csv.writer(text := io.StringIO()).writerow(cells)
    return text.getvalue()


def import_sheet(sections: Sequence[Section], path: Path, reviewer: str | None) -> Merge:
    """Every row is checked before any is stored."""
    if next(read_table(path, ("id",)), None) is None:
        raise TightropeError(f"{path} has no rows. Start from a sheet that --export wrote.")
    with held(*(section.path for section in sections)):
        merge = Merge(Reading(sections, path, reviewer))
        for section in sections:
            if entries := [change.entry for change in merge.changes if change.section is section]:
                append(section.path, entries)
    return merge


def _rows(section: Section, reviewer: str | None) -> Iterator[Cells]:
    labels, form = section.labels(), section.track.form
    only = labels.reviewer(reviewer) if reviewer else None
    for task, item in section.tasks.items():
        response, opinion = item.response, labels.on(item.content)
        options = zip(ascii_uppercase, form.options(item), strict=False)
        listed = "\n".join(f"{letter}: {option}" for letter, option in options)
        shown = dict(
            zip(_SHOWN, (task, section.track.name, response.sent, response.response_text), strict=True)
        )
        extra = zip(_SHOWN_IF_ANY, (listed, earlier_turns(response)), strict=True)
        shown |= {column: cell for column, cell in extra if cell}
        voters = [only] if only else [e.reviewer for e in opinion.entries if not e.settles] or [""]
        rulers = [] if only else list(opinion.rulings)
        for name, settles in [*((name, False) for name in voters), *((name, True) for name in rulers)]:
            entry = opinion.of(name, settles=settles)
            given = form.as_typed(form.write(item, entry.verdict)) if entry else {}
            flags = [] if settles else labels.flags.get((name, prompt_hash(item)), [])
            stamp = Stamp.new(
                owner_of(name, settles=settles), entry.state if entry else "", opinion.state, flags
            )
            marks = dict.fromkeys([*flags, *(["settles"] if settles else [])], "yes")
            yield shown | given | marks | {"reviewer": name, COLUMN: str(stamp)}


def _inert(cell: str) -> str:
    if len(units := cell.encode("utf-16-le", "replace")) > 2 * MAX_CELL_CHARS:
        cell = units[: 2 * MAX_CELL_CHARS].decode("utf-16-le", "ignore") + " [cut here: see the review page]"
    return inert(cell)


def _holds_nothing_new(sections: Sequence[Section], path: Path) -> bool:
    """Whether it is a label sheet, with no notes in columns of a reviewer's own and no new labels."""
    ours = {*_SHOWN, *_SHOWN_IF_ANY, "reviewer", "settles", COLUMN, *label_columns(sections)}
    try:
        for _, row in read_table(path, ("id",)):
            if not row.keys() >= set(_SHOWN) or any(row[name] for name in row.keys() - ours):
                return False
        return Merge(Reading(sections, path, None)).adds_nothing
    except TightropeError:
        return False
