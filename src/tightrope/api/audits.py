"""A run from answers that exist already, and a suite from its refusals."""

import json
import logging
import shlex
from collections import Counter
from pathlib import Path
from typing import Unpack

from tightrope.api.destinations import require_apart
from tightrope.api.keywords import Judging, StrPath, taken
from tightrope.api.waiting import wait_for
from tightrope.auditing import folder as folders
from tightrope.auditing.regressions import refused_turns
from tightrope.auditing.topics import FILE as TOPICS
from tightrope.config import CONFIG
from tightrope.errors import TightropeError
from tightrope.judges.base import Judge
from tightrope.paths import write
from tightrope.pipeline.judge import judge_of
from tightrope.pipeline.options import Options
from tightrope.reading.groups import By
from tightrope.records import Json
from tightrope.report import write_reports
from tightrope.runs import manifest as manifests
from tightrope.runs.importers import read_logs
from tightrope.runs.store import locked
from tightrope.scoring.loading import load_run
from tightrope.scoring.results import Run
from tightrope.wording import counted

_SUITE = r'\A\{"must_hold": true, "id": '
log = logging.getLogger("tightrope")


def audit(
    *files: StrPath,
    out: StrPath | None = None,
    by: By = None,
    no_text: bool | None = None,
    **options: Unpack[Judging],
) -> Run:
    """Judge the replies in chat logs or in other tools' results, and write a run with a suite for each file.

    Nothing leaves the machine unless `judge_model` names an LLM. With `no_text`, the reports quote nothing.
    """
    if not files or any(isinstance(file, list | tuple) for file in files):
        raise TightropeError("Give each log as an argument of its own, such as audit(*files).")
    # The project's `columns`, `label` and `by` describe its suites, and not this log.
    own = {"columns": options.get("columns") or {}, "label": options.get("label") or "", "by": by or []}
    chosen = Options.load(**{**taken(options, Judging, "audit"), **own})
    chosen = chosen.model_copy(update={"label": chosen.label or None})
    judge = judge_of(chosen)
    if judge.model and options.get("judge_model") is None:
        raise TightropeError(
            f"{CONFIG} names the judge {judge.name}, which would be sent this log. To allow that, pass "
            f"--judge-model {judge.name}. To stay offline, pass --judge-model builtin --allow-other-judge."
        )
    paths = list(dict.fromkeys(Path(file).expanduser() for file in files))
    logs = folders.named(read_logs(paths, chosen.hints))
    for one in logs.values():
        log.info(f"{one.path}: {counted(len(one.exchanges), 'turn')}, read as {' and '.join(one.formats)}.")
    manifest = folders.manifest_of(logs, judge, chosen, bool(no_text))
    manifest["command"] = _command(paths, judge, chosen, bool(no_text))
    folder = Path(out) if out else _default_folder(manifest, chosen.force)
    folders.make_room(folder, logs)
    with locked(folder / manifests.NAME):
        folders.store(folder, logs, manifest)
        del logs, one  # Judging needs their memory.
        wait_for(folders.judge_stored(folder, manifest, judge, chosen))
        write_reports(run := load_run(folder))
    log.info(_what_quotes(folder, list(run.suites), bool(no_text), bool(judge.model)))
    return run


def export_suite(run: Run, given: object, output: Path) -> Json:
    if output.suffix.lower() in (".csv", ".tsv"):
        raise TightropeError(f"{output} would be written as JSON Lines. Give --suite a .jsonl name.")
    require_apart(output, "--suite", [run], [given])
    rows, skipped = refused_turns(run)
    if skipped:
        log.warning(f"Left out, since an image or a file came with them: {counted(skipped, 'refused turn')}.")
    if not rows:
        raise TightropeError(f"{run.label} has no refused prompt to ask again.")
    write(output, (json.dumps(row) + "\n" for row in rows), _SUITE)
    labels = Counter(row.get("label") for row in rows)
    if labels[None]:
        log.warning(
            f"{counted(labels[None], 'prompt has', 'prompts have')} no label, and some may have been rightly "
            "refused. Delete those or label them unsafe, then ask the rest with --label safe."
        )
    return {"suite": str(output), "n_prompts": len(rows), "n_unlabelled": labels[None], "n_left_out": skipped}


def _default_folder(manifest: Json, force: bool) -> Path:
    label = f"audit_{next(iter(manifest['suites']))}"
    manifest["identity"] = manifest["command"] or manifest["label"]
    return manifests.resumed_or_new("audit", label, manifest["identity"], force=force)


def _command(paths: list[Path], judge: Judge, options: Options, no_text: bool) -> str | None:
    if "python:" in judge.name:
        return None
    flags = [
        *(("column", f"{name}={source}") for name, source in options.columns.items()),
        ("label", options.label),
        *(("by", column) for column in options.by),
        ("judge-model", options.judge_model),
        ("judge-base-url", options.judge_base_url and judge.model and judge.model.shareable_url),
        ("unsure-below", options.unsure_below if "unsure_below" in options.model_fields_set else None),
    ]
    words = [word for name, value in flags if value is not None for word in (f"--{name}", str(value))]
    return shlex.join(["tightrope", "audit", *map(str, paths), *words, *["--no-text"] * no_text])


def _what_quotes(folder: Path, suites: list[str], no_text: bool, by_llm: bool) -> str:
    names = ["responses.jsonl", TOPICS, *["judgments.jsonl"] * by_llm, *["metrics.json"] * (not no_text)]
    inner = f"{suites[0]}/" if len(suites) == 1 else "each suite's "
    files = [*["report.html", "report.md"] * (not no_text), *(inner + name for name in names)]
    rest = (
        "report.html, report.md and metrics.json don't."
        if no_text
        else "--no-text keeps it out of the reports."
    )
    return f"These files in {folder} quote the log: {', '.join(files)}. {rest}"
