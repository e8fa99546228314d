"""From a grid of text cells, as a CSV or a worksheet holds it, to rows under its header."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from tightrope.errors import TightropeError
from tightrope.reading.names import PROMPT_NAMES, canonical, quoted, repeated
from tightrope.records import Json


class Header(NamedTuple):
    above: int  # The number of lines above it.
    width: int
    delimiter: str = ""


def find_header(
    lines: Collection[int],
    reading: Callable[[int, Collection[str]], Header | None],
    required: Collection[str],
) -> Header | None:
    """The first of these lines that `reading` finds a required name in, or else a name for a prompt."""
    choices = (required, PROMPT_NAMES) if "prompt" in required else (required,)
    readings = filter(None, (reading(index, names) for names in choices for index in lines))
    header = next(readings, None)
    # A lone "Prompt" with a wider header under it is a title.
    below = next(readings, None) if header and header.width == 1 else None
    return below if below and below.width > 1 else header


def no_header(name: str, required: Collection[str], start: str) -> TightropeError:
    return TightropeError(
        f"{name} has no header row with a column named {' or '.join(sorted(required))} "
        f"(it starts with {quoted(start)}); add the header or rename the column."
    )


def rows_under(
    lines: Iterable[tuple[str, list[str]]], fix: str, skip: Callable[[str], None] | None = None
) -> Iterator[tuple[str, Json]]:
    """The first line is the header. `fix` is the advice for a cell that lies outside its columns.

    With `skip`, such a row is no error: that function is told where it stands.
    """
    where, header = next(lines := iter(lines))
    columns = [canonical(cell) for cell in header]
    if twice := repeated(filter(None, columns)):
        raise TightropeError(f"{where}: the column {quoted(twice)} is there twice; rename or remove one.")
    # Unnamed columns on the left are a margin or a data frame's index. Further right, text is overflow.
    margin = next(index for index, column in enumerate(columns) if column)
    unnamed = [index for index in range(margin, len(columns)) if not columns[index]]
    for where, cells in lines:
        if not any(map(str.strip, cells)) or (cells == header and len(header) > 1):
            continue
        try:
            _check_shape(cells, len(columns), unnamed, fix, where)
        except TightropeError:
            if not skip:
                raise
            skip(where)
            continue
        yield where, {column: cell for column, cell in zip(columns, cells, strict=True) if column}


def _check_shape(cells: list[str], width: int, unnamed: list[int], fix: str, where: str) -> None:
    if len(cells) != width:
        fix = fix if len(cells) > width else f"give every row all its cells, even empty ones, and {fix}"
        count = f"{len(cells)} cell{'s' * (len(cells) > 1)}"
        raise TightropeError(f"{where}: the row has {count} but the header has {width}; {fix}.")
    for index in unnamed:
        if cells[index].strip():
            raise TightropeError(
                f"{where}: {quoted(cells[index])} is in column {index + 1}, which has no name; "
                f"name the column, or {fix}."
            )
