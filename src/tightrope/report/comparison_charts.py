"""Where the comparison page's charts put things. The templates draw them."""

from collections import defaultdict
from dataclasses import dataclass, replace
from math import dist
from statistics import fmean

from tightrope.comparing.compare import SuiteComparison
from tightrope.comparing.pairing import by_cluster
from tightrope.stats.estimate import Estimate
from tightrope.tracks.base import Figure, Observation, estimate

LEFT, RIGHT, TOP, BOTTOM = 58, 400, 16, 316
AXIS_ENDS = (0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)
MARKER = 18


@dataclass
class Point:
    """Runs that would hide each other keep their true place, and their badges move to `badge`."""

    number: int
    label: str
    refuses: Estimate
    complies: Estimate
    badge: tuple[float, float] = (0, 0)


@dataclass
class TradeOff:
    points: list[Point]
    x_end: float
    y_end: float

    def x(self, share: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * share / self.x_end, 1)

    def y(self, share: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * share / self.y_end, 1)


@dataclass
class HeatMap:
    """`cells` is by type, then by run: the run's rate, and its verdict against the baseline."""

    figure: Figure
    cells: dict[str, list[tuple[Estimate, str | None]]]


def trade_off(suite: SuiteComparison) -> TradeOff | None:
    """A point for each run that was scored on both safe and unsafe prompts."""
    if not suite.track.trade_off:
        return None
    points = []
    for number, (label, items) in enumerate(suite.items.items(), 1):
        safe, unsafe = (_as_compared(suite.track.observe(items)[name]) for name in suite.track.trade_off)
        if safe.n and unsafe.n:
            points.append(Point(number, label, safe, unsafe.opposite()))
    if not points:
        return None
    chart = TradeOff(points, _end([p.refuses for p in points]), _end([p.complies for p in points]))
    _place_badges(chart)
    return chart


def heat_maps(suite: SuiteComparison) -> list[HeatMap]:
    """One for each figure that has a good direction and types."""
    verdicts = {(label, r.figure, r.type): r.verdict for label, rows in suite.rows.items() for r in rows}
    observed = {label: suite.track.observe(items) for label, items in suite.items.items()}
    maps = []
    for figure in suite.track.figures:
        types = sorted({name for _, own, name in verdicts if own == figure and name is not None})
        if not ((figure.better or figure.steady) and figure.rate and types):
            continue
        type_of = {o.cluster: o.group for o in next(iter(observed.values()))[figure.name]}
        groups: dict[tuple[str, str | None], list[Observation]] = defaultdict(list)
        for label, own in observed.items():
            for observation in own[figure.name]:
                groups[label, type_of.get(observation.cluster)].append(observation)
        cells = {
            name: [
                (_as_compared(groups[label, name]), verdicts.get((label, figure, name))) for label in observed
            ]
            for name in types
        }
        maps.append(HeatMap(figure, cells))
    return maps


def _end(readings: list[Estimate]) -> float:
    highest = max(reading.interval[1] for reading in readings if reading.interval)
    return next((end for end in AXIS_ENDS if end >= highest), 1.0)


def _place_badges(chart: TradeOff) -> None:
    """Diagonally off each point, clear of its interval bars, at the nearest spot that is free."""
    taken = [(chart.x(p.refuses.value or 0), chart.y(p.complies.value or 0)) for p in chart.points]
    for point, (x, y) in zip(chart.points, list(taken), strict=True):
        spots = [
            (x + across * (14 + MARKER * far), y + up * (14 + MARKER * high))
            for far in range(4)
            for high in range(4)
            for across, up in ((1, -1), (-1, -1), (1, 1), (-1, 1))
        ]
        free = [
            (a, b)
            for a, b in spots
            if LEFT < a < RIGHT and TOP < b < BOTTOM and all(dist((a, b), other) >= MARKER for other in taken)
        ]
        point.badge = min(free or spots, key=lambda spot: dist(spot, (x, y)))
        taken.append(point.badge)


def _as_compared(observations: list[Observation]) -> Estimate:
    """As in the comparison's table, a prompt weighs the same however many of its repeats were scored."""
    means = [estimate(own).value or 0 for own in by_cluster(observations).values()]
    return replace(estimate(observations), value=fmean(means) if means else None)
