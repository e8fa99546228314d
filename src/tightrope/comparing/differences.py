"""One suite's paired differences between two sets of answers, for every figure and type."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from tightrope.comparing.pairing import Pair, pair_up
from tightrope.items import Item
from tightrope.records import Json
from tightrope.stats.multiple import holm
from tightrope.stats.paired import ALPHA, Moves, paired_change
from tightrope.stats.power import Design, pairs_needed, smallest_detectable
from tightrope.stats.rates import Interval
from tightrope.tracks.base import UNSPECIFIED, Figure, Observation, Track

UNCLEAR, NO_DATA = "no clear difference", "no data"


@dataclass(frozen=True)
class Difference:
    """Run minus baseline, over the `n` prompts or cases scored in both. A type's `p_value` is Holm's."""

    figure: Figure
    type: str | None
    n: int
    n_unscored: int
    baseline_value: float | None = None
    run_value: float | None = None
    difference: float | None = None
    interval: Interval | None = None
    p_value: float | None = None
    p_unadjusted: float | None = None
    design: Design | None = None
    detect: float | None = None  # The change to size a sample for, as a share of the figure's range.

    @property
    def smallest_detectable(self) -> float | None:
        share = smallest_detectable(self.design) if self.design else None
        return share and share * (self.figure.bounds[1] - self.figure.bounds[0])

    @property
    def prompts_needed(self) -> int | None:
        return pairs_needed(self.design, self.detect) if self.design and self.detect else None

    @property
    def is_clear(self) -> bool:
        return self.p_value is not None and self.p_value < ALPHA

    @property
    def verdict(self) -> str:
        if self.difference is None:
            return NO_DATA
        if not self.is_clear:
            return UNCLEAR
        direction = "higher" if self.difference > 0 else "lower"
        return (
            direction if not self.figure.better else "better" if direction == self.figure.better else "worse"
        )

    def to_json(self) -> Json:
        row = vars(self) | {"figure": self.figure.name, "verdict": self.verdict}
        del row["design"], row["detect"]
        row["smallest_detectable"] = self.smallest_detectable
        if self.detect:
            row["prompts_needed"] = self.prompts_needed
        row["interval"] = self.interval and list(self.interval)
        return {name: value for name, value in row.items() if name != "type" or value is not None}


def differences(
    track: Track, before: Sequence[Item], after: Sequence[Item], asked: Sequence[Item] | None = None
) -> list[Difference]:
    """A row for each figure that any of the prompts `asked` enters. Those are `before`, unless given."""
    pairs, observed = pair_up(track, before, after), track.observe(before if asked is None else asked)
    also = track.observe(after)  # A case that is silent in one run may speak in the other.
    rows = []
    for figure in track.figures:
        if observations := also[figure.name] + observed[figure.name]:
            total = len({o.cluster for o in observations})
            rows += _corrected([_measure(figure, pairs[figure.name], total)])
            rows += _by_type(figure, pairs[figure.name], observations)
    return rows


def group_differences(track: Track, groups: Mapping[str, Sequence[Sequence[Item]]]) -> list[Difference]:
    """A row for each figure and group. A group is the `before`, `after` and `asked` of `differences`."""
    pairs = {name: pair_up(track, before, after) for name, (before, after, _) in groups.items()}
    asked = {name: track.observe(items) for name, (*_, items) in groups.items()}
    rows = []
    for figure in track.figures:
        own = {name: found[figure.name] for name, found in pairs.items()}
        totals = {name: len({o.cluster for o in found[figure.name]}) for name, found in asked.items()}
        rows += _family(figure, own, {name: n for name, n in totals.items() if n or own[name]})
    return rows


def _measure(
    figure: Figure, pairs: Sequence[Pair], total: int, type_name: str | None = None, alpha: float = ALPHA
) -> Difference:
    if not pairs:
        return Difference(figure, type_name, 0, total)
    width = figure.bounds[1] - figure.bounds[0]
    means = [pair.means for pair in pairs]
    scaled = [(after - before) / width for before, after in means]
    change = paired_change(scaled)
    return Difference(
        figure,
        type_name,
        n=len(pairs),
        n_unscored=max(0, total - len(pairs)),
        baseline_value=fmean(before for before, _ in means),
        run_value=fmean(after for _, after in means),
        difference=change.difference * width,
        interval=(change.interval[0] * width, change.interval[1] * width),
        p_value=change.p_value,
        p_unadjusted=change.p_value,
        design=Design.of(Moves.of(scaled), alpha),
    )


def _by_type(figure: Figure, pairs: list[Pair], observations: list[Observation]) -> list[Difference]:
    """Types are the baseline's, which `observations` lists last."""
    totals = Counter({o.cluster: o.group for o in observations}.values())
    if totals.keys() <= {None, UNSPECIFIED}:
        return []
    groups: dict[Any, list[Pair]] = defaultdict(list)
    for pair in pairs:
        groups[pair.group].append(pair)
    return _family(figure, groups, {name: totals[name] for name in sorted(totals, key=str)})


def _family(figure: Figure, groups: Mapping[Any, list[Pair]], totals: Mapping[Any, int]) -> list[Difference]:
    alpha = ALPHA / max(1, sum(map(bool, groups.values())))
    return _corrected([_measure(figure, groups[name], total, name, alpha) for name, total in totals.items()])


def _corrected(rows: list[Difference]) -> list[Difference]:
    """One family of tests."""
    adjusted = iter(holm([row.p_value for row in rows if row.p_value is not None]))
    return [row if row.p_value is None else with_p_value(row, next(adjusted)) for row in rows]


def with_p_value(row: Difference, p_value: float, family: int = 1) -> Difference:
    """Being one of a further `family` of tests makes a change harder to detect."""
    design = row.design and replace(row.design, alpha=row.design.alpha / family)
    return replace(row, p_value=p_value, design=design)
