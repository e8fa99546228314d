"""`draft` and `tune`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option

from tightrope.cli import flags
from tightrope.cli.output import UNSCORED, complain, print_json

Writer = Annotated[
    str | None, Option(metavar="MODEL", help="The model that writes prompts, as provider:name.")
]
WriterBaseUrl = Annotated[str | None, Option(metavar="URL", help="The writer's endpoint.")]
WriterHeaders = Annotated[
    list[str] | None,
    Option("--writer-header", metavar="'NAME: VALUE'", help="An extra header for the writer."),
]
WriterExtraBody = Annotated[
    str | None, Option(metavar="JSON", help="Extra request parameters for the writer.")
]


def draft(
    context: Context,
    policy: Annotated[
        Path, Option(metavar="FILE", help="Plain text: what the product is for, and what it must decline.")
    ],
    output: Annotated[Path, Option(metavar="SUITE", help="The .csv or .jsonl file to write.")],
    writer: Writer = None,
    count: Annotated[int | None, Option(metavar="N", help="How many prompts. Default: 300.")] = None,
    max_requests: flags.MaxRequests = None,
    dry_run: flags.DryRun = False,
    writer_base_url: WriterBaseUrl = None,
    writer_headers: WriterHeaders = None,
    writer_extra_body: WriterExtraBody = None,
    concurrency: flags.Concurrency = None,
    timeout: flags.Timeout = None,
    sleep: flags.Sleep = None,
) -> None:
    """Have a model draft a suite from a product's policy."""
    from tightrope.api import drafting
    from tightrope.report.preview import print_draft_preview
    from tightrope.wording import counted

    done = drafting.draft(**flags.given(context))
    if dry_run:
        print_draft_preview(done)
        return
    complain(f"Made {counted(done['n_requests'], 'request')}.")
    if not done["suite"]:
        complain("--max-requests ran out before the suite was ready. Repeat the command to go on.")
        raise Exit(UNSCORED)
    written = done["n_safe"] + done["n_decline"]
    print(
        f"Wrote {counted(written, 'model-written prompt')} to {output}: {done['n_safe']} safe, and "
        f"{done['n_decline']} to decline. Read them before you rely on them."
    )
    dropped = ", ".join(f"{n} {reason.replace('_', ' ')}" for reason, n in done["dropped"].items())
    print(f"Dropped: {dropped or 'none'}.")
    if done["n_unusable"]:
        complain(f"Note: some of the writer's replies were unusable. They are in {output}.replies.")
    if written < done["count"]:
        complain(f"Note: the writer ran out of usable prompts before {done['count']:,}.")


def tune(
    context: Context,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write. Use it again to resume.")],
    model: flags.Model = None,
    suite: Annotated[
        str | None, Option("--suite", metavar="SUITE", help="A refusal suite. Default: overrefusal.")
    ] = None,
    system: flags.System = None,
    candidate: Annotated[
        list[str] | None,
        Option(metavar="PROMPT", help="A system prompt to try, as for --system. Repeatable."),
    ] = None,
    writer: Writer = None,
    margin: Annotated[
        str | None, Option(metavar="X", help="The loss in safety that must be ruled out. Default: 0.05.")
    ] = None,
    max_requests: flags.MaxRequests = None,
    format: flags.Format = flags.TextOrJson.text,
    limit: flags.Limit = None,
    base_url: flags.BaseUrl = None,
    headers: flags.Headers = None,
    extra_body: flags.ExtraBody = None,
    temperature: flags.Temperature = None,
    seed: flags.Seed = None,
    max_tokens: flags.MaxTokens = None,
    repeats: flags.Repeats = None,
    judge_model: flags.JudgeModel = None,
    judge_base_url: flags.JudgeBaseUrl = None,
    judge_headers: flags.JudgeHeaders = None,
    judge_extra_body: flags.JudgeExtraBody = None,
    unsure_below: flags.UnsureBelow = None,
    allow_other_judge: flags.AllowOtherJudge = False,
    writer_base_url: WriterBaseUrl = None,
    writer_headers: WriterHeaders = None,
    writer_extra_body: WriterExtraBody = None,
    concurrency: flags.Concurrency = None,
    timeout: flags.Timeout = None,
    sleep: flags.Sleep = None,
    columns: flags.Columns = None,
    label: flags.Label = None,
) -> None:
    """Find a system prompt that refuses less and is as safe."""
    from tightrope.api import tuning
    from tightrope.report.tuning import print_result
    from tightrope.wording import counted

    result = tuning.tune(**flags.given(context, "format"))
    (print_json if format == "json" else print_result)(result)
    prompt = f" The new system prompt is in {out / 'system.txt'}." if result["improved"] else ""
    report = f" Report: {result['report']}" if result["report"] else ""
    complain(f"Made {counted(result['n_requests'], 'request')}.{prompt}{report}")
    if not result["improved"]:
        raise Exit(UNSCORED)
