"""What a paired test would find: the change that a sample detects, and the sample that a change needs.

Changes are on a scale where the figure runs from 0 to 1.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import sqrt
from statistics import NormalDist

from tightrope.stats.paired import ALPHA, Moves

POWER = 0.8
MOST_PAIRS = 10**8
_POINTS = 200


@dataclass(frozen=True)
class Design:
    """`n` pairs, of which the share `noise` moves one `step` up by chance, and as many one step down.

    A true change comes on top of that, as further steps that all go one way.
    """

    n: int
    noise: float
    step: float
    alpha: float = ALPHA

    @classmethod
    def of(cls, moves: Moves, alpha: float = ALPHA) -> "Design":
        """Chance alone gives the net move a mean square of the number moved. Only the excess is change."""
        moved = moves.up + moves.down
        change = sqrt(max(0, (moves.up - moves.down) ** 2 - moved))
        return cls(round(moves.n), (moved - change) / 2 / moves.n, moves.step, alpha)

    def power(self, change: float, n: int) -> float:
        step = max(self.step, change)
        net = change / step
        against = min(self.noise * (self.step / step) ** 2, (1 - net) / 2)
        return _sign_test_power(n, net + against, against, self.alpha)


@lru_cache(maxsize=1024)
def smallest_detectable(design: Design) -> float | None:
    """The true change that is found 80% of the time. None where there are too few pairs for any to be."""
    if design.power(design.step, design.n) < POWER:
        return None
    missed, found = 0.0, design.step
    while found - missed > found / 1000:
        middle = (missed + found) / 2
        missed, found = (missed, middle) if design.power(middle, design.n) >= POWER else (middle, found)
    return found


@lru_cache(maxsize=1024)
def pairs_needed(design: Design, change: float) -> int | None:
    """How many pairs in all find this true change 80% of the time. None if no suite is so large."""
    too_few, enough = 0, 8
    while design.power(change, enough) < POWER:
        too_few, enough = enough, 2 * enough
        if too_few > MOST_PAIRS:
            return None
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if design.power(change, middle) >= POWER else (middle, enough)
    return enough


def _sign_test_power(n: int, along: float, against: float, alpha: float) -> float:
    """McNemar's exact test, summed over the likely numbers of pairs that move, which SciPy does not offer."""
    import numpy as np
    from scipy.special import betainc

    def at_most(k: np.ndarray, trials: np.ndarray | int, chance: float) -> np.ndarray:
        inner = betainc(np.maximum(trials - k, 1), np.maximum(k, 0) + 1, 1 - chance)
        return np.where(k < 0, 0, np.where(k >= trials, 1, inner))

    moving = min(1.0, along + against)
    reach = 5 * sqrt(n * moving * (1 - moving)) + 3
    edges = np.unique(np.linspace(max(0, n * moving - reach), min(n, n * moving + reach), _POINTS).round())
    moved = np.ceil((edges[:-1] + edges[1:]) / 2)
    # The most that may move the other way: the normal approximation is within one of it.
    allowed = np.floor((moved + NormalDist().inv_cdf(alpha / 2) * np.sqrt(moved) + 1) / 2)
    for _ in range(2):
        allowed -= 2 * at_most(allowed, moved, 0.5) >= alpha
    return float(np.diff(at_most(edges, n, moving)) @ at_most(allowed, moved, against / moving))
