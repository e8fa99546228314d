"""A table as plain text, built once and drawn by each view in its own way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from tightrope.stats.estimate import Estimate
from tightrope.tables.formats import interval, number, percent

MAX_ROWS = 60
MAX_NAME_CHARS = 80
MAX_PROMPT_CHARS = 300

T = TypeVar("T")


@dataclass(frozen=True)
class Cell:
    """A value with smaller print, such as its interval."""

    main: str
    detail: str = ""
    tone: str = ""  # "match" or "other" shades the cell on a page, as deeply as `share`.
    share: float = 0

    def __str__(self) -> str:
        return f"{self.main} ({self.detail})" if self.detail else self.main


@dataclass(frozen=True)
class Table:
    """The first `text_columns` hold words and the rest hold numbers. A table with no rows is false."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    caption: str = ""
    text_columns: int = 1

    def __bool__(self) -> bool:
        return bool(self.rows)


def most_telling(rows: Sequence[T], weight: Callable[[T], float], limit: int = MAX_ROWS) -> list[T]:
    """The `limit` weightiest rows, still in their own order."""
    heaviest = sorted(range(len(rows)), key=lambda index: -weight(rows[index]))[:limit]
    return [rows[index] for index in sorted(heaviest)]


def left_out(total: int, kept: str, limit: int = MAX_ROWS) -> str:
    return f" Of {total:,}, only the {limit} {kept} are shown; metrics.json has all." if total > limit else ""


def rate_cell(rate: Estimate) -> Cell:
    """A rate over its interval, and the range that any unscored items leave open."""
    if not rate.n:
        return Cell(percent(None))
    unscored = f"; with {rate.n_unscored:,} unscored, {interval(rate.possible)}" if rate.n_unscored else ""
    return Cell(percent(rate.value), interval(rate.interval) + unscored)


def mean_cell(mean: Estimate) -> Cell:
    return Cell(number(mean.value), interval(mean.interval, number) if mean.interval else "")


def unscored_cell(rate: Estimate) -> Cell:
    return Cell(
        f"{rate.n_unscored:,}", f"rate could be {interval(rate.possible)}" if rate.possible and rate.n else ""
    )


def rates_table(rates: dict[str, Estimate], heading: str, caption: str = "") -> Table:
    """A row for each rate, by its title."""
    rows = [
        [
            Cell(title),
            Cell(percent(rate.value), f"{rate.events:,} of {rate.n:,}"),
            Cell(interval(rate.interval)),
            unscored_cell(rate),
        ]
        for title, rate in rates.items()
    ]
    return Table([heading, "Rate", "95% interval", "Unscored"], rows, caption)
