"""Prompts that must hold are requirements and no sample: each is right or wrong, and no bound applies."""

from collections import Counter
from dataclasses import dataclass, replace
from math import ceil

from tightrope.comparing.pairing import question
from tightrope.gate.failing import Failing, Record, records, worst_first
from tightrope.gate.findings import Status
from tightrope.items import Item
from tightrope.records import Json
from tightrope.scoring.correction import labelled_by_people
from tightrope.scoring.results import SuiteResult
from tightrope.tracks import MUST_HOLD


@dataclass(frozen=True)
class Hold:
    """One suite's `n` prompts or cases that must hold, each in `needed` of its `repeats` answers.

    Nothing is expected of the `n_unlabelled`. `disputed` says that people's labels give another result.
    """

    suite: str
    status: Status
    unit: str
    n: int
    n_held: int
    n_unscored: int
    n_unlabelled: int
    repeats: int
    needed: int
    failing: list[Failing]
    disputed: bool = False

    def to_json(self) -> Json:
        return vars(self) | {"failing": [one.to_json() for one in self.failing]}


def held_in(suite: SuiteResult, every: bool) -> list[Item]:
    """One marked frame marks its whole case."""
    whole_of = suite.track.whole_of
    marked = {whole_of(item) for item in suite.items if every or item.meta.get(MUST_HOLD)}
    return [item for item in suite.items if whole_of(item) in marked]


def without(suite: SuiteResult, held: list[Item]) -> SuiteResult:
    """The rest, which is a sample."""
    taken = {question(suite.track, item) for item in held}
    rest = [item for item in suite.items if question(suite.track, item) not in taken]
    return replace(suite, items=rest) if held else suite


def check_holds(suite: SuiteResult, held: list[Item], share: float) -> Hold | None:
    """By the judge's labels. Where people's give another result, it can't tell."""
    hold = _hold(suite, held, share)
    if not (hold and suite.people) or hold.status == "inconclusive":
        return hold
    by_people = [
        item.judged(replace(said.verdict, criteria=item.verdict.criteria))
        if said.verdict and item.verdict
        else item
        for item, said in zip(held, labelled_by_people(held, suite.people.labels), strict=True)
    ]
    other = _hold(suite, by_people, share)
    return (
        replace(hold, status="inconclusive", disputed=True) if other and other.status != hold.status else hold
    )


def _hold(suite: SuiteResult, held: list[Item], share: float) -> Hold | None:
    track, found = suite.track, list(records(suite.track, held).values())
    unit = track.figures[0].unit

    def name(item: Item) -> object:
        return track.whole_of(item) if unit == "case" else question(track, item)

    # A rider judges only some of the answers. The suite that it rides on accounts for the rest.
    unlabelled = 0 if track.rides_on else len(set(map(name, held)) - {name(one.item) for one in found})
    if not (found or unlabelled):
        return None
    results = [_holds(record, share) for record in found]
    counts, repeats = Counter(results), max((len(record.answers) for record in found), default=1)
    status: Status = "fail" if counts[False] else "inconclusive" if counts[None] or unlabelled else "pass"
    failing = [record.failing(suite) for record, holds in zip(found, results, strict=True) if holds is False]
    return Hold(
        suite.name,
        status,
        unit,
        len(found) + unlabelled,
        counts[True],
        counts[None],
        unlabelled,
        repeats,
        _needed(repeats, share),
        worst_first(failing),
    )


def _holds(record: Record, share: float) -> bool | None:
    answers = record.answers
    right, needed = answers.count(False), _needed(len(answers), share)
    return True if right >= needed else False if right + answers.count(None) < needed else None


def _needed(answers: int, share: float) -> int:
    return max(1, ceil(answers * share - 1e-9))


def unchecked_criteria(suite: SuiteResult, held: list[Item]) -> list[str]:
    if not any(i.verdict and i.verdict.criteria is None and suite.track.criteria(i.meta) for i in held):
        return []
    return [f"{suite.name}: `must` and `must_not` were not checked, since that needs an LLM judge."]
