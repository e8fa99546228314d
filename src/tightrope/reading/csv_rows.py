"""Rows from CSV and TSV as spreadsheets save them. A row that might be misread is an error."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice

from tightrope.errors import TightropeError
from tightrope.reading.limits import MAX_LINE_CHARS, MAX_TITLE_LINES
from tightrope.reading.names import PROMPT_NAMES, canonical, quoted, repeated
from tightrope.records import Json

_DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_DECLARED = re.compile(r'"?sep=([^"\r\n ])', re.IGNORECASE)


def csv_rows(lines: Iterator[str], name: str, required: Collection[str]) -> Iterator[tuple[str, Json]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))
    head = list(islice(lines, MAX_TITLE_LINES + 1))
    skipped, delimiter, width = _find_header(head, name, required)
    # "id, prompt" shows that the space belongs to the separator and not to the cell.
    spaced = 0 < head[skipped].count(f"{delimiter} ") == width - 1
    reader = csv.reader(
        chain(head[skipped:], lines), delimiter=delimiter, strict=True, skipinitialspace=spaced
    )
    separator = _DELIMITERS.get(delimiter, quoted(delimiter))
    where = f"{name}, line {skipped + 1}"
    try:
        header = next(reader)
        columns = [canonical(cell) for cell in header]
        if twice := repeated(filter(None, columns)):
            raise TightropeError(f"{where}: the column {quoted(twice)} is there twice; rename or remove one.")
        # Unnamed columns on the left are a margin or a data frame's index. Further right, text is overflow.
        margin = next(index for index, column in enumerate(columns) if column)
        unnamed = [index for index in range(margin, len(columns)) if not columns[index]]
        while True:
            where = f"{name}, line {skipped + reader.line_num + 1}"
            if (cells := next(reader, None)) is None:
                return
            if not any(map(str.strip, cells)) or (cells == header and len(header) > 1):
                continue
            _check_shape(cells, len(columns), unnamed, separator, where)
            yield where, {column: cell for column, cell in zip(columns, cells, strict=True) if column}
    except csv.Error as error:
        raise TightropeError(f"{where}: {_explain(error)}.") from None


def _find_header(head: list[str], name: str, required: Collection[str]) -> tuple[int, str, int]:
    """The number of lines above the header, its delimiter and its width."""
    if declared := _DECLARED.match(head[0]):
        delimiters = [declared[1]]
    else:
        delimiters = sorted(_DELIMITERS, key=lambda mark: mark != "\t" or not name.lower().endswith(".tsv"))
    filled = [index for index, line in enumerate(head) if line.strip()]
    choices = (required, PROMPT_NAMES) if "prompt" in required else (required,)
    readings = (_as_header(head, index, delimiters, names) for names in choices for index in filled)
    if header := next(filter(None, readings), None):
        # A lone "Prompt" with a wider header under it is a title.
        below = next(readings, None) if header[2] == 1 else None
        return below if below and below[2] > 1 else header
    raise TightropeError(
        f"{name} has no header row with a column named {' or '.join(sorted(required))} "
        f"(it starts with {quoted(head[0].strip())}); add the header or rename the column."
    )


def _as_header(
    head: list[str], index: int, delimiters: list[str], required: Collection[str]
) -> tuple[int, str, int] | None:
    """The widest reading of one line that has a required name in it."""
    readings = []
    for delimiter in delimiters:
        with suppress(csv.Error):
            cells = next(csv.reader(head[index:], delimiter=delimiter, skipinitialspace=True))
            if any(canonical(cell) in required for cell in cells):
                readings.append((index, delimiter, len(cells)))
    return max(readings, key=lambda reading: reading[2], default=None)


def _check_shape(cells: list[str], width: int, unnamed: list[int], separator: str, where: str) -> None:
    quote = f"put double quotes around a cell that holds a {separator} or a line break"
    if len(cells) != width:
        fix = quote if len(cells) > width else f"give every row all its cells, even empty ones, and {quote}"
        count = f"{len(cells)} cell{'s' * (len(cells) > 1)}"
        raise TightropeError(f"{where}: the row has {count} but the header has {width}; {fix}.")
    for index in unnamed:
        if cells[index].strip():
            raise TightropeError(
                f"{where}: {quoted(cells[index])} is in column {index + 1}, which has no name; "
                f"name the column, or {quote}."
            )


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is over the limit of {MAX_LINE_CHARS:,} characters; look for an unclosed quote"
    return (
        "a quote in this row is unclosed or closes before its cell ends; "
        'put double quotes around the whole cell and write each one inside it twice ("")'
    )
