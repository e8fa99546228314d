"""People's labels: collecting them, and holding a judge against them."""

import asyncio
import logging
import threading
import webbrowser
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tightrope.api.keywords import StrPath
from tightrope.api.waiting import wait_for
from tightrope.errors import TightropeError
from tightrope.items import Item
from tightrope.judges.base import BUILTIN, PREFIX
from tightrope.judges.choice import choose_judge
from tightrope.models.base import Connection
from tightrope.pipeline.judge import judged_in_memory
from tightrope.reading.hints import Hints
from tightrope.records import Json, Judgment, Response
from tightrope.report import write_reports
from tightrope.review.sheet import export_sheet, import_sheet
from tightrope.runs.labels import Labels, labels_path
from tightrope.runs.responses import Answers, load_answers
from tightrope.runs.store import read_judgments
from tightrope.scoring.agreement import judge_against_people
from tightrope.scoring.correction import labelled_by_people
from tightrope.scoring.loading import load_run
from tightrope.scoring.queues import random_sample
from tightrope.scoring.results import Run, SuiteResult
from tightrope.scoring.scorer import score, score_items
from tightrope.scoring.tasks import sections_of
from tightrope.tracks.base import Track
from tightrope.wording import counted

log = logging.getLogger("tightrope")


def agreement(
    responses: StrPath,
    judgments: StrPath | None = None,
    *,
    judge_model: str | None = None,
    track: str | None = None,
    columns: dict[str, str] | None = None,
    label: str | None = None,
) -> Json:
    """A judge against people: the file's `final_label` column, else the labels given in `review`.

    The judge is `judgments`, else `judge_model` (`builtin` or `prefix`), else the judgments.jsonl beside a
    run's responses.jsonl, else the built-in one.
    """
    path = Path(responses)
    answers = load_answers(path, track, hints=Hints(columns or {}, label))
    chosen, rows = answers.track, answers.rows()
    human, notes = _by_people(answers, path)
    beside = path.with_name("judgments.jsonl")
    if judgments and judge_model:
        raise TightropeError("Both --judgments and --judge-model name the judge. Give one of them.")
    if judgments or (not judge_model and path.name == "responses.jsonl" and beside.exists()):
        verdicts = read_judgments(Path(judgments or beside))
    else:
        verdicts = _judged_here(chosen, rows, judge_model or BUILTIN)
    judged = SuiteResult(path.stem, chosen, score(chosen, rows, verdicts))
    figures = judge_against_people(chosen, judged.items, human)
    if not figures["n"]:
        raise TightropeError(
            f"The judge scored none of the responses in {path} that people labelled. Pass their judgments."
        )
    if count := figures["n_unscored"]:
        reason = Counter(item.unscored for item in judged.items if item.unscored).most_common(1)[0][0]
        notes.append(
            f"These figures leave out {counted(count, 'labelled response')} with no verdict, mostly for this "
            f"reason: {reason}. Check that the judgments are of this file."
        )
    if count := figures["n_trained_on"]:
        notes.append(
            f"The built-in judge trained on {count} of these {figures['n']} responses, so this agreement "
            "flatters it. Its model card has figures for responses that it has not seen."
        )
    return {"judge": judged.judge, "judge_version": judged.judge_version, **figures, "notes": notes}


def _by_people(answers: Answers, path: Path) -> tuple[list[Item], list[str]]:
    items = answers.items
    if given := answers.human_judgments():
        return score_items(answers.track, items, given), []
    labels = Labels(labels_path(path), items)
    human = labelled_by_people(items, labels)
    labelled = {item.content for item in human if item.verdict}
    if not labelled:
        raise TightropeError(
            f"{path} has no human labels. Add a final_label column, or label it with `tightrope review`."
        )
    notes = []
    if count := len(labelled - {item.content for item in random_sample(items, labels)}):
        notes.append(
            f"{count} of the labelled responses are outside the random sample, so these figures may not "
            "hold for the run as a whole. Its report keeps the two kinds apart."
        )
    if count := sum(opinion.split and not opinion.verdict for opinion in labels.opinions.values()):
        notes.append(f"Reviewers disagree on {count} responses, which are left out until they are settled.")
    return human, notes


def _judged_here(track: Track, rows: list[Response], judge: str) -> list[Judgment]:
    if judge not in (BUILTIN, PREFIX):
        raise TightropeError(
            f"`agreement` runs only the {BUILTIN} and {PREFIX} judges. For {judge}, run `tightrope judge` "
            "and pass its output as --judgments."
        )
    return judged_in_memory(choose_judge(judge, Connection()), track, rows)


def serve_review(
    run: Run | StrPath,
    *,
    port: int = 0,
    reviewer: str | None = None,
    browser: bool = True,
    on_ready: Callable[[str], object] = print,
) -> None:
    """Serve the labelling page until Ctrl-C, then write the report again. `on_ready` gets the address."""
    from tightrope.review.server import serving

    if not 0 <= port <= 65535:
        raise TightropeError(f"There is no port {port}. Use one up to 65535, or 0 for any free one.")
    sections = sections_of(loaded := _loaded(run))
    for section in sections:
        labels = section.labels()  # A damaged file or a bad name is met here, not in the page.
        reviewer = reviewer and labels.reviewer(reviewer)

    async def serve() -> None:
        async with serving(sections, port, reviewer) as address:
            on_ready(address)
            log.info("Open that address to label. Every label is saved at once; Ctrl-C stops.")
            if browser:  # Some browsers return only when they are closed.
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            await asyncio.Event().wait()

    with suppress(KeyboardInterrupt):
        wait_for(serve())
    _report_again(loaded)


def export_labels(run: Run | StrPath, path: StrPath, *, reviewer: str | None = None) -> int:
    """Write a blind CSV to label in, with everyone's labels so far or only `reviewer`'s. Returns its rows."""
    count = export_sheet(sections_of(_loaded(run)), Path(path), reviewer)
    log.info(
        f"Wrote {count} rows to {path}, in random order. Label as many as you like from the top, and skip "
        "none: rows after a gap do not count as a random sample."
    )
    return count


def import_labels(run: Run | StrPath, path: StrPath, *, reviewer: str | None = None) -> int:
    """Store what was filled in since the export, and write the report again. Returns the entries stored.

    With a bad cell nothing is stored. Where the run holds newer work than a row, that work stands.
    """
    loaded = _loaded(run)
    merge = import_sheet(sections_of(loaded), Path(path), reviewer)
    log.info(f"Imported {path}: {merge.summary}.")
    for notice in merge.notices:
        log.warning(notice)
    _report_again(loaded)
    return len(merge.changes)


def _loaded(run: Run | StrPath) -> Run:
    return (run if isinstance(run, Run) else load_run(run)).with_answers()


def _report_again(run: Run) -> None:
    if run.folder:
        write_reports(load_run(run.folder, label=run.hints.label))
        log.info(f"Report: {run.folder / 'report.html'}")
    else:
        for suite in run.suites.values():
            log.info(f"Labels are kept in {suite.labels}. `tightrope metrics` shows what they add.")
