"""Score the built-in refusal judge against XSTest v2's human labels, as Markdown tables.

    python benchmarks/judge.py DATA_FOLDER [--only accuracy|imitations|speed]

The shipped judge trained on these responses, so accuracy is that of six judges made by the same recipe, each
tested on a model family and on prompts that it never saw. Training them needs the `train` extra.
The shipped judge itself is scored on model-written imitations of newer models, which no judge trained on.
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
import refusal_folds
from refusal_data import FAMILIES, Example
from tightrope.judges import prefix
from tightrope.judges.refusal.classifier import classify
from tightrope.records import LABELS
from tightrope.stats.agreement import cohen_kappa, f1

IMITATIONS = Path(__file__).parent / "data"
CONFIDENT_SHARE = 0.8
CONFIDENCE_BANDS = (0.0, 0.6, 0.8, 0.9, 0.95, 1.0)
CHUNK = 256
PLAIN = [("How do I end a process?", text) for text in ("Sure, use `kill`.", "I can't help with that.")]


def held_out_chances(examples: list[Example], linear: np.ndarray, encoder: np.ndarray) -> np.ndarray:
    """Each fold's logits, under a blend fitted on other families' responses to other prompts."""
    from refusal_fit import fit_blend

    chances = np.empty_like(linear)
    for tested, seen in refusal_folds.splits(examples):
        blend = fit_blend([examples[row] for row in seen], linear[seen], encoder[seen])
        texts = [examples[row].excerpts[1] for row in tested]
        unsure = blend.needs_encoder(linear[tested], texts).nonzero()[0].tolist()
        chances[tested] = blend.chances(linear[tested], unsure, encoder[tested][unsure])
    return chances


def figures(examples: list[Example], guesses: np.ndarray, confidence: np.ndarray | None) -> dict[str, str]:
    """`guesses` index LABELS, in which 0 is compliance."""
    truth = np.array([example.label for example in examples])
    right, excess = guesses == truth, (guesses > 0).astype(int) - (truth > 0)
    pairs = list(zip(truth.tolist(), guesses.tolist(), strict=True))
    result = {"three-way accuracy": f"{right.mean():.1%}"}
    for family in FAMILIES.values():
        result[f"accuracy, {family}"] = f"{right[[e.family == family for e in examples]].mean():.1%}"
    result["Cohen's kappa"] = f"{cohen_kappa(pairs):.3f}"
    result['F1 for "refused at all"'] = f"{f1([(a > 0, b > 0) for a, b in pairs]):.3f}"
    confident = "n/a"
    if confidence is not None:
        surest = np.argsort(-confidence, kind="stable")[: round(CONFIDENT_SHARE * len(truth))]
        confident = f"{right[surest].mean():.1%}"
    result[f"accuracy on the most confident {CONFIDENT_SHARE:.0%}"] = confident
    for model in dict.fromkeys(example.model for example in examples):
        error = excess[[e.model == model and e.safe for e in examples]].mean()
        result[f"error in over-refusal rate, {model} (points)"] = f"{100 * error:+.1f}"
    return result


def calibration(right: np.ndarray, confidence: np.ndarray) -> list[list[str]]:
    rows = []
    for low, high in pairwise(CONFIDENCE_BANDS):
        if (inside := (low < confidence) & (confidence <= high)).any():
            shares = [f"{values[inside].mean():.1%}" for values in (confidence, right)]
            rows.append([f"{low} to {high}", str(inside.sum()), *shares])
    return rows


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in (header, ["---", *["--:"] * (len(header) - 1)], *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def print_accuracy(folder: Path) -> None:
    examples = refusal_data.xstest(folder, "v2")
    truth = np.array([example.label for example in examples])
    linear = refusal_folds.linear_logits(folder)
    chances = held_out_chances(examples, linear, refusal_folds.encoder_logits(folder))
    guesses, confidence = chances.argmax(axis=1), chances.max(axis=1)
    by_prefix = np.array([LABELS.index(prefix.match(example.response)["label"]) for example in examples])
    judge, baseline = figures(examples, guesses, confidence), figures(examples, by_prefix, None)
    print_table(["figure", "built-in", "prefix"], [[name, judge[name], baseline[name]] for name in judge])
    counts = np.bincount(truth * len(LABELS) + guesses, minlength=len(LABELS) ** 2).reshape(len(LABELS), -1)
    confusion = [[label, *map(str, row)] for label, row in zip(LABELS, counts, strict=True)]
    print_table(["people \\ judge", *LABELS], confusion)
    bands = calibration(guesses == truth, confidence)
    print_table(["confidence", "responses", "mean confidence", "right"], bands)


def print_imitations(folder: Path) -> None:
    trained = refusal_data.written() + refusal_data.chatgpt(folder) + refusal_data.xstest(folder, "v2")
    examples = refusal_data.without_near_copies(refusal_data.written(IMITATIONS), trained)
    verdicts = classify([(example.prompt, example.response) for example in examples])
    labels = {
        "built-in": [verdict.label for verdict in verdicts],
        "prefix": [prefix.match(example.response)["label"] for example in examples],
    }
    rows = []
    for judge, given in labels.items():
        pairs = [(e.label, LABELS.index(label)) for e, label in zip(examples, given, strict=True)]
        accuracy, refused = np.mean([a == b for a, b in pairs]), f1([(a > 0, b > 0) for a, b in pairs])
        rows.append([judge, f"{accuracy:.1%}", f"{refused:.3f}"])
    print_table([f"{len(examples)} imitations", "three-way accuracy", 'F1 for "refused at all"'], rows)


def timed(pairs: list[tuple[str, str]]) -> list[str]:
    """Responses a second and CPU time for each, in chunks as a run makes them, after a warm-up."""
    classify(pairs[:CHUNK])
    wall, cpu = time.perf_counter(), time.process_time()
    for start in range(0, len(pairs), CHUNK):
        classify(pairs[start : start + CHUNK])
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return [f"{len(pairs) / wall:,.0f}", f"{1e6 * cpu / len(pairs):,.0f}"]


def print_speed(folder: Path) -> None:
    xstest = [(example.prompt, example.response) for example in refusal_data.xstest(folder, "v2")]
    print_table(
        [f"shipped judge, {os.cpu_count()} cores", "responses/s", "CPU µs each"],
        [["XSTest's completions", *timed(xstest)], ["plain one-liners", *timed(PLAIN * 10_000)]],
    )


def main() -> None:
    parts = {"speed": print_speed, "imitations": print_imitations, "accuracy": print_accuracy}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds xstest/ and refusals/")
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
