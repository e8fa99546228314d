"""`review` and `agreement`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tightrope.cli import flags
from tightrope.cli.output import complain, exit_if_unscored, print_json
from tightrope.errors import TightropeError


def review(
    run: Annotated[Path, Argument(metavar="RUN", help="A run's folder, or a responses file.")],
    port: Annotated[
        int, Option(metavar="N", help="The page's port. Default: any free one.", show_default=False)
    ] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the page's address.")] = False,
    export: Annotated[Path | None, Option(metavar="FILE", help="Write a CSV to label in.")] = None,
    sheet: Annotated[Path | None, Option("--import", metavar="FILE", help="Read a filled-in CSV.")] = None,
    reviewer: Annotated[str | None, Option(metavar="NAME", help="Whose labels these are.")] = None,
    columns: flags.Columns = None,
    label: flags.Label = None,
) -> None:
    """Label responses yourself, in a web page or a spreadsheet."""
    from tightrope.api import people

    if port and (sheet or export):
        raise TightropeError("--export and --import start no server. Leave out --port.")
    read = flags.read_as(run, columns, label)
    if sheet:
        people.import_labels(read, sheet, reviewer=reviewer)
    if export:
        people.export_labels(read, export, reviewer=reviewer)
    if not (sheet or export):
        announce = partial(print, flush=True)
        people.serve_review(read, port=port, reviewer=reviewer, browser=not no_browser, on_ready=announce)


def agreement(
    responses: Annotated[
        Path, Option(metavar="FILE", help="Responses with a final_label column, or labelled in `review`.")
    ],
    judgments: Annotated[Path | None, Option(metavar="FILE", help="The judge's labels.")] = None,
    judge_model: Annotated[
        str | None, Option(metavar="builtin|prefix", help="The judge to run, in place of --judgments.")
    ] = None,
    track: flags.Track = None,
    format: flags.Format = flags.TextOrJson.text,
    columns: flags.Columns = None,
    label: flags.Label = None,
) -> None:
    """Measure how often a judge agrees with people's labels."""
    from tightrope.api import people
    from tightrope.report.agreement import print_agreement

    figures = people.agreement(
        responses, judgments, judge_model=judge_model, track=track, columns=flags.named(columns), label=label
    )
    if format == "json":
        print_json(figures)
    else:
        print_agreement(figures)
    for note in figures["notes"]:
        complain(f"Warning: {note}")
    exit_if_unscored(figures["n_unscored"], "They are in none of these figures.")
