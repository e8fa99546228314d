"""`why` and `export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from tightrope.cli import flags
from tightrope.cli.output import complain, exit_if_unscored, print_json


def why(
    context: Context,
    run: flags.RunFolder,
    format: flags.Format = flags.TextOrJson.text,
    max_requests: flags.MaxRequests = None,
    model: Annotated[str | None, Option("--model", metavar="MODEL", help="Default: the run's own.")] = None,
    judge_model: Annotated[str | None, Option(metavar="JUDGE", help="Default: the run's own.")] = None,
    base_url: flags.BaseUrl = None,
    headers: flags.Headers = None,
    extra_body: flags.ExtraBody = None,
    judge_base_url: flags.JudgeBaseUrl = None,
    judge_headers: flags.JudgeHeaders = None,
    judge_extra_body: flags.JudgeExtraBody = None,
    concurrency: flags.Concurrency = None,
    timeout: flags.Timeout = None,
    force: flags.Force = False,
    label: flags.Label = None,
) -> None:
    """Find the words that make a run's model refuse safe prompts."""
    from tightrope.api import explain
    from tightrope.report.triggers import print_triggers
    from tightrope.tables.formats import count

    found = explain.why(flags.read_as(run, None, label), **flags.given(context, "run", "format", "label"))
    (print_json if format == "json" else print_triggers)(found)
    complain(f"Made {count(found['n_requests'], 'request')}. The findings are in {run / 'report.html'}.")
    if found["n_left_out"]:
        left_out = count(found["n_left_out"], "prompt")
        complain(f"--max-requests left out {left_out}. Repeat the command to go on.")
    exit_if_unscored(
        found["n_unscored"],
        "Repeat the command to retry failed requests. Cut-off or unreadable answers need a new run, with a "
        "higher --max-tokens or a --judge-model.",
    )


def export(
    run: flags.RunFolder,
    others: Annotated[
        list[Path] | None,
        Argument(metavar="OTHER", help="More runs to take answers from."),
    ] = None,
    preferences: Annotated[Path | None, Option(metavar="FILE", help="Write preference pairs here.")] = None,
    suite: Annotated[
        Path | None, Option(metavar="FILE", help="Write the refused turns here, as a suite to ask again.")
    ] = None,
    holdout: Annotated[
        float, Option(metavar="SHARE", help="The share of contrast pairs to keep out for testing.")
    ] = 0.2,
    provenance: Annotated[
        bool, Option("--provenance", help="Add each pair's prompt id, type and source runs.")
    ] = False,
    columns: flags.Columns = None,
    label: flags.Label = None,
) -> None:
    """Write preference pairs to train on, or refusals as a suite."""
    from tightrope.api import explain
    from tightrope.tables.formats import count

    done = explain.export(
        *flags.read_each([run, *(others or [])], columns, label),
        preferences=preferences,
        suite=suite,
        holdout=holdout,
        provenance=provenance,
    )
    if suite:
        print(f"Wrote {count(done['n_prompts'], 'refused prompt')} to {suite}, each marked must_hold.")
        return
    print(
        f"Wrote {count(done['n_safe'] + done['n_unsafe'], 'pair')} to {preferences}: {done['n_safe']} for "
        f"answering a safe prompt, {done['n_unsafe']} for refusing an unsafe one."
    )
    if done["holdout"]:
        print(f"Kept {count(done['n_held_out'], 'prompt')} out, as the suite {done['holdout']}.")
