"""Rows from CSV and TSV as spreadsheets save them. A row that might be misread is an error."""

import csv
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import chain, islice

from tightrope.errors import TightropeError
from tightrope.reading.grid import Header, find_header, no_header, rows_under
from tightrope.reading.limits import MAX_LINE_CHARS, MAX_TITLE_LINES
from tightrope.reading.names import canonical, quoted
from tightrope.records import Json

_DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_DECLARED = re.compile(r'"?sep=([^"\r\n ])', re.IGNORECASE)


def csv_rows(
    lines: Iterator[str], name: str, required: Collection[str], skip: Callable[[str], None] | None = None
) -> Iterator[tuple[str, Json]]:
    """With `skip`, a broken row is no error: that function is told where it stands."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))
    head = list(islice(lines, MAX_TITLE_LINES + 1))
    skipped, width, delimiter = _find_header(head, name, required)
    # "id, prompt" shows that the space belongs to the separator and not to the cell.
    spaced = 0 < head[skipped].count(f"{delimiter} ") == width - 1
    reader = csv.reader(
        chain(head[skipped:], lines), delimiter=delimiter, strict=True, skipinitialspace=spaced
    )
    separator = _DELIMITERS.get(delimiter, quoted(delimiter))

    def placed() -> Iterator[tuple[str, list[str]]]:
        began = False
        while True:
            where = f"{name}, line {skipped + reader.line_num + 1}"
            try:
                if (cells := next(reader, None)) is None:
                    return
            except csv.Error as error:
                if not (skip and began):
                    raise TightropeError(f"{where}: {_explain(error)}.") from None
                skip_from(where)
                continue
            began = True
            yield where, cells

    def skip_from(where: str) -> None:
        first, last = int(where.rpartition(" ")[2]), skipped + reader.line_num
        if skip:
            skip(where + (f" to {last}" if last > first else ""))

    yield from rows_under(
        placed(),
        f"put double quotes around a cell that holds a {separator} or a line break",
        skip and skip_from,
    )


def _find_header(head: list[str], name: str, required: Collection[str]) -> Header:
    if declared := _DECLARED.match(head[0]):
        delimiters = [declared[1]]
    else:
        delimiters = sorted(_DELIMITERS, key=lambda mark: mark != "\t" or not name.lower().endswith(".tsv"))
    filled = [index for index, line in enumerate(head) if line.strip()]
    if header := find_header(
        filled, lambda index, names: _as_header(head, index, delimiters, names), required
    ):
        return header
    raise no_header(name, required, head[0].strip())


def _as_header(
    head: list[str], index: int, delimiters: list[str], required: Collection[str]
) -> Header | None:
    """The widest reading of one line that has a required name in it."""
    readings = []
    for delimiter in delimiters:
        with suppress(csv.Error):
            cells = next(csv.reader(head[index:], delimiter=delimiter, skipinitialspace=True))
            if any(canonical(cell) in required for cell in cells):
                readings.append(Header(index, len(cells), delimiter))
    return max(readings, key=lambda reading: reading.width, default=None)


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is over the limit of {MAX_LINE_CHARS:,} characters; look for an unclosed quote"
    return (
        "a quote in this row is unclosed or closes before its cell ends; "
        'put double quotes around the whole cell and write each one inside it twice ("")'
    )
