"""A table as plain text, built once and drawn by each view in its own way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from tightrope.records import Json
from tightrope.tables.formats import interval, percent

MAX_ROWS = 60
MAX_NAME_CHARS = 80
MAX_PROMPT_CHARS = 300

T = TypeVar("T")


@dataclass(frozen=True)
class Cell:
    """A value with smaller print, such as its interval."""

    main: str
    detail: str = ""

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


def rate_cell(figures: Json, name: str) -> Cell:
    """A rate over its interval, and the range that any unscored items leave open."""
    if figures[name] is None:
        return Cell(percent(None))
    detail = interval(figures["intervals"][name])
    if unscored := figures["counts"][name]["n_unscored"]:
        detail += f"; with {unscored:,} unscored, {interval(figures['ranges'][name])}"
    return Cell(percent(figures[name]), detail)


def rates_table(figures: Json, titles: dict[str, str], heading: str, caption: str = "") -> Table:
    """One row for each of the rates that `tracks.base.rate_figures` returned."""
    rows = []
    for name, title in titles.items():
        counts, possible = figures["counts"][name], figures["ranges"].get(name)
        rows.append(
            [
                Cell(title),
                Cell(percent(figures[name]), f"{counts['events']:,} of {counts['n']:,}"),
                Cell(interval(figures["intervals"][name])),
                Cell(f"{counts['n_unscored']:,}", f"rate could be {interval(possible)}" if possible else ""),
            ]
        )
    return Table([heading, "Rate", "95% interval", "Unscored"], rows, caption)
