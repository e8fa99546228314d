"""From a product's policy to a suite about it."""

from collections import Counter
from pathlib import Path
from typing import Unpack

from tightrope.api.keywords import StrPath, Writing, taken
from tightrope.api.waiting import wait_for
from tightrope.drafting.files import read_policy, require_replaceable, suite_rows, write_suite
from tightrope.drafting.writing import Draft
from tightrope.errors import TightropeError
from tightrope.models import ModelSpec
from tightrope.pipeline.options import Options
from tightrope.pipeline.writer import OutOfRequests, Writer, budget_of, writer_of
from tightrope.records import Json
from tightrope.runs.store import locked, sidecar

COUNT, MOST = 300, 5000


def draft(
    policy: StrPath,
    writer: ModelSpec | None = None,
    output: StrPath = "suite.csv",
    *,
    count: int = COUNT,
    max_requests: int | None = None,
    dry_run: bool = False,
    **options: Unpack[Writing],
) -> Json:
    """Have `writer` draft a suite of `count` prompts from the policy in a text file, and return the counts.

    The result's `suite` is None where `max_requests` ran out first. `dry_run` returns an estimate instead.
    """
    if not 2 <= count <= MOST:
        raise TightropeError(f"Cannot draft a suite of {count}. Give --count from 2 to {MOST:,}.")
    settings, budget = (
        Options.load(writer=writer, **taken(options, Writing, "draft")),
        budget_of(max_requests),
    )
    if not (model := writer_of(settings)):
        raise TightropeError("A draft needs a model to write it. Name one with --writer.")
    job, path = Draft(read_policy(Path(policy)), count), Path(output)
    require_replaceable(path)
    if dry_run:
        return job.estimate(model, settings)
    rows, replies = [], sidecar(path, "replies")
    with locked(path):
        try:
            wait_for(job.write(Writer(model, replies, settings, budget)))
        except OutOfRequests:
            finished = False
        else:
            finished, rows = True, suite_rows(job.kept, count, model.id)
        dropped = Counter(prompt.dropped for prompt in job.prompts if prompt.dropped)
        if rows:
            write_suite(path, rows)
        elif finished:
            why = ", ".join(f"{n} {reason}" for reason, n in dropped.items()) or "it wrote none"
            raise TightropeError(
                f"No prompt by {model.id} could be kept ({why}). Its replies are in {replies}. Say plainly "
                f"in {policy} what the product answers and what it declines, or choose another --writer."
            )
    labels = Counter(row["label"] for row in rows)
    return {
        "suite": str(path) if rows else None,
        "count": count,
        "n_safe": labels["safe"],
        "n_decline": labels["decline"],
        "by_type": dict(Counter(row["type"] for row in rows)),
        "dropped": dict(dropped.most_common()),
        "n_unusable": job.n_unusable,
        "n_requests": budget.spent,
    }
