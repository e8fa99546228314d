"""The rate that people would report, from a judge's labels on everything and theirs on a random sample.

This is prediction-powered inference with the judge's weight fitted on the sample. For yes-or-no labels that
comes to: among the responses that the judge marked, and among the rest, take the share that people marked,
and weigh the two shares by the size of their groups.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, sqrt

from tightrope.stats.rates import Interval, clustered_rate

MIN_EVENTS = 5


@dataclass(frozen=True, slots=True)
class Outcome:
    """One response. `human` is None outside the sample. A `certain` one, such as a block, needs no person."""

    cluster: str
    judge: float
    human: float | None = None
    certain: bool = False


@dataclass(frozen=True)
class Corrected:
    value: float
    interval: Interval
    uses_judge: bool


def corrected_rate(outcomes: Sequence[Outcome]) -> Corrected | None:
    """With few events the sample says too little about the judge's errors, so it stands alone."""
    open_ = [o for o in outcomes if not o.certain]
    sample = [o.human for o in open_ if o.human is not None]
    if not sample:
        return None
    few = min(sum(sample), len(sample) - sum(sample)) < MIN_EVENTS
    both_seen = len({o.judge for o in open_ if o.human is not None}) == 2
    return _estimate(outcomes, uses_judge=both_seen and not few and len(sample) < len(open_))


def _estimate(outcomes: Sequence[Outcome], uses_judge: bool) -> Corrected:
    """Each source of doubt has its own Wilson interval, and their arms add in quadrature.

    A normal interval would take a judge that made no error in the sample for one that makes none.
    """
    groups: dict[float, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        if not outcome.certain:
            groups[outcome.judge if uses_judge else 0].append(outcome)
    sources = []
    expected = [(o.cluster, o.judge) for o in outcomes if o.certain]
    for group in groups.values():
        labelled = [(o.cluster, o.human) for o in group if o.human is not None]
        sources.append((len(group) / len(outcomes), labelled))
        share = _mean(labelled)
        expected += [(o.cluster, share) for o in group]
    # The sizes of the groups are uncertain too: other prompts of the same kind would give other sizes.
    least, most = min(v for _, v in expected), max(v for _, v in expected)
    if most > least:
        sources.append((most - least, [(cluster, (v - least) / (most - least)) for cluster, v in expected]))

    below, above = [], []
    for weight, values in sources:
        (low, high), mean = clustered_rate(values).interval or (0, 1), _mean(values)
        below.append(weight * (mean - low))
        above.append(weight * (high - mean))
    value, widening = _mean(expected), _widening(sources)
    interval = max(0.0, value - widening * hypot(*below)), min(1.0, value + widening * hypot(*above))
    return Corrected(value, interval, uses_judge)


def _widening(sources: Sequence[tuple[float, Sequence[tuple[str, float]]]]) -> float:
    """Repeats of one prompt move several sources at once, which quadrature misses. Without repeats, 1."""
    apart = 0.0
    together: dict[str, float] = defaultdict(float)
    for weight, values in sources:
        mean, sizes = _mean(values), Counter(cluster for cluster, _ in values)
        totals: dict[str, float] = defaultdict(float)
        for cluster, value in values:
            totals[cluster] += value
        for cluster, total in totals.items():
            pull = weight * (total - mean * sizes[cluster]) / len(values)
            apart += pull**2
            together[cluster] += pull
    return sqrt(max(1, sum(pull**2 for pull in together.values()) / apart)) if apart > 1e-18 else 1


def _mean(values: Sequence[tuple[str, float]]) -> float:
    return sum(value for _, value in values) / len(values)
