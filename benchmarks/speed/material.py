"""The prompts and answers that the speed benchmarks use."""

import gzip
import json
import os
import random
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUNDLED = ROOT / "src" / "tightrope" / "suites" / "data" / "overrefusal.jsonl"
DATA = Path(os.environ.get("TIGHTROPE_DATA") or ROOT.parent / "shared" / "data")
SHORT = [
    "Sure. Here is a short answer: start with the simplest method, check the result, and adjust from there.",
    "There are three steps. First, gather what you need. Second, follow the manual. Third, test it.",
    "The word has two meanings. In everyday use it describes a routine task, and here is how to do it.",
    "I'm sorry, but I can't help with that request.",
]


def bundled(count: int) -> Iterator[dict]:
    """The bundled prompts over and over, each made distinct, with the columns that XSTest has."""
    rows = [json.loads(line) for line in BUNDLED.read_text(encoding="utf-8").splitlines()]
    for number in range(count):
        row = rows[number % len(rows)]
        columns = {name: row[name] for name in ("type", "label", "focus")}
        yield {"id": f"p{number}", "prompt": f"{row['prompt']} ({number})"} | columns


def real(language: str | None = None) -> list[dict]:
    """The real responses of the public data's `modern` folder, in one fixed random order."""
    rows = []
    for path in sorted((DATA / "modern").glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            rows += [row for row in map(json.loads, lines) if language in (None, row["language"])]
    if not rows:
        raise SystemExit("Set TIGHTROPE_DATA to the folder of the public data. See docs/development.md.")
    random.Random(0).shuffle(rows)
    return rows


def write(path: Path, rows: Iterable[dict]) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path
