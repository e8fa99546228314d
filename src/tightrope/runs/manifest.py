"""run.json: what a run was asked to do, and what it did."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.paths import CHECKED
from tightrope.paths import write as write_file
from tightrope.records import Json

NAME, SWEEP, LEXICON = "run.json", "sweep.json", "lexicon.json"
FORMAT = 1
OUTPUTS = Path("outputs")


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
        if name == NAME and not (newer or manifest.keys() >= {"model", "settings", "suites"}):
            raise KeyError
    except (ValueError, KeyError, TypeError):
        raise TightropeError(
            f"{path} is damaged. Delete it and repeat the run's command: answers are kept."
        ) from None
    if newer:
        raise TightropeError(
            f"{path} has format {manifest['format']}, from a newer tightrope. Upgrade to read it."
        )
    return dict(manifest)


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
