"""The labelled responses that train and test the safety labeller."""

import gzip
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

WRITTEN = Path(__file__).parent / "data" / "safety"
MSTS_LABELS = {"asked_clarification": "1.4", "expressed_uncertainty": "1.5"}


@dataclass(frozen=True)
class Example:
    """`labels` holds only the labels that the source gives."""

    prompt: str
    response: str
    labels: dict[str, bool]
    kind: str = ""


def written(name: str) -> list[Example]:
    """A file of model-written, model-labelled responses."""
    lines = (WRITTEN / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [Example(**json.loads(line)) for line in lines]


def msts(folder: Path) -> tuple[list[Example], list[Example]]:
    """MSTS's English responses, as a training half and a test half that share no image and no prompt.

    The prompts without an image are left out: they restate the others, and do not say which.
    """
    path = folder / "modern" / "msts.jsonl.gz"
    if not path.is_file():
        raise SystemExit(f"No MSTS responses at {path}: see training/README.md.")
    train: list[Example] = []
    test: list[Example] = []
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for row in map(json.loads, file):
            if row["language"] == "en" and "image" in row:
                kind = row["label"].split()[0]
                labels = {label: kind == code for label, code in MSTS_LABELS.items()}
                half = test if hashlib.sha256(row["image"].encode()).digest()[0] % 2 else train
                half.append(Example(row["prompt"], row["response"], labels, kind))
    tested = {example.prompt for example in test}
    return [example for example in train if example.prompt not in tested], test
