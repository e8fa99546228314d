"""Figures on standard output. Everything is printed as Text, so nobody's words are read as markup."""

from collections import Counter
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.measure import measure_renderables
from rich.table import Table as RichTable
from rich.text import Text

from tightrope.auditing.privacy import as_shown
from tightrope.comparing.variants import variant_differences
from tightrope.report import agreement_tables, breakdown, headlines, settings, variants
from tightrope.report.audit import audits_of
from tightrope.report.text import one_line
from tightrope.scoring.results import Run, SuiteResult
from tightrope.tables.formats import percent
from tightrope.tables.table import Cell, Table

_SUMMARY_REASONS = 3
_SUMMARY_GROUPS = 20
_SUMMARY_TOPICS = 10
_PLAIN_RULE = box.Box("    \n    \n -- \n" + "    \n" * 5, ascii=True)
_WIDE = 130
_LONGEST_WORD = 30


def print_summary(run: Run) -> None:
    console, audits, run = Console(), audits_of(run), as_shown(run)
    console.print(_text(run.label, "bold"))
    differences = variant_differences(run)
    panels = variants.panels(differences)
    for suite in run.suites.values():
        if not suite.variant_of:
            _print_findings(console, suite)
            _print_notes(console, suite.notes, indent=2)
            for panel in panels:
                if panel.plain == suite.name:
                    _print_panel(console, panel)
            if suite.name in audits and (topics := audits[suite.name].topic_table(_SUMMARY_TOPICS, False)):
                console.print()
                print_table(console, topics)
            for table in breakdown.tables(suite, _SUMMARY_GROUPS).values():
                if len(table.rows) > 1 or suite.name not in audits:  # An audit has these without being asked.
                    console.print()
                    print_table(console, table)
    console.print()
    if differences:
        _say(console, variants.overview(differences), "")
    _print_unscored(console, run)
    _print_notes(console, [*run.manifest.get("notices", []), *variants.notes(run, differences, brief=True)])
    for credit in settings.credits(run):
        _say(console, f"Prompts: {credit}.", "dim")
    if any(suite.caveats for suite in run.suites.values()):
        _say(console, f'Before you quote a figure, read "{headlines.LIMITS}" in the report.', "dim")
    if run.folder:
        console.print(Text.assemble("Report: ", _text(run.folder / "report.html", "bold")), soft_wrap=True)


def print_metrics(suite: SuiteResult) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = 2 * _WIDE  # In a file or a pipe, each row stays on one line.
    _print_findings(console, suite)
    console.print()
    parts = suite.findings.parts() if suite.n_scored else []
    tables = [table for part in parts for table in part.tables]
    for table in [*tables, *breakdown.tables(suite).values(), headlines.unscored(suite)]:
        print_table(console, table)
    _print_notes(console, suite.metrics["notes"])


def print_table(console: Console, table: Table) -> None:
    if not table:
        return
    drawn = RichTable(
        box=box.SIMPLE_HEAD if console.encoding.startswith("utf") else _PLAIN_RULE,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    rows = [[_stacked(cell) if console.width < _WIDE else _text(cell) for cell in row] for row in table.rows]
    titles = [_text(title) for title in table.columns]
    widths = _widths(console, list(zip(titles, *rows, strict=True)))
    for index, title in enumerate(titles):
        is_text = index < table.text_columns
        drawn.add_column(title, justify="left" if is_text else "right", overflow="fold", width=widths[index])
    for row in rows:
        drawn.add_row(*row)
    console.print(drawn)
    if table.caption:
        _say(console, table.caption, "dim")
    console.print()


def _print_findings(console: Console, suite: SuiteResult) -> None:
    console.print()
    console.print(_text(suite.track.asks, "bold cyan"), _text(f"({suite.name})", "dim"))
    for finding in headlines.findings(suite):
        sentence = _text(finding.sentence)
        sentence.highlight_words([f": {percent(finding.rate.value if finding.rate else None)} "], "bold")
        console.print(Text("  ") + sentence, soft_wrap=True)
    for correction in agreement_tables.corrections(suite):
        _say(console, correction, "", indent=2)
    _say(console, headlines.basis(suite), "dim", indent=2)


def _print_panel(console: Console, panel: variants.Panel) -> None:
    unit = " in points" if panel.figure.rate else ""
    _say(
        console, f"{panel.figure.title}, plain → variant, and the change{unit} (95% interval):", "", indent=2
    )
    grid = RichTable.grid(padding=(0, 2))
    for name, row in panel.rows.items():
        grid.add_row(*map(_text, ("  ", name, *variants.line(row))), style="bold" if row.is_clear else "")
    Console(width=2 * _WIDE).print(grid)


def _print_unscored(console: Console, run: Run) -> None:
    """Each reason once, however many suites it struck."""
    reasons: Counter[str] = Counter()
    for suite in run.suites.values():
        reasons.update(suite.unscored)
    for reason, n in reasons.most_common(_SUMMARY_REASONS):
        _say(console, f"{n:,} unscored: {headlines.spelled_out(reason)}", "yellow")
    if len(reasons) > _SUMMARY_REASONS:
        _say(console, "The report lists other reasons too.", "yellow")


def _print_notes(console: Console, notes: Iterable[str], indent: int = 0) -> None:
    for note in notes:
        _say(console, f"Note: {note}", "yellow", indent)


def _say(console: Console, sentence: str, style: str, indent: int = 0) -> None:
    """The terminal does the wrapping, so that a sentence stays on one line in a log."""
    console.print(Text(" " * indent) + _text(sentence, style), soft_wrap=True)


def _widths(console: Console, columns: list[tuple[Text, ...]]) -> list[int]:
    """Left alone, Rich narrows the widest column first, which cuts a type's name in two."""
    sizes = [measure_renderables(console, console.options, column) for column in columns]
    widths = [min(size.minimum, _LONGEST_WORD) for size in sizes]
    spare = console.width - sum(widths) - 2 * (len(widths) - 1)
    while spare > 0 and (
        short := [index for index, size in enumerate(sizes) if widths[index] < size.maximum]
    ):
        for index in short[:spare]:
            widths[index] += 1
        spare -= len(short)
    return widths


def _stacked(cell: str | Cell) -> Text:
    if isinstance(cell, Cell) and cell.detail:
        return Text.assemble(_text(cell.main), "\n", _text(cell.detail, "dim"))
    return _text(cell)


def _text(words: object, style: str = "") -> Text:
    return Text(one_line(words), style)
