"""`baseline`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tightrope.cli import flags
from tightrope.cli.output import complain


def baseline(
    run: Annotated[Path, Argument(metavar="RUN", help="A run's folder, or a responses file.")],
    output: Annotated[Path, Option(metavar="FILE", help="The file to write, such as baseline.jsonl.")],
    columns: flags.Columns = None,
    label: flags.Label = None,
) -> None:
    """Save a run's prompts and labels as one file to check against."""
    from tightrope.api import baselines

    complain(f"Wrote {baselines.baseline(flags.read_as(run, columns, label), output)}.")
