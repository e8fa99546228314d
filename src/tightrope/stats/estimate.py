"""A figure as it was measured: its value, its interval and what it was counted from."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from statistics import fmean

from tightrope.stats.drift import mean_interval
from tightrope.stats.rates import Interval, clustered_rate


@dataclass(frozen=True, slots=True)
class Estimate:
    """`n` counts the scored outcomes, and `n_clusters` the separate pieces of evidence among them."""

    value: float | None
    interval: Interval | None
    n: int
    n_unscored: int
    n_clusters: int
    events: int = 0

    @classmethod
    def of_rate(cls, outcomes: Iterable[tuple[str, float | None]]) -> "Estimate":
        """From (cluster, outcome) pairs. An outcome is 0, 1, or None where it is unscored."""
        numbers = count()
        given = zip(outcomes, numbers, strict=False)
        rate = clustered_rate((cluster, value) for (cluster, value), _ in given if value is not None)
        return cls(
            rate.value, rate.interval, rate.n, next(numbers) - rate.n, rate.clusters, round(rate.events)
        )

    @classmethod
    def of_mean(cls, values: Iterable[float | None], bounds: Interval) -> "Estimate":
        given = list(values)
        known = [value for value in given if value is not None]
        mean = fmean(known) if known else None
        return cls(mean, mean_interval(known, bounds), len(known), len(given) - len(known), len(known))

    @property
    def total(self) -> int:
        return self.n + self.n_unscored

    @property
    def possible(self) -> Interval | None:
        """Where a rate could lie in this sample, were its unscored outcomes known."""
        if not self.n_unscored:
            return None
        return self.events / self.total, (self.events + self.n_unscored) / self.total

    @property
    def ends(self) -> list[float] | None:
        """The interval as a file holds it."""
        return list(self.interval) if self.interval else None

    def opposite(self) -> "Estimate":
        """The rate at which the event did not happen."""
        if self.value is None or self.interval is None:
            return self
        interval = 1 - self.interval[1], 1 - self.interval[0]
        return Estimate(
            1 - self.value, interval, self.n, self.n_unscored, self.n_clusters, self.n - self.events
        )
