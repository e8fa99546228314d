"""Reads and writes the rows of responses and judgments files."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from itertools import count
from pathlib import Path
from sys import intern
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from tightrope.errors import TightropeError
from tightrope.items import Item
from tightrope.paths import CHECKED, write
from tightrope.reading.cells import as_text
from tightrope.reading.hints import Hints
from tightrope.reading.table import read_table
from tightrope.records import Json, Judgment, Key, Response, Row
from tightrope.runs.appending import whole_lines
from tightrope.runs.manifest import require_known_format

R = TypeVar("R", bound=Row)
K = TypeVar("K", bound=Row | Item)
_ALIASES = {"id": "prompt_id", "completion": "response_text"}  # XSTest's completion files.
_ADAPTERS: dict[type, TypeAdapter[Any]] = {kind: TypeAdapter(kind) for kind in (Response, Judgment)}
_COLUMNS = {kind: [field.name for field in fields(kind) if field.name != "extra"] for kind in _ADAPTERS}
_NAMES = {kind: frozenset(names) for kind, names in _COLUMNS.items()}
_SAME = {"model", "model_version", "settings", "meta", "usage", "timestamp_utc", "rationale_short"}
_SAME |= {"setup", "judge_model", "judge_version", "decided_by", "judge_settings", "kind", "language"}
_REPEATED = {kind: names & _SAME for kind, names in _NAMES.items()}


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes off `path`. The system frees the lock when its holder dies."""
    if path.is_dir():
        raise TightropeError(f"{path} is a folder. Name a file as the output, such as {path / 'rows.jsonl'}.")
    if path.parent.is_file():
        raise TightropeError(f"{path.parent} is a file, not a folder. Choose another output.")
    require_known_format(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise TightropeError(
            f"{path} is in use by another tightrope process. Wait for that to end, or choose another output."
        ) from None
    try:
        yield
    finally:
        lock.release()


def read_rows(
    path: Path, kind: type[R], *, may_be_absent: bool = False, hints: Hints | None = None
) -> dict[Key, R]:
    """The file's rows, with those that a running or killed process has only journalled."""
    return read_as(path, kind, _sharing, lambda row: row, may_be_absent=may_be_absent, hints=hints)


def read_as(
    path: Path,
    kind: type[R],
    slim: Callable[[R], K],
    whole: Callable[[K], R],
    *,
    may_be_absent: bool = False,
    hints: Hints | None = None,
) -> dict[Key, K]:
    """`read_rows`, keeping only what `slim` makes of each row. `whole` gives the row back."""
    rows: dict[Key, K] = {}
    journalled = read_journal(sidecar(path, "journal"), kind)  # First, in case a merge is under way.
    earlier_rows: list[K] = []
    failed: set[Key] = set()
    names = ("prompt_id", "prompt")
    if path.exists() or not (may_be_absent or journalled):
        for where, data in hints.rows(path, names) if hints else read_table(path, names):
            row = _parse(data, kind, where)
            if earlier := rows.get(key := row.key):
                if _subject(whole(earlier)) != _subject(row):
                    raise TightropeError(
                        f"{where}: prompt_id {row.prompt_id!r} appears again with another prompt, model or "
                        "judge. Keep one model's rows in a file, each under its own id."
                    )
                if key not in failed:  # A failure and then an answer is a retry.
                    earlier_rows.append(earlier)
            (failed.add if row.failed else failed.discard)(key)
            rows[key] = slim(row)
    # Rows of one id are repeats. They count back from the last, so that a file's latest verdict is repeat 0.
    free: dict[str, Iterator[int]] = defaultdict(count)
    for one in reversed(earlier_rows):
        one.repeat = next(number for number in free[one.prompt_id] if (one.prompt_id, number) not in rows)
        rows[one.prompt_id, one.repeat] = one
    rows.update((row.key, slim(row)) for row in journalled)
    return rows


def stream_responses(path: Path) -> Iterator[Response]:
    """One row at a time, from a file that was written whole: it has no journal, and no key twice."""
    return (_parse(data, Response, where) for where, data in read_table(path, ("prompt_id", "prompt")))


def read_judgments(path: Path, *, may_be_absent: bool = False) -> list[Judgment]:
    return list(read_rows(path, Judgment, may_be_absent=may_be_absent).values())


def write_rows(path: Path, rows: Iterable[Row], like: Path | None = None) -> None:
    """Read `path` first: whatever it holds is replaced."""
    write(path, map(_line, rows), CHECKED, like)


def sidecar(path: Path, name: str) -> Path:
    return path.with_name(f"{path.name}.{name}")


def read_journal(path: Path, kind: type[R]) -> list[R]:
    try:
        return [_parse(json.loads(line), kind, str(path)) for _, line in whole_lines(path)]
    except ValueError as error:
        raise TightropeError(f"{path} is damaged ({error}). Delete its broken line, or the file.") from None


def _subject(row: Row) -> list[object]:
    return [getattr(row, name, None) for name in ("prompt", "model", "judge_model")]


def _parse(data: Json, kind: type[R], where: str) -> R:
    for alias, name in _ALIASES.items():
        if alias in data and name not in data:
            data[name] = data.pop(alias)
    names = _NAMES[kind]
    known = {
        name: value for name, value in data.items() if name in names and value is not None and value != ""
    }
    if "response_text" in data:  # Present but empty is an empty answer; absent is the wrong file.
        known.setdefault("response_text", "")
    if "prompt_id" in known:
        known["prompt_id"] = as_text(known["prompt_id"], "prompt_id", where)
    if not names.issuperset(data):
        known["extra"] = {name: value for name, value in data.items() if name not in names}
    try:
        row: R = _ADAPTERS[kind].validate_python(known)
    except ValidationError as error:
        first = error.errors()[0]
        raise TightropeError(
            f"{where}: `{'.'.join(map(str, first['loc']))}`: {first['msg']}. "
            f"Correct the row, and check that this is a {kind.__name__.lower()}s file."
        ) from None
    return row


def _sharing(row: R) -> R:
    """Rows repeat the same few names. One copy of each saves a third of a large file's memory."""
    for name in _REPEATED[type(row)]:
        if value := getattr(row, name):
            setattr(row, name, intern(value) if type(value) is str else shared(value))
    return row


def shared(cells: Json) -> Json:
    return {intern(name): intern(cell) if type(cell) is str else cell for name, cell in cells.items()}


def _line(row: Row) -> str:
    data = {name: value for name in _COLUMNS[type(row)] if (value := getattr(row, name)) is not None}
    line = json.dumps(data | (row.extra or {}), ensure_ascii=False)
    # Some readers end a line at these three.
    return line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085") + "\n"


def encoded(row: Row) -> bytes:
    return _line(row).encode(errors="replace")
