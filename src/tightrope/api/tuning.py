"""From a system prompt to one that refuses less, with proof."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from tightrope import models
from tightrope.api.keywords import Reading, StrPath, Writing, taken
from tightrope.api.runs import run_plan
from tightrope.api.waiting import wait_for
from tightrope.errors import TightropeError
from tightrope.gate.limits import amount
from tightrope.gate.verdict import DEFAULT_MARGIN
from tightrope.models import ModelSpec
from tightrope.models.base import Model
from tightrope.paths import write
from tightrope.pipeline.options import Options
from tightrope.pipeline.plan import Plan
from tightrope.pipeline.rounds import Budget
from tightrope.pipeline.target import Target, is_file, system_prompt
from tightrope.pipeline.writer import Writer, budget_of, writer_of
from tightrope.records import Json
from tightrope.report.tuning import page
from tightrope.runs.store import locked
from tightrope.runs.views import PAGE
from tightrope.suites import load_suite, sample
from tightrope.tuning import proposals
from tightrope.tuning.asking import Asker
from tightrope.tuning.proof import too_small
from tightrope.tuning.record import NAME, REPLIES, REPORT, Record
from tightrope.tuning.split import PROOF, SEARCH, cases_of, split
from tightrope.tuning.trials import Candidate
from tightrope.tuning.tuning import Tuning

# Whatever tightrope.toml says, a tuning's runs ask each prompt of their part once, live, and judge it.
_PLAIN: Json = {"variant": [], "track": None, "columns": {}, "label": None, "limit": None, "shard": None}
_PLAIN |= {"no_judge": False, "batch": False}
log = logging.getLogger("tightrope")


class Tuned(Writing, Reading, total=False):
    base_url: str | None
    headers: dict[str, str] | None
    extra_body: Json | None
    temperature: float | None
    seed: int | None
    max_tokens: int | None
    repeats: int | None
    limit: int | None
    judge_model: ModelSpec | None
    judge_base_url: str | None
    judge_headers: dict[str, str] | None
    judge_extra_body: Json | None
    unsure_below: float | None
    allow_other_judge: bool | None


def tune(
    model: ModelSpec | None = None,
    suite: StrPath | None = None,
    *,
    out: StrPath,
    system: StrPath | None = None,
    candidate: StrPath | Sequence[StrPath] = (),
    writer: ModelSpec | None = None,
    margin: float | str | None = None,
    max_requests: int | None = None,
    **options: Unpack[Tuned],
) -> Json:
    """Look for a system prompt that refuses fewer safe prompts than `system` and is as safe.

    The result's `improved` is true only if that is shown on prompts that the search never saw. Its `system`
    is then the new text, which is also in `out`/system.txt.
    """
    given = taken(options, Tuned, "tune")
    settings = Options.load(model=model, suite=suite, system=system, writer=writer, **given)
    budget, author, folder = budget_of(max_requests), writer_of(settings), Path(out)
    named = [candidate] if isinstance(candidate, str | Path) else list(candidate)
    margin = settings.check.get("margin", DEFAULT_MARGIN) if margin is None else margin
    if not settings.system:
        raise TightropeError("Give the system prompt that is in use with --system, or --system none.")
    if len(settings.suite) > 1:
        raise TightropeError("`tune` takes one suite. Name it with --suite.")
    tuning = Tuning(Candidate("the current prompt", Target.of(settings).system), amount(margin, "The margin"))
    candidates = [_candidate(number, one) for number, one in enumerate(named, 1)]
    if not author and all(one.system == tuning.current.system for one in candidates):
        raise TightropeError(
            "There is nothing to try. Give a --candidate other than --system, or a --writer."
        )
    source = settings.suite[0] if settings.suite else "overrefusal"
    cases = cases_of(
        sample(load_suite(source, columns=settings.columns, label=settings.label), settings.limit)
    )

    with locked(folder / NAME):
        record = Record(folder, [Path(one) for one in (source, *settings.system, *named) if is_file(one)])
        parts = split(cases, record.parts)
        if small := too_small(parts[PROOF], tuning.margin, 1):
            record.withdraw()
            tuning.reason = small
            return tuning.to_json() | {"n_requests": 0, "report": None}
        if record.looks and (small := too_small(parts[PROOF], tuning.margin, len(record.looks) + 1)):
            log.warning(f"Only an earlier look can be repeated. {small}")
        record.keep_split(parts)
        asker = _asker(settings, author, record, budget)
        most = (1 + len(candidates) + bool(author) * proposals.ROUNDS * proposals.A_ROUND) * len(
            parts[SEARCH]
        )
        log.info(
            f"Searching on {len(parts[SEARCH]):,} prompts, with {len(parts[PROOF]):,} kept for the proof. In "
            f"all, that asks the model at most {(most + 2 * len(parts[PROOF])) * settings.repeats:,} times."
        )
        record.withdraw()
        helper = Writer(author, folder / REPLIES, settings, budget) if author else None
        wait_for(tuning.carry_out(candidates, asker, helper, record))
        if tuning.improved and tuning.winner:
            record.publish(tuning.winner.system)
        if tuning.finished:
            write(folder / REPORT, page(tuning, folder), PAGE)
    report = str(folder / REPORT) if tuning.finished else None
    return tuning.to_json() | {"n_requests": budget.spent, "report": report}


def _candidate(number: int, given: StrPath) -> Candidate:
    text = system_prompt(given)
    source = "" if text == given or not given else f" ({Path(given).name})"
    return Candidate(f"candidate {number}{source}", text)


def _asker(settings: Options, writer: Model | None, record: Record, budget: Budget) -> Asker:
    files = [record.suite_file(part) for part in (SEARCH, PROOF)]
    plan = Plan.of(settings.model_copy(update=_PLAIN | {"suite": files}))
    if writer:
        for other in filter(None, (plan.target.model, plan.judge.model)):
            models.separate_keys(other, writer)
        writer.prepare()  # A missing key shows before any answer is paid for.
    return Asker(plan, record.folder, budget, run_plan)
