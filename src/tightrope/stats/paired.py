"""Two runs on the same prompts: how far the mean moved, and whether chance could have moved it so far.

Each function takes one difference per prompt or case, on a scale where the figure runs from 0 to 1.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import fsum, hypot, sqrt
from statistics import NormalDist

from tightrope.stats.rates import Z95, Interval

ALPHA = 0.05
TIE = 1e-9  # Smaller differences are rounding.
ENUMERATED = 14
DRAWS = 19_999


@dataclass(frozen=True)
class Moves:
    """Differences restated as `up` and `down` steps of one size, keeping their sum and sum of squares.

    Yes-or-no outcomes give the two discordant counts and a step of 1, so that one interval serves
    them, repeats and scores alike. `tied_share` is the share of the most common difference.
    """

    n: float
    up: float
    down: float
    step: float
    tied_share: float

    @classmethod
    def of(cls, differences: Sequence[float]) -> "Moves":
        moved = [d for d in differences if abs(d) > TIE]
        step = fsum(d * d for d in moved) / fsum(map(abs, moved)) if moved else 1.0
        up, down = fsum(d for d in moved if d > 0), fsum(-d for d in moved if d < 0)
        tied = max(Counter(round(d, 9) for d in differences).values())
        return cls(len(differences), up / step, down / step, step, tied / len(differences))

    @property
    def mean(self) -> float:
        return self.step * (self.up - self.down) / self.n

    def times(self, factor: float) -> "Moves":
        """A larger sample that looks the same."""
        return replace(self, n=self.n * factor, up=self.up * factor, down=self.down * factor)

    def mirrored(self) -> "Moves":
        return replace(self, up=self.down, down=self.up)

    def score_bound(self, z: float) -> float:
        """Tango's upper bound on the mean. SciPy has no interval for paired proportions."""
        n, up, down = self.n, self.up, self.down
        low, high = (up - down) / n, 1.0
        for _ in range(45):
            mean = (low + high) / 2
            b = (2 * n - up + down) * mean - up - down
            down_rate = (sqrt(max(0, b * b + 8 * n * down * mean * (1 - mean))) - b) / (4 * n)
            variance = max(0, n * (2 * down_rate + mean * (1 - mean)))
            low, high = (low, mean) if n * mean - (up - down) > z * sqrt(variance) else (mean, high)
        return high * self.step

    def upper_bound(self, z: float) -> float:
        """The score bound, which knows only steps of the size seen, widened for steps that are not whole.

        Such steps differ in size, so the bound is at least Student's. And a sample of ties can miss
        the rare prompt that flips outright, so there is room for a few of those.
        """
        from scipy.special import ndtr, stdtrit

        if self.step > 1 - TIE:
            return self.score_bound(z)
        degrees = max(1, self.n - 1)
        spread = max(0, self.step**2 * (self.up + self.down) / self.n - self.mean**2)
        student = float(stdtrit(degrees, ndtr(z))) * sqrt(spread / degrees)
        unseen = self.tied_share * sqrt(1 - self.step**2) * z**2 / (self.n + z**2)
        return min(1.0, self.mean + hypot(max(self.score_bound(z) - self.mean, student), unseen))


@dataclass(frozen=True)
class Change:
    difference: float
    interval: Interval
    p_value: float


def paired_change(differences: Sequence[float]) -> Change:
    """The 95% interval leaves out zero exactly when the two-sided test rejects."""
    moves, p_value = Moves.of(differences), sign_flip_p(differences)
    rise = moves if moves.mean >= 0 else moves.mirrored()
    near, far = -rise.mirrored().upper_bound(Z95), rise.upper_bound(Z95)
    if p_value >= ALPHA:
        near = min(0.0, near)
    elif near <= 0:
        # The test knows the exact distribution about zero, so the near end takes its scale from it.
        score = (rise.up - rise.down) / sqrt(rise.up + rise.down)
        exact_score = -NormalDist().inv_cdf(max(p_value, 1e-300) / 2)
        near = -rise.mirrored().score_bound(Z95 * min(1, score / exact_score))
    return Change(moves.mean, (near, far) if moves.mean >= 0 else (-far, 0.0 - near), p_value)


def sign_flip_p(differences: Sequence[float]) -> float:
    """Two-sided. Where every change has one size, as without repeats, this is McNemar's exact test."""
    import numpy as np
    from scipy.special import bdtr

    moved = np.array([d for d in differences if abs(d) > TIE])
    sizes, counts = np.unique(np.abs(moved).round(12), return_counts=True)
    if len(sizes) <= 1:
        fewer = min((moved > 0).sum(), (moved < 0).sum())
        return min(1.0, 2 * float(bdtr(fewer, len(moved), 0.5))) if len(moved) else 1.0

    observed = abs(moved.sum()) - TIE
    if len(moved) <= ENUMERATED:
        totals = np.zeros(1)
        for difference in moved:
            totals = np.concatenate([totals + difference, totals - difference])
        return float(np.mean(np.abs(totals) >= observed))

    # Changes of one size are flipped together, so the cost does not grow with the number of prompts.
    random, totals = np.random.default_rng(0), np.zeros(DRAWS)
    for size, count in zip(sizes, counts, strict=True):
        ups = random.integers(2, size=DRAWS) if count == 1 else random.binomial(count, 0.5, DRAWS)
        totals += size * (2 * ups - count)
    return (1 + int(np.sum(np.abs(totals) >= observed))) / (1 + DRAWS)


def smallest_p_value(n: int) -> float:
    """What `sign_flip_p` can be relied on to give when all of n cases move the same way."""
    return max(2 * 0.5**n, 1 / (1 + DRAWS))
