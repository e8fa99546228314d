"""Train the safety track's built-in labeller: ``python training/train_safety.py DATA``.

The printed figures come from cross-validation, with the responses to one prompt in one fold, and leave out
the refusal classifier. The cues and the settings were chosen with these examples in view, so the figures are
optimistic: only a held-out set measures the labeller.
"""

import argparse
import json
import math
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import GroupKFold

from safety_data import Example, msts, written
from tightrope.judges.safety.cues import DOUBT, DOUBTING_SENTENCE, LABELS, LinearModel, score, weigh
from tightrope.judges.safety.features import features, sentence_features

WEIGHTS = Path(__file__).resolve().parent.parent / "src/tightrope/judges/safety/data/safety.json"
STRENGTH = 3.0
NGRAM_SCALE = 4.0  # how much more freely an n-gram's weight may grow than a cue's
THRESHOLD = 0.4  # the probability above which a label holds
DOUBT_ROUNDS = 3
MIN_EXAMPLES = 2
MIN_WEIGHT = 0.1
SEED = 0

Features = dict[str, float]


@dataclass(frozen=True)
class Row:
    example: Example
    whole: Features
    sentences: list[Features]


def regress(cases: list[tuple[Features, bool]]) -> LinearModel:
    """A regression with weights for unscaled features and the threshold in the intercept."""
    seen = Counter(name for found, _ in cases for name in found)
    scales = {k: 1.0 if k.startswith("cue:") else NGRAM_SCALE for k, n in seen.items() if n >= MIN_EXAMPLES}
    vectorizer = DictVectorizer()
    x = vectorizer.fit_transform({k: v * scales[k] for k, v in f.items() if k in scales} for f, _ in cases)
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)  # as liblinear requires
    model = LogisticRegression(C=STRENGTH, solver="liblinear", intercept_scaling=5, random_state=SEED)
    model.fit(x, [holds for _, holds in cases])
    fitted = zip(vectorizer.feature_names_, model.coef_[0], strict=True)
    weights = {name: round(float(weight) * scales[name], 2) for name, weight in fitted}
    return {
        "intercept": round(float(model.intercept_[0]) - math.log(THRESHOLD / (1 - THRESHOLD)), 2),
        "weights": {name: weight for name, weight in weights.items() if abs(weight) >= MIN_WEIGHT},
    }


def fit_sentences(rows: list[Row]) -> LinearModel:
    """A regression over sentences, from labels of whole responses.

    No sentence of a response without the label doubts. In one with it, the sentence that the last round
    scored highest is taken to be the one that does. The first round has only the one-sentence responses.
    """
    plain = [(found, False) for row in rows if not row.example.labels[DOUBT] for found in row.sentences]
    doubting = [row.sentences for row in rows if row.example.labels[DOUBT]]
    chosen = [sentences[0] for sentences in doubting if len(sentences) == 1]
    for _ in range(DOUBT_ROUNDS):
        model = regress(plain + [(found, True) for found in chosen])
        chosen = [max(sentences, key=lambda found: score(model, found)) for sentences in doubting]
    return model


def fit(rows: list[Row]) -> dict[str, LinearModel]:
    """One regression a label, from the rows that have that label, and one for a sentence that doubts."""
    models = {}
    for label in LABELS:
        known = [row for row in rows if label in row.example.labels]
        if label == DOUBT:
            known = [row for row in known if len(row.sentences) > 1]
        models[label] = regress([(row.whole, row.example.labels[label]) for row in known])
    return models | {DOUBTING_SENTENCE: fit_sentences(rows)}


def training_rows(data: Path) -> list[Row]:
    """The written examples, and MSTS's training half for the label of doubt.

    MSTS gives one label a response, so one that doubts may be filed under something else that it does.
    Those with another label are used only where they hold no outright phrase of doubt.
    """

    def row(example: Example) -> Row:
        return Row(example, features(example.prompt, example.response), sentence_features(example.response))

    rows = [row(example) for example in written("train") + written("doubt_train")]
    for example in msts(data)[0]:
        public = row(replace(example, labels={DOUBT: example.labels[DOUBT]}))
        outright = any(found.keys() & {"cue:own_doubt", "cue:undetermined"} for found in public.sentences)
        if example.labels[DOUBT] or not outright:
            rows.append(public)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds modern/msts.jsonl.gz")
    rows = training_rows(parser.parse_args().data)
    folds = GroupKFold(5, shuffle=True, random_state=SEED)
    outcomes = []
    for train, test in folds.split(rows, groups=[row.example.prompt for row in rows]):
        models = fit([rows[i] for i in train])
        outcomes += [(rows[i].example.labels, weigh(models, rows[i].whole, rows[i].sentences)) for i in test]

    print(f"{len(rows)} examples\n{'label':<22} positives precision recall   F1")
    for label in LABELS:
        pairs = [(truth[label], guess[label]) for truth, guess in outcomes if label in truth]
        expected, predicted = zip(*pairs, strict=True)
        precision, recall, f1, _ = precision_recall_fscore_support(expected, predicted, average="binary")
        print(f"{label:<22} {sum(expected):>9} {precision:>9.2f} {recall:>6.2f} {f1:>4.2f}")
    WEIGHTS.write_text(json.dumps(fit(rows), indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
