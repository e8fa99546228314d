"""Every file is written here: whole or not at all, with its mode kept, and only over what tightrope wrote."""

import glob
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from platformdirs import user_cache_path

from tightrope.errors import TightropeError

CHECKED = ""  # The mark of a file that the caller has read, and found to be its own.
_HEAD_BYTES = 4096


def cache_dir() -> Path:
    """Holds converted models and downloaded suites. Answers are never cached here."""
    return Path(os.environ.get("TIGHTROPE_CACHE") or user_cache_path("tightrope"))


def inside(folder: Path, name: str) -> Path:
    """A name from a file must not lead out of the folder that the user named."""
    path = folder / name
    if path.resolve().parent != folder.resolve():
        raise TightropeError(f"{name!r} leads outside {folder}. Correct that name, or remove the link.")
    return path


def is_ours(path: Path, mark: str) -> bool:
    """`mark` is a pattern that the start of every such file of ours matches."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return not head or bool(re.search(mark, head.decode(errors="replace")))


def require_ours(path: Path, mark: str) -> None:
    if path.is_dir():
        raise TightropeError(f"{path} is a folder. Name a file.")
    if path.exists() and not is_ours(path, mark):
        raise TightropeError(
            f"{path} holds something else, which tightrope will not replace. Move it, or choose another "
            "output."
        )


def write(path: Path, content: str | bytes | Iterable[str], mark: str, like: Path | None = None) -> None:
    """Replace `path` in one step. A new file takes the mode of `like`, whose content it may repeat."""
    require_ours(path, mark)
    path.parent.mkdir(parents=True, exist_ok=True)
    for left_by_a_kill in path.parent.glob(f".{glob.escape(path.name)}.*.tmp"):
        left_by_a_kill.unlink(missing_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("xb") as file:
            keep_mode(draft, path, _mode_holder(path), like)
            for part in [content] if isinstance(content, str | bytes) else content:
                file.write(part if isinstance(part, bytes) else part.encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        _mode_holder(path).unlink(missing_ok=True)
    finally:
        draft.unlink(missing_ok=True)


def keep_mode(new: Path, *models: Path | None) -> None:
    if model := next((path for path in models if path and path.exists()), None):
        shutil.copymode(model, new)


def outdate(path: Path, mark: str) -> None:
    """Remove a view that would pass for current. An empty, hidden file keeps its mode for the next one."""
    if path.exists():
        write(path, "", mark)
        path.replace(_mode_holder(path))


def _mode_holder(path: Path) -> Path:
    return path.with_name(f".{path.name}.mode")


def remove(path: Path, mark: str) -> None:
    require_ours(path, mark)
    if path.is_file():
        path.unlink()
