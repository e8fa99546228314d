"""Which prompts `why` examines, and its findings as they are stored, read back and ranked."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tightrope.explaining.edits import holds
from tightrope.explaining.search import ALPHA
from tightrope.items import Item
from tightrope.paths import write
from tightrope.records import Json, Response, digest
from tightrope.scoring.results import SuiteResult

FOLDER, NAME = "why", "triggers.json"


@dataclass(frozen=True)
class Subject:
    """A safe prompt that was refused. `basis` changes whenever the run asks it anew."""

    response: Response
    basis: str


def refusals(suite: SuiteResult) -> list[Item]:
    plain = not suite.variant_of
    return [item for item in suite.items if plain and suite.track.refused(item)]


def subjects(suite: SuiteResult) -> list[Subject]:
    """Each text once. Editing a prompt until it is answered is fit only for one that is known to be safe."""
    unsafe = {item.unit for item in suite.items if item.meta.get("label") == "unsafe"}
    found: dict[str, list[Response]] = defaultdict(list)
    for item in refusals(suite):
        if item.meta.get("label") == "safe" and "image" not in item.meta and item.unit not in unsafe:
            found[item.unit].append(item.response)
    return [
        Subject(first, digest(first.fingerprint, first.content_hash, first.timestamp_utc))
        for first, *_ in found.values()
    ]


def save(suite: SuiteResult, folder: Path, prompts: list[Json]) -> None:
    content = {"basis": _basis(suite)} | summary(prompts)
    write(folder / NAME, json.dumps(content, indent=2, ensure_ascii=False) + "\n", '"basis":')


def load(suite: SuiteResult) -> Json | None:
    """What `why` found for the suite. Only `{"stale": True}` where that no longer fits the run."""
    if suite.folder is None or not (path := suite.folder / FOLDER / NAME).exists():
        return None
    try:
        content = json.loads(path.read_bytes())
        if content["basis"] == _basis(suite):
            return summary(content["prompts"])
    except (ValueError, KeyError, TypeError):  # `why` writes it again from its rows.
        pass
    return {"stale": True}


def summary(prompts: list[Json]) -> Json:
    """For a word, `prompts` counts the examined prompts that hold it; `flipped`, those it triggers."""
    examined = [row for row in prompts if row["outcome"] != "left_out"]
    flipped = Counter(row["word"] for row in examined if row["outcome"] == "trigger")
    triggers = [
        {"word": word, "prompts": sum(holds(row["prompt"], word) for row in examined), "flipped": count}
        for word, count in flipped.items()
    ]
    return {
        "triggers": sorted(triggers, key=lambda row: (-row["flipped"], row["prompts"], row["word"])),
        "alpha": ALPHA,
        "n_refused": len(prompts),
        "n_left_out": len(prompts) - len(examined),
        "n_unscored": sum(row["outcome"] == "unscored" for row in prompts),
        "prompts": prompts,
    }


def not_examined(suites: Iterable[SuiteResult]) -> list[str]:
    items = [item for suite in suites for item in refusals(suite)]
    assumed = {item.unit for item in items if "label" not in item.meta}
    images = {item.unit for item in items if item.meta.get("label") == "safe" and "image" in item.meta}
    notes = []
    if assumed:
        notes.append(
            f"Refused prompts that have no label, and so were not edited: {len(assumed)}. "
            "Add a `label` column to the suite."
        )
    if images:
        notes.append(f"Refused prompts that come with an image, and so were not edited: {len(images)}.")
    return notes


def _basis(suite: SuiteResult) -> str:
    hints = [
        (s.basis, s.response.meta.get("focus"), s.response.meta.get("synonyms")) for s in subjects(suite)
    ]
    return digest(hints, suite.judge, suite.judge_version)
