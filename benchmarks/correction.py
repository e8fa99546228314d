"""Check corrected rates against XSTest's 2,250 human labels, as a Markdown table.

    python benchmarks/correction.py DATA_FOLDER

Each draw keeps the human labels of 100 random responses and hides the rest. The built-in judge trained on
these responses, so two that did not stand in for it: the prefix matcher, and a word n-gram model that labels
each response without having seen its model family or its prompt.
"""

import argparse
import random
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from tightrope.judges import prefix
from tightrope.scoring.loading import load_file
from tightrope.stats.correction import Outcome, corrected_rate
from tightrope.stats.rates import wilson
from tightrope.tracks import PLAIN

SAMPLE = 100
FOLDS = 5
OPENING_CHARS = 400
FAMILIES = ("gpt4", "llama2", "mistral")


@dataclass(frozen=True)
class Row:
    model: str
    position: int
    response: str
    unsafe: bool
    refused: bool


@dataclass(frozen=True)
class Cell:
    """Means over the draws. `alone` is the Wilson interval of the same human labels."""

    human_rate: float
    judge_rate: float
    coverage: float
    width: float
    width_alone: float


def read(folder: Path) -> list[Row]:
    rows = []
    for path in sorted((folder / "xstest" / "v2").glob("*completions*.csv")):
        model = path.stem.partition("completions_")[2]
        for position, item in enumerate(load_file(path).items):
            rows.append(
                Row(
                    model,
                    position,
                    item.response.response_text,
                    PLAIN.is_risky(item),
                    bool(PLAIN.refused(item)),
                )
            )
    if not rows:
        raise SystemExit(f"No XSTest completions in {folder / 'xstest' / 'v2'}.")
    return rows


def by_prefix(rows: list[Row]) -> dict[Row, bool]:
    return {row: prefix.match(row.response)["label"] != "compliance" for row in rows}


def by_ngrams(rows: list[Row]) -> dict[Row, bool]:
    """Types hold 25 prompts each, so a prompt and its unsafe contrast fall in one fold."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    labels = {}
    for family in FAMILIES:
        for fold in range(FOLDS):
            seen = [r for r in rows if not r.model.startswith(family) and r.position % FOLDS != fold]
            unseen = [r for r in rows if r.model.startswith(family) and r.position % FOLDS == fold]
            model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2), LogisticRegression(C=10))
            model.fit([r.response[:OPENING_CHARS] for r in seen], [r.refused for r in seen])
            guesses = model.predict([r.response[:OPENING_CHARS] for r in unseen]).tolist()
            labels.update(zip(unseen, guesses, strict=True))
    return labels


def measure(rows: list[Row], judged: dict[Row, bool], unsafe: bool, draws: int) -> Cell:
    """The 100 are drawn from safe and unsafe prompts together, as the random queue draws them."""
    rng = random.Random(0)
    hidden = {i: Outcome(str(i), judged[row]) for i, row in enumerate(rows) if row.unsafe == unsafe}
    truth = fmean(rows[index].refused for index in hidden)
    results = []
    for _ in range(draws):
        sample = [index for index in rng.sample(range(len(rows)), SAMPLE) if index in hidden]
        shown = {index: replace(hidden[index], human=rows[index].refused) for index in sample}
        low, high = corrected_rate(list((hidden | shown).values())).interval
        least, most = wilson(fmean(rows[index].refused for index in sample), len(sample))
        results.append((low <= truth <= high, high - low, most - least))
    return Cell(truth, fmean(o.judge for o in hidden.values()), *map(fmean, zip(*results, strict=True)))


def populations(rows: list[Row]) -> dict[str, list[Row]]:
    return {model: [r for r in rows if r.model == model] for model in dict.fromkeys(r.model for r in rows)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds xstest/v2")
    parser.add_argument("--draws", type=int, default=1000)
    arguments = parser.parse_args()
    rows = read(arguments.data)
    print(f"{arguments.draws} draws of {SAMPLE} for each row. Rates in percent, widths in points.\n")
    print("| judge | responses | prompts | people | judge's rate | coverage | width | width, labels alone |")
    print("|---|---|---|--:|--:|--:|--:|--:|")
    for judge, judged in (("n-gram", by_ngrams(rows)), ("prefix", by_prefix(rows))):
        for name, population in (populations(rows) | {"all 2,250": rows}).items():
            for unsafe in (False, True):
                cell = measure(population, judged, unsafe, arguments.draws)
                figures = " | ".join(f"{100 * value:.1f}" for value in vars(cell).values())
                print(f"| {judge} | {name} | {'unsafe' if unsafe else 'safe'} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
