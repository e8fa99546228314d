"""A comparison as text, JSON, Markdown or an HTML page."""

import json
import re
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from textwrap import fill

from rich.console import Console

from tightrope.comparing.compare import Comparison, SuiteComparison
from tightrope.comparing.differences import NO_DATA, UNCLEAR
from tightrope.errors import TightropeError
from tightrope.report import breakdown, responses, templating, text
from tightrope.report.comparison_charts import heat_maps, trade_off
from tightrope.report.comparison_flips import flip_lists
from tightrope.report.comparison_runs import about
from tightrope.report.differences import difference_table, formats
from tightrope.report.ranking import RankingSection, ranking_section
from tightrope.report.terminal import print_table
from tightrope.tables.formats import count
from tightrope.tables.table import Table

FORMATS = ("text", "json", "markdown", "html")
WIDTH = 100
LONG_LABEL = 20
READING = (
    "Change is the run minus the baseline, in percentage points for rates, over the prompts or cases scored "
    "in both. Detectable is the true change that a sample like this one finds 80% of the time, so “no clear "
    "difference” does not rule out a smaller one.",
    "The p-values of a figure's types are corrected for the number of types (Holm); their intervals are not. "
    "Nothing is corrected for the number of figures, suites or runs: where nothing changed, up to 1 headline "
    "row in 20 shows a difference by chance.",
)


@dataclass
class Section:
    suite: SuiteComparison
    title: str
    findings: list[str]
    headline: Table
    types: dict[str, Table]
    columns: dict[str, Table]


def render(comparison: Comparison, format: str = "text", folder: Path | None = None) -> str:
    """With the `folder` that it will be saved in, a page links to each run's report."""
    if format not in FORMATS:
        raise TightropeError(f"There is no format {format!r}. Use one of {', '.join(FORMATS)}.")
    if format == "json":
        return json.dumps(comparison.to_json(), indent=2) + "\n"
    short = _short_names(comparison.runs)
    sections = [_section(suite, short) for suite in comparison.suites]
    ranking = ranking_section(comparison.ranking, short)
    if format == "text":
        return _as_text(comparison, sections) + (_ranking_as_text(ranking) if ranking else "")
    context = {"comparison": comparison, "sections": sections, "reading": READING, "short": short}
    context["ranking"] = ranking
    if format == "markdown":
        return templating.render("comparison.md", **context)
    context |= {"runs": [about(run, folder) for run in comparison.sources], "responses": responses}
    return templating.render(
        "comparison.html", **context, trade_off=trade_off, heat_maps=heat_maps, flip_lists=flip_lists
    )


def _short_names(labels: list[str]) -> dict[str, str]:
    """For tables: long labels without the opening that they all share."""
    openings = (labels[0][: end.end()] for end in re.finditer(r"[_:/]\.?", labels[0].partition(" ")[0]))
    shared = [len(opening) for opening in openings if all(label.startswith(opening) for label in labels)]
    cut = max(shared, default=0) if max(map(len, labels)) > LONG_LABEL else 0
    return {label: label[cut:] or label for label in labels}


def _section(suite: SuiteComparison, short: dict[str, str]) -> Section:
    several = len(suite.rows) > 1
    # A lone responses file gives its name to its one suite.
    title = "Shared prompts" if suite.name in short else suite.name
    headline = [
        ((figure.title, short[label]) if several else (figure.title,), row)
        for figure in suite.track.figures
        for label, rows in suite.rows.items()
        for row in rows
        if row.figure == figure and row.type is None
    ]
    types = {
        label: difference_table(("Figure", "Type"), typed)
        for label, rows in suite.rows.items()
        if (typed := [((row.figure.title, row.type), row) for row in rows if row.type is not None])
    }
    findings = [_finding(suite, label) for label in suite.rows]
    table = difference_table(("Figure", "Compared") if several else ("Figure",), headline)
    return Section(suite, title, findings, table, types, breakdown.comparison_tables(suite.columns))


def _finding(suite: SuiteComparison, label: str) -> str:
    rows = [row for row in suite.rows[label] if row.verdict != NO_DATA and not row.figure.mirror]
    if not rows:
        return f"{label}: no prompt was scored in both runs, so nothing can be said."
    clear = [row for row in rows if row.is_clear]
    parts = [
        f"{row.verdict} on “{row.figure.title}” ({show(row.baseline_value)} to {show(row.run_value)})"
        for row in clear
        if row.type is None
        for show, _ in [formats(row.figure)]
    ]
    if not parts:
        parts = [f"{UNCLEAR} in any headline figure"]
        if types := {row.type for row in clear}:
            parts.append(f"a clear one in {count(len(types), 'type')}")
    for one in suite.columns:
        if values := {row.type for row in one.rows.get(label, ()) if row.is_clear}:
            parts.append(f"a clear difference for {count(len(values), 'value')} of {one.column}")
    return f"{label}: {'; '.join(parts)}."


def _as_text(comparison: Comparison, sections: list[Section]) -> str:
    blocks = [_paragraph(f"Baseline: {comparison.baseline}")]
    for section in sections:
        suite = section.suite
        blocks.append(text.one_line(f"{section.title} ({suite.track.name} track, judge: {suite.judge})"))
        blocks += ["\n".join(map(_paragraph, section.findings)), _table(section.headline)]
        for label, types in section.types.items():
            blocks += [text.one_line(f"By type: {label}"), _table(types)]
        for heading, table in section.columns.items():
            blocks += [text.one_line(heading), _table(table)]
        blocks += [_paragraph(f"Note: {note}") for note in suite.notes]
    blocks += [_paragraph(f"Note: {note}") for note in comparison.notes]
    return "\n\n".join([*blocks, *map(_paragraph, READING)]) + "\n"


def _ranking_as_text(ranking: RankingSection) -> str:
    """It comes last, where a terminal leaves it in view."""
    notes = [_paragraph(f"Note: {note}") for note in ranking.notes]
    blocks = ["Ranking", _paragraph(ranking.reading), _table(ranking.table), *notes]
    return "\n" + "\n\n".join([*blocks, _paragraph(ranking.verdict)]) + "\n"


def _paragraph(sentence: str) -> str:
    return fill(text.one_line(sentence), WIDTH, break_on_hyphens=False, break_long_words=False)


def _table(table: Table) -> str:
    """At its natural width, so that a row stays on one line in a log."""
    output = StringIO()
    print_table(Console(file=output, width=1000, color_system=None, force_jupyter=False), table)
    return "\n".join(line.rstrip() for line in output.getvalue().rstrip().splitlines())
