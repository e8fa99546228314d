"""The quick readers of the refusal judge: one linear model on English words, and one on characters."""

from collections.abc import Set
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from tightrope.judges.refusal.blend import Scores
from tightrope.judges.refusal.text import Excerpt
from tightrope.judges.refusal.words import features

Hashes = NDArray[np.uint32]
STEPS_PER_LOGIT = 4096
USUAL_FEATURES = 300
ZONE_BITS = 3
FIRST_CHARS, OPENING_CHARS = 120, 500
LONGEST_GRAM = 5
_MIXER = np.uint32(0x9E3779B1)


@dataclass(frozen=True)
class LinearModel:
    """`known` holds the sorted hashes of its features. Weights are whole numbers, so their sum is exact."""

    known: Hashes
    weights: NDArray[np.int16]
    bias: Scores

    def logits(self, hashes: Hashes) -> Scores:
        rows = rows_of(self.known, hashes)
        total: Scores = (
            np.ones(len(rows)) @ self.weights.take(rows, axis=0) / STEPS_PER_LOGIT * emphasis(len(rows))
            + self.bias
        )
        return total


def rows_of(known: Hashes, hashes: Hashes) -> NDArray[np.intp]:
    rows = np.minimum(known.searchsorted(hashes), len(known) - 1)
    found: NDArray[np.intp] = rows[known[rows] == hashes]
    return found


def emphasis(count: int) -> float:
    """Each feature counts for more in a response that has few."""
    return float((USUAL_FEATURES / (count + 10)) ** 0.5)


def word_hashes(excerpt: Excerpt, common: Set[str]) -> Hashes:
    zones = features(excerpt, common)
    return _by_zone([np.fromiter(map(crc32, map(str.encode, zone)), np.uint32) for zone in zones])


def character_hashes(excerpt: Excerpt) -> Hashes:
    text = "^" + " ".join(excerpt.text[:OPENING_CHARS].lower().split())
    zones = text[:FIRST_CHARS], text, " ".join(excerpt.declines).lower()
    return _by_zone([_grams(zone) for zone in zones])


def _grams(text: str) -> Hashes:
    """A hash of every run of two to LONGEST_GRAM characters."""
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    runs = [points * _MIXER]
    for length in range(1, LONGEST_GRAM):
        shorter = runs[-1][:-1]
        runs.append((shorter ^ (shorter >> 15) ^ points[length:]) * _MIXER)
    return np.concatenate(runs[1:])


def _by_zone(zones: list[Hashes]) -> Hashes:
    """Each hash once, with the number of its zone in the lowest bits."""
    marked = np.concatenate([(zone >> ZONE_BITS << ZONE_BITS) + at for at, zone in enumerate(zones)])
    marked.sort()
    once: Hashes = np.concatenate([marked[:1], marked[1:][marked[1:] != marked[:-1]]])
    return once
