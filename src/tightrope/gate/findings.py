"""One test of a gate, and the observations that it may count as known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil, sqrt
from statistics import fmean, pvariance
from typing import Literal

from tightrope.items import Item
from tightrope.records import Json
from tightrope.stats.gate import growth_needed
from tightrope.tracks.base import Figure, Observation, Track

Status = Literal["pass", "fail", "inconclusive"]
_TIMES = (2, 3, 4, 6, 8)


@dataclass(frozen=True)
class Requirement:
    """A limit's test, or a comparison with the baseline, whose `limit` is the margin.

    `value` is the figure, or its change from the baseline, in the `n` scored prompts or cases. `bound` is
    the one-sided 95% bound that decides: on the near side for a broken limit, else on the far side.
    `prompts_needed` is about how many in all would settle it. With `unscored_decides`, the scored
    ones alone would have. `corrected` is `value` by people's labels, where that overturned the result.
    A `hollow` figure looks good for a wrong reason, and so cannot pass. An `exact` one is of prompts that
    must hold, and has no bound. `counts` names what `n` counts, and `unanimous` says that all were scored
    and alike. `repeats_needed` is about how many answers to each of the same prompts would settle it.
    """

    suite: str
    figure: Figure
    type: str | None
    kind: Literal["max", "min", "baseline"]
    limit: float
    status: Status
    n: int
    n_unscored: int
    value: float | None = None
    bound: float | None = None
    p_value: float | None = None
    prompts_needed: int | None = None
    unscored_decides: bool = False
    corrected: float | None = None
    hollow: bool = False
    exact: bool = False
    counts: str = "prompts"
    unanimous: bool = False
    repeats_needed: int | None = None

    def to_json(self) -> Json:
        return vars(self) | {"figure": self.figure.name}


def known_observations(track: Track, items: Sequence[Item]) -> dict[str, list[Observation]]:
    """As `Track.observe`, except that a case is unknown while any of its answers is unscored."""
    observed = track.observe(items)
    open_prompts = {item.cluster for item in items if not item.verdict}
    if not open_prompts:
        return observed
    complete = track.observe([item for item in items if item.cluster not in open_prompts])
    for name, observations in observed.items():
        sound = open_prompts | {o.cluster for o in complete[name]}
        observed[name] = [o if o.cluster in sound else replace(o, value=None) for o in observations]
    return observed


def badness(value: float, figure: Figure, *, high_is_bad: bool) -> float:
    """The value on a scale from 0, the best, to 1, the worst, so that a gate needs upper bounds only."""
    low, high = figure.bounds
    return (value - low if high_is_bad else high - value) / (high - low)


def prompts_to_settle(n: int, settles: Callable[[float], bool]) -> int | None:
    """Rounded up to two digits, as it is a rough guide."""
    growth = growth_needed(settles)
    if growth is None:
        return None
    needed = max(n + 1, ceil(n * growth))
    unit: int = 10 ** max(0, len(str(needed)) - 2)
    return ceil(needed / unit) * unit


def repeats_to_settle(
    means: Sequence[float],
    answers: Sequence[Sequence[float]],
    settles: Callable[[list[float], int], bool],
) -> int | None:
    """`means` has a value for each prompt, and `answers` the lists of answers that they were taken from.

    Repeats remove only the part of the spread between prompts that is chance within a prompt. Single
    answers cannot show that part, so all of it is taken for chance. The result is doubled for safety.
    """
    centre, repeats = fmean(means), max(map(len, answers))
    if not (spread := sum((mean - centre) ** 2 for mean in means)):
        return None
    within = sum(pvariance(own) / (len(own) - 1) for own in answers if len(set(own)) > 1)
    chance = min(1, within / spread) if repeats > 1 else 1
    for times in _TIMES:
        kept = sqrt(1 - chance + chance / times)
        if chance and settles([centre + kept * (mean - centre) for mean in means], repeats * times):
            return 2 * repeats * times
    return None
