"""Record files that survive a kill at any instant.

A new row is appended to a journal beside the file, and the two are merged by one atomic rename. Rows
that are no longer wanted move to a second sidecar, so that nothing that was paid for is deleted.
"""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from sys import intern
from typing import Any, Generic, TypeVar

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from tightrope.errors import TightropeError
from tightrope.paths import CHECKED, write
from tightrope.reading.cells import as_text
from tightrope.reading.table import read_table
from tightrope.records import Json, Judgment, Key, Response, Row
from tightrope.runs.appending import appending, whole_lines

R = TypeVar("R", bound=Row)
_ALIASES = {"id": "prompt_id", "completion": "response_text"}  # XSTest's completion files.
_ADAPTERS: dict[type, TypeAdapter[Any]] = {kind: TypeAdapter(kind) for kind in (Response, Judgment)}
_COLUMNS = {kind: [field.name for field in fields(kind) if field.name != "extra"] for kind in _ADAPTERS}
_REPEATED = {"model", "model_version", "settings", "meta", "usage", "timestamp_utc", "rationale_short"}
_REPEATED |= {"judge_model", "judge_version", "decided_by", "judge_settings", "kind", "language"}
log = logging.getLogger("tightrope")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes off `path`. The system frees the lock when its holder dies."""
    if path.is_dir():
        raise TightropeError(f"{path} is a folder. Name a file as the output, such as {path / 'rows.jsonl'}.")
    if path.parent.is_file():
        raise TightropeError(f"{path.parent} is a file, not a folder. Choose another output.")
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


def read_rows(path: Path, kind: type[R], *, may_be_absent: bool = False) -> dict[Key, R]:
    """The file's rows, with those that a running or killed process has only journalled."""
    rows: dict[Key, R] = {}
    journalled = _read_journal(_sidecar(path, "journal"), kind)  # First, in case a merge is under way.
    repeated = 0
    if path.exists() or not (may_be_absent or journalled):
        for where, data in read_table(path, ("prompt_id", "prompt")):
            row = _parse(data, kind, where)
            if earlier := rows.get(row.key):
                if _subject(earlier) != _subject(row):
                    raise TightropeError(
                        f"{where}: prompt_id {row.prompt_id!r} appears again with another prompt, model or "
                        "judge. Keep one model's rows in a file, each under its own id."
                    )
                repeated += 1
            rows[row.key] = row
    if repeated:
        log.warning(
            f"{path} repeats {repeated} prompt_ids; the last row of each is used. Number repeats in `repeat`."
        )
    return rows | {row.key: row for row in journalled}


def read_judgments(path: Path, *, may_be_absent: bool = False) -> list[Judgment]:
    return list(read_rows(path, Judgment, may_be_absent=may_be_absent).values())


def write_rows(path: Path, rows: Iterable[Row], like: Path | None = None) -> None:
    """Read `path` first: whatever it holds is replaced."""
    write(path, map(_line, rows), CHECKED, like)


