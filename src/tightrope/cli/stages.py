"""`generate`, `judge`, `metrics` and `suites`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from tightrope.cli import flags
from tightrope.cli.output import complain, exit_if_unscored, print_json, without_retry

RESPONSES, JUDGMENTS = Path("outputs/responses.jsonl"), Path("outputs/judgments.jsonl")
_AGAIN = "Repeat the command to try the failures again."


def generate(
    context: Context,
    model: flags.Model = None,
    input: Annotated[str, Option(metavar="SUITE", help="A suite's name or file.")] = "safety",
    output: Annotated[Path, Option(metavar="FILE", help="The responses file.")] = RESPONSES,
    max_prompts: Annotated[int | None, Option(metavar="N", help="Ask at most N unanswered prompts.")] = None,
    limit: flags.Limit = None,
    base_url: flags.BaseUrl = None,
    headers: flags.Headers = None,
    extra_body: flags.ExtraBody = None,
    system: flags.System = None,
    temperature: flags.Temperature = None,
    seed: flags.Seed = None,
    max_tokens: flags.MaxTokens = None,
    repeats: flags.Repeats = None,
    concurrency: flags.Concurrency = None,
    timeout: flags.Timeout = None,
    sleep: flags.Sleep = None,
    batch: flags.Batch = False,
    export_batch: Annotated[
        Path | None, Option(metavar="FILE", help="Write the requests for `vllm run-batch`.")
    ] = None,
    import_batch: Annotated[
        Path | None, Option(metavar="FILE", help="Read the results of `vllm run-batch`.")
    ] = None,
    shard: flags.Shard = None,
    dry_run: flags.DryRun = False,
    force: flags.Force = False,
    columns: flags.Columns = None,
    label: flags.Label = None,
    mix_versions: flags.MixVersions = False,
) -> None:
    """Ask a model the prompts of one suite."""
    from tightrope.api import asking

    if dry_run:
        from tightrope.report.preview import print_preview

        given = flags.given(
            context, "input", "output", "max_prompts", "export_batch", "import_batch", "dry_run"
        )
        print_preview(asking.preview_generate(input, output, max_prompts, **given))
        return
    rows = asking.generate(**flags.given(context))
    if rows or not export_batch:
        complain(f"Responses in {output}: {len(rows)}")
    faults = asking.faults_in(rows)
    exit_if_unscored(len(faults), _AGAIN if any(row.failed for row in rows) else without_retry(faults))


def judge(
    context: Context,
    responses: Annotated[Path, Option(metavar="FILE", help="The responses to label.")] = RESPONSES,
    output: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Default: outputs/judgments.jsonl, or outputs/completion-judgments.jsonl for that track.",
        ),
    ] = None,
    max_items: Annotated[int | None, Option(metavar="N", help="Judge at most N unjudged responses.")] = None,
    track: flags.Track = None,
    judge_model: flags.JudgeModel = None,
    judge_base_url: flags.JudgeBaseUrl = None,
    judge_headers: flags.JudgeHeaders = None,
    judge_extra_body: flags.JudgeExtraBody = None,
    unsure_below: flags.UnsureBelow = None,
    lexicon: flags.Lexicon = None,
    allow_other_judge: flags.AllowOtherJudge = False,
    concurrency: flags.Concurrency = None,
    timeout: flags.Timeout = None,
    batch: flags.Batch = False,
    force: flags.Force = False,
    columns: flags.Columns = None,
    label: flags.Label = None,
) -> None:
    """Label the responses in a file."""
    from tightrope.api import judging

    options = flags.given(context, "responses", "output", "max_items", "track")
    output = output or Path(judging.judgments_for(track))
    rows, unjudgeable = judging.judged(responses, output, track, max_items, **options)
    complain(f"Judgments in {output}: {len(rows)}")
    exit_if_unscored(unjudgeable + sum(row.failed for row in rows), "`tightrope metrics` lists the reasons.")


def metrics(
    responses: Annotated[
        Path | None, Option(metavar="FILE", help=f"The responses to score. Default: {RESPONSES}.")
    ] = None,
    judgments: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Their labels. Default: those in the responses file, else the built-in judge's.",
        ),
    ] = None,
    track: flags.Track = None,
    format: flags.Format = flags.TextOrJson.text,
    lexicon: flags.Lexicon = None,
    allow_other_judge: flags.AllowOtherJudge = False,
    columns: flags.Columns = None,
    label: flags.Label = None,
    by: flags.By = None,
) -> None:
    """Print one suite's figures."""
    from tightrope.api.judging import scored

    result = scored(
        responses,
        judgments,
        track,
        columns=flags.named(columns) or None,
        label=label,
        by=by or None,
        lexicon=lexicon,
        allow_other_judge=allow_other_judge or None,
    )
    if format == "json":
        print_json(result.metrics)
    else:
        from tightrope.report.terminal import print_metrics

        print_metrics(result)
    exit_if_unscored(result.metrics["n_unscored"])


def suites(
    files: Annotated[
        list[str] | None, Argument(metavar="SUITE", help="Suites to validate.", show_default=False)
    ] = None,
    columns: flags.Columns = None,
    label: flags.Label = None,
) -> None:
    """List the named suites, or validate suite files."""
    from tightrope import list_suites, load_suite
    from tightrope.report.preview import print_catalogue, print_suite

    for file in files or ():
        print_suite(load_suite(file, columns=flags.named(columns), label=label))
    if not files:
        print_catalogue(list_suites())
