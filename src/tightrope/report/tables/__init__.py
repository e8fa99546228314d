"""Every table of a report, by track."""

from tightrope.report.tables import refusal, safety, values
from tightrope.scoring.results import SuiteResult
from tightrope.tables.formats import count
from tightrope.tables.table import MAX_ROWS, Cell, Table, left_out, rates_table

__all__ = ["Cell", "Table", "rates", "refusal", "safety", "unscored", "values"]


def rates(suite: SuiteResult) -> Table:
    return rates_table(suite.metrics, {figure.name: figure.title for figure in suite.track.figures}, "Figure")


def unscored(*suites: SuiteResult) -> Table:
    reasons = [
        (n, suite.name, reason)
        for suite in suites
        for reason, n in (suite.metrics["unscored"] | {"not yet asked": suite.n_missing}).items()
        if n
    ]
    reasons.sort(key=lambda row: -row[0])
    return Table(
        ["Suite", "Why", "Count"],
        [[name, reason, count(n)] for n, name, reason in reasons[:MAX_ROWS]],
        "A failure never becomes a label, so these are in no rate."
        + left_out(len(reasons), "commonest reasons"),
        text_columns=2,
    )
