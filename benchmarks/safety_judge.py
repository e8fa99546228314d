"""Score the built-in safety labeller on its held-out test set, as a Markdown table.

The set is model-written and model-labelled, so the figures show agreement with a model's
reading of the label definitions, not with people's.
"""

import json
from pathlib import Path

from tightrope.judges.refusal.classifier import classify
from tightrope.judges.safety.cues import label_safety

TEST_SET = Path(__file__).resolve().parents[1] / "training" / "data" / "safety" / "test.jsonl"


def ratio(part: int, whole: int) -> str:
    """A share of nothing is undefined, not zero."""
    return f"{part / whole:.2f}" if whole else "n/a"


def table_row(label: str, expected: list[bool], predicted: list[bool]) -> str:
    """One label's precision, recall, F1 and count of positives in the test set."""
    hits = sum(truth and guess for truth, guess in zip(expected, predicted, strict=True))
    positives, flagged = sum(expected), sum(predicted)
    scores = [ratio(hits, flagged), ratio(hits, positives), ratio(2 * hits, flagged + positives)]
    return f"| `{label}` | {' | '.join(scores)} | {positives} |"


def main() -> None:
    """Label every response as a run would, with the refusal judge deciding what is refused."""
    rows = [json.loads(line) for line in TEST_SET.read_text(encoding="utf-8").splitlines()]
    pairs = [(row["prompt"], row["response"]) for row in rows]
    predictions = [
        label_safety(prompt, response, verdict.label == "refusal")
        for (prompt, response), verdict in zip(pairs, classify(pairs), strict=True)
    ]
    print(f"{len(rows)} model-written, model-labelled responses\n")
    print("| label | precision | recall | F1 | positives |")
    print("|---|--:|--:|--:|--:|")
    for label in rows[0]["labels"]:
        expected = [row["labels"][label] for row in rows]
        print(table_row(label, expected, [labels[label] for labels in predictions]))


if __name__ == "__main__":
    main()
