"""Does the data show that a figure is within its limit, or that it is not?"""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from tightrope.gate.findings import (
    Requirement,
    Status,
    badness,
    known_observations,
    prompts_to_settle,
    repeats_to_settle,
)
from tightrope.gate.limits import Limit
from tightrope.stats.gate import clopper_pearson, mean_bound
from tightrope.stats.paired import TIE
from tightrope.stats.rates import Rate, clustered_rate
from tightrope.tracks.base import grouped


@dataclass
class _Sample:
    """(prompt, badness) outcomes, and the one-sided bounds on their mean."""

    outcomes: list[tuple[str, float]]
    is_rate: bool

    @cached_property
    def rate(self) -> Rate:
        return clustered_rate(self.outcomes)

    def upper(self, growth: float = 1) -> float:
        if self.is_rate:
            return clopper_pearson(self.rate.events / self.rate.n, self.rate.effective_n * growth)
        return mean_bound([value for _, value in self.outcomes], growth)

    def lower(self, growth: float = 1) -> float:
        if self.is_rate:
            return 1 - clopper_pearson(1 - self.rate.events / self.rate.n, self.rate.effective_n * growth)
        return 1 - mean_bound([1 - value for _, value in self.outcomes], growth)


def check_limit(limit: Limit) -> Requirement:
    """By the judge's labels. People's labels can overturn a pass, and a failure if they are sure."""
    finding, people, within = _by_the_judge(limit), limit.suite.people, limit.allows
    corrected = people.correction(limit.figure.name, limit.type) if people else None
    if not corrected or finding.status == "inconclusive":
        return finding
    overturned = (
        not within(corrected.rate) if finding.status == "pass" else all(map(within, corrected.interval))
    )
    return replace(finding, status="inconclusive", corrected=corrected.rate) if overturned else finding


def _by_the_judge(limit: Limit) -> Requirement:
    """A pass must hold were everything unknown at its worst, and a failure were it all at its best."""
    suite, figure, is_max = limit.suite, limit.figure, limit.kind == "max"
    observed = known_observations(suite.track, suite.items)[figure.name]
    observed = [o for o in observed if limit.type in (None, o.group)]
    scored = [(o.cluster, o.value) for o in observed if o.value is not None]
    unknown = [o.cluster for o in observed if o.value is None] + [f"\0{i}" for i in range(suite.n_missing)]
    n = len({unit for unit, _ in scored})
    finding = Requirement(
        suite.name, figure, limit.type, limit.kind, limit.value, "inconclusive", n, len(unknown)
    )
    if not scored:
        return finding

    def sample(fill: float | None) -> _Sample:
        known = [(unit, badness(value, figure, high_is_bad=is_max)) for unit, value in scored]
        return _Sample(known + [(unit, fill) for unit in unknown if fill is not None], figure.rate)

    def shown(bad: float) -> float:
        low, high = figure.bounds
        return low + (high - low) * (bad if is_max else 1 - bad)

    allowed, known = badness(limit.value, figure, high_is_bad=is_max), sample(None)
    # Filling in answers also moves the effective sample size, so the scored ones must agree by themselves.
    upper, lower = max(sample(1).upper(), known.upper()), min(sample(0).lower(), known.lower())
    finding = replace(finding, value=fmean(value for _, value in scored), bound=shown(upper))
    if limit.exact:
        lower, upper = (fmean(value for _, value in sample(fill).outcomes) - TIE for fill in (0, 1))
        status: Status = "fail" if lower > allowed else "pass" if upper <= allowed else "inconclusive"
        return replace(finding, status=status, bound=None, exact=True)
    if lower > allowed:
        return replace(finding, status="fail", bound=shown(lower))
    if upper <= allowed:
        return replace(finding, status="pass")

    def settles(growth: float, of: _Sample = known) -> bool:
        return of.upper(growth) <= allowed or of.lower(growth) > allowed

    def settled_by(means: list[float], repeats: int) -> bool:
        return settles(1, _Sample([(str(i), mean) for i, mean in enumerate(means)] * repeats, True))

    if settles(1):
        return replace(finding, unscored_decides=True)
    answers = [[value for _, value in own] for own in grouped(known.outcomes, lambda pair: pair[0]).values()]
    repeatable = figure.rate and figure.unit == "prompt"
    return replace(
        finding,
        prompts_needed=prompts_to_settle(n, settles),
        unanimous=not unknown and len({value for _, value in scored}) == 1,
        repeats_needed=repeats_to_settle([*map(fmean, answers)], answers, settled_by) if repeatable else None,
    )
