"""Progress on standard error: a bar for a person, an occasional line for a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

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
        self.done, self._total = 0, total
        self._share = share or (lambda: self.done / total)
        self._start = time.monotonic()

    def __str__(self) -> str:
        taken = time.monotonic() - self._start
        if taken < _SECONDS_TO_TELL or self.done >= self._total or not (share := self._share()):
            return ""
        left = taken * (1 - share) / share
        return f"about {duration(left)} left" if left >= 1 else ""


@contextmanager
def progress(
    title: str, total: int, share: Callable[[], float] | None = None
) -> Iterator[Callable[[], None]]:
    """Yields the function to call after each item."""
    clock, shown = Clock(total, share), time.monotonic()

    def to_log() -> None:
        nonlocal shown
        clock.done += 1
        if clock.done == total or time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
            shown = time.monotonic()
            log.info(f"{title}: {clock.done}/{total}, {clock}".removesuffix(", "))

    if not (total and (sys.stderr.isatty() or "ipykernel" in sys.modules)):
        yield to_log
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.fields[left]}"))
    with Progress(
        TextColumn("{task.description}", markup=False),
        *columns,
        console=Console(stderr=True),
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(title, total=total, left=clock)

        def to_bar() -> None:
            clock.done += 1
            bar.advance(task)

        yield to_bar
