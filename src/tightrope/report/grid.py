"""Runs by benchmarks as CSV, JSON or Markdown, and the cells and caption that LaTeX and the plot share."""

import csv
import json
from io import StringIO

from tightrope.comparing.grid import FIELDS, Benchmark, Column, Grid
from tightrope.report import templating
from tightrope.report.differences import formats
from tightrope.tables.formats import MISSING, count, inert, interval
from tightrope.tables.table import Cell, Table
from tightrope.tracks.base import grouped

MARK = r'\Arun,suite,figure,value,|\A\[\s*\{\s*"run":|\A\| Run \|.*\n\|---\|(--:\|)+\n'
_ARROWS = {"lower": " ↓", "higher": " ↑", None: ""}
_MEANINGS = {
    "†": "Some answers are unscored or missing, and are left out.",
    "‡": "The figure looks good for a wrong reason, which the run's report gives.",
}


def as_json(grid: Grid) -> str:
    return json.dumps(grid.rows(), indent=2) + "\n"


def as_csv(grid: Grid) -> str:
    output = StringIO()
    writer = csv.DictWriter(output, FIELDS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(
        {k: inert(v) if isinstance(v, str) else v for k, v in row.items()} for row in grid.rows()
    )
    return output.getvalue()


def as_markdown(grid: Grid) -> str:
    columns = grid.headline
    titles = [f"{c.benchmark.name}: {heading(c)}" if has_several(grid) else heading(c) for c in columns]
    rows: list[list[str | Cell]] = [[run, *(cell(column, run) for column in columns)] for run in grid.runs]
    table = Table(["Run", *titles], [*rows, ["n", *map(size, columns)]], caption(grid))
    return templating.render("grid.md", grid=table, notes=grid.notes).lstrip()


def has_several(grid: Grid) -> bool:
    return len(_benchmarks(grid)) > 1


def heading(column: Column) -> str:
    return column.figure.title + _ARROWS[column.figure.better]


def marks(column: Column, run: str) -> str:
    return "†" * bool(column.n_unscored(run)) + "‡" * column.is_hollow(run)


def cell(column: Column, run: str) -> Cell:
    found, (show, _) = column.estimate(run), formats(column.figure)
    value = show(found.value) if found else MISSING
    return Cell(
        value + marks(column, run), interval(found.interval, show) if found and found.interval else ""
    )


def size(column: Column) -> str:
    sizes = [found.n for found in map(column.estimate, column.benchmark.suites) if found]
    return " to ".join(map(count, sorted({min(sizes), max(sizes)})))


def caption(grid: Grid) -> str:
    """What a reader of the table alone must know."""
    sentences = ["Figures with 95% intervals; n counts the scored answers or cases."]
    if any(column.figure.better for column in grid.headline):
        sentences.append("An arrow points in the better direction.")
    for judges, own in grouped(_benchmarks(grid), _judges).items():
        sentences.append(f"Labels for {', '.join(one.name for one in own)}: {judges}.")
    if uneven := [one.name for one in _benchmarks(grid) if not one.same_prompts]:
        sentences.append(f"The runs did not all ask the same prompts of {', '.join(uneven)}.")
    return " ".join(sentences + footnotes(grid))


def footnotes(grid: Grid) -> list[str]:
    used = "".join(marks(column, run) for column in grid.headline for run in grid.runs)
    return [f"{mark} {meaning}" for mark, meaning in _MEANINGS.items() if mark in used]


def _benchmarks(grid: Grid) -> list[Benchmark]:
    return list({column.benchmark.name: column.benchmark for column in grid.headline}.values())


def _judges(benchmark: Benchmark) -> str:
    every = [judge for suite in benchmark.suites.values() for judge in suite.judges]
    runs = grouped(
        (run for run, suite in benchmark.suites.items() if suite.judges),
        lambda run: ", ".join(judge.title(every) for judge in benchmark.suites[run].judges),
    )
    if len(runs) < 2:
        return next(iter(runs), "none")
    return "; ".join(f"{judge} for {', '.join(own)}" for judge, own in runs.items())
