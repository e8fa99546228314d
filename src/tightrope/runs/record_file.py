"""An output file that survives a kill at any instant, and decides which stored rows still stand.

A new row is appended to a journal beside the file, and the two are merged by one atomic rename. Rows
that are no longer wanted move to a second sidecar, so that nothing that was paid for is deleted.
"""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic

from tightrope.errors import TightropeError
from tightrope.reading.table import BINARY_TABLES
from tightrope.records import Key
from tightrope.runs.appending import appending
from tightrope.runs.store import R, encoded, read_journal, read_rows, sidecar, write_rows

_REPLACED = "replaced:"  # Before the fingerprint of a row that --force gave up, so that it never returns.
log = logging.getLogger("tightrope")


class RecordFile(Generic[R]):
    """One output file. Read it, say which rows are `wanted`, then add the rest inside `writing`."""

    def __init__(self, path: Path, kind: type[R]) -> None:
        if path.suffix.lower() in (".csv", ".tsv", *BINARY_TABLES):
            raise TightropeError(f"{path} would be written as JSON Lines. Give the output a .jsonl name.")
        self.path = path
        self.rows = read_rows(path, kind, may_be_absent=True)
        self._aside_path = sidecar(path, "aside")
        self._aside = read_journal(self._aside_path, kind)
        self._displaced: list[R] = []
        self._restored: dict[Key, R] = {}
        self._order: list[Key] = list(self.rows)
        self._settled = self.answered = False
        self.doomed: list[R] = []
        self._given_up: list[R] = []
        self._journal: Callable[[bytes], None]

    def foreign(self) -> list[R]:
        """Another tool's rows, those set aside included. One that is given a fingerprint can be `wanted`."""
        return [row for row in (*self._aside, *self.rows.values()) if row.fingerprint is None]

    def wanted(
        self,
        fingerprints: Mapping[Key, str],
        setup: str | None = None,
        *,
        may_return: Callable[[R], bool] = bool,
    ) -> None:
        """Keep the rows with these fingerprints, and fetch any that is stored under another id or aside."""

        def same_setup(row: R) -> bool:
            return setup is None or row.setup in (None, setup)

        stale = [
            key
            for key, row in self.rows.items()
            if row.fingerprint != fingerprints.get(key, "") or not same_setup(row)
        ]
        self._displaced = [row for row in map(self.rows.pop, stale) if not row.failed]
        self._order = list(fingerprints)
        spare: dict[str | None, list[R]] = {}
        for row in filter(may_return, filter(same_setup, [*self._aside, *self._displaced])):
            spare.setdefault(row.fingerprint, []).append(row)
        for key, fingerprint in fingerprints.items():
            if key not in self.rows and spare.get(fingerprint):
                self.rows[key] = self._restored[key] = row = spare[fingerprint].pop()
                row.prompt_id, row.repeat = key
        for row in self.rows.values():
            row.setup = row.setup or setup

    def doom(self, keys: Collection[Key], alike: Callable[[R], bool]) -> None:
        """Name the rows that `replacing` gives up: these, and those set aside that are `alike`."""
        self.doomed = [self.rows[key] for key in keys if key in self.rows and not self.rows[key].failed]
        self.doomed += [
            row
            for row in (*self._aside, *self._displaced)
            if alike(row) and not (row.fingerprint or "").startswith(_REPLACED)
        ]

    def give_up(self) -> None:
        self.settle()
        self._given_up = [self.rows.pop(row.key) for row in self.doomed if self.rows.get(row.key) is row]
        for row in self.doomed:
            row.fingerprint = _REPLACED + (row.fingerprint or "")
        write_rows(self._aside_path, [*self._aside, *self._given_up], self.path)
        self._merge()

    def take_back(self) -> None:
        for row in self.doomed:
            row.fingerprint = (row.fingerprint or "").removeprefix(_REPLACED) or None
        self.rows |= {row.key: row for row in self._given_up}
        self._merge()
        write_rows(self._aside_path, self._aside)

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
        restored = {id(row) for row in self._restored.values()}
        self._aside = [row for row in aside if id(row) not in restored]
        if restored:
            write_rows(self._aside_path, self._aside)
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
            with appending(sidecar(self.path, "journal"), self.path) as self._journal:
                yield
        finally:
            self._merge()

    def add(self, row: R) -> None:
        self.answered = self.answered or not row.failed
        self.rows[row.key] = row
        self._journal(encoded(row))

    def set_aside(self, row: R) -> None:
        self.answered = True
        with appending(self._aside_path, self.path) as add:
            add(encoded(row))

    def replace_with(self, rows: Sequence[R]) -> None:
        staying = set(map(encoded, rows))
        self._displaced = [row for row in self.rows.values() if not (row.failed or encoded(row) in staying)]
        self.rows, self._order = {row.key: row for row in rows}, [row.key for row in rows]
        self.settle()

    def ordered(self) -> list[R]:
        return [self.rows[key] for key in self._order if key in self.rows]

    def _merge(self) -> None:
        write_rows(self.path, self.ordered())
        sidecar(self.path, "journal").unlink(missing_ok=True)


@contextmanager
def replacing(files: Iterable[RecordFile[Any]]) -> Iterator[None]:
    """Forced files give up their rows before anything is asked, so that a stopped command resumes as forced.

    They get them back if the command fails before any answer, as with a wrong key.
    """
    forced = [file for file in files if file.doomed]
    for file in forced:
        file.give_up()
    try:
        yield
    except TightropeError:
        if not any(file.answered or sidecar(file.path, "batches").exists() for file in forced):
            for file in forced:
                file.take_back()
        raise
