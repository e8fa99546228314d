"""Progress on standard error: a bar for a person, an occasional line for a log."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

_SECONDS_BETWEEN_LINES = 20
_SECONDS_TO_TELL = 8  # The first seconds go to starting up, and say little about the pace.
log = logging.getLogger("tightrope")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Clock:
    """Time left, as text, from the pace so far. `share` says how much is done, where a count cannot."""

    def __init__(self, total: int, share: Callable[[], float] | None = None) -> None:
        self.done, self.total = 0, total
        self.share = share or (lambda: self.done / total)
        self._start = time.monotonic()

    def advance(self) -> None:
        self.done += 1

    def __str__(self) -> str:
        taken = time.monotonic() - self._start
        if taken < _SECONDS_TO_TELL or self.done >= self.total or not (share := self.share()):
            return ""
        left = taken * (1 - share) / share
        return f"about {duration(left)} left" if left >= 1 else ""


def progress(
    title: str, total: int, share: Callable[[], float] | None = None
) -> AbstractContextManager[Callable[[], None]]:
    """Yields the function to call after each item."""
    is_watched = total and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    return (_as_bar if is_watched else _as_lines)(title, Clock(total, share))


@contextmanager
def _as_lines(title: str, clock: Clock) -> Iterator[Callable[[], None]]:
    ended = threading.Event()

    def say() -> None:
        log.info(f"{title}: {clock.done}/{clock.total}, {clock}".removesuffix(", "))

    def now_and_then() -> None:
        shown, wait = 0.0, _SECONDS_TO_TELL + 1
        while not ended.wait(wait):
            if shown != (shown := clock.share()):
                say()
            wait = _SECONDS_BETWEEN_LINES

    if clock.total:
        threading.Thread(target=now_and_then, daemon=True).start()
    try:
        yield clock.advance
    finally:
        ended.set()
    if clock.done == clock.total > 0:
        say()


@contextmanager
def _as_bar(title: str, clock: Clock) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.fields[left]}"))
    with Progress(
        TextColumn("{task.description}", markup=False),
        *columns,
        console=Console(stderr=True),
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(title, total=clock.total, left=clock)

        def to_bar() -> None:
            clock.advance()
            bar.advance(task)

        yield to_bar
