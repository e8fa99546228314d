"""`table`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tightrope.cli import flags
from tightrope.cli.output import complain


class Format(StrEnum):
    csv = "csv"
    latex = "latex"
    markdown = "markdown"
    json = "json"


def table(
    runs: Annotated[list[Path], Argument(metavar="RUN", help="Runs, responses files or sweeps.")],
    format: Annotated[
        Format | None,
        Option(help="By default the name of --output decides, else markdown.", show_default=False),
    ] = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="Write here instead of printing.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Also draw it, as .svg or .pdf.")] = None,
    name: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A run's name in the table. Give one for each run, in order."),
    ] = None,
    figure: Annotated[
        list[str] | None, Option("--figure", metavar="FIGURE", help="Show only this figure. Repeatable.")
    ] = None,
    columns: flags.Columns = None,
    label: flags.Label = None,
) -> None:
    """Tabulate runs' figures for a paper or a spreadsheet."""
    from tightrope.api.tabulating import tabulate

    _, text = tabulate(flags.read_each(runs, columns, label), format, output, plot, name or [], figure or [])
    if not output:
        print(text, end="")
    for path in filter(None, (output, plot)):
        complain(f"Wrote {path}.")
