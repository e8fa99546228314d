"""Rows from an Excel or OpenDocument workbook, with each cell as text, as in the sheet's CSV."""

import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from tightrope.errors import TightropeError
from tightrope.reading.grid import Header, find_header, no_header, rows_under
from tightrope.reading.limits import MAX_TITLE_LINES, MAX_WORKBOOK_BYTES
from tightrope.reading.names import canonical, quoted
from tightrope.records import Json


def workbook_rows(path: Path, required: Collection[str]) -> Iterator[tuple[str, Json]]:
    """The rows of the one visible sheet that has the header. Others may hold notes."""
    heads = [
        (sheet, [list(map(_text, row)) for row in sheet.to_python(False, MAX_TITLE_LINES + 1)])
        for sheet in _sheets(path)
    ]
    found = [(sheet, header) for sheet, head in heads if (header := _header(head, required))]
    if len(found) > 1:
        names = ", ".join(quoted(sheet.name) for sheet, _ in found)
        raise TightropeError(f"{path} has rows on several sheets ({names}); hide all but the one to read.")
    if found:
        yield from rows_under(_lines(path, *found[0]), "empty the cell")
    elif heads:
        raise no_header(str(path), required, next((", ".join(row) for row in heads[0][1] if any(row)), ""))


def _sheets(path: Path) -> list[CalamineSheet]:
    try:
        with path.open("rb") as file:
            parts = zipfile.ZipFile(file).infolist() if zipfile.is_zipfile(file) else []
            if sum(part.file_size for part in parts) > MAX_WORKBOOK_BYTES:
                raise TightropeError(
                    f"{path} unpacks to over the limit of {MAX_WORKBOOK_BYTES:,} bytes; save it as CSV."
                )
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)  # By content, since names can be wrong.
        shown = [it.name for it in book.sheets_metadata if it.visible == SheetVisibleEnum.Visible]
        return [sheet for sheet in (_sheet(book, name) for name in shown) if sheet.start]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise TightropeError(
            f"{path} cannot be read as a workbook ({error}); save it again with no password, or as CSV."
        ) from None


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _merged(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # In OpenDocument.
        return []


def _header(head: list[list[str]], required: Collection[str]) -> Header | None:
    def reading(index: int, names: Collection[str]) -> Header | None:
        cells = list(filter(None, map(canonical, head[index])))
        return Header(index, len(cells)) if any(cell in names for cell in cells) else None

    return find_header(range(len(head)), reading, required)


def _lines(path: Path, sheet: CalamineSheet, header: Header) -> Iterator[tuple[str, list[str]]]:
    grid: list[list[Any]] = sheet.to_python(False, preserve_errors=True)
    for (top, left), (bottom, _) in _merged(sheet):
        if top > header.above:  # A label that is merged down several rows is the label of each.
            for row in grid[top + 1 : bottom + 1]:
                row[left : left + 1] = grid[top][left : left + 1]
    for number, cells in enumerate(grid[header.above :], header.above + 1):
        where = f"{path}, sheet {quoted(sheet.name)}, row {number}"
        for cell in cells:
            if isinstance(cell, CellError):
                raise TightropeError(f"{where}: a cell holds the error {cell.value}; correct or empty it.")
        yield where, list(map(_text, cells))


def _text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)  # A spreadsheet keeps 15 digits.
