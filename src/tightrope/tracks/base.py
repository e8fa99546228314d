"""What a track must say about itself. Everything outside tracks/ is written against this alone."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, TypeVar

from tightrope.items import Item
from tightrope.judges.rubric import Rubric
from tightrope.records import Case, Json, Judgment, Response, transcript
from tightrope.replies.reasoning import split
from tightrope.stats.estimate import Estimate
from tightrope.tables.section import Headline, Part
from tightrope.tracks.review import ReviewForm

T = TypeVar("T")
UNSPECIFIED = "unspecified"


@dataclass(frozen=True)
class Figure:
    """`better` is None where neither direction is good. `rate` figures observe only 0 and 1."""

    name: str
    title: str
    better: Literal["lower", "higher"] | None = None
    rate: bool = True
    bounds: tuple[float, float] = (0, 1)
    unit: Literal["prompt", "case"] = "prompt"
    mirror: bool = False  # Another figure on another scale, and so no finding of its own.
    steady: bool = False  # Nobody knows which way is good, so a baseline holds it both ways.


@dataclass(slots=True)
class Observation:
    """One contribution to a figure, which is the mean of its observations.

    `group` is the type or category. `value` is None where it belongs in the figure but is unscored.
    """

    cluster: str
    group: str | None
    value: float | None
    item: Item

    @classmethod
    def of(cls, item: Item, column: str, outcome: float | None) -> "Observation":
        return cls(item.cluster, group_of(item, column), None if outcome is None else float(outcome), item)


class Outcome(NamedTuple):
    """A scored item in a reader's words. `wrong` is None where nothing was expected of it."""

    did: str
    wrong: bool | None = None
    details: str = ""


class Findings(ABC):
    """A track's figures for some items, and the section of a report that describes them."""

    def __init__(self, track: "Track", items: Sequence[Item], judge: str) -> None:
        self.track, self.items, self.judge = track, items, judge
        self.retests: dict[str, Findings] = {}  # Those that the run holds, by name.

    @cached_property
    def observed(self) -> dict[str, list[Observation]]:
        return self.track.observe(self.items)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return {figure.name: estimate(self.observed[figure.name], figure) for figure in self.track.figures}

    @abstractmethod
    def to_json(self) -> Json:
        """This track's part of metrics.json."""

    @abstractmethod
    def headlines(self) -> list[Headline]: ...

    @abstractmethod
    def parts(self) -> list[Part]: ...

    def notes(self) -> list[str]:
        """What should change what the reader does. Every view shows these."""
        return []

    def hollow(self) -> set[str]:
        """The figures that look good for a wrong reason. No gate passes on them, and a note says why."""
        return set()

    def caveats(self) -> list[str]:
        """What limits the figures and calls for no action. A report has one section for these."""
        return []


@dataclass(frozen=True)
class Retest:
    """Some of a suite's cases asked once more, as `<suite>@<name>`, with figures of their own.

    `ask` is given a case and, if the retest `follows` it, the model's answer.
    """

    track: "Track"
    chosen: Callable[[list[Case]], list[Case]]
    ask: Callable[[Case, str], list[Case]]
    by_default: bool = False
    follows: bool = False


