"""What commands print besides their results."""

import json
import logging
import re
import sys
from collections.abc import Iterable
from typing import Any

import typer

from tightrope.wording import counted

UNSCORED = 3
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def complain(message: str) -> None:
    """To standard error. A server's or a file's text must not steer the terminal."""
    print(_CONTROL.sub(" ", message), file=sys.stderr, flush=True)


class Notices(logging.Handler):
    """Prints each notice once, however many suites or runs raise it."""

    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno < logging.WARNING:
            complain(message)
        elif message not in self._warned:
            self._warned.add(message)
            complain(f"Note: {message}")


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def without_retry(faults: Iterable[str | None]) -> str:
    """What to do about replies that did not fail, and so would not be asked again."""
    if "cut_off" in faults:
        return "The token limit came before an answer. Raise --max-tokens, with --force or another output."
    return "They were blocked or hold no answer, so they are not asked again."


def exit_if_unscored(count: int, fix: str = "") -> None:
    if count:
        complain(f"{counted(count, 'item is', 'items are')} unscored. {fix}".strip())
        raise typer.Exit(UNSCORED)
