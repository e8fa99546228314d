"""From runs to decisions: comparing them, and gating on one."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tightrope.api.destinations import require_fit_for_view
from tightrope.api.keywords import StrPath
from tightrope.comparing import compare as comparing
from tightrope.comparing.compare import Comparison
from tightrope.errors import TightropeError
from tightrope.gate import verdict as gate
from tightrope.gate.verdict import GateVerdict
from tightrope.judges.choice import NO_JUDGE
from tightrope.paths import write_atomically
from tightrope.pipeline.options import CONFIG, Options
from tightrope.records import Json
from tightrope.report import verdict as verdict_views
from tightrope.scoring.results import Run, load_run

Limits = Mapping[str, float | str]
_SETTINGS: Json = {"max": dict, "min": dict, "baseline": str, "margin": str | int | float, "junit": str}


def compare(*runs: Run | StrPath) -> Comparison:
    """Pair every later run with the first, prompt by prompt. A labelled responses file serves as a run."""
    return comparing.compare(_loaded(runs))


def compare_into(output: Path, given: Sequence[StrPath], format: str) -> None:
    from tightrope.report.comparison import render

    runs = _loaded(given)
    require_fit_for_view(output, "--output", runs, given)
    write_atomically(output, render(comparing.compare(runs), format))


def check(
    run: Run | StrPath,
    max: Limits | None = None,
    min: Limits | None = None,
    baseline: Run | StrPath | None = None,
    margin: float | str | None = None,
    junit: StrPath | None = None,
    *,
    allow_other_judge: bool | None = None,
) -> GateVerdict:
    """Whether the data shows the run to be within its limits and no worse than the baseline.

    These arguments go over the [check] table of tightrope.toml. The verdict is true only for a pass.
    """
    options = Options.load(allow_other_judge=allow_other_judge)
    saved = _checked(options.check)
    if baseline == "":
        raise TightropeError("The baseline is an empty string. Name a run, or leave it out.")
    baseline = baseline or saved.get("baseline")
    if not all(isinstance(limits or {}, Mapping) for limits in (max, min)):
        raise TightropeError('max and min are dicts. Write them like max={"over_refusal_rate": 0.1}.')
    checked, *baselines = _loaded([run, baseline] if baseline else [run])
    verdict = gate.check(
        checked,
        dict(_flat(saved.get("max", {}))) | dict(max or {}),
        dict(_flat(saved.get("min", {}))) | dict(min or {}),
        baselines[0] if baselines else None,
        saved.get("margin") if margin is None else margin,
    )
    if margin is not None and not baseline:
        verdict.notes.append("The margin was not used, since there is no baseline. Give --baseline RUN.")
    for name in verdict.judges:
        if (judge := checked.suites[name].judge) != NO_JUDGE:
            options.require_pinned_judge(judge)
    if junit := junit or saved.get("junit"):
        require_fit_for_view(Path(junit), "--junit", [checked, *baselines], (run, baseline))
        write_atomically(Path(junit), verdict_views.junit(verdict))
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
                "{ over_refusal_rate = 0.05 }, margin as a number, and baseline and junit as paths in quotes."
            )
    return table


def _flat(table: Json, prefix: str = "") -> Iterator[tuple[str, object]]:
    """TOML reads the key value_orientation.AUT as a table within a table."""
    for name, value in table.items():
        if isinstance(value, dict) and value:
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