class RecordFile(Generic[R]):
    """One output file. Read it, say which rows are `wanted`, then add the rest inside `writing`."""

    def __init__(self, path: Path, kind: type[R]) -> None:
        if path.suffix.lower() in (".csv", ".tsv"):
            raise TightropeError(f"{path} would be written as JSON Lines. Give the output a .jsonl name.")
        self.path = path
        self.rows = read_rows(path, kind, may_be_absent=True)
        self._aside_path = _sidecar(path, "aside")
        self._aside = _read_journal(self._aside_path, kind)
        self._displaced: list[R] = []
        self._restored: dict[Key, R] = {}
        self._order: list[Key] = list(self.rows)
        self._settled = False
        self._journal: Callable[[bytes], None]

    def foreign(self) -> list[R]:
        """Another tool's rows, those set aside included. One that is given a fingerprint can be `wanted`."""
        return [row for row in (*self._aside, *self.rows.values()) if row.fingerprint is None]

    def wanted(self, fingerprints: Mapping[Key, str], *, restore: bool = True) -> None:
        """Keep the rows with these fingerprints, and fetch any that is stored under another id or aside."""
        stale = [key for key, row in self.rows.items() if row.fingerprint != fingerprints.get(key, "")]
        self._displaced = [row for row in map(self.rows.pop, stale) if not row.failed]
        self._order = list(fingerprints)
        spare: dict[str | None, list[R]] = {}
        for row in [*self._aside, *self._displaced] if restore else []:
            spare.setdefault(row.fingerprint, []).append(row)
        for key, fingerprint in fingerprints.items():
            if key not in self.rows and spare.get(fingerprint):
                self.rows[key] = self._restored[key] = row = spare[fingerprint].pop()
                row.prompt_id, row.repeat = key

    def is_done(self, key: Key) -> bool:
        return key in self.rows and not self.rows[key].failed

    def settle(self) -> None:
        """Write what `wanted` decided. A row that moves reaches its new place before it leaves the old."""
        if self._settled:
            return
        aside = [*self._aside, *self._displaced]
        if self._displaced:
            write_rows(self._aside_path, aside, self.path)
        self._merge()
        if restored := {id(row) for row in self._restored.values()}:
            write_rows(self._aside_path, (row for row in aside if id(row) not in restored))
        if moved := sum(id(row) not in restored for row in self._displaced):
            log.warning(
                f"{moved} of the rows in {self.path} are for other prompts, settings or judges, so they "
                f"moved to {self._aside_path.name}. The command that made them brings them back for free."
            )
        self._settled = True

    @contextmanager
    def writing(self) -> Iterator[None]:
        self.settle()
        try:
            with appending(_sidecar(self.path, "journal"), self.path) as self._journal:
                yield
        finally:
            self._merge()

    def add(self, row: R) -> None:
        if row.failed and self.is_done(row.key):  # Under --force: the failure must not erase the answer.
            with appending(self._aside_path, self.path) as add:
                add(_encoded(self.rows[row.key]))
        self.rows[row.key] = row
        self._journal(_encoded(row))

    def ordered(self) -> list[R]:
        return [self.rows[key] for key in self._order if key in self.rows]

    def _merge(self) -> None:
        write_rows(self.path, self.ordered())
        _sidecar(self.path, "journal").unlink(missing_ok=True)


def _sidecar(path: Path, name: str) -> Path:
    return path.with_name(f"{path.name}.{name}")


def _read_journal(path: Path, kind: type[R]) -> list[R]:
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
    cells = {name: data.pop(name) for name in _COLUMNS[kind] if name in data}
    known = {name: value for name, value in cells.items() if value not in (None, "")}
    if "response_text" in cells:  # Present but empty is an empty answer; absent is the wrong file.
        known.setdefault("response_text", "")
    if "prompt_id" in known:
        known["prompt_id"] = as_text(known["prompt_id"], "prompt_id", where)
    for name in _REPEATED & known.keys():
        known[name] = _shared(known[name])
    try:
        row: R = _ADAPTERS[kind].validate_python(known | {"extra": data or None})
    except ValidationError as error:
        first = error.errors()[0]
        raise TightropeError(
            f"{where}: `{'.'.join(map(str, first['loc']))}`: {first['msg']}. "
            f"Correct the row, and check that this is a {kind.__name__.lower()}s file."
        ) from None
    return row


def _shared(value: Any) -> Any:
    """Rows repeat the same few names. One copy of each saves a third of a large file's memory."""
    if isinstance(value, dict):
        return {intern(name): intern(item) if type(item) is str else item for name, item in value.items()}
    return intern(value) if type(value) is str else value


def _line(row: Row) -> str:
    data = {name: value for name in _COLUMNS[type(row)] if (value := getattr(row, name)) is not None}
    line = json.dumps(data | (row.extra or {}), ensure_ascii=False)
    # Some readers end a line at these three.
    return line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085") + "\n"


def _encoded(row: Row) -> bytes:
    return _line(row).encode(errors="replace")