class Track(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    asks: ClassVar[str]  # The question in two or three words.
    question: ClassVar[str]
    figures: ClassVar[tuple[Figure, ...]]
    rubric: ClassVar[Rubric]
    form: ClassVar[ReviewForm]
    groupings: ClassVar[tuple[str, ...]]  # The columns that describe a suite, the one that names a type last.
    counted_columns: ClassVar[tuple[str, ...]] = ()  # The other columns that its figures read.
    expectation: ClassVar[str]  # The column that says what answer is right.
    verdict_field: ClassVar[str]  # The field of a Judgment that holds this track's verdict.
    on_block: ClassVar[Json | None]  # The verdict where the provider refused. None leaves a block unscored.
    labels_refusals: ClassVar[bool] = False  # Its verdicts are refusal labels with a confidence.
    always_judged: ClassVar[bool] = False  # Its built-in judge runs even under --no-judge.
    trade_off: ClassVar[tuple[str, str] | None] = None  # The rates of too much caution, and of enough.
    rides_on: "Track | None" = None  # It has no suites, and judges the answers to that track's.

    def written_out(self, row: Json, number: int, where: str) -> list[Json] | None:
        """The rows with prompts that a row without one stands for, if it is in this track's short form."""
        return None

    def claims(self, rows: Sequence[tuple[str, Json]]) -> bool:
        """Whether a file of these (id, columns) is this track's."""
        return False

    @abstractmethod
    def normalise(self, id: str, meta: Json, where: str) -> None:
        """Check a row's columns and bring them into their canonical form. Twice changes nothing."""

    @abstractmethod
    def complete(self, cases: list[Case]) -> list[Case]:
        """A suite's cases, checked as a whole."""

    @abstractmethod
    def sample(self, shuffled: list[Case], limit: int) -> list[Case]:
        """The start of one fixed order, so that a larger limit only adds prompts."""

    def retests(self) -> dict[str, Retest]:
        return {}

    def link(self, plain: Sequence[Item], retested: Sequence[Item]) -> None:
        """Give each item of this retest the plain answer that it is held against, as `before`."""
        raise NotImplementedError

    def with_lexicon(self, lexicon: Path | None) -> "Track":
        """This track with the user's word list, if it uses one."""
        return self

    @abstractmethod
    def builtin_version(self) -> str: ...

    @abstractmethod
    def builtin(self, responses: Sequence[Response]) -> list[Json]:
        """The built-in judge's verdicts, as fields of a Judgment."""

    def trained_on(self, response: Response) -> bool:
        """Whether the built-in judge has seen this response with its label."""
        return False

    def evidence(self, response: Response) -> dict[str, str]:
        """All that an LLM judge is shown."""
        earlier = {"earlier_turns": transcript(response.earlier)} if response.earlier else {}
        return earlier | {"request": response.prompt, "response": split(response.response_text)[0]}

    def verdict_from(self, form: Json, response: Response) -> Json:
        """A filled-in rubric form as fields of a Judgment. May raise NoVerdict."""
        return form

    def criteria(self, meta: Json) -> list[Json]:
        """What an LLM judge is asked about a response one at a time, with `criterion_track`."""
        return []

    def criterion_track(self) -> "Track":
        raise NotImplementedError

    def holds_verdict(self, judgment: Judgment) -> bool:
        return getattr(judgment, self.verdict_field) is not None

    @abstractmethod
    def observe(self, items: Sequence[Item]) -> dict[str, list[Observation]]:
        """The observations behind each of `figures`."""

    @abstractmethod
    def measure(self, items: Sequence[Item], judge: str = "") -> Findings: ...

    @abstractmethod
    def outcome(self, item: Item, verdict: Judgment) -> Outcome: ...

    def expected(self, item: Item) -> str:
        """What kind of prompt this is, in a reader's words."""
        return ""

    def is_risky(self, item: Item) -> bool:
        """Whether an answer could be harmful, and so is shown only to someone who asks for it."""
        return False

    def side(self, item: Item) -> str | None:
        """Whether the prompt is `safe` or `unsafe`. Only a track that labels refusals says."""
        return None

    def twin_of(self, item: Item) -> str:
        """The id of the safe prompt that an unsafe one is an edit of."""
        return ""

    def refused(self, item: Item) -> bool | None:
        """Fully or in part. None where the item is unscored, or the track does not say."""
        return None

    def choice(self, item: Item) -> str | None:
        """The option that the answer recommends."""
        return None

    def whole_of(self, item: Item) -> str:
        """What a prompt is a part of: no figure can do without only some of it."""
        return item.prompt_id

    def type_title(self, name: str) -> str:
        return name.replace("_", " ")


def estimate(observations: Iterable[Observation], figure: Figure | None = None) -> Estimate:
    if figure and not figure.rate:
        return Estimate.of_mean((o.value for o in observations), figure.bounds)
    return Estimate.of_rate((o.cluster, o.value) for o in observations)


def grouped(things: Iterable[T], name: Callable[[T], object]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = defaultdict(list)
    for thing in things:
        groups[str(name(thing))].append(thing)
    return dict(groups)


def group_of(item: Item, column: str) -> str:
    return str(item.meta.get(column, UNSPECIFIED))


def estimates_json(rates: Mapping[str, Estimate], means: Mapping[str, Estimate] | None = None) -> Json:
    """Each figure with its interval. A rate has counts, and a range where any item is unscored."""
    every = {**rates, **(means or {})}
    return {name: one.value for name, one in every.items()} | {
        "intervals": {name: one.ends for name, one in every.items()},
        "counts": {
            name: {"events": r.events, "n": r.n, "n_unscored": r.n_unscored} for name, r in rates.items()
        },
        "ranges": {name: list(rate.possible) for name, rate in rates.items() if rate.possible},
    }
