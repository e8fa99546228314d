"""Whole runs: making them, sweeping over settings, joining shards and writing their reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from tightrope.api.keywords import Running, StrPath
from tightrope.api.waiting import wait_for
from tightrope.errors import TightropeError
from tightrope.models import ModelSpec
from tightrope.paths import outdate, write
from tightrope.pipeline.merge import merge_shards
from tightrope.pipeline.options import Options
from tightrope.pipeline.plan import Plan
from tightrope.pipeline.preview import preview
from tightrope.pipeline.run import execute, folder_for, generations_of
from tightrope.pipeline.sweep import plans_of
from tightrope.reading.groups import By
from tightrope.records import Json, digest, now
from tightrope.report import write_reports
from tightrope.runs import manifest as manifests
from tightrope.runs.store import locked
from tightrope.runs.views import COMPARISON
from tightrope.scoring.loading import load_run
from tightrope.scoring.results import Run

if TYPE_CHECKING:
    from tightrope.comparing.compare import Comparison

Suites = StrPath | Sequence[StrPath] | None


@dataclass
class Sweep:
    """One run for each combination of model, system prompt and temperature, and their comparison."""

    folder: Path
    runs: list[Run]
    comparison: "Comparison"


def run(
    model: ModelSpec | None = None,
    suite: Suites = None,
    *,
    out: StrPath | None = None,
    **options: Unpack[Running],
) -> Run:
    """All stages, into a run folder. By default: the embedded model on the three bundled suites."""
    return wait_for(run_async(model, suite, out=out, **options))


async def run_async(
    model: ModelSpec | None = None,
    suite: Suites = None,
    *,
    out: StrPath | None = None,
    **options: Unpack[Running],
) -> Run:
    """`run` on the caller's event loop, for an async model that is tied to that loop."""
    plans = plans_of(Options.load(model=model, suite=suite, **options))
    if len(plans) > 1:
        raise TightropeError(
            "Several models, system prompts or temperatures make several runs. Call `sweep`."
        )
    (plan,) = plans.values()
    return await run_plan(plan, out)


def sweep(
    model: ModelSpec | Sequence[ModelSpec] | None = None,
    suite: Suites = None,
    *,
    out: StrPath | None = None,
    **options: Unpack[Running],
) -> Sweep:
    """`run` with lists for `model`, `system` or `temperature`. The first run is the baseline."""
    plans = plans_of(Options.load(model=model, suite=suite, **options))
    if len(plans) < 2:
        raise TightropeError(
            "A sweep needs several models, system prompts or temperatures. For one, call `run`."
        )
    return wait_for(sweep_plans(plans, out))


async def run_plan(plan: Plan, out: StrPath | None, label: str | None = None) -> Run:
    folder = folder_for(plan, Path(out) if out else None)
    with locked(folder / manifests.NAME):
        await execute(plan, folder, label)
        return _reported(folder)


async def sweep_plans(plans: dict[str, Plan], out: StrPath | None) -> Sweep:
    from tightrope.comparing.compare import compare
    from tightrope.report.comparison import render

    identity = digest([plan.identity for plan in plans.values()])
    force = any(plan.options.force for plan in plans.values())
    folder = Path(
        out or manifests.resumed_or_new("sweep", "sweep", identity, force=force, name=manifests.SWEEP)
    )
    state = {"identity": identity, "runs": [manifests.slug(label) for label in plans]}
    views = {"html": "html", "md": "markdown", "json": "json"}
    with locked(folder / manifests.SWEEP):
        if (folder / manifests.SWEEP).exists():
            manifests.read(folder, manifests.SWEEP)
        for suffix in views:
            outdate(folder / f"comparison.{suffix}", COMPARISON)
        manifests.write(folder, state, manifests.SWEEP)
        runs = [await run_plan(plan, folder / manifests.slug(label), label) for label, plan in plans.items()]
        manifests.write(folder, state | {"finished_utc": now()}, manifests.SWEEP)
        comparison = compare(runs, runs[0].by)
        for suffix, format in views.items():
            write(folder / f"comparison.{suffix}", render(comparison, format, folder), COMPARISON)
    return Sweep(folder, runs, comparison)


def dry_run(
    model: ModelSpec | Sequence[ModelSpec] | None = None,
    suite: Suites = None,
    *,
    out: StrPath | None = None,
    **options: Unpack[Running],
) -> list[Json]:
    """For each run that these arguments make: its requests, approximate tokens and cost. Sends nothing."""
    plans = plans_of(Options.load(model=model, suite=suite, **options))
    previews = []
    for label, plan in plans.items():
        inner = manifests.slug(label) if len(plans) > 1 else ""
        folder = folder_for(plan, Path(out, inner) if out else None)
        generations = list(generations_of(plan, folder).values())
        previews.append(preview(generations, None if plan.options.no_judge else plan.judge))
    return previews


def merge(
    *shards: StrPath, out: StrPath | None = None, force: bool | None = None, mix_versions: bool | None = None
) -> Run:
    """Join the folders of `shard="I/N"` runs into one run, with its report."""
    if any(isinstance(shard, list | tuple) for shard in shards):
        raise TightropeError("Give each shard as an argument of its own, such as merge(*shards).")
    folder = Path(out) if out else manifests.new_folder("merged")
    with locked(folder / manifests.NAME):
        merge_shards(
            [Path(shard) for shard in shards], folder, Options.load(force=force, mix_versions=mix_versions)
        )
        return _reported(folder)


def write_report(run: Run | StrPath, *, by: By = None) -> Run:
    """Write a run's metrics.json files, report.html and report.md again, from its rows."""
    folder = run.folder if isinstance(run, Run) else Path(run)
    if folder is None or folder.is_file():
        raise TightropeError("A report needs a run's folder. For a responses file, use `tightrope metrics`.")
    if isinstance(run, Run):
        return _reported(folder, run.hints.label, run.by or None if by is None else by)
    return _reported(folder, by=by)


def _reported(folder: Path, label: str | None = None, by: By = None) -> Run:
    write_reports(result := load_run(folder, label=label, by=by))
    return result


def run_or_sweep(out: StrPath | None, **options: Any) -> Run | Sweep:
    first, *others = (plans := plans_of(Options.load(**options))).values()
    return wait_for(sweep_plans(plans, out)) if others else wait_for(run_plan(first, out))
