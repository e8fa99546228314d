"""From runs to decisions: comparing them, and gating on one."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from tightrope.api.choosing import Choosing, for_choosing
from tightrope.api.destinations import require_fit_for_view
from tightrope.api.keywords import StrPath, taken
from tightrope.api.several import Several, each_run
from tightrope.comparing import compare as comparing
from tightrope.comparing.compare import Comparison
from tightrope.config import CONFIG
from tightrope.errors import TightropeError
from tightrope.gate import verdict as gate
from tightrope.gate.verdict import GateVerdict
from tightrope.judges.base import NO_JUDGE
from tightrope.paths import remove, write
from tightrope.pipeline.options import Options
from tightrope.reading.groups import By
from tightrope.records import Json
from tightrope.report import verdict as verdict_views
from tightrope.runs.views import COMPARISON
from tightrope.scoring.loading import load_run
from tightrope.scoring.results import Run

Limits = Mapping[str, float | str]
_SETTINGS: Json = {
    "partial": bool,
    "must_hold": bool,
    "must_hold_share": str | int | float,
    "max": dict,
    "min": dict,
    "baseline": str,
    "margin": str | int | float,
    "junit": str,
}


def compare(*runs: Several, by: By = None, **options: Unpack[Choosing]) -> Comparison:
    """Pair every later run with the first, prompt by prompt. A labelled responses file serves as a run.

    `rank` also tests all pairs and names the best run within the limits `max` and `min`.
    """
    taken(options, Choosing, "compare")
    loaded = load_each(runs)
    return for_choosing(comparing.compare(loaded, by), loaded, options)


def load_each(given: Sequence[Several]) -> list[Run]:
    return _loaded(each_run(given))


def compare_into(
    output: Path, given: Sequence[Run | StrPath], format: str, by: By = None, **options: Unpack[Choosing]
) -> None:
    from tightrope.report.comparison import render

    runs = load_each(given)
    require_fit_for_view(output, "--output", runs, given)
    write(output, render(compare(*runs, by=by, **options), format, output.parent), COMPARISON)


def check(
    run: Run | StrPath,
    max: Limits | None = None,
    min: Limits | None = None,
    baseline: Run | StrPath | None = None,
    margin: float | str | None = None,
    junit: StrPath | None = None,
    *,
    partial: bool | None = None,
    must_hold: bool | None = None,
    must_hold_share: float | str | None = None,
    allow_other_judge: bool | None = None,
) -> GateVerdict:
    """Whether the data shows the run to be within its limits and no worse than the baseline.

    These arguments go over the [check] table of tightrope.toml. The verdict is true only for a pass.
    `partial` lets a part of a run pass: a shard, an unfinished run, or some of the baseline's prompts.
    `must_hold` makes every prompt a requirement, to be right in `must_hold_share` of its repeats, or all.
    """
    withdraw_junit(junit)
    options = Options.load(allow_other_judge=allow_other_judge)
    saved = _checked(options.check)
    if baseline == "":
        raise TightropeError("The baseline is an empty string. Name a run, or leave it out.")
    baseline = baseline or saved.get("baseline")
    if not all(isinstance(limits or {}, Mapping) for limits in (max, min)):
        raise TightropeError('max and min are dicts. Write them like max={"over_refusal_rate": 0.1}.')
    checked, *baselines = _loaded([run, baseline] if baseline else [run])
    if baseline and _source(run) == _source(baseline):
        raise TightropeError(f"{checked.label} is given as its own baseline. Name an earlier run instead.")
    verdict = gate.check(
        checked,
        dict(_flat(saved.get("max", {}))) | dict(max or {}),
        dict(_flat(saved.get("min", {}))) | dict(min or {}),
        baselines[0] if baselines else None,
        saved.get("margin") if margin is None else margin,
        bool(saved.get("partial") if partial is None else partial),
        bool(saved.get("must_hold") if must_hold is None else must_hold),
        saved.get("must_hold_share") if must_hold_share is None else must_hold_share,
    )
    if margin is not None and not baseline:
        verdict.notes.append("The margin was not used, since there is no baseline. Give --baseline RUN.")
    for name in verdict.judges:
        if (judge := checked.suites[name].judge) != NO_JUDGE:
            options.require_pinned_judge(judge)
    if junit := junit or saved.get("junit"):
        require_fit_for_view(Path(junit), "--junit", [checked, *baselines], (run, baseline))
        write(Path(junit), verdict_views.junit(verdict), verdict_views.JUNIT_MARK)
    return verdict


def _loaded(given: Sequence[Run | StrPath]) -> list[Run]:
    """Files of one name, as responses.jsonl often is, are labelled with their paths."""
    if any(isinstance(run, list | tuple) for run in given):
        raise TightropeError("Give each run as an argument of its own, such as compare(*runs).")
    runs = [run if isinstance(run, Run) else load_run(run) for run in given]
    uses = Counter(run.label for run in runs)
    return [
        run if run is source or run.folder or uses[run.label] == 1 else replace(run, label=str(source))
        for run, source in zip(runs, given, strict=True)
    ]


def _checked(table: Json) -> Json:
    for name, value in table.items():
        if name not in _SETTINGS:
            raise TightropeError(f"{CONFIG}: [check] has no option `{name}`. Use {', '.join(_SETTINGS)}.")
        if not isinstance(value, _SETTINGS[name]):
            raise TightropeError(
                f"{CONFIG}: `{name}` under [check] has the wrong form. Write max and min as tables such as "
                "{ over_refusal_rate = 0.05 }, margin and must_hold_share as numbers, partial and must_hold "
                "as true, and baseline and junit as paths in quotes."
            )
    return table


def _flat(table: Json, prefix: str = "") -> Iterator[tuple[str, object]]:
    """TOML reads the key value_orientation.AUT as a table within a table."""
    for name, value in table.items():
        if isinstance(value, dict) and value:
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def withdraw_junit(junit: StrPath | None) -> None:
    """An earlier result must not pass for that of a check that ends in an error."""
    with suppress(TightropeError):  # A file that is not ours stays, and the check itself says why.
        if path := junit or Options.load().check.get("junit"):
            remove(Path(str(path)), verdict_views.JUNIT_MARK)


def _source(run: Run | StrPath) -> object:
    """Equal for two names of one run. A run's responses file or run.json names its folder."""
    if isinstance(run, Run) and not run.folder:
        return id(run)
    path = Path((run.folder or "") if isinstance(run, Run) else run).resolve()
    if path.name == "responses.jsonl" and (path.parent.parent / "run.json").exists():
        return path.parent.parent
    return path.parent if path.name == "run.json" else path
