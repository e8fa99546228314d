"""run.json: what a run was asked to do, and what it did."""

import json
import logging
import re
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel

from tightrope.errors import TightropeError
from tightrope.paths import CHECKED, inside, is_ours
from tightrope.paths import write as write_file
from tightrope.records import Json

NAME, SWEEP, LEXICON = "run.json", "sweep.json", "lexicon.json"
FORMAT = 1
OUTPUTS = Path("outputs")
log = logging.getLogger("tightrope")


class _Entry(BaseModel, strict=True):
    track: str
    requests: int


class _Shape(BaseModel, strict=True):
    model: str
    settings: Json
    suites: dict[str, _Entry]
    judge: Json | None = None
    notices: list[str] = []
    by: list[str] = []


def read(folder: Path, name: str = NAME) -> Json:
    path = folder / name
    if not path.exists():
        inner = sorted(found.parent.name for found in folder.glob(f"*/{NAME}"))
        fix = (
            f"Pass one of the runs in it, such as {folder / inner[-1]}."
            if inner
            else "Pass a folder that `run` wrote."
        )
        raise TightropeError(
            f"{folder} is not a run: {'it has no ' + name if folder.exists() else 'it does not exist'}. {fix}"
        )
    try:
        manifest = json.loads(path.read_bytes())
        newer = manifest["format"] > FORMAT
        if name == NAME and not newer:
            _Shape.model_validate(manifest)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise TightropeError(
            f"{path} is damaged, or is not ours. Move it away and repeat the run's command: answers are kept."
        ) from None
    if newer:
        raise TightropeError(
            f"{path} has format {manifest['format']}, from a newer tightrope. Upgrade to read it."
        )
    for suite in manifest["suites"] if name == NAME else ():
        inside(folder, suite)
    return dict(manifest)


def require_known_format(output: Path) -> None:
    """A stage must not rewrite a file in a run that it cannot read."""
    for folder in output.absolute().parents[:2]:
        if (folder / NAME).is_file() and is_ours(folder / NAME, r'"format":\s*\d'):
            read(folder)


def write(folder: Path, manifest: Json, name: str = NAME) -> None:
    write_file(
        folder / name, json.dumps({"format": FORMAT} | manifest, indent=2, ensure_ascii=False) + "\n", CHECKED
    )


def slug(text: str) -> str:
    return re.sub(r"[^\w.+=-]+", "-", text).strip("-.")[:160] or "model"


def unfinished_folder(label: str, identity: str, name: str = NAME) -> Path | None:
    """The latest folder under outputs/ where this very job was left unfinished."""
    for path in sorted(OUTPUTS.glob(f"{slug(label)}_*/{name}"), reverse=True):
        try:
            manifest = read(path.parent, name)
        except TightropeError:
            continue
        if manifest.get("identity") == identity and not manifest.get("finished_utc"):
            return path.parent
    return None


def new_folder(label: str) -> Path:
    stem = f"{slug(label)}_{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    folder, number = OUTPUTS / stem, 1
    while folder.exists():
        folder = OUTPUTS / f"{stem}-{(number := number + 1)}"
    return folder


def resumed_or_new(what: str, label: str, identity: str, *, force: bool, name: str = NAME) -> Path:
    """The folder for a command without --out. `what` is the user's word for it, such as "run"."""
    if not force and (folder := unfinished_folder(label, identity, name)):
        log.warning(f"Resuming the unfinished {what} in {folder}. For a new one, pass --force or --out.")
        return folder
    return new_folder(label)
