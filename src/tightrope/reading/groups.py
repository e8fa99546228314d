"""The columns that `--by` may name, and a cell as the name of a group."""

import json
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

from tightrope.errors import TightropeError
from tightrope.reading.cells import as_text, is_empty
from tightrope.reading.names import canonical, quoted
from tightrope.records import Json

By = str | Sequence[str] | None
DERIVED = ("language", "prompt_language", "model", "model_version")  # Every run has these.
_LISTED = 30


def checked_columns(by: By, rows: Iterable[Json]) -> tuple[str, ...]:
    """Each column once, spelled as it was given. At least one of the rows must have it."""
    given = list(by) if isinstance(by, list | tuple) else [] if by is None else [by]
    known = sorted({name for row in rows for name in row}.union(DERIVED)) if given else []
    columns: dict[str, str] = {}
    for column in given:
        if not isinstance(column, str) or canonical(column) not in known:
            close = get_close_matches(canonical(str(column)), known, n=1)
            listed = ", ".join(map(quoted, known[:_LISTED])) + (" and more" if known[_LISTED:] else "")
            guess = f" Did you mean {quoted(close[0])}?" if close else ""
            raise TightropeError(f"--by: there is no column {quoted(column)}.{guess} Use one of {listed}.")
        columns.setdefault(canonical(column), column)
    return tuple(columns.values())


def group_name(cell: Any) -> str | None:
    if is_empty(cell):
        return None
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, ensure_ascii=False, sort_keys=True, default=str)
    return as_text(cell if isinstance(cell, int | float) else str(cell), "", "")
