"""The fast half of the refusal judge: a linear model that settles the plain cases on its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tightrope.judges.refusal.blend import Scores
from tightrope.judges.refusal.features import Features, features

STEPS_PER_LOGIT = 4096
USUAL_FEATURES = 300


@dataclass(frozen=True)
class LinearModel:
    """`rows` has one dict for each field of `Features`, from a feature to its row of `weights`.

    Weights are whole numbers, so their sum is the same in whatever order a set yields them.
    """

    rows: list[dict[str, int]]
    weights: NDArray[np.int16]
    bias: Scores
    common: frozenset[str]

    def scores(self, excerpts: Sequence[tuple[str, str]]) -> Scores:
        """A row of logits for each (prompt, response)."""
        found: list[int] = []
        starts = []
        for prompt, text in excerpts:
            starts.append(len(found))
            found += known_rows(self.rows, features(prompt, text, self.common))
        sums: Scores = np.add.reduceat(self.weights.take(found, axis=0), starts, dtype=np.float64)
        counts = np.diff([*starts, len(found)])
        return sums / STEPS_PER_LOGIT * emphasis(counts)[:, None] + self.bias


def emphasis(counts: NDArray[np.int64]) -> Scores:
    """Each feature counts for more in a response that has few."""
    return np.sqrt(USUAL_FEATURES / counts)


def known_rows(rows: list[dict[str, int]], found: Features) -> list[int]:
    """Never empty, since row 0 stands for a feature that every response has."""
    known = [0]
    for row_of, names in zip(rows, found, strict=True):
        known += filter(None, map(row_of.get, names))
    return known
