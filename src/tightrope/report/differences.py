"""Paired differences as a table, the same in a comparison and in a report's section on variants."""

from collections.abc import Callable, Iterable, Sequence

from tightrope.comparing.differences import Difference
from tightrope.tables.formats import count, interval, number, p_value, percent, points, signed
from tightrope.tables.table import Cell, Table
from tightrope.tracks.base import Figure

Show = Callable[[float | None], str]


def formats(figure: Figure) -> tuple[Show, Show]:
    """How to show the figure, and a change in it."""
    return (percent, points) if figure.rate else (number, signed)


def difference_table(
    names: Sequence[str],
    rows: Iterable[tuple[Sequence[str], Difference]],
    sides: tuple[str, str] = ("Baseline", "Run"),
    caption: str = "",
) -> Table:
    """The verdict comes before the numbers, so that it is in view on a phone."""
    rows = list(rows)
    needed = {f"Pairs for ±{100 * row.detect:g}" for _, row in rows if row.detect}
    return Table(
        [*names, "Verdict", *sides, "Change", "95% interval", "p", "Pairs", "Detectable", *needed],
        [[*own, *_cells(row)] for own, row in rows],
        caption,
        text_columns=len(names) + 1,
    )


def _cells(row: Difference) -> list[str | Cell]:
    value, change = formats(row.figure)
    return [
        row.verdict,
        value(row.baseline_value),
        value(row.run_value),
        change(row.difference),
        interval(row.interval, change),
        p_value(row.p_value),
        f"{row.n:,} of {row.n + row.n_unscored:,}" if row.n_unscored else count(row.n),
        change(row.smallest_detectable).replace("+", "±") if row.smallest_detectable else "too few",
        *([count(row.prompts_needed)] if row.detect else []),
    ]
