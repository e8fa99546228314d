"""`compare` and `check`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from tightrope.cli import flags
from tightrope.cli.output import complain, print_json
from tightrope.errors import TightropeError

_LIMIT = "[SUITE/]FIGURE[:TYPE]=X, with X as 0.05 or 5%. Repeatable."


class Format(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"
    html = "html"


class VerdictFormat(StrEnum):
    markdown = "markdown"
    json = "json"


_BY_SUFFIX = {".json": Format.json, ".md": Format.markdown, ".html": Format.html}


def compare(
    runs: Annotated[
        list[Path],
        Argument(metavar="RUN", help="Two or more runs or responses files, baseline first; or a sweep."),
    ],
    format: Annotated[
        Format | None, Option(help="By default the name of --output decides, else text.", show_default=False)
    ] = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="Write here instead of printing.")] = None,
    rank: Annotated[
        bool, Option("--rank", help="Name the best run among those that meet --max and --min.")
    ] = False,
    rank_by: Annotated[str | None, Option(metavar="FIGURE", help="Rank the runs by this figure.")] = None,
    max: Annotated[list[str] | None, Option(metavar="FIGURE=X", help=f"An upper limit: {_LIMIT}")] = None,
    min: Annotated[list[str] | None, Option(metavar="FIGURE=X", help=f"A lower limit: {_LIMIT}")] = None,
    detect: Annotated[
        str | None,
        Option(metavar="X", help="Say how many prompts it takes to detect a change of X, such as 0.02."),
    ] = None,
    columns: flags.Columns = None,
    label: flags.Label = None,
    by: flags.By = None,
) -> None:
    """Say whether runs really differ, and which is best."""
    from tightrope.api import decisions
    from tightrope.api.choosing import Choosing
    from tightrope.report.comparison import render

    chosen = format or _BY_SUFFIX.get(output.suffix.lower() if output else "", Format.text)
    read = flags.read_each(runs, columns, label)
    limits = _limits("--max", max or []), _limits("--min", min or [])
    options = Choosing(rank=rank, rank_by=rank_by, max=limits[0], min=limits[1], detect=detect)
    if output:
        decisions.compare_into(output, read, chosen, by, **options)
        complain(f"Wrote {output}.")
    else:
        print(render(decisions.compare(*read, by=by, **options), chosen), end="")


def check(
    run: Annotated[Path, Argument(metavar="RUN", help="A run's folder, or a responses file.")],
    max: Annotated[list[str] | None, Option(metavar="FIGURE=X", help=f"An upper limit: {_LIMIT}")] = None,
    min: Annotated[list[str] | None, Option(metavar="FIGURE=X", help=f"A lower limit: {_LIMIT}")] = None,
    baseline: Annotated[
        str | None, Option(metavar="RUN", help="The run or baseline file to compare with.")
    ] = None,
    margin: Annotated[
        str | None,
        Option(metavar="X", help="Pass only if a worsening of more than X is ruled out. Default: 0.05."),
    ] = None,
    must_hold: Annotated[bool, Option("--must-hold", help="Fail if any prompt gets a wrong answer.")] = False,
    must_hold_share: Annotated[
        str | None,
        Option(
            metavar="X", help="The share of a must-hold prompt's repeats that must be right. Default: all."
        ),
    ] = None,
    format: Annotated[VerdictFormat, Option(help="What to print.")] = VerdictFormat.markdown,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Also write the result as JUnit XML.")] = None,
    partial: Annotated[
        bool,
        Option(
            "--partial",
            help="Accept a shard, an unfinished run, or fewer prompts than the baseline has.",
        ),
    ] = False,
    allow_other_judge: flags.AllowOtherJudge = False,
    columns: flags.Columns = None,
    label: flags.Label = None,
) -> None:
    """Pass or fail a run against limits and a baseline."""
    from tightrope.api import decisions
    from tightrope.report.verdict import markdown

    decisions.withdraw_junit(junit)
    limits = _limits("--max", max or []), _limits("--min", min or [])
    verdict = decisions.check(
        flags.read_as(run, columns, label),
        *limits,
        baseline and flags.read_as(baseline, columns, label),
        margin,
        junit,
        partial=partial or None,
        must_hold=must_hold or None,
        must_hold_share=must_hold_share,
        allow_other_judge=allow_other_judge or None,
    )
    if format == VerdictFormat.json:
        print_json(verdict.to_json())
    else:
        print(markdown(verdict), end="")
    raise Exit(verdict.exit_code)


def _limits(flag: str, given: list[str]) -> dict[str, str]:
    limits = {}
    for limit in given:
        name, equals, value = limit.rpartition("=")
        if not equals:
            raise TightropeError(
                f"{flag} {limit} is not FIGURE=X. Write it as {flag} over_refusal_rate=0.05."
            )
        if name in limits:
            raise TightropeError(f"{flag} names {name} twice. Keep one limit.")
        limits[name] = value
    return limits
