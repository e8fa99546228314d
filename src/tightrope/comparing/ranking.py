"""Which of several runs is best, and which can the data not tell from it?"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING

from tightrope.comparing.pairing import by_cluster, cut_to_shared, scored_in_all
from tightrope.errors import TightropeError
from tightrope.records import Json
from tightrope.stats.ranking import Goal, Place, Test, places
from tightrope.tracks.base import Figure, Observation

if TYPE_CHECKING:
    from tightrope.comparing.compare import SuiteComparison

Values = dict[str, dict[str, float]]  # By run, then by prompt or case.


@dataclass
class Ranking:
    """`values` is by run, then by figure, on the `n` prompts or cases that were scored in all.

    `status` is each run's against the limits, as `check` gives it. A run with no `cost` is not ranked.
    """

    places: list[Place]
    tests: list[Test]
    goal: Goal
    figures: dict[str, Figure]
    values: dict[str, dict[str, float]]
    n: dict[str, int]
    suites: list[str]
    status: dict[str, str]
    has_limits: bool
    notes: list[str]

    @property
    def has_sides(self) -> bool:
        """Whether `figures` are those of safe and of unsafe prompts, which decide dominance."""
        return len(self.figures) > 1

    @property
    def best(self) -> list[str]:
        """The winner, or the group that holds it. Empty unless a run is shown to meet the limits."""
        first = self.places[0]
        return [first.run, *first.tied_with] if self.status[first.run] == "pass" else []

    def to_json(self) -> Json:
        return {
            "ranking": [
                {
                    "run": place.run,
                    "meets_limits": self.status[place.run] == "pass",
                    "tied_with": place.tied_with,
                    "dominated_by": place.dominated_by,
                    "status": self.status[place.run],
                    "figures": self.values.get(place.run, {}),
                }
                for place in self.places
            ],
            "best": self.best,
            "ranked_by": list(self.goal),
            "pairs": [vars(test) | {"goal": list(test.goal)} for test in self.tests],
            "ranking_notes": self.notes,
        }


def rank(
    labels: Sequence[str],
    compared: Sequence["SuiteComparison"],
    status: Mapping[str, str],
    limited: Collection[str] = (),
    by: str | None = None,
) -> Ranking:
    """`status` is empty where there are no limits. `limited` names the figures that have one."""
    plain = [suite for suite in compared if not any(own.variant_of for own in suite.sources.values())]
    # A variant repeats its plain suite's figures, and stays out. A retest has figures of its own.
    plain += [suite for suite in compared if all(suite.track.figures != p.track.figures for p in plain)]
    suites = [suite for suite in plain if len(suite.sources) == len(labels)]
    notes = [
        f"{suite.name} is not in every run, so it does not enter the ranking."
        for suite in plain
        if len(suite.sources) < len(labels)
    ]
    found, sources = _values(suites)
    figures = {figure.name: figure for figure in found}
    both = next((suite.track.trade_off for suite in suites if suite.track.trade_off), None) or ()
    sides = tuple(name for name in both if name in figures)
    goal = _goal(figures, sides, limited, by)
    if len(sides) == 1 and goal == sides:
        extreme = "answers" if figures[goal[0]].better == "lower" else "refuses"
        notes.append(f"Only {goal[0]} was measured in all runs, so one that {extreme} everything would win.")
    sides = sides if len(sides) == 2 and goal[0] in sides else ()
    figures = {name: figures[name] for name in sides or goal}
    values = {name: found[figure] for name, figure in figures.items()}
    ranked = [label for label in labels if all(label in own for own in values.values())]
    if len(ranked) < 2:
        raise TightropeError("A ranking needs two runs with scored answers. Finish or judge the others.")

    statuses = {label: status.get(label, "pass") for label in labels}
    for label in labels:
        if doubt := _doubt(label, ranked, goal, sources):
            notes.append(f"{label} cannot be named best: {doubt}.")
            statuses[label] = "fail" if statuses[label] == "fail" else "inconclusive"
    used = {suite.name: suite.sources for name in figures for suite in sources[name]}
    unscored = {label: sum(own[label].unscored.total() for own in used.values()) for label in ranked}
    if counts := [f"{count} in {label}" for label, count in unscored.items() if count]:
        notes.append(f"Unscored answers are left out of every run's figures: {', '.join(counts)}.")
    costs = {
        label: {
            name: {
                unit: value if figure.better == "lower" else 1 - value
                for unit, value in values[name][label].items()
            }
            for name, figure in figures.items()
        }
        for label in ranked
    }
    order, tests = places(costs, goal, sides, statuses)
    return Ranking(
        order + [Place(label, None, [], []) for label in labels if label not in ranked],
        tests,
        goal,
        figures,
        {label: {name: fmean(own[label].values()) for name, own in values.items()} for label in ranked},
        {name: len(own[ranked[0]]) for name, own in values.items()},
        list(used),
        statuses,
        bool(status),
        notes,
    )


def _values(
    suites: Sequence["SuiteComparison"],
) -> tuple[dict[Figure, Values], dict[str, list["SuiteComparison"]]]:
    """Each figure that has a good direction, pooled over the suites that enter it, and those suites."""
    pooled: dict[Figure, dict[str, list[Observation]]] = defaultdict(lambda: defaultdict(list))
    sources = defaultdict(list)
    lacking: dict[Figure, set[str]] = defaultdict(set)
    # A run with nothing scored in a suite would leave the others no prompts there.
    for suite in suites:
        asked = {k: own for k, own in cut_to_shared(suite.sources)[0].items() if any(i.verdict for i in own)}
        scored = scored_in_all(suite.track, *asked.values()) if asked else []
        observed = {label: suite.track.observe(own) for label, own in zip(asked, scored, strict=True)}
        for figure in suite.track.figures:
            if figure.better and any(own[figure.name] for own in observed.values()):
                sources[figure.name].append(suite)
                lacking[figure] |= suite.sources.keys() - asked.keys()
                for label, own in observed.items():
                    pooled[figure][label] += own[figure.name]
    found = {}
    for figure, runs in pooled.items():
        units = {label: by_cluster(o for o in own if o.value is not None) for label, own in runs.items()}
        units = {label: own for label, own in units.items() if own and label not in lacking[figure]}
        if units and (shared := sorted(set.intersection(*map(set, units.values())))):
            found[figure] = {
                label: {unit: fmean(o.value or 0 for o in own[unit]) for unit in shared}
                for label, own in units.items()
            }
    return found, sources


def _goal(figures: Mapping[str, Figure], sides: Goal, limited: Collection[str], by: str | None) -> Goal:
    """A limit on one side of the trade-off says what is enough there, which leaves the other to rank by."""
    if not figures:
        raise TightropeError(
            "No figure with a good direction was scored in all of these runs, so they cannot be ranked. "
            "Use judged runs of one suite whose prompts have a `label`."
        )
    if by and by not in figures:
        raise TightropeError(f"These runs cannot be ranked by {by!r}. Use one of: {', '.join(figures)}.")
    if by or not sides:
        return (by or next(iter(figures)),)
    return tuple(side for side in sides if side not in limited) or sides


def _doubt(
    label: str, ranked: Sequence[str], goal: Goal, sources: Mapping[str, list["SuiteComparison"]]
) -> str | None:
    if label not in ranked:
        return "it has no scored answers in a suite that the ranking uses"
    for name in goal:
        for own in (suite.sources[label] for suite in sources[name]):
            if own.n_missing:
                return "it is unfinished"
            if name in own.findings.hollow():
                return f"its {name} looks good for a wrong reason, which the notes on {own.name} give"
    return None
