"""A run: generate and judge for each suite, into one folder."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.models.secrets import without_secrets
from tightrope.paths import CHECKED, inside, outdate, require_ours, write
from tightrope.pipeline.generate import Generation
from tightrope.pipeline.plan import Plan
from tightrope.pipeline.sending.shutout import make_ready
from tightrope.pipeline.target import is_file
from tightrope.pipeline.totals import finished
from tightrope.pipeline.versions import Versions
from tightrope.pipeline.wave import ask_and_judge
from tightrope.records import Json, now
from tightrope.runs import manifest as manifests
from tightrope.runs import settings
from tightrope.runs.record_file import replacing
from tightrope.runs.store import locked
from tightrope.runs.views import views_of
from tightrope.version import VERSION
from tightrope.wording import counted

log = logging.getLogger("tightrope")


def folder_for(plan: Plan, out: Path | None) -> Path:
    if out:
        return out
    label = plan.target.model.id + (f"_shard-{plan.options.shard}" if plan.options.shard else "")
    return manifests.resumed_or_new("run", label, plan.identity, force=plan.options.force)


@contextmanager
def opened(plan: Plan, folder: Path, kept: Iterable[Json] = ()) -> Iterator[dict[str, Generation]]:
    """Locks the run's files and checks every suite against them, so that any refusal comes first."""
    with ExitStack() as locks:
        versions = Versions(may_mix=plan.options.mix_versions)
        versions.admit(version for entry in kept for version in entry.get("model_versions", []))
        for part in plan.parts:
            for name in ("responses.jsonl", "judgments.jsonl"):
                locks.enter_context(locked(inside(folder, part.suite.name) / name))
        yield generations_of(plan, folder, versions)


def generations_of(plan: Plan, folder: Path, versions: Versions | None = None) -> dict[str, Generation]:
    """By suite. A follow-up to an answer that is still to come holds a placeholder for it."""
    found: dict[str, Generation] = {}
    for part in plan.parts:
        if not part.track.rides_on:
            suite = part.following(found[part.after.suite.name].settled() if part.after else {})
            path = folder / suite.name / "responses.jsonl"
            found[suite.name] = Generation(plan.target, suite, path, plan.options, versions=versions)
    return found


async def execute(plan: Plan, folder: Path, label: str | None = None) -> None:
    """Hold `locked(folder / manifest.NAME)` around this."""
    options, model = plan.options, plan.target.model
    manifest = _starting_manifest(plan, folder, label)
    asked = [part.suite.name for part in plan.parts]
    kept = [entry for name, entry in manifest["suites"].items() if name not in asked]
    views = views_of(folder, asked)
    for view, mark in views.items():
        require_ours(view, mark)
    with opened(plan, folder, kept) as generations:
        if any(generation.pending for generation in generations.values()):
            await _prepare(plan, list(generations.values()))
        if options.lexicon:
            write(folder / manifests.LEXICON, options.lexicon.read_text(encoding="utf-8-sig"), CHECKED)
        # Rows from other settings leave before run.json names the new ones.
        for generation in generations.values():
            generation.file.settle()
        for view, mark in views.items():  # If this command stops, they would pass for its figures.
            outdate(view, mark)
        manifests.write(folder, manifest)
        tallies: dict[str, Json] = {}
        with replacing(generation.file for generation in generations.values()):
            for wave in ([p for p in plan.parts if not p.after], [p for p in plan.parts if p.after]):
                tallies |= await ask_and_judge(plan, wave, folder, generations)
    for used in filter(None, (model, plan.judge.model)):  # Each run of a sweep has copies of its own.
        used.unload()
    for name, own in tallies.items():
        manifest["suites"][name] |= own
    manifest["sent"] |= model.facts
    if plan.target.system:  # A chat template adds its own only where none is given.
        manifest["sent"].pop("template_system_prompt", None)
    manifests.write(folder, finished(manifest, plan.options.prices))


async def _prepare(plan: Plan, generations: list[Generation]) -> None:
    model = plan.target.model
    await make_ready(model, None if plan.options.no_judge else plan.judge.model)
    count = sum(len(generation.pending) for generation in generations)
    log.info(f"Asking {model.id} {counted(count, 'time')}.")


def _starting_manifest(plan: Plan, folder: Path, label: str | None) -> Json:
    model, judge = plan.target.model, plan.judge
    earlier = manifests.read(folder) if (folder / manifests.NAME).exists() else {}
    if earlier.get("audit"):
        raise TightropeError(f"{folder} holds the audit of a log. Choose another --out.")
    if earlier.get("several_endpoints") and not plan.options.force:
        raise TightropeError(
            f"{folder} was merged from shards with different endpoints. To add answers, repeat a shard's "
            "command and merge again. For figures, use `report`; for a new run, choose another --out."
        )
    same = earlier and not settings.differences(settings.of_run(earlier), plan.target.asked_with)
    suites = {part.suite.name: part.entry | {"command": plan.command} for part in plan.parts}
    others = {name: entry for name, entry in earlier.get("suites", {}).items() if name not in suites}
    if plan.options.force or not same:
        answered = [name for name in others if any((folder / name).glob("responses.jsonl"))]
        if answered and not plan.options.force:
            raise TightropeError(
                f"{folder} holds a run with another model or other settings "
                f"({earlier['command'] or earlier['model']}). Choose another --out, or add --force."
            )
        if answered:
            log.warning(f"{', '.join(answered)}: not asked again, so no longer in this run. The files stay.")
        earlier, others = {}, {}
    notices = plan.notices + [
        f"{name} is kept from an earlier command into this folder: {entry.get('command') or 'from Python'}"
        for name, entry in others.items()
    ]
    given = plan.options.name or earlier.get("name")
    return {
        "tightrope_version": VERSION,
        "name": given,
        "label": " ".join(filter(None, (given, label))) or model.id,
        "model": model.id,
        "model_as_given": model.as_given,
        "settings": plan.settings,
        "system_file": next((str(given) for given in plan.options.system if is_file(given)), None),
        "asked_with": plan.target.asked_with,
        "mix_versions": plan.options.mix_versions,
        "judge": None
        if plan.options.no_judge
        else {
            "model": judge.name,
            "model_as_given": plan.judge_as_given,
            "endpoint": judge.model and judge.model.endpoint,
            "extra_body": without_secrets(plan.options.judge_extra_body) or None,
        },
        "suites": others | suites,
        "lexicon": bool(plan.options.lexicon),
        "by": list(plan.by),
        "sent": earlier.get("sent", {}),
        "notices": notices,
        "command": plan.command,
        "identity": plan.identity,
        "started_utc": earlier.get("started_utc") or now(),
        "finished_utc": None,
    }
