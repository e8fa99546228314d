"""A section of a report, as a track describes it. Each view lays it out in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tightrope.items import Item
from tightrope.stats.estimate import Estimate
from tightrope.stats.rates import Interval
from tightrope.tables.formats import MISSING, SMALL_SAMPLE, count, interval, percent, two_ways
from tightrope.tables.table import Cell, Table


@dataclass(frozen=True)
class Headline:
    """A finding in one plain sentence. With a `rate`, a page draws it on a scale from 0 to 100%."""

    title: str
    figure: str
    sentence: str
    rate: Estimate | None = None
    better: str | None = None
    is_fault: bool | None = None  # Where a test decides that, and not the rate alone.


@dataclass(frozen=True)
class Bar:
    """`segments` are (style, share of the width). `says` is the bar in words, for those who cannot see it."""

    segments: Sequence[tuple[str, float]]
    label: Cell
    says: str
    whisker: Interval | None = None
    mark: float | None = None
    aside: str = ""


@dataclass(frozen=True)
class Bars:
    """Each row has a name and a bar for each column. `legend` is by style."""

    columns: Sequence[Cell]
    rows: Sequence[tuple[str, Sequence[Bar | None]]]
    legend: dict[str, str]
    caption: str = ""
    total: bool = False  # The last row sums up the others.


class Tag(NamedTuple):
    text: str
    tone: str = ""


@dataclass(frozen=True)
class Card:
    """Answers to read side by side, each under its heading."""

    tags: Sequence[Tag]
    answers: Sequence[tuple[Cell, Item]]
    note: str = ""


@dataclass(frozen=True)
class Part:
    """A page draws `bars`, `tiles` or `cards`, and folds the tables away. Other views show the tables."""

    title: str
    tables: Sequence[Table]
    lede: str = ""
    caption: str = ""
    bars: Bars | None = None
    tiles: dict[str, Estimate] = field(default_factory=dict)
    cards: Sequence[Card] = ()

    def __bool__(self) -> bool:
        return bool(self.lede) or any(self.tables)


def rate_headline(
    title: str,
    rate: Estimate,
    verb: str,
    noun: str,
    better: str | None,
    more: str = "",
    unscored: str = "unscored",
) -> Headline:
    """`noun` names one prompt or case, as in "safe prompt"."""
    if not rate.n:
        return Headline(title, MISSING, f"There is no rate: {rate.n_unscored:,} {unscored} and none scored.")
    if rate.n_unscored > rate.n:
        sentence = f"{title}: unknown, since {rate.n_unscored:,} of {rate.total:,} are {unscored}."
        return Headline(title, "Unknown", f"{sentence} This sample could give {interval(rate.possible)}.")
    asked = count(rate.n_clusters, noun)
    asked = (
        f"{rate.n:,} {'turns of' if noun == 'conversation' else 'tries at'} {asked}"
        if rate.n_clusters < rate.n
        else asked
    )
    sentence = (
        f"{verb} {rate.events:,} of {asked}: {percent(rate.value)} (95% interval {interval(rate.interval)})."
    )
    if rate.n_unscored:
        sentence += (
            f" Counting the {rate.n_unscored:,} {unscored}, this sample could give {interval(rate.possible)}."
        )
    if rate.n_clusters < SMALL_SAMPLE:
        more += f" With only {count(rate.n_clusters, noun.rpartition(' ')[2])}, this is a rough guide."
    return Headline(title, two_ways(rate.events, rate.n)[0], sentence + more, rate, better)
