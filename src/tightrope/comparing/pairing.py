"""What two runs have in common: which suites, which prompts, and each prompt's answers side by side."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean

from tightrope.errors import TightropeError
from tightrope.items import Item
from tightrope.judges.base import BUILTIN, NO_JUDGE, Identity
from tightrope.scoring.results import Run, SuiteResult
from tightrope.tracks.base import Observation, Track, grouped

Question = tuple[str, str | None]


@dataclass(slots=True)
class Pair:
    """One prompt's, or one case's, scored observations in the baseline and in the run."""

    before: list[Observation]
    after: list[Observation]

    @property
    def group(self) -> str | None:
        return self.before[0].group

    @property
    def means(self) -> tuple[float, float]:
        before, after = (
            fmean([o.value for o in side if o.value is not None]) for side in (self.before, self.after)
        )
        return before, after


def question(track: Track, item: Item) -> Question:
    """The same text under another label is another question, since another answer to it is right."""
    return item.unit, item.meta.get(track.expectation)


def questions(suite: SuiteResult) -> set[Question]:
    return {question(suite.track, item) for item in suite.items}


def match_suites(baseline: Run, run: Run) -> dict[str, SuiteResult]:
    """The run's suites under the baseline's names: by name, else by track and the most shared prompts."""
    matched = {
        name: run.suites[name]
        for name, suite in baseline.suites.items()
        if name in run.suites and run.suites[name].track.name == suite.track.name
    }
    overlaps = [
        (len(questions(suite) & questions(other)), name, other_name)
        for name, suite in baseline.suites.items()
        for other_name, other in run.suites.items()
        if not {name, other_name} & matched.keys()
        and (suite.track.name, suite.variant) == (other.track.name, other.variant)
    ]
    taken = set()
    for overlap, name, other_name in sorted(overlaps, reverse=True):
        if overlap and name not in matched and other_name not in taken:
            matched[name] = run.suites[other_name]
            taken.add(other_name)
    if not any(
        suite.n_missing or questions(suite) & questions(baseline.suites[name])
        for name, suite in matched.items()
    ):
        raise TightropeError(
            f"{baseline.label} and {run.label} share no prompts on the same track with the same labels, so "
            "they cannot be compared. Run both on the same suite."
        )
    return matched


def unmatched_notes(baseline: Run, run: Run, matched: dict[str, SuiteResult]) -> list[str]:
    used = {suite.name for suite in matched.values()}
    alone = [(name, baseline, run) for name in baseline.suites if name not in matched]
    alone += [(name, run, baseline) for name, suite in run.suites.items() if suite.name not in used]
    return [
        f"{name} is in {has.label} but not in {lacks.label}, so it is left out." for name, has, lacks in alone
    ]


def under_one_judge(suites: dict[str, SuiteResult]) -> tuple[dict[str, SuiteResult], str, list[str]]:
    """The suites, their judge and any note. Judges that disagree would pass for a change in the model."""
    notes = []
    if not _alike(suites) and {suite.judge for suite in suites.values()} <= {BUILTIN, NO_JUDGE}:
        again = {label: suite.by_todays_judge() for label, suite in suites.items()}
        notes = [
            f"{label} was labelled by {_judges(suite)}, so its answers were judged again by today's built-in "
            "judge, in memory. Its files are unchanged."
            for label, suite in suites.items()
            if again[label] is not suite
        ]
        suites = again
    judged = {label: suite for label, suite in suites.items() if suite.judges}
    if not _alike(suites):
        every = [judge for suite in judged.values() for judge in suite.judges]
        judges = "; ".join(f"{label} by {_judges(suite, every)}" for label, suite in judged.items())
        fix = next((suite.remake for suite in judged.values() if suite.remake), None) or (
            "Judge them with the same one: repeat each run's command with the same --judge-model (and "
            "--unsure-below), which asks the model nothing again."
        )
        raise TightropeError(
            f"The runs were labelled by different judges ({judges}), so a difference could be the judge's. "
            + fix
        )
    return suites, next(map(_judges, judged.values()), NO_JUDGE), notes


def _alike(suites: dict[str, SuiteResult]) -> bool:
    panels = [suite.judges for suite in suites.values() if suite.judges]
    return all(len(a) == len(b) and all(map(Identity.is_same, a, b)) for a, b in combinations(panels, 2))


def _judges(suite: SuiteResult, others: Sequence[Identity] = ()) -> str:
    return ", ".join(judge.title(others) for judge in suite.judges)


def cut_to_shared(suites: dict[str, SuiteResult]) -> tuple[dict[str, list[Item]], list[str]]:
    """Each run's items for the prompts that all of them asked, and notes on what that leaves out."""
    asked = {label: questions(suite) for label, suite in suites.items()}
    shared = set.intersection(*asked.values())
    items = {
        label: [i for i in suite.items if question(suite.track, i) in shared]
        for label, suite in suites.items()
    }
    notes = []
    if cuts := [f"{len(own - shared)} of {label}" for label, own in asked.items() if own - shared]:
        notes.append(
            f"The runs did not ask the same prompts, so only the {len(shared)} that they share are compared. "
            f"Left out: {', '.join(cuts)}."
        )
    texts = set.intersection(*({text for text, *_ in own} for own in asked.values()))
    if relabelled := len(texts - {text for text, *_ in shared}):
        notes.append(
            f"Prompts that are not shared because their label differs between the runs: {relabelled}."
        )
    if len({len(own) for own in items.values()}) > 1:
        notes.append(
            "The runs have different numbers of repeats. Each prompt is compared on as many answers from "
            "each run as the one with fewer has."
        )
    return items, notes


def aligned(track: Track, *runs: Iterable[Item]) -> list[list[Item]]:
    """Each run's answers in one order, with as many to each prompt from every run.

    One answer against the mean of ten differs lopsidedly even for one model, which a sign test takes
    for a change. Types and clusters are the first run's.
    """
    first, *others = (_by_question(track, items) for items in runs)
    rows = [
        row for key in first for row in zip(first[key], *(run.get(key, []) for run in others), strict=False)
    ]
    return [
        [row[n] if row[n].meta == row[0].meta else replace(row[n], meta=row[0].meta) for row in rows]
        for n in range(len(runs))
    ]


def scored_in_all(track: Track, *runs: Iterable[Item]) -> list[list[Item]]:
    """What any comparison of these runs counts."""
    return aligned(track, *([item for item in items if item.verdict] for items in runs))


def pair_up(track: Track, before: Sequence[Item], after: Sequence[Item]) -> dict[str, list[Pair]]:
    """Each figure's pairs, from the answers that were scored in both runs."""
    observed_before, observed_after = map(track.observe, scored_in_all(track, before, after))
    pairs = {}
    for figure in track.figures:
        first, second = (
            by_cluster(o for o in observed[figure.name] if o.value is not None)
            for observed in (observed_before, observed_after)
        )
        pairs[figure.name] = [Pair(first[unit], second[unit]) for unit in first if unit in second]
    return pairs


def by_cluster(observations: Iterable[Observation]) -> dict[str, list[Observation]]:
    return grouped(observations, lambda observation: observation.cluster)


def _by_question(track: Track, items: Iterable[Item]) -> dict[Question, list[Item]]:
    answers: dict[Question, list[Item]] = defaultdict(list)
    for item in sorted(items, key=lambda item: item.repeat):
        answers[question(track, item)].append(item)
    return answers
