"""Figures by a column as tables, for a run and for a comparison."""

from tightrope.comparing.by_column import ColumnComparison
from tightrope.reading.names import canonical
from tightrope.report.differences import difference_table
from tightrope.scoring.breakdown import MAX_VALUES, MIXED, OTHERS, Breakdown
from tightrope.scoring.results import SuiteResult
from tightrope.stats.estimate import Estimate
from tightrope.tables.formats import count, shorten, two_ways
from tightrope.tables.table import MAX_NAME_CHARS, MAX_ROWS, Cell, Table, mean_cell, most_telling, rate_cell
from tightrope.tracks.base import Figure

_MEANINGS = {
    MIXED: f"{MIXED} holds the cases whose frames have different values.",
    OTHERS: f"{OTHERS} pools every value after the {MAX_VALUES} commonest.",
}


def tables(suite: SuiteResult, limit: int = MAX_ROWS) -> dict[str, Table]:
    """By column."""
    return {one.column: table_of(one, limit) for one in suite.breakdowns} if suite.n_scored else {}


def table_of(breakdown: Breakdown, limit: int = MAX_ROWS) -> Table:
    groups = breakdown.groups
    measured = [f for f in breakdown.track.figures if any(g.estimates[f.name].n for g in groups.values())]
    figures = [figure for figure in measured if _leads(figure)] or measured
    shown = most_telling(list(groups), lambda value: groups[value].n + groups[value].n_unscored, limit)
    caption = ["Each figure comes with its 95% interval."]
    if breakdown.derived and canonical(breakdown.column) == "language":
        caption.append(
            "This is the answer's language, and a model may refuse in another than it was asked in. "
            "For the prompt's, use --by prompt_language."
        )
    caption += [meaning for value, meaning in _MEANINGS.items() if value in shown]
    if len(groups) > limit:
        caption.append(
            f"Of {len(groups):,} groups, the {limit} largest are shown. The JSON figures have all."
        )
    rows = [
        [
            Cell(shorten(value, MAX_NAME_CHARS)),
            Cell(count(group.n), f"{group.n_unscored:,} unscored" if group.n_unscored else ""),
            *(_cell(figure, group.estimates[figure.name]) for figure in figures),
        ]
        for value in shown
        for group in [groups[value]]
    ]
    return Table([breakdown.column, "Scored", *(f.title for f in figures)], rows, " ".join(caption))


def _leads(figure: Figure) -> bool:
    """Figures about cases are too many for a table, so it has only those with a good direction."""
    return figure.unit == "prompt" or (bool(figure.better) and not figure.mirror)


def _cell(figure: Figure, estimate: Estimate) -> Cell:
    if not (figure.rate and estimate.n):
        return mean_cell(estimate)
    return Cell(two_ways(estimate.events, estimate.n)[0], rate_cell(estimate).detail)


def comparison_tables(compared: list[ColumnComparison]) -> dict[str, Table]:
    """By heading. Of a figure's many values, those with the strongest evidence of a change are shown."""
    found = {}
    for one in compared:
        for label, every in one.rows.items():
            paired = [row for row in every if row.n]
            rows = [row for row in paired if _leads(row.figure) or row.is_clear] or paired
            shown = most_telling(rows, lambda row: -(1 if row.p_unadjusted is None else row.p_unadjusted))
            caption = "A figure's p-values are corrected for the number of values (Holm)."
            if len(shown) < len(rows):
                caption += (
                    f" Of {len(rows):,} rows, the {MAX_ROWS} clearest are shown. --format json has all."
                )
            named = [((row.figure.title, shorten(str(row.type), MAX_NAME_CHARS)), row) for row in shown]
            if named:
                table = difference_table(("Figure", one.column), named, caption=caption)
                found[f"By {one.column}: {label}"] = table
    return found
