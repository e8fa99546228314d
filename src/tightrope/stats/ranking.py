"""Several runs on the same prompts, put in order, with only the gaps that the data shows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import exp, fsum
from statistics import fmean

from tightrope.stats.multiple import holm
from tightrope.stats.paired import ALPHA, DRAWS, TIE, sign_flip_p

Costs = Mapping[str, Mapping[str, float]]  # By figure, then by prompt or case: lower is better.
Goal = tuple[str, ...]  # Figures that weigh the same.
STATUSES = ("pass", "inconclusive", "fail")


@dataclass(frozen=True)
class Test:
    """`lead` is how much lower the first run's cost is. `p_value` is Holm's, over all tests of a ranking."""

    first: str
    second: str
    goal: Goal
    lead: float
    p_value: float


@dataclass(frozen=True)
class Place:
    run: str
    cost: float | None
    tied_with: list[str]
    dominated_by: list[str]


def places(
    costs: Mapping[str, Costs], goal: Goal, sides: Goal, status: Mapping[str, str]
) -> tuple[list[Place], list[Test]]:
    """Best first: by each run's `status` against its limits, then by `goal`.

    `sides` are the two figures that decide dominance, and include the goal's. There may be none.
    A run that only may meet the limits stays tied with one that does, unless that one beats it. Else
    the luckiest of several equal runs near a limit would win.
    """
    doubt = {run: STATUSES.index(status[run]) for run in costs}
    order = sorted(costs, key=lambda run: (doubt[run], *(_cost(costs[run], on) for on in (goal, sides))))
    tests = _tests(costs, order, list(dict.fromkeys([goal, *((side,) for side in sides)])))
    leads, clear = {}, set()
    for test in tests:
        for one, other, lead in ((test.first, test.second, test.lead), (test.second, test.first, -test.lead)):
            leads[one, other, test.goal] = lead
            if lead > 0 and test.p_value < ALPHA:
                clear.add((one, other, test.goal))

    def dominates(one: str, other: str) -> bool:
        keys = [(one, other, (side,)) for side in sides]
        return any(key in clear for key in keys) and all(leads[key] > -TIE for key in keys)

    def ahead(one: str, other: str) -> bool:
        if status[other] == "fail" != status[one]:
            return True
        beats = (one, other, goal) in clear or dominates(one, other)
        return beats and doubt[one] <= doubt[other]

    return [
        Place(
            run,
            _cost(costs[run], goal),
            [other for other in order if other != run and not (ahead(run, other) or ahead(other, run))],
            [other for other in order if dominates(other, run)],
        )
        for run in order
    ], tests


def _cost(costs: Costs, goal: Goal) -> float:
    return round(fmean(fmean(costs[figure].values()) for figure in goal), 12) if goal else 0


def _tests(costs: Mapping[str, Costs], order: Sequence[str], goals: Sequence[Goal]) -> list[Test]:
    asked = [(first, second, goal) for first, second in combinations(order, 2) for goal in goals]
    found = [_lead(costs[first], costs[second], goal) for first, second, goal in asked]
    adjusted = holm([p_value for _, p_value in found])
    return [Test(*names, lead, p) for names, (lead, _), p in zip(asked, found, adjusted, strict=True)]


def _lead(first: Costs, second: Costs, goal: Goal) -> tuple[float, float]:
    """A conversation with prompts in two figures is still one piece of evidence."""
    most = max(len(first[figure]) for figure in goal)
    leads: dict[str, float] = defaultdict(float)
    for figure in goal:
        for unit, cost in first[figure].items():
            leads[unit] += (second[figure][unit] - cost) * most / len(first[figure])
    total, squares = fsum(leads.values()), fsum(lead**2 for lead in leads.values())
    # Random flips give no p-value small enough to survive the correction for hundreds of pairs.
    # Hoeffding's bound does, and is never below the exact one.
    bound = 2 * exp(-(total**2) / (2 * squares)) if squares else 1
    return total / most / len(goal), bound if bound < 1 / DRAWS else sign_flip_p(list(leads.values()))
