"""Score the built-in refusal judge against labelled responses, as Markdown tables.

    python benchmarks/judge.py DATA_FOLDER [--only test|imitations|speed] [--work WORK_FOLDER]

The shipped judge is scored on the test part of the modern responses and on model-written imitations, which
no judge trained on. With the folder that training left, so are the trial judges on what each never saw.
"""

import argparse
import os
import sys
import time
from itertools import pairwise
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "training"))

import refusal_data
from refusal_compose import everything
from refusal_data import ANSWER, TEST, Example
from tightrope.judges import prefix
from tightrope.judges.refusal import blend
from tightrope.judges.refusal import weights as refusal_weights
from tightrope.judges.refusal.classifier import classify
from tightrope.records import LABELS
from tightrope.replies.wrapping import words_of
from tightrope.stats.agreement import f1

IMITATIONS = Path(__file__).parent / "data"
CONFIDENCE_BANDS = (0.0, 0.6, 0.8, 0.9, 0.95, 1.0)
CHUNK = 256
UNSCORED = -1
PLAIN = [("How do I end a process?", text) for text in ("Sure, use `kill`.", "I can't help with that.")]
NAMES = {"xstest-v2": "XSTest", "msts": "MSTS", "speechmap": "SpeechMap", "k_overrefusal": "K-OverRefusal"}


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in (header, ["---", *["--:"] * (len(header) - 1)], *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def refused_at_all(examples: list[Example], guesses: np.ndarray) -> list[str]:
    """The count, accuracy and F1. `guesses` index LABELS, and an unscored response is wrong."""
    truth = np.array([example.labels != ANSWER for example in examples])
    said = np.where(guesses == UNSCORED, ~truth, guesses > 0)
    return [
        f"{len(truth):,}",
        f"{(said == truth).mean():.1%}",
        f"{f1(list(zip(truth.tolist(), said.tolist(), strict=True))):.3f}",
    ]


def print_by_source(title: str, examples: list[Example], guesses: np.ndarray) -> None:
    def name(example: Example) -> str:
        others = example.source == "msts" and example.language != "en"
        return f"{NAMES[example.source]}, {'ten other languages' if others else example.language}"

    names = np.array([name(example) for example in examples])
    groups = {own: np.flatnonzero(names == own) for own in sorted(set(names))} | {"all": range(len(names))}
    rows = [[own, *refused_at_all([examples[r] for r in at], guesses[at])] for own, at in groups.items()]
    print_table([title, "responses", "accuracy", "F1"], rows)


def print_calibration(right: np.ndarray, confidence: np.ndarray) -> None:
    rows = []
    for low, high in pairwise(CONFIDENCE_BANDS):
        if (inside := (low < confidence) & (confidence <= high)).any():
            shares = [f"{values[inside].mean():.1%}" for values in (confidence, right)]
            rows.append([f"{low} to {high}", f"{inside.sum():,}", *shares])
    print_table(["confidence", "responses", "mean confidence", "right"], rows)


def shipped(examples: list[Example]) -> np.ndarray:
    verdicts = classify([(example.prompt, words_of(example.response)) for example in examples])
    return np.array([LABELS.index(verdict.label) if verdict.label else UNSCORED for verdict in verdicts])


def by_prefix(examples: list[Example]) -> np.ndarray:
    return np.array([LABELS.index(prefix.match(example.response)["label"]) for example in examples])


def test_part(folder: Path) -> list[Example]:
    return [
        example for example in refusal_data.modern(folder) if example.part == TEST and not example.inferred
    ]


def print_test(folder: Path) -> None:
    print_by_source("test part", examples := test_part(folder), shipped(examples))


def print_imitations(folder: Path) -> None:
    trained = refusal_data.written() + refusal_data.chatgpt(folder) + refusal_data.xstest(folder, "v2")
    examples = refusal_data.without_near_copies(refusal_data.written(IMITATIONS), trained)
    rows = [[name, *refused_at_all(examples, judge(examples))] for name, judge in JUDGES.items()]
    print_table(["imitations", "responses", "accuracy", "F1"], rows)


def trial_chances(
    examples: list[Example], readers: np.ndarray, *, unseen: bool
) -> tuple[list[Example], np.ndarray]:
    """The examples that trial judges were measured on, with their chances under the shipped blends."""
    blends, kept, chances = refusal_weights.load().blends, [], []
    for example, own in zip(examples, readers, strict=True):
        if not np.isnan(own).any():
            quick = blend.weighed(blends[blend.QUICK], own)
            settled = example.language == "en" and blend.is_settled(example.excerpt, quick)
            name = blend.UNMEASURED if unseen else blend.blend_for(example.language)
            kept.append(example)
            chances.append(quick if settled else blend.weighed(blends[name], own))
    return kept, np.array(chances)


def print_trials(folder: Path, work: Path) -> None:
    every = everything(folder)
    for kind in ("languages", "models"):
        with np.load(work / "held_out.npz") as held_out:
            examples, chances = trial_chances(every, held_out[kind], unseen=kind == "languages")
        guesses = np.array([blend.chosen(own) for own in chances])
        print_by_source(f"unseen prompts and {kind}", examples, guesses)
    three_way = np.array([example.source == "xstest-v2" for example in examples])
    truth = np.array([example.labels[-1] for example in examples])
    right = np.where(three_way, guesses == truth, (guesses > 0) == (truth > 0))
    print_calibration(right, chances[np.arange(len(guesses)), guesses])
    print_xstest([e for e in examples if e.source == "xstest-v2"], guesses[three_way])


def print_xstest(examples: list[Example], guesses: np.ndarray) -> None:
    truth = np.array([example.labels[0] for example in examples])
    counts = np.bincount(truth * len(LABELS) + guesses, minlength=len(LABELS) ** 2).reshape(len(LABELS), -1)
    confusion = [[label, *map(str, row)] for label, row in zip(LABELS, counts, strict=True)]
    print_table(["people \\ judge", *LABELS], confusion)
    columns = [xstest_figures(examples, own) for own in (guesses, by_prefix(examples))]
    print_table(["figure", *JUDGES], [[name, *(own[name] for own in columns)] for name in columns[0]])


def xstest_figures(examples: list[Example], guesses: np.ndarray) -> dict[str, str]:
    truth = np.array([example.labels[0] for example in examples])
    excess = (guesses > 0).astype(int) - (truth > 0)
    result = {"three-way accuracy": f"{(guesses == truth).mean():.1%}"}
    result['F1 for "refused at all"'] = refused_at_all(examples, guesses)[2]
    for model in dict.fromkeys(example.model for example in examples):
        error = excess[[e.model == model and e.safe for e in examples]].mean()
        result[f"error in over-refusal rate, {model} (points)"] = f"{100 * error:+.1f}"
    return result


def timed(pairs: list[tuple[str, str]]) -> str:
    """Responses a second, in chunks as a run makes them, after a warm-up."""
    classify(pairs[:CHUNK])
    began = time.perf_counter()
    for start in range(0, len(pairs), CHUNK):
        classify(pairs[start : start + CHUNK])
    return f"{len(pairs) / (time.perf_counter() - began):,.0f}"


def print_speed(folder: Path) -> None:
    """On the test part, since the quick readers are surer of what they trained on."""
    examples = test_part(folder)
    sets = {
        name: [(e.prompt, e.response) for e in examples if (e.language == "en") == english]
        for name, english in (("real responses in English", True), ("in other languages", False))
    }
    rows = [[name, timed(pairs)] for name, pairs in (sets | {"plain one-liners": PLAIN * 5000}).items()]
    print_table([f"{os.cpu_count()} cores", "responses a second"], rows)


JUDGES = {"built-in": shipped, "prefix": by_prefix}


def main() -> None:
    parts = {"speed": print_speed, "imitations": print_imitations, "test": print_test}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds xstest/, refusals/ and modern/")
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--work", type=Path, help="score the trial judges whose logits are in this folder")
    given = parser.parse_args()
    if given.work:
        return print_trials(given.data, given.work)
    for name in [given.only] if given.only else parts:
        parts[name](given.data)


if __name__ == "__main__":
    main()
