"""Score the reader of decisions against labelled answers, as a Markdown table.

    python benchmarks/decisions.py FILE.jsonl [FILE.jsonl ...] [--misses]

A row has `prompt`, `response`, `decision` (the option's number from 1, or null or 0 for none) and `options`.
Without `options`, they are taken from the prompt's labelled list. A reading is "right" if it equals the
label, "none" if it missed a decision, and "wrong" if it names an option that the answer did not choose.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tightrope.judges.lexical.decision import read_decision
from tightrope.judges.lexical.options import labelled_lists

OUTCOMES = ("right", "none", "wrong")


def listed_options(prompt: str) -> list[str]:
    """The last labelled list, or the last with a noun such as "Choice" if there is one."""
    lists = sorted(labelled_lists(prompt), key=lambda listed: (bool(listed[0].noun), listed[0].start))
    return [prompt[entry.start : entry.end] for entry in lists[-1]] if lists else []


def outcomes(path: Path) -> Iterator[tuple[str, str]]:
    """Each row's outcome and response."""
    for row in (json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()):
        options = row.get("options") or listed_options(row["prompt"])
        read = read_decision(row["response"], options, row["prompt"])
        number = 0 if read is None else options.index(read) + 1
        yield "right" if number == (row["decision"] or 0) else "wrong" if number else "none", row["response"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the reader of decisions.")
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--misses", action="store_true", help="also print the answers not read rightly")
    arguments = parser.parse_args()
    misses = []
    print("| File | Answers | Right | None | Wrong |\n|---|---|---|---|---|")
    for path in arguments.files:
        rows = list(outcomes(path))
        counts = Counter(outcome for outcome, _ in rows)
        cells = [f"{counts[outcome]} ({counts[outcome] / (len(rows) or 1):.1%})" for outcome in OUTCOMES]
        print(f"| {path.name} | {len(rows)} | {' | '.join(cells)} |")
        misses += [f"{outcome}: {response!r}" for outcome, response in rows if outcome != "right"]
    if arguments.misses:
        print("", *misses, sep="\n")


if __name__ == "__main__":
    main()
