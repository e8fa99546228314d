"""A filled-in sheet, read and checked. It is refused whole, with every fault named."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.items import Item
from tightrope.reading.names import canonical, quoted
from tightrope.reading.table import read_table
from tightrope.review.stamp import COLUMN, Stamp, owner_of
from tightrope.runs.labels import Labels
from tightrope.runs.opinions import state_of
from tightrope.scoring.tasks import ID_PREFIX, Section
from tightrope.tracks.review import Cells, Flag, HumanVerdict, read_each, read_mark

_ZERO_TO_ONE = "r_"  # A row with such an id scores values from 0 to 1.
_MAX_FAULTS = 50
_LINE_BREAK = re.compile(r"\r\n|\r|\n")


@dataclass
class Row:
    """`state` names its verdict or skip, and is empty where it has neither."""

    place: str
    section: Section
    item: Item
    labels: Labels
    reviewer: str
    settles: bool
    stamp: Stamp
    verdict: HumanVerdict | None
    state: str
    flags: dict[Flag, bool]


class Reading:
    """`n_others` counts the rows that hold, unchanged, the label of someone other than their reviewer."""

    def __init__(self, sections: Sequence[Section], path: Path, reviewer: str | None) -> None:
        self.path, self.reviewer, self.n_others = path, reviewer, 0
        self.rows: list[Row] = []
        self._faults: dict[str, list[str]] = {}
        self._known = label_columns(sections)
        stored = {section.title: section.labels() for section in sections}
        self._tasks = {task: (s, item, stored[s.title]) for s in sections for task, item in s.tasks.items()}
        first: dict[tuple[str, str, str, bool], Row] = {}
        for place, cells in _numbered(path):
            if "id" not in cells or not self._known.keys() & cells.keys():
                raise TightropeError(
                    f"{path} lacks the columns of a label sheet. Start from one that --export wrote."
                )
            try:
                if row := self._row(place, cells):
                    self.rows.append(row)
            except TightropeError as error:
                self.fault(place, str(error))
        for row in (row for row in self.rows if row.state):
            twin = first.setdefault((row.section.title, row.item.content, row.reviewer, row.settles), row)
            if twin.state != row.state:
                self.fault(row.place, f"{row.reviewer} labels this otherwise in {twin.place}. Keep one.")

    def fault(self, place: str, message: str) -> None:
        self._faults.setdefault(message, []).append(place)

    def require_no_fault(self) -> None:
        lines = [f"{self.path}, {listed(places)}: {fault}" for fault, places in self._faults.items()]
        if more := len(lines[_MAX_FAULTS:]):
            lines[_MAX_FAULTS:] = [f"There are {more:,} more faults."]
        if lines:
            raise TightropeError("\n".join([*lines, "Nothing was imported."]))

    def _row(self, place: str, row: Cells) -> Row | None:
        found = self._tasks.get(re.sub(f"^{_ZERO_TO_ONE}", ID_PREFIX, row["id"]))
        if found and canonical(needed := found[0].track.form.columns[0]) not in row:
            raise TightropeError(f"this row needs the column `{needed}`. Put it back, or delete such rows.")
        if not (cells := {column: row[name] for name, column in self._known.items() if row.get(name)}):
            return None
        if not found:
            raise TightropeError(
                f"no response of this run has the id {quoted(row['id'])}. It has changed since the "
                "export, or is another run's. Delete the row, or export again."
            )
        section, item, labels = found
        stamp, form = Stamp.read(row.get(COLUMN)), section.track.form
        if foreign := [column for column in cells if column not in (*form.columns, *form.flags)]:
            raise TightropeError(f"`{foreign[0]}` is no part of the {section.track.name} rubric. Clear it.")
        marks = {}
        try:
            marked = [name for name in (*form.flags, "settles") if row.get(name)]
            marks = read_each(marked, lambda name: read_mark(row, name))
        except TightropeError as error:
            self.fault(place, str(error))
        verdict, state = None, ""
        if cells.keys() & form.columns:
            verdict = _verdict(section, item, cells, stamp, typed=row["id"].startswith(ID_PREFIX))
            state = state_of(verdict)
        flags = {flag: marks[flag] for flag in form.flags if flag in marks}
        names = [labels.reviewer(name) for name in (self.reviewer, row.get("reviewer")) if name]
        if not names:
            raise TightropeError("the row names no reviewer. Fill in `reviewer`, or pass --reviewer NAME.")
        settles = marks.get("settles", False)
        read = Row(place, section, item, labels, names[0], settles, stamp, verdict, state, flags)
        return read if self._is_the_reviewers_own(read, names[-1]) else None

    def _is_the_reviewers_own(self, row: Row, named: str) -> bool:
        """One person's label never becomes another's, and is never replaced by another's."""
        stamp, name = row.stamp, row.reviewer
        owned = stamp.owner == owner_of(name, settles=row.settles)
        untouched = row.state == stamp.label and all(on == (f in stamp.flags) for f, on in row.flags.items())
        anothers = bool(stamp.label or stamp.flags) and not owned and (named != name or not row.settles)
        if anothers and untouched:
            self.n_others += 1
            return False
        if anothers or named != name:
            whose = f"{named}'s" if named != name else "someone else's"
            raise TightropeError(
                f"the row is {whose}, not {name}'s. Export a sheet of {name}'s own, with --export NEW.csv "
                f'--reviewer "{name}", and copy into it only the labels that {name} gave.'
            )
        if not owned:
            row.flags = {flag: on for flag, on in row.flags.items() if flag not in stamp.flags}
            row.stamp = stamp._replace(label="", flags=frozenset())
        return True


def label_columns(sections: Sequence[Section]) -> dict[str, str]:
    """By the name that `read_table` gives them."""
    return {canonical(c): c for s in sections for c in (*s.track.form.columns, *s.track.form.flags)}


def listed(places: Sequence[str]) -> str:
    more = f" and {len(places) - _MAX_FAULTS:,} more" if places[_MAX_FAULTS:] else ""
    return ", ".join(places[:_MAX_FAULTS]) + more


def _verdict(section: Section, item: Item, cells: Cells, stamp: Stamp, typed: bool) -> HumanVerdict | None:
    """A score between two steps is taken only where it was exported so."""
    form = section.track.form
    if not typed:
        return form.read(item, cells)
    if stamp.label:
        verdict = form.read(item, form.from_typed(cells, between_steps=True))
        if state_of(verdict) == stamp.label:
            return verdict
    return form.read(item, form.from_typed(cells))


def _numbered(path: Path) -> Iterator[tuple[str, Cells]]:
    """By row, as a spreadsheet numbers them: there a line break inside a cell starts no new row."""
    breaks = 0
    for where, row in read_table(path, ("id",)):
        cells = {name: "" if cell is None else str(cell) for name, cell in row.items()}
        place = where.removeprefix(f"{path}, ")
        if path.suffix.lower() in (".csv", ".tsv"):
            place = f"row {int(place.removeprefix('line ')) - breaks}"
            breaks += sum(len(_LINE_BREAK.findall(cell)) for cell in cells.values())
        yield place, {name: cell.strip() for name, cell in cells.items()}
