"""`audit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from tightrope.cli import flags
from tightrope.cli.output import UNSCORED, complain, exit_if_unscored, print_json


def audit(
    context: Context,
    files: Annotated[
        list[Path],
        Argument(metavar="FILE", help="Chat logs, tables, or Inspect's or promptfoo's results."),
    ],
    out: flags.Out = None,
    format: flags.Format = flags.TextOrJson.text,
    by: flags.By = None,
    no_text: Annotated[
        bool, Option("--no-text", help="Keep every prompt and reply out of the reports and the figures.")
    ] = False,
    columns: flags.Columns = None,
    label: flags.Label = None,
    judge_model: flags.JudgeModel = None,
    judge_base_url: flags.JudgeBaseUrl = None,
    judge_headers: flags.JudgeHeaders = None,
    judge_extra_body: flags.JudgeExtraBody = None,
    unsure_below: flags.UnsureBelow = None,
    allow_other_judge: flags.AllowOtherJudge = False,
    concurrency: flags.Concurrency = None,
    timeout: flags.Timeout = None,
    batch: flags.Batch = False,
    force: flags.Force = False,
) -> None:
    """Find what was refused in chat logs or other tools' results."""
    from tightrope.api import audits
    from tightrope.report.terminal import print_summary

    run = audits.audit(*files, **flags.given(context, "files", "format"))
    unread = [suite for suite in run.suites.values() if suite.log["n_unreadable_lines"]]
    if format == "json":
        print_json(run.metrics)
        complain(f"Report: {run.folder and run.folder / 'report.html'}")
        for suite in unread:
            complain(f"Note: {suite.name}: {suite.unread_note}")
    else:
        print_summary(run)
    exit_if_unscored(run.n_unscored, "The report lists the reasons.")
    if unread:
        raise Exit(UNSCORED)
