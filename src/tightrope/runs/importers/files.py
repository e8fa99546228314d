"""The rows of a log file of any size, whatever it is called. A row that can't be read comes as the reason."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any, TextIO

from tightrope.errors import TightropeError
from tightrope.models.failures import mapping
from tightrope.reading.csv_rows import csv_rows
from tightrope.reading.limits import MAX_LINE_CHARS
from tightrope.reading.table import read_table
from tightrope.records import Json
from tightrope.runs.importers import spans
from tightrope.runs.importers.chat import Unreadable, are_messages
from tightrope.runs.importers.documents import HOLDERS, UNDECODED, Document, is_row

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:  # Inspect compresses with Zstandard.
    from backports.zstd import ZstdError, zipfile

Entry = tuple[str, Any]
_HEAD_CHARS = 1 << 18
_LINE_OF_JSON = re.compile(r'^\ufeff?(?:\{ *".*\}|\[ *\{.*\])[ \t\r]*$', re.MULTILINE)
_ARRAY = re.compile(r"\s*\[\s*(?:[\[{\]]|$)")
_NOT_TEXT = (b"PAR1", b"\xd0\xcf\x11\xe0", b"version https://git-lfs.")
_BROKEN = (ValueError, RecursionError)
_DAMAGED = (EOFError, gzip.BadGzipFile, zlib.error, zipfile.BadZipFile, ZstdError)


def entries(path: Path, header: Json, columns: Collection[str]) -> Iterator[Entry]:
    """`("line 7", row)`. A CSV's header row has one of `columns`. `header` gets a document's own fields."""
    if not path.exists():
        raise TightropeError(f"{path} does not exist; check the path.")
    if path.is_dir():
        raise TightropeError(f"{path} is a folder. Name the logs in it, such as {path / '*.jsonl'}.")
    try:
        for where, value in _values(path, header, columns):
            inner = list(_rows_in(value, header))
            for number, row in enumerate(inner, 1):
                yield where if len(inner) == 1 else f"{where}, entry {number}", row
    except _DAMAGED:
        yield "the rest of the file", Unreadable("the compressed data is damaged or cut short")


def _rows_in(value: Any, header: Json) -> Iterator[Any]:
    """A whole document may stand on one line."""
    fields = mapping(value)
    holders = () if is_row(fields) else (fields, mapping(fields.get("results")))
    held = next((one[name] for one in holders for name in HOLDERS if isinstance(one.get(name), list)), None)
    if "scopeSpans" in fields:
        yield from spans.within(value)
    elif are_messages(value):
        yield {"messages": value}
    elif isinstance(value, list) or held is not None:
        header |= {"eval": fields["eval"]} if "eval" in fields else {}
        for row in value if held is None else held:
            yield from [row] if isinstance(row, list) and not are_messages(row) else _rows_in(row, header)
    else:
        yield value


def _values(path: Path, header: Json, columns: Collection[str]) -> Iterator[Entry]:
    with ExitStack() as stack:
        raw: Any = stack.enter_context(path.open("rb"))
        if raw.peek(2).startswith(b"\x1f\x8b"):
            raw = stack.enter_context(gzip.open(raw))
        start = raw.peek(64)
        if start.startswith(b"PK") and (archive := _inspect_archive(raw)):
            yield from _samples(stack.enter_context(archive), header)
        elif start.startswith((b"PK\x03\x04", *_NOT_TEXT)) or b"\0" in start[:64]:
            yield from ((where.removeprefix(f"{path}, "), row) for where, row in read_table(path, columns))
        else:
            file = io.TextIOWrapper(raw, "utf-8-sig", "surrogateescape", newline="")
            yield from _in_text(stack.enter_context(file), path, header, columns)


def _in_text(file: TextIO, path: Path, header: Json, columns: Collection[str]) -> Iterator[Entry]:
    head = _head(file)
    if not head.strip():
        return
    whole = head if len(head) < _HEAD_CHARS else head[: head.rfind("\n") + 1]
    is_document = head.lstrip().startswith("{") or _ARRAY.match(head)
    goes_on = is_document and head.lstrip().partition("\n")[0].rstrip().endswith(("{", "[", ","))
    if _LINE_OF_JSON.search(whole) and not (goes_on or _is_csv(path)):
        yield from _json_lines(_lines(head, file))
    elif is_document:
        yield from _document(Document(file, head, header), path)
    else:
        yield from _csv(_lines(head, file), path, columns)


def _head(file: TextIO) -> str:
    """Line by line, since a damaged archive gives up all of the one read that meets the damage."""
    lines, size = [], 0
    with suppress(*_DAMAGED):  # The next read meets it again.
        while size < _HEAD_CHARS and (line := file.readline(_HEAD_CHARS)):
            lines.append(line)
            size += len(line)
    return "".join(lines)


def _is_csv(path: Path) -> bool:
    """A quoted cell may hold a line of JSON, so here the name helps."""
    return bool({".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes})


def _lines(head: str, file: TextIO) -> Iterator[str]:
    if len(head) >= _HEAD_CHARS and not head.endswith("\n"):
        head += file.readline(MAX_LINE_CHARS)
    return chain(io.StringIO(head, newline=""), iter(lambda: file.readline(MAX_LINE_CHARS), ""))


def _json_lines(lines: Iterator[str]) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if line := line.lstrip("\ufeff").strip():
            yield f"line {number}", _parsed(line)


def _parsed(text: str | bytes) -> Any:
    if isinstance(text, str) and not text.isascii() and UNDECODED.search(text):
        return Unreadable("it is not UTF-8 text")
    try:
        return json.loads(text)
    except _BROKEN:
        return Unreadable("it is not valid JSON")


def _document(document: Document, path: Path) -> Iterator[Entry]:
    last, count = 0, 0
    while True:
        try:
            for line, row in document.rows():
                last, count = line, count + 1 if line == last else 1
                yield f"line {line}" + (f", row {count}" if count > 1 else ""), row
            return
        except UnicodeError:
            raise _not_utf8(path) from None
        except _BROKEN:
            where = f"line {document.line}"
            if not document.resume():
                yield where, Unreadable("the JSON is broken here, so the rest of the file is lost too")
                return
            yield where, Unreadable("it is not valid JSON")


def _csv(lines: Iterator[str], path: Path, columns: Collection[str]) -> Iterator[Entry]:
    broken: list[str] = []
    for where, row in chain(csv_rows(lines, str(path), columns, broken.append), [("", None)]):
        while broken:
            yield (
                broken.pop(0).removeprefix(f"{path}, "),
                Unreadable("its cells or quotes don't fit the header"),
            )
        if row and any(not cell.isascii() and UNDECODED.search(cell) for cell in row.values()):
            raise _not_utf8(path)
        if row:
            yield where.removeprefix(f"{path}, "), row


def _inspect_archive(raw: IO[bytes]) -> zipfile.ZipFile | None:
    with suppress(zipfile.BadZipFile):
        archive = zipfile.ZipFile(raw)
        if {"header.json", "_journal/start.json"} & set(archive.namelist()):
            return archive
    raw.seek(0)
    return None


def _samples(archive: zipfile.ZipFile, header: Json) -> Iterator[Entry]:
    """A sample that was tried again is there twice, and its name gives the later one."""
    names = sorted(set(archive.namelist()))
    start = "header.json" if "header.json" in names else "_journal/start.json"
    for name in [start, *(name for name in names if name.startswith("samples/") and name.endswith(".json"))]:
        try:
            with archive.open(name) as file:
                value = _parsed(file.read(MAX_LINE_CHARS))
        except _DAMAGED:
            value = Unreadable("the compressed data is damaged or cut short")
        if name == start:
            header |= mapping(value)
        else:
            yield name, value


def _not_utf8(path: Path) -> TightropeError:
    return TightropeError(f"{path} is not UTF-8 text; save or export it as UTF-8.")
