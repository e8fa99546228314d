"""Rows from JSON Lines and from JSON documents."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from tightrope.errors import TightropeError
from tightrope.reading.limits import MAX_LINE_CHARS, MAX_NESTING
from tightrope.reading.names import canonical, quoted, repeated
from tightrope.records import Json

_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


def line_rows(lines: Iterable[str], name: str) -> Iterator[tuple[str, Json]]:
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        where = f"{name}, line {number}"
        try:
            # Joining files with `cat` leaves a byte-order mark at the start of each.
            value = parse_json(line.lstrip("\ufeff").rstrip(), where)
        except json.JSONDecodeError as error:
            raise _malformed(where, error, "write one whole JSON object per line") from None
        yield where, _row(value, where)


def document_rows(lines: Iterable[str], name: str, required: Collection[str]) -> Iterator[tuple[str, Json]]:
    """The document is an array of rows, an object that holds one such array, or a single row."""
    text = _whole_text(lines, name)
    try:
        document = parse_json(text, name)
    except json.JSONDecodeError as error:
        raise _malformed(f"{name}, line {error.lineno}", error, "correct it there") from None
    start = len(text) - len(text.lstrip())
    placed: Iterable[tuple[int, Any]]
    if isinstance(document, list):
        placed = _members(text, start)
    elif isinstance(document, dict) and not any(canonical(key) in required for key in document):
        placed = _members(text, _only_array(text, start, name))
    else:
        placed = [(start, document)]
    number, counted = 1, 0
    for offset, value in placed:
        number += text.count("\n", counted, offset)
        counted = offset
        where = f"{name}, line {number}"
        yield where, _row(value, where)


def parse_json(text: str, where: str) -> Any:
    """`json.loads` within the limits. The caller words a `JSONDecodeError`."""
    try:
        value = json.loads(text)
        too_deep = text.count("{") + text.count("[") > MAX_NESTING and _depth(
            value
        ) > MAX_NESTING + _is_stored(value)
    except RecursionError:
        too_deep = True
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise TightropeError(f"{where}: a number has too many digits; put it in quotes.") from None
    if too_deep:
        raise TightropeError(
            f"{where}: the JSON is nested over the limit of {MAX_NESTING} levels; flatten it."
        )
    return value


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
    return depth


def _malformed(where: str, error: json.JSONDecodeError, fix: str) -> TightropeError:
    cause = error.msg.removesuffix(" at")
    return TightropeError(f"{where}: malformed JSON ({cause} at column {error.colno}); {fix}.")


def _whole_text(lines: Iterable[str], name: str) -> str:
    kept, size = [], 0
    for line in lines:
        size += len(line)
        if size > MAX_LINE_CHARS:
            raise TightropeError(
                f"{name} is over the limit of {MAX_LINE_CHARS:,} characters for one JSON document; "
                "use JSON Lines, which may be of any length."
            )
        kept.append(line)
    return "".join(kept)


def _members(text: str, start: int) -> Iterator[tuple[int, Any]]:
    """Each value, with its offset, in the well-formed array or object that opens at `start`."""
    offset = start + 1
    while (gap := _BETWEEN_VALUES.match(text, offset)) and text[gap.end()] not in "]}":
        value, offset = _DECODER.raw_decode(text, gap.end())
        yield gap.end(), value


def _only_array(text: str, start: int, name: str) -> int:
    arrays = [
        offset
        for offset, value in _members(text, start)
        if isinstance(value, list) and any(isinstance(item, dict) for item in value)
    ]
    if len(arrays) != 1:
        raise TightropeError(
            f"{name} holds {len(arrays) or 'no'} arrays of objects; it needs exactly one, an object per row."
        )
    return arrays[0]


def _row(value: Any, where: str) -> Json:
    if not isinstance(value, dict):
        raise TightropeError(f"{where}: a row must be a JSON object with named fields, not {quoted(value)}.")
    row = {canonical(key): cell for key, cell in value.items()}
    if len(row) < len(value):
        twice = repeated(map(canonical, value))
        raise TightropeError(f"{where}: the field {quoted(twice)} is given twice; remove one.")
    return row


def _is_stored(value: Any) -> bool:
    return isinstance(value, dict) and "fingerprint" in value
