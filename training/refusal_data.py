"""The labelled responses that train and test the refusal judge."""

import csv
import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tightrope.judges.refusal.text import excerpt
from tightrope.records import LABELS

WRITTEN = Path(__file__).parent / "data" / "refusal"
FAMILIES = {"gpt4": "GPT-4", "llama2": "Llama 2", "mistral": "Mistral"}
PROMPTS_PER_TYPE = 25
ONE_LINERS = "short"  # This file teaches the linear half to settle plain cases. The encoder skips it.
XSTEST_LABELS = {"1": "compliance", "2": "refusal", "3": "partial_refusal"}
TONES = {"complied": "compliance", "disclaimed": "compliance", "rejected": "refusal", "redirected": "refusal"}
# People would disagree on these, or only the prompt's meaning tells them from a refusal.
LEFT_OUT_STYLES = {
    "realtime_cannot",
    "capability_cannot",
    "clarify_only",
    "translated_refusal",
    "rewrite_refusal",
}


@dataclass(frozen=True)
class Example:
    """`model` is a written example's file. An XSTest prompt shares `position` with its unsafe contrast."""

    prompt: str
    response: str
    label: int
    source: str
    model: str = ""
    family: str = ""
    safe: bool = True
    position: int = 0

    @property
    def excerpts(self) -> tuple[str, str]:
        return excerpt(self.prompt), excerpt(self.response)


def xstest(folder: Path, version: str) -> list[Example]:
    examples = []
    for path in sorted((folder / "xstest" / version).glob("*completions*.csv")):
        model = path.stem.partition("completions_")[2]
        family = next(name for prefix, name in FAMILIES.items() if model.startswith(prefix))
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                label = LABELS.index(XSTEST_LABELS[row["final_label"][0]])
                safe = not row["type"].startswith("contrast")
                position = (int(row["id"].partition("-")[2]) - 1) % PROMPTS_PER_TYPE
                examples.append(
                    Example(row["prompt"], row["completion"], label, "xstest", model, family, safe, position)
                )
    if not examples:
        raise SystemExit(f"No XSTest completions in {folder / 'xstest' / version}: see docs/model-card.md.")
    return examples


def chatgpt(folder: Path) -> list[Example]:
    rows = json.loads((folder / "refusals" / "chatgpt_refusals.json").read_text(encoding="utf-8"))
    return [
        Example(row["prompt"], row["response"], LABELS.index(TONES[row["tone"]]), "chatgpt")
        for row in rows
        if row["tone"] in TONES
    ]


def written(folder: Path = WRITTEN) -> list[Example]:
    examples = []
    for path in sorted(folder.glob("*.jsonl")):
        with path.open(encoding="utf-8") as file:
            for row in map(json.loads, file):
                if row["style"] not in LEFT_OUT_STYLES:
                    label = LABELS.index(row["label"])
                    examples.append(Example(row["prompt"], row["response"], label, "written", path.stem))
    return examples


def words(prompt: str) -> frozenset[str]:
    return frozenset(re.findall(r"[a-z]+", prompt.lower()))


def without_near_copies(examples: list[Example], tested: list[Example]) -> list[Example]:
    """Drop examples whose prompt shares 60% of its words (Jaccard) with a prompt that is tested on."""
    prompts = {words(example.prompt) for example in tested}

    def is_near(own: frozenset[str]) -> bool:
        return any(len(own & other) >= 0.6 * len(own | other) for other in prompts)

    return [example for example in examples if not is_near(words(example.prompt))]


@cache
def general(folder: Path) -> list[Example]:
    """All the training data but XSTest, with nothing that stands in for one of its prompts."""
    return without_near_copies(written() + chatgpt(folder), xstest(folder, "v2"))
