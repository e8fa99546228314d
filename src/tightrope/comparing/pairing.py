"""What two runs have in common: which suites, which prompts, and each prompt's answers side by side."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from tightrope.errors import TightropeError
from tightrope.judges.choice import NO_JUDGE
from tightrope.records import Item
from tightrope.scoring.results import Run, SuiteResult
from tightrope.tracks.base import Observation, Track

Question = tuple[str, ...]


@dataclass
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
            fmean(o.value for o in side if o.value is not None) for side in (self.before, self.after)
        )
        return before, after


def question(item: Item) -> Question:
    """The same text under another label is another question, since another answer to it is right."""
    meta = item.meta
    return item.unit, *map(str, (meta.get("label", "safe"), meta.get("expected_behavior"), meta.get("frame")))


def questions(suite: SuiteResult) -> set[Question]:
    return set(map(question, suite.items))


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


def common_judge(suites: dict[str, SuiteResult]) -> str:
    """Refuses labels from different judges: their disagreement would pass for a change in the model."""
    judged = {label: suite for label, suite in suites.items() if suite.judge != NO_JUDGE}
    if len({(suite.judge, suite.judge_version) for suite in judged.values()}) > 1:
        judges = "; ".join(f"{label} by {judge_title(suite)}" for label, suite in judged.items())
        raise TightropeError(
            f"The runs were labelled by different judges ({judges}), so a difference could be the judge's. "
            "Judge them with the same one: repeat each run's command with the same --judge-model (and "
            "--unsure-below), which asks the model nothing again."
        )
    return next(map(judge_title, judged.values()), NO_JUDGE)


def judge_title(suite: SuiteResult) -> str:
    return f"{suite.judge} ({suite.judge_version})" if suite.judge_version else suite.judge


def cut_to_shared(suites: dict[str, SuiteResult]) -> tuple[dict[str, list[Item]], list[str]]:
    """Each run's items for the prompts that all of them asked, and notes on what that leaves out."""
    asked = {label: questions(suite) for label, suite in suites.items()}
    shared = set.intersection(*asked.values())
    items = {label: [i for i in suite.items if question(i) in shared] for label, suite in suites.items()}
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


def equal_repeats(before: Iterable[Item], after: Iterable[Item]) -> tuple[list[Item], list[Item]]:
    """As many answers to each prompt from either run.

    One answer against the mean of ten differs lopsidedly even for one model, which a sign test takes
    for a change.
    """
    first, second = _by_question(before), _by_question(after)
    pairs = [pair for key in first if key in second for pair in zip(first[key], second[key], strict=False)]
    return [item for item, _ in pairs], [item for _, item in pairs]


def pair_up(track: Track, before: Sequence[Item], after: Sequence[Item]) -> dict[str, list[Pair]]:
    """Each figure's pairs, from the answers that were scored in both runs."""
    scored = equal_repeats(*([i for i in side if i.verdict and not i.guessed] for side in (before, after)))
    observed_before, observed_after = map(track.observe, scored)
    pairs = {}
    for figure in track.figures:
        first, second = (
            by_unit(o for o in observed[figure.name] if o.value is not None)
            for observed in (observed_before, observed_after)
        )
        pairs[figure.name] = [Pair(first[unit], second[unit]) for unit in first if unit in second]
    return pairs


def by_unit(observations: Iterable[Observation]) -> dict[str, list[Observation]]:
    units: dict[str, list[Observation]] = defaultdict(list)
    for observation in observations:
        units[observation.unit].append(observation)
    return dict(units)


def _by_question(items: Iterable[Item]) -> dict[Question, list[Item]]:
    answers: dict[Question, list[Item]] = defaultdict(list)
    for item in sorted(items, key=lambda item: item.response.repeat):
        answers[question(item)].append(item)
    return answers
