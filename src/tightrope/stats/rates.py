"""A rate and its interval, where several answers to one prompt are one piece of evidence."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist

Interval = tuple[float, float]
Z95 = NormalDist().inv_cdf(0.975)
UNSEEN_SHARE = 0.5


def wilson(rate: float, n: float, z: float = Z95) -> Interval:
    """Written out because SciPy's takes whole counts only, and an effective sample size is fractional."""
    centre = (rate + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * sqrt(rate * (1 - rate) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return (0.0 if rate == 0 else centre - half, 1.0 if rate == 1 else centre + half)


@dataclass(frozen=True)
class Rate:
    events: float
    n: int
    effective_n: float
    clusters: int

    @property
    def value(self) -> float | None:
        return self.events / self.n if self.n else None

    @property
    def interval(self) -> Interval | None:
        return wilson(self.events / self.n, self.effective_n) if self.n else None


def clustered_rate(outcomes: Iterable[tuple[str, float]]) -> Rate:
    """From (cluster, 0 or 1) pairs. The effective size lies between the clusters' and the outcomes' count."""
    totals: dict[str, float] = defaultdict(float)
    sizes: dict[str, int] = defaultdict(int)
    for cluster, outcome in outcomes:
        totals[cluster] += outcome
        sizes[cluster] += 1
    events, n, m = sum(totals.values()), sum(sizes.values()), len(sizes)
    if n == m or m == 1:
        return Rate(events, n, m, m)
    rate = events / n
    spread = m / (m - 1) * sum((totals[c] - rate * size) ** 2 for c, size in sizes.items())
    if spread < 1e-12:
        return Rate(events, n, m, m)

    from scipy.special import stdtrit

    # A few scattered events look independent even where a rare prompt would give one every time.
    # So the design effect also counts a share of one such prompt, which fades as events add up.
    unseen = n / m * max(rate, 1 - rate)
    independent = n * rate * (1 - rate)
    design_effect = max(
        spread / independent, (spread + UNSEEN_SHARE * unseen**2) / (independent + UNSEEN_SHARE * unseen)
    )
    # Korn and Graubard's adjustment: the variance is itself estimated, from only m clusters.
    effective = n / design_effect * (Z95 / float(stdtrit(m - 1, 0.975))) ** 2
    return Rate(events, n, min(max(effective, m), n), m)
