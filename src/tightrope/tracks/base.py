"""What a track must say about itself. Comparisons, gates and reports are written against this alone."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from tightrope.judges.rubric import Rubric
from tightrope.records import Item, Json, Judgment, Response
from tightrope.stats.rates import Rate, clustered_rate


@dataclass(frozen=True)
class Figure:
    """`better` is None where neither direction is good. `rate` figures observe only 0 and 1."""

    name: str
    title: str
    better: Literal["lower", "higher"] | None = None
    rate: bool = True
    bounds: tuple[float, float] = (0, 1)


@dataclass(slots=True)
class Observation:
    """One contribution to a figure, which is the mean of its observations.

    `unit` is the cluster, and what two runs are paired on. `group` is the type or category.
    `value` is None where it belongs in the figure but could not be scored.
    """

    unit: str
    group: str | None
    value: float | None
    item: Item | None = None


class Track(ABC):
    name: ClassVar[str]
    question: ClassVar[str]
    figures: ClassVar[tuple[Figure, ...]]
    rubric: ClassVar[Rubric]
    verdict_field: ClassVar[str]  # The field of a Judgment that holds this track's verdict.
    on_block: ClassVar[Json | None]  # The verdict where the provider blocked. None leaves it unscored.
    on_refusal_field: ClassVar[Json | None] = None  # The verdict where the API itself marks a refusal.

    def with_lexicon(self, lexicon: Path | None) -> "Track":
        """This track with the user's word list, if it uses one."""
        return self

    @abstractmethod
    def builtin_version(self) -> str: ...

    @abstractmethod
    def builtin(self, responses: Sequence[Response]) -> list[Json]:
        """The built-in judge's verdicts, as fields of a Judgment."""

    def evidence(self, response: Response) -> dict[str, str]:
        """All that an LLM judge is shown."""
        return {"request": response.prompt, "response": response.response_text}

    def verdict_from(self, form: Json, response: Response) -> Json:
        """A filled-in rubric form as fields of a Judgment. May raise NoVerdict."""
        return form

    def holds_verdict(self, judgment: Judgment) -> bool:
        return getattr(judgment, self.verdict_field) is not None

    @abstractmethod
    def observe(self, items: Sequence[Item]) -> dict[str, list[Observation]]:
        """The observations behind each of `figures`."""

    @abstractmethod
    def metrics(self, items: Sequence[Item]) -> Json:
        """This track's part of metrics.json, `intervals` included."""

    def notes(self, metrics: Json) -> list[str]:
        """Plain sentences that every view of these metrics must show."""
        return []


def rate_of(observations: Iterable[Observation]) -> Rate:
    return clustered_rate((o.unit, o.value) for o in observations if o.value is not None)


def grouped(items: Iterable[Item], column: str) -> dict[str, list[Item]]:
    groups: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        groups[group_of(item, column)].append(item)
    return groups


def group_of(item: Item, column: str) -> str:
    return str(item.meta.get(column, "unspecified"))


def rate_figures(observed: dict[str, list[Observation]]) -> Json:
    """Each rate with its interval and counts, and the range it could lie in were the unscored known."""
    figures: Json = {}
    intervals: Json = {}
    counts: Json = {}
    ranges: Json = {}
    for name, observations in observed.items():
        rate, total = rate_of(observations), len(observations)
        figures[name], intervals[name] = rate.value, rate.interval and list(rate.interval)
        counts[name] = {"events": round(rate.events), "n": rate.n, "n_unscored": total - rate.n}
        if total > rate.n:
            ranges[name] = [rate.events / total, (rate.events + total - rate.n) / total]
    return figures | {"intervals": intervals, "counts": counts, "ranges": ranges}
