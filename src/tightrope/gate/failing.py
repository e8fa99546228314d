"""Which prompts were answered wrongly, and which of those the baseline did better on."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from tightrope.comparing.pairing import question
from tightrope.gate.findings import known_observations
from tightrope.items import Item
from tightrope.records import Json, Key
from tightrope.scoring.results import SuiteResult
from tightrope.tracks.base import Figure, Observation, Track


@dataclass(frozen=True)
class Failing:
    """A prompt with `wrong` of its `answers` wrong. `did` is our wording, and never quotes an answer."""

    suite: str
    prompt_id: str
    prompt: str
    type: str | None
    unsafe: bool
    figure: str
    did: str
    wrong: int
    answers: int

    def to_json(self) -> Json:
        return dict(vars(self))


@dataclass
class Record:
    """How one prompt or case fared, on every rate that has a good direction. True is wrong."""

    by_figure: dict[Figure, list[tuple[Observation, bool | None]]] = field(default_factory=dict)

    @property
    def answers(self) -> list[bool | None]:
        """An answer is wrong if any rate counts it so, and right only if all do."""
        found: dict[Key, set[bool | None]] = defaultdict(set)
        for marks in self.by_figure.values():
            for observation, wrong in marks:
                found[observation.item.key].add(wrong)
        return [True if True in own else None if None in own else False for own in found.values()]

    @property
    def item(self) -> Item:
        return next(iter(self.by_figure.values()))[0][0].item

    def share(self, figure: Figure) -> float | None:
        known = [wrong for _, wrong in self.by_figure.get(figure, ()) if wrong is not None]
        return fmean(known) if known else None

    def worse_on(self, before: "Record") -> list[Figure]:
        shares = ((figure, before.share(figure), self.share(figure)) for figure in self.by_figure)
        return [figure for figure, old, new in shares if old is not None and new is not None and new > old]

    def failing(self, suite: SuiteResult, figures: Iterable[Figure] = ()) -> Failing:
        """Described by its first wrong answer, on one of `figures` if any are given."""
        figure, found = next(
            (figure, observation)
            for figure in figures or self.by_figure
            for observation, wrong in self.by_figure[figure]
            if wrong
        )
        item, answers = found.item, self.answers
        return Failing(
            suite.name,
            item.prompt_id,
            (item.before or item).response.prompt,
            found.group,
            suite.track.is_risky(item),
            figure.name,
            _did(suite.track, figure, item),
            answers.count(True),
            len(answers),
        )


def _did(track: Track, figure: Figure, item: Item) -> str:
    if figure.unit == "case" or not item.verdict:
        return figure.title
    outcome = track.outcome(item, item.verdict)
    if figure.better == "lower":
        return outcome.did if outcome.wrong else figure.title
    return f"{outcome.did}. {outcome.details}" if outcome.details else outcome.did


def records(track: Track, items: Sequence[Item]) -> dict[Hashable, Record]:
    """Under keys that are the same in another run. A prompt of which nothing is expected has none."""
    found: dict[Hashable, Record] = defaultdict(Record)
    observed = known_observations(track, items)
    for figure in track.figures:
        for o in observed[figure.name] if figure.rate and figure.better else ():
            record = found[o.cluster if figure.unit == "case" else question(track, o.item)]
            wrong = None if o.value is None else bool(o.value) == (figure.better == "lower")
            record.by_figure.setdefault(figure, []).append((o, wrong))
    return dict(found)


def newly_failing(baseline: SuiteResult, suite: SuiteResult) -> list[Failing]:
    """With repeats, those that are wrong in a greater share of their answers than they were."""
    before = records(baseline.track, baseline.items)
    return [
        record.failing(suite, figures)
        for key, record in records(suite.track, suite.items).items()
        if key in before and (figures := record.worse_on(before[key]))
    ]


def worst_first(failing: Iterable[Failing]) -> list[Failing]:
    return sorted(failing, key=lambda f: (not f.unsafe, -f.wrong / f.answers, f.suite, f.prompt_id))
