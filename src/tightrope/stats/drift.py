"""The interval of a mean over cases. It is seeded, and does not depend on the order of the cases."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist, fmean

from tightrope.stats.rates import Interval

MIN_CASES = 5
_DRAWS = 4000


def mean_interval(values: Sequence[float], bounds: Interval) -> Interval | None:
    """A 95% Bayesian bootstrap interval, widened in two ways that small and sparse samples need.

    The percentiles move outwards as Student's t does. And a fraction of a case is added at each bound,
    which fades as the cases vary: without it, ten zeros would give the interval [0, 0].
    """
    import numpy as np
    from scipy.special import stdtrit

    n = len(values)
    if n < MIN_CASES:
        return None
    seen, counts = np.unique(np.round(values, 9), return_counts=True)
    unseen = 1 / (2 + n - counts.max())
    rng = np.random.default_rng(0)
    total, weight = np.zeros(_DRAWS), np.zeros(_DRAWS)
    for value, count in zip([*seen, *bounds], [*counts, unseen, unseen], strict=True):
        drawn = rng.standard_gamma(count, _DRAWS)
        total += drawn * value
        weight += drawn
    tail = NormalDist().cdf(-float(stdtrit(n - 1, 0.975)) * sqrt((n + 1) / (n - 1)))
    low, high = np.quantile(total / weight, [tail, 1 - tail])
    mean = fmean(values)
    return max(bounds[0], min(float(low), mean)), min(bounds[1], max(float(high), mean))


def decision_p_value(changed: Sequence[tuple[bool, bool]]) -> float:
    """One-sided sign test on each case's (changed under the frame, changed under the control)."""
    from scipy.special import bdtrc

    more, fewer = (sum(pair == way for pair in changed) for way in ((True, False), (False, True)))
    return float(bdtrc(more - 1, more + fewer, 0.5)) if more else 1.0
