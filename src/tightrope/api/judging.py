"""The judge and metrics stages alone, on responses from anywhere."""

import logging
from pathlib import Path
from typing import Any, Unpack

from tightrope import models
from tightrope.api.keywords import Judging, Reading, StrPath, taken
from tightrope.api.stage_files import RESPONSES, cap, judgments_for, refuse_overwriting
from tightrope.api.waiting import wait_for
from tightrope.errors import TightropeError
from tightrope.judges.base import BUILTIN, HUMAN
from tightrope.models.base import Connection
from tightrope.pipeline import judge as judging
from tightrope.pipeline.options import Options
from tightrope.pipeline.plan import keep_apart
from tightrope.reading.groups import By
from tightrope.records import Json, Judgment
from tightrope.runs.responses import load_answers
from tightrope.runs.store import locked, read_judgments
from tightrope.scoring.loading import load_file
from tightrope.scoring.results import SuiteResult, columns_in

__all__ = ["judge", "judged", "judgments_for", "metrics", "scored"]

log = logging.getLogger("tightrope")


def judge(
    responses: StrPath = RESPONSES,
    output: StrPath | None = None,
    *,
    track: str | None = None,
    max_items: int | None = None,
    **options: Unpack[Judging],
) -> list[Judgment]:
    """Label the responses that `output` has no current verdict on, and return all its rows."""
    return judged(
        Path(responses),
        Path(output or judgments_for(track)),
        track,
        max_items,
        **taken(options, Judging, "judge"),
    )[0]


def judged(
    responses: Path, output: Path, track: str | None, max_items: int | None, **given: Any
) -> tuple[list[Judgment], int]:
    """The judgments, and how many responses hold nothing to judge."""
    options = Options.load(**given)
    refuse_overwriting(responses, output)
    chosen = judging.judge_of(options)
    answers = load_answers(responses, track, hints=options.hints)
    found, rows = answers.track, answers.rows()
    if found.rides_on and any(map(found.rides_on.holds_verdict, read_judgments(output, may_be_absent=True))):
        raise TightropeError(f"{output} holds {found.rides_on.name} verdicts. Choose another --output.")
    if chosen.model and (name := rows[0].model) and not models.is_product(name):
        keep_apart(
            models.resolve(models.canonical(name), Connection((rows[0].settings or {}).get("endpoint"))),
            chosen,
        )
    with locked(output):
        job = judging.Judging(
            chosen, found.with_lexicon(options.lexicon), rows, output, options, cap(max_items)
        )
        return wait_for(job.decide(responses.name)), len(rows) - job.n_judgeable


def scored(
    responses: StrPath | None, judgments: StrPath | None, track: str | None, **given: Any
) -> SuiteResult:
    options = Options.load(**given)
    if responses is None and not Path(RESPONSES).exists():
        raise TightropeError(f"There is no {RESPONSES}. Pass --responses, or run `tightrope generate` first.")
    if responses is None and judgments is None and Path(judgments_for(track)).exists():
        judgments = judgments_for(track)
    result = load_file(
        Path(responses or RESPONSES),
        Path(judgments) if judgments else None,
        track,
        options.lexicon,
        options.hints,
    )
    result.by = columns_in(options.by, [result])
    if result.judged_here:
        options.require_pinned_judge(BUILTIN)
        log.info("No judgments were given and the file has no labels, so the built-in judge labelled it.")
    elif not judgments:
        whose = "human labels" if result.judge == HUMAN else "labels"
        log.info(f"Using the {whose} in the responses file.")
    return result


def metrics(
    responses: StrPath | None = None,
    judgments: StrPath | None = None,
    *,
    track: str | None = None,
    lexicon: StrPath | None = None,
    allow_other_judge: bool | None = None,
    by: By = None,
    **reading: Unpack[Reading],
) -> Json:
    """One suite's figures. Without judgments: from the file's own labels, else from the built-in judge."""
    return scored(
        responses,
        judgments,
        track,
        lexicon=lexicon,
        allow_other_judge=allow_other_judge,
        by=by,
        **taken(reading, Reading, "metrics"),
    ).metrics
