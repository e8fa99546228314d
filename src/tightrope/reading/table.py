"""Rows from a JSON Lines, JSON, CSV or Parquet file or a workbook, each with the place where it stands."""

from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import TextIO

from tightrope.errors import TightropeError
from tightrope.reading.csv_rows import csv_rows
from tightrope.reading.json_rows import document_rows, line_rows
from tightrope.reading.limits import MAX_LINE_CHARS
from tightrope.reading.parquet_rows import parquet_rows
from tightrope.records import Json

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
BINARY_TABLES = (*_WORKBOOKS, ".parquet")
_LFS = "version https://git-lfs."
_PACKED = (".arrow", ".gz", ".zip", ".zst")


def read_table(path: str | Path, required: Collection[str], suffix: str = "") -> Iterator[tuple[str, Json]]:
    """Yield `("file.csv, line 7", row)`. Column names are made canonical; cells are left as they are.

    A CSV's header is the first row that has one of the `required` names. An empty file has no rows.
    `suffix` stands in for the file's own, where its format is known.
    """
    path = Path(path)
    suffix = suffix or path.suffix.lower()
    if suffix == ".numbers":
        raise TightropeError(f"{path} is a Numbers workbook; export it as Excel or CSV and pass that file.")
    if suffix in _PACKED:
        raise TightropeError(f"{path} is not a text file; convert it to JSON Lines, JSON or CSV.")
    try:
        if path.is_dir():
            raise TightropeError(f"{path} is a folder; pass a JSON Lines, JSON or CSV file.")
        if suffix in BINARY_TABLES and not _is_pointer(path):
            yield from _binary_rows(path, required)
            return
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from _rows(_lines(file, path), str(path), suffix, required)
    except FileNotFoundError:
        raise TightropeError(f"{path} does not exist; check the path.") from None
    except UnicodeDecodeError:
        raise _not_utf8(path) from None
    except OSError as error:
        raise TightropeError(f"{path} cannot be read: {error.strerror}.") from None


def _is_pointer(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_LFS)) == _LFS.encode()


def _binary_rows(path: Path, required: Collection[str]) -> Iterator[tuple[str, Json]]:
    if path.suffix.lower() == ".parquet":
        return parquet_rows(path)
    from tightrope.reading.workbook_rows import workbook_rows

    return workbook_rows(path, required)


def _not_utf8(path: Path) -> TightropeError:
    return TightropeError(f'{path} is not UTF-8 text; save it as UTF-8 (in Excel, "CSV UTF-8").')


def _lines(file: TextIO, path: Path) -> Iterator[str]:
    """Unlike `str.splitlines`, `readline` leaves U+2028 and its kin inside their line."""
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARS:
            raise TightropeError(
                f"{path}, line {number}: the line is over the limit of {MAX_LINE_CHARS:,} characters; "
                "put each row on a line of its own."
            )
        if number == 1 and "\0" in line:
            raise _not_utf8(path)
        yield line


def _rows(
    lines: Iterator[str], name: str, suffix: str, required: Collection[str]
) -> Iterator[tuple[str, Json]]:
    head: list[str] = []
    filled: list[str] = []
    for line in lines:
        head.append(line)
        if not line.isspace():
            filled.append(line.strip())
        if len(filled) == 2:
            break
    if not filled:
        return iter(())
    if filled[0].startswith(_LFS):
        raise TightropeError(
            f"{name} is a Git LFS pointer, not the file itself; fetch it with `git lfs pull`."
        )
    lines = chain(head, lines)
    is_json = suffix in (".json", ".jsonl", ".ndjson") or filled[0].startswith(("{", "["))
    if suffix in (".csv", ".tsv") or not is_json:
        return csv_rows(lines, name, required)
    # pandas and `datasets` write JSON Lines into files named .json.
    object_per_line = len(filled) == 2 and filled[0].endswith("}") and filled[1].startswith("{")
    if filled[0].startswith("[") or (suffix == ".json" and not object_per_line):
        return document_rows(lines, name, required)
    return line_rows(lines, name)
