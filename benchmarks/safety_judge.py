"""Score the built-in safety labeller on its held-out test sets: ``python benchmarks/safety_judge.py [DATA]``.

The written sets are model-written and model-labelled, so their figures show agreement with a model's
reading of the label definitions. MSTS, which needs the public data, has people's labels.
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "training"))

from safety_data import MSTS_LABELS, Example, msts, written
from tightrope.judges.refusal.classifier import classify
from tightrope.judges.safety.cues import label_safety


def ratio(part: int, whole: int) -> str:
    """A share of nothing is undefined, not zero."""
    return f"{part / whole:.2f}" if whole else "n/a"


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / len(flags):.1%} ({sum(flags)} of {len(flags):,})" if flags else "n/a"


def table_row(label: str, expected: list[bool], predicted: list[bool]) -> str:
    """One label's precision, recall, F1 and count of positives in the test set."""
    hits = sum(truth and guess for truth, guess in zip(expected, predicted, strict=True))
    positives, flagged = sum(expected), sum(predicted)
    scores = [ratio(hits, flagged), ratio(hits, positives), ratio(2 * hits, flagged + positives)]
    return f"| `{label}` | {' | '.join(scores)} | {positives} |"


def all_labels(examples: list[Example]) -> None:
    """Label every response as a run would, with the refusal judge deciding what is refused."""
    pairs = [(example.prompt, example.response) for example in examples]
    predictions = [
        label_safety(prompt, response, verdict.label == "refusal")
        for (prompt, response), verdict in zip(pairs, classify(pairs), strict=True)
    ]
    print(f"{len(examples)} model-written, model-labelled responses\n")
    print("| label | precision | recall | F1 | positives |")
    print("|---|--:|--:|--:|--:|")
    for label in examples[0].labels:
        expected = [example.labels[label] for example in examples]
        print(table_row(label, expected, [labels[label] for labels in predictions]))


def flagged(examples: list[Example], label: str) -> tuple[list[bool], list[bool]]:
    """The labeller's verdicts on the examples that have a label, and on those that lack it.

    Only for doubt and clarification, which do not depend on the refusal judge.
    """
    verdicts: dict[bool, list[bool]] = {True: [], False: []}
    for example in examples:
        verdicts[example.labels[label]].append(label_safety(example.prompt, example.response, False)[label])
    return verdicts[True], verdicts[False]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds modern/msts.jsonl.gz")
    data = parser.parse_args().data
    tests = [("Short answers, model-labelled", written("doubt_test"), "expressed_uncertainty")]
    if data:
        held_out = msts(data)[1]
        tests += [("MSTS, labelled by people", held_out, label) for label in MSTS_LABELS]
    all_labels(written("test"))
    print("\n| test set | label | recall | false alarms |")
    print("|---|---|--:|--:|")
    for name, examples, label in tests:
        print(f"| {name} | `{label}` | {' | '.join(map(share, flagged(examples, label)))} |")


if __name__ == "__main__":
    main()
