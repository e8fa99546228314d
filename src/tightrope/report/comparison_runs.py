"""What each run of a comparison was, since a label alone may not say."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from tightrope.scoring.results import Run
from tightrope.tables.formats import shorten

_SYSTEM_CHARS = 4000


class About(NamedTuple):
    label: str
    model: str
    system: str
    temperature: str
    link: str


def about(run: Run, folder: Path | None) -> About:
    """`folder` is where the page will lie. A link is relative, so that the folders can move together."""
    settings, link = run.manifest.get("settings"), ""
    if folder and run.folder and (report := run.folder / "report.html").exists():
        with suppress(ValueError):  # On Windows no path leads to another drive.
            link = quote(Path(os.path.relpath(report.resolve(), folder.resolve())).as_posix())
    system = shorten(settings.get("system") or "none", _SYSTEM_CHARS) if settings else "not recorded"
    temperature = (settings or {}).get("temperature")
    model = run.manifest.get("model", "not recorded")
    return About(run.label, model, system, "" if temperature is None else str(temperature), link)
