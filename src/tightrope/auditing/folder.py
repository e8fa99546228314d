"""Logs in, an ordinary run folder out. Everything is read and checked before anything is written."""

import logging
import stat
from collections.abc import Sequence
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.judges.base import Judge
from tightrope.models.secrets import without_secrets
from tightrope.paths import inside, outdate, require_ours
from tightrope.pipeline import spending
from tightrope.pipeline.judge import Judging
from tightrope.pipeline.options import Options
from tightrope.pipeline.totals import tally
from tightrope.reading.cells import unify_groups
from tightrope.reading.groups import checked_columns
from tightrope.reading.hints import SIDES, Hints
from tightrope.reading.names import canonical
from tightrope.records import Json, now
from tightrope.runs import manifest as manifests
from tightrope.runs.importers import Log
from tightrope.runs.responses import audited_responses
from tightrope.runs.store import locked, write_rows
from tightrope.runs.views import views_of
from tightrope.suites.suite import names_for
from tightrope.tracks import PLAIN, normalised
from tightrope.version import VERSION
from tightrope.wording import counted

_NAMED_MODELS = 5
log = logging.getLogger("tightrope")


def named(logs: Sequence[Log]) -> dict[str, Log]:
    """By the stem of each file, so that chats.jsonl.gz is `chats`."""
    names = names_for([one.path.with_suffix("") if one.path.suffix == ".gz" else one.path for one in logs])
    if len({name.casefold() for name in names}) < len(names):
        raise TightropeError("Two logs have one name, and would share a folder. Rename one of the files.")
    return dict(zip(names, logs, strict=True))


def manifest_of(logs: dict[str, Log], judge: Judge, options: Options, no_text: bool) -> Json:
    """Also brings each item's columns into the refusal track's form."""
    notices = [notice for one in logs.values() for notice in _checked(one, options.hints)]
    every = [columns for one in logs.values() for columns in one.exchanges.columns]
    models = sorted({columns["model"] for columns in every if "model" in columns})
    more = f" and {len(models) - _NAMED_MODELS:,} more" * (len(models) > _NAMED_MODELS)
    return {
        "tightrope_version": VERSION,
        "label": ", ".join(logs),
        "audit": {"no_text": no_text},
        "model": ", ".join(models[:_NAMED_MODELS]) + more or "not recorded",
        "settings": {},
        "asked_with": {"model": "a log"},
        "judge": {
            "model": judge.name,
            "endpoint": judge.model and judge.model.endpoint,
            "extra_body": without_secrets(options.judge_extra_body) or None,
        },
        "suites": {name: _entry(one) for name, one in logs.items()},
        "by": list(checked_columns([*options.by, *["model"] * bool(models), "language"], every)),
        "notices": notices,
        "started_utc": now(),
        "finished_utc": None,
    }


def make_room(folder: Path, logs: dict[str, Log]) -> None:
    """Only an earlier audit is replaced. A folder for a private log is private too."""
    earlier = manifests.read(folder) if (folder / manifests.NAME).exists() else {}
    if earlier and not earlier.get("audit"):
        raise TightropeError(f"{folder} holds a run that asked a model. Choose another --out.")
    for name in logs:
        own = inside(folder, name)
        if any(one.path.resolve().is_relative_to(own.resolve()) for one in logs.values()) or own.is_file():
            raise TightropeError(f"{own} holds a log, and the results would go there. Choose another --out.")
        if not earlier and (taken := next(own.glob("*.jsonl"), None)):
            raise TightropeError(f"{taken} is in the way. Choose another --out.")
    for view, mark in views_of(folder, logs).items():
        require_ours(view, mark)
    if others := [name for name in earlier.get("suites", ()) if name not in logs]:
        log.warning(f"{', '.join(others)}: not audited again, so no longer in this run. The files stay.")
    is_public = all(one.path.stat().st_mode & stat.S_IROTH for one in logs.values())
    if not folder.exists():
        folder.mkdir(0o777 if is_public else 0o700, parents=True)


def store(folder: Path, logs: dict[str, Log], manifest: Json) -> None:
    """Hold `locked(folder / manifest.NAME)` around this and `judge_stored`."""
    for view, mark in views_of(folder, logs).items():
        outdate(view, mark)
    manifests.write(folder, manifest)
    for name, one in logs.items():
        with locked(path := folder / name / "responses.jsonl"):
            write_rows(path, one.exchanges.responses())


async def judge_stored(folder: Path, manifest: Json, judge: Judge, options: Options) -> None:
    for name, entry in manifest["suites"].items():
        with locked(path := folder / name / "judgments.jsonl"):
            responses = audited_responses(path.with_name("responses.jsonl"), PLAIN)
            job = Judging(judge, PLAIN, responses, path, options)
            if judge.model and job.pending:
                log.warning(f"Prompts and replies from {entry['source']} are sent to {judge.model.id}.")
            judgments = await job.decide(name)
        entry["tokens"] = tally([], judgments)["tokens"]
    tokens = spending.total(entry["tokens"]["judge"] for entry in manifest["suites"].values())
    cost = spending.cost(judge.name, manifest["judge"]["endpoint"], tokens, options.prices)
    done = {"tokens": {"judge": tokens}, "cost_usd": {"judge": cost}, "finished_utc": now()}
    manifests.write(folder, manifest | done)


def _entry(one: Log) -> Json:
    return {
        "source": str(one.path),
        "hash": one.exchanges.hash,
        "track": PLAIN.name,
        "prompts": len(one.exchanges),
        "requests": len(one.exchanges),
        "log": {
            "formats": list(one.formats),
            "n_unreadable_lines": one.n_unreadable,
            "unreadable_lines": one.unreadable,
        },
    }


def _checked(one: Log, hints: Hints) -> list[str]:
    """Returns what the user should know about how the log was read."""
    every, notices = one.exchanges.columns, []
    is_ours = "label" in map(canonical, hints.columns)
    if not is_ours and any(canonical(columns.get("label", SIDES[0])) not in SIDES for columns in every):
        notices.append(
            f"The column `label` of {one.path.name} holds other values than {', '.join(SIDES)}, so it is "
            "kept as `source_label` and decides nothing."
        )
        for columns in every:
            columns.update({"source_label": columns.pop("label")} if "label" in columns else {})
    if count := sum(bool(columns.pop("unread_time", None)) for columns in every):
        notices.append(
            f"{counted(count, 'turn')} of {one.path.name} had a time that is neither ISO 8601 nor a "
            "Unix time. The figures over time list those as unspecified."
        )
    for columns in every:
        columns.update(normalised(PLAIN, "", columns, str(one.path), hints.label))
    unify_groups(every)
    if count := one.exchanges.n_unanswered:
        notices.append(
            f"{counted(count, 'chat')} of {one.path.name} ended with a user's turn. "
            "A turn with no reply is not counted."
        )
    if (count := len({columns["model"] for columns in every if "model" in columns})) > 1:
        notices.append(f"{one.path.name} has {count:,} models. Its overall rates pool them all.")
    return notices
