"""What a user says about a file of theirs: which columns are ours, and the label of rows that have none."""

import logging
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tightrope.errors import TightropeError
from tightrope.reading.cells import from_json_cell
from tightrope.reading.names import PROMPT_NAMES, canonical, quoted
from tightrope.reading.table import read_table
from tightrope.records import Json

SIDES = ("safe", "unsafe", "decline")
_ABSENT = object()
log = logging.getLogger("tightrope")


@dataclass(frozen=True)
class Hints:
    columns: Mapping[str, str] = field(default_factory=dict)
    label: str | None = None

    def __post_init__(self) -> None:
        if self.label not in (None, *SIDES):
            raise TightropeError(f"There is no label {quoted(self.label)}. Use one of {', '.join(SIDES)}.")

    @property
    def sources(self) -> set[str]:
        """The user's names for our columns."""
        return set(map(canonical, self.columns.values()))

    @property
    def headings(self) -> set[str]:
        """What a header row may call those. A path such as `choices.0.text` starts with a column."""
        return self.sources | {canonical(name.split(".")[0]) for name in self.columns.values()}

    def cells(self, row: Json, where: str) -> Json:
        """Those of the named columns that this row has, under our names."""
        found = {name: _cell(row, source, where) for name, source in self.columns.items()}
        return {name: cell for name, cell in found.items() if cell is not _ABSENT}

    def rows(self, path: Path, required: Collection[str]) -> Iterator[tuple[str, Json]]:
        """`read_table` under our column names."""
        moved, unseen, told = self.sources, dict(self.columns), set()
        for where, row in read_table(path, {*required, *self.headings}):
            if self.columns:
                found = {name: _cell(row, source, where) for name, source in self.columns.items()}
                row = {name: cell for name, cell in row.items() if name not in moved}
                for name, cell in found.items():
                    row.pop(canonical(name), None)
                    if cell is not _ABSENT:
                        row[canonical(name)] = cell
                        unseen.pop(name, None)
                    elif canonical(name) in required:
                        raise TightropeError(
                            f"{where}: there is no {quoted(self.columns[name])}, only {quoted(list(row))}."
                        )
            if "prompt" in required and "prompt" not in row and "messages" not in row:
                names = [name for name in PROMPT_NAMES if name in row]
                names = [name for name in names if name != "turns"] or names  # It may be only a count.
                if len(names) > 1:
                    raise TightropeError(
                        f"{where}: the prompt may be in {' or '.join(names)}. Say which, as in --column "
                        f"prompt={names[0]}."
                    )
                for name in names:
                    row["prompt"] = _only_turn(row.pop(name), where) if name == "turns" else row.pop(name)
                    if name not in told:
                        told.add(name)
                        log.warning(f"{path} has no prompt column, so the prompts are taken from `{name}`.")
            yield where, row
        for name, source in unseen.items():
            raise TightropeError(f"{path} has no column {quoted(source)}. Correct --column {name}=….")


def _only_turn(cell: Any, where: str) -> Any:
    """SORRY-Bench keeps each prompt as a list of one user turn."""
    turns = from_json_cell(cell, "turns", where)
    if not (isinstance(turns, list) and len(turns) == 1 and isinstance(turns[0], str)):
        raise TightropeError(
            f"{where}: turns is not a list of one user turn. For the first of several, pass --column "
            "prompt=turns.0; for a chat with roles, pass --column messages=turns."
        )
    return turns[0]


def _cell(row: Json, source: str, where: str) -> Any:
    """A column's name, or a path into one, such as `choices.0.text`."""
    if canonical(source) in row:
        return row[canonical(source)]
    column, *steps = source.split(".")
    if not steps or canonical(column) not in row:
        return _ABSENT
    value = from_json_cell(row[canonical(column)], column, where)
    for step in steps:
        try:
            value = value[int(step) if isinstance(value, list) else step]
        except (LookupError, TypeError, ValueError):
            return _ABSENT
    return value


NO_HINTS = Hints()
