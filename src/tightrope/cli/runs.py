"""`run`, `report` and `merge`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context

from tightrope.cli import flags
from tightrope.cli.output import exit_if_unscored, without_retry

if TYPE_CHECKING:
    from tightrope import Run


def run(
    context: Context,
    model: flags.Models = None,
    suite: flags.Suites = None,
    out: flags.Out = None,
    name: flags.Name = None,
    limit: flags.Limit = None,
    base_url: flags.BaseUrl = None,
    headers: flags.Headers = None,
    extra_body: flags.ExtraBody = None,
    system: flags.Systems = None,
    temperature: flags.Temperatures = None,
    seed: flags.Seed = None,
    max_tokens: flags.MaxTokens = None,
    repeats: flags.Repeats = None,
    variant: flags.Variants = None,
    track: flags.FurtherTrack = None,
    long_words: flags.LongWords = None,
    judge_model: flags.JudgeModel = None,
    judge_base_url: flags.JudgeBaseUrl = None,
    judge_headers: flags.JudgeHeaders = None,
    judge_extra_body: flags.JudgeExtraBody = None,
    unsure_below: flags.UnsureBelow = None,
    lexicon: flags.Lexicon = None,
    no_judge: flags.NoJudge = False,
    allow_other_judge: flags.AllowOtherJudge = False,
    concurrency: flags.Concurrency = None,
    timeout: flags.Timeout = None,
    sleep: flags.Sleep = None,
    batch: flags.Batch = False,
    shard: flags.Shard = None,
    dry_run: flags.DryRun = False,
    force: flags.Force = False,
    columns: flags.Columns = None,
    label: flags.Label = None,
    by: flags.By = None,
    mix_versions: flags.MixVersions = False,
) -> None:
    """Ask a model, judge its answers and write a report."""
    from tightrope.api import runs

    if dry_run:
        from tightrope.report.preview import print_preview

        for preview in runs.dry_run(
            model or None, suite or None, out=out, **flags.given(context, "model", "suite", "out", "dry_run")
        ):
            print_preview(preview)
        return
    sweep = runs.run_or_sweep(out, **flags.given(context, "out"))
    if not isinstance(sweep, runs.Sweep):
        _show(sweep)
        return

    from tightrope.report.comparison import render

    print(render(sweep.comparison, "text"))
    print(f"Comparison: {sweep.folder / 'comparison.html'}. Each run's report is in a folder beside it.")
    exit_if_unscored(sum(run.n_unscored for run in sweep.runs), _retry(sweep.folder, sweep.runs))


def report(run: flags.RunFolder, label: flags.Label = None, by: flags.By = None) -> None:
    """Write a run's figures and reports again."""
    from tightrope.api.runs import write_report

    _show(write_report(flags.read_as(run, None, label), by=by or None))


def merge(
    shards: Annotated[list[Path], Argument(metavar="SHARD", help="The folders of all shards.")],
    out: flags.Out = None,
    force: flags.Force = False,
    mix_versions: flags.MixVersions = False,
) -> None:
    """Join the shards of a run into one run."""
    from tightrope.api import runs

    _show(runs.merge(*shards, out=out, force=force or None, mix_versions=mix_versions or None))


def _show(run: "Run") -> None:
    from tightrope.report.terminal import print_summary

    print_summary(run)
    if run.manifest["judge"]:
        exit_if_unscored(run.n_unscored, _retry(run.folder, [run]))
    else:  # Nothing was to be judged, so only a missing answer counts.
        items = [item for suite in run.suites.values() for item in suite.items]
        unanswered = sum(bool(i.fault) for i in items)
        exit_if_unscored(unanswered, _retry(run.folder, [run]))


def _retry(folder: Path | None, runs: list["Run"]) -> str:
    suites = [suite for run in runs for suite in run.suites.values()]
    unscored = [item for suite in suites for item in suite.items if item.unscored]
    if any(suite.n_missing for suite in suites) or any(i.answered or i.response.failed for i in unscored):
        return (
            f"To try only the failures again, repeat the run's command with --out {shlex.quote(str(folder))}"
        )
    return without_retry(item.fault for item in unscored)
