"""Reads JSON of any size one row at a time. A streaming library would stop at the NaN that Inspect writes."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from tightrope.reading.limits import MAX_LINE_CHARS
from tightrope.records import Json
from tightrope.runs.importers import messages, pairs, table

# The names under which a document holds its rows.
HOLDERS = ("samples", "results", "resourceSpans", "spans", "data", "rows", "records", "logs", "chats")
UNDECODED = re.compile("[\udc80-\udcff]")
_OF_A_ROW = {*messages.NAMES, *pairs.REQUESTS, *pairs.RESPONSES, *table.PROMPTS, "role"}
_CHUNK = 1 << 18
_LONGEST_TOKEN = 16
_BETWEEN = re.compile(r"[\s,:\ufeff]*")
_DECODER = json.JSONDecoder()


def is_row(fields: Json) -> bool:
    """A row may have a list of `results` or `data` of its own."""
    return any(name.lower() in _OF_A_ROW for name in fields)


class Document:
    """One JSON value, or several in a row. `header` gathers what stands beside the rows."""

    def __init__(self, file: TextIO, head: str, header: Json) -> None:
        self._file, self._text, self._at, self._header = file, head, 0, header
        self.line, self._held = 1, False

    def rows(self) -> Iterator[tuple[int, Any]]:
        """Each row with its line. Raises ValueError where the JSON is broken."""
        while opening := self._next():
            line = self.line
            if opening == "[":
                yield from self._members()
            elif opening != "{":
                raise ValueError("neither an object nor an array")
            else:
                self._header.clear()
                self._held = False
                yield from self._fields(self._header)
                if not self._held:
                    yield line, dict(self._header)

    def resume(self) -> bool:
        """Go on to the next line that opens with a brace, where another value begins."""
        while (found := self._text.find("\n{", self._at)) < 0:
            self._advance(max(self._at, len(self._text) - 1))
            if not self._fill():
                return False
        self._advance(found + 1)
        return True

    def _fields(self, into: Json) -> Iterator[tuple[int, Any]]:
        self._at += 1
        while self._next() != "}":
            name = str(self._value())
            opening = self._next()
            if name in HOLDERS and opening == "[" and not is_row(into):
                self._held = True
                yield from self._members()
            elif name == "results" and opening == "{" and into is self._header:
                yield from self._fields(into.setdefault(name, {}))
            else:
                into[name] = self._value()
        self._at += 1

    def _members(self) -> Iterator[tuple[int, Any]]:
        self._at += 1
        while self._next() != "]":
            yield self.line, self._value()
        self._at += 1

    def _next(self) -> str:
        """The first character of the next token, or nothing at the end."""
        while True:
            gap = _BETWEEN.match(self._text, self._at)
            self._advance(gap.end() if gap else self._at)
            if self._at < len(self._text) or not self._fill():
                return self._text[self._at : self._at + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self._text) - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
                if not (is_cut and self._fill()):
                    raise
            else:
                if end < len(self._text) - _LONGEST_TOKEN or not self._fill():  # A number may go on.
                    if UNDECODED.search(self._text, self._at, end):
                        raise UnicodeError
                    self._advance(end)
                    return value

    def _advance(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _fill(self) -> bool:
        """Doubles what is held, so that a long value is parsed only a few times."""
        if (held := len(self._text) - self._at) > MAX_LINE_CHARS:
            raise ValueError("too long")
        if more := self._file.read(max(_CHUNK, held)):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
