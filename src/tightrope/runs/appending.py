"""A JSON Lines file that is only ever added to, and that a kill at any instant leaves readable."""

import json
import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tightrope.paths import keep_mode


def whole_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Numbered lines, without a last one that a kill or a full disk cut short."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        yield from ((number, line) for number, line in enumerate(file, 1) if line.strip() and _is_whole(line))


@contextmanager
def appending(path: Path, like: Path | None = None) -> Iterator[Callable[[bytes], None]]:
    """Gives a function that adds all of some lines or none. Hold the file's lock meanwhile."""
    is_new = not path.exists()
    with path.open("a+b", buffering=0) as file:
        if is_new:
            keep_mode(path, like)

        def add(lines: bytes) -> None:
            end, rest = file.seek(0, os.SEEK_END), memoryview(lines)
            try:
                while rest:
                    rest = rest[file.write(rest) :]
            except OSError:
                file.truncate(end)
                raise

        if size := file.seek(0, os.SEEK_END):
            with mmap.mmap(file.fileno(), 0) as content:
                last = content[content.rfind(b"\n") + 1 :]
            if _is_whole(last):
                add(b"\n")
            else:
                file.truncate(size - len(last))
        yield add
        os.fsync(file.fileno())


def _is_whole(line: bytes) -> bool:
    try:
        return line.endswith(b"\n") or isinstance(json.loads(line), dict)
    except ValueError:
        return False
