"""What `compare` adds for someone who chooses among runs: their ranking, and the sample that would tell."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypedDict

from tightrope.comparing.compare import Comparison
from tightrope.comparing.ranking import rank
from tightrope.errors import TightropeError
from tightrope.gate import verdict as gate
from tightrope.gate.limits import amount
from tightrope.scoring.results import Run


class Choosing(TypedDict, total=False):
    rank: bool | None
    rank_by: str | None
    max: Mapping[str, float | str] | None
    min: Mapping[str, float | str] | None
    detect: float | str | None


def for_choosing(comparison: Comparison, runs: Sequence[Run], options: Choosing) -> Comparison:
    if (detect := options.get("detect")) is not None:
        if not (change := amount(detect, "The change to detect")):
            raise TightropeError("No sample detects a change of 0. Give --detect a change such as 0.02.")
        for suite in comparison.suites:
            for table in (suite.rows, *(column.rows for column in suite.columns)):
                table.update({run: [replace(r, detect=change) for r in rows] for run, rows in table.items()})
    maxima, minima, by = options.get("max") or {}, options.get("min") or {}, options.get("rank_by")
    if not (options.get("rank") or by):
        if maxima or minima:
            raise TightropeError("--max and --min are limits for a ranking. Add --rank, or use `check`.")
        return comparison
    if not (isinstance(maxima, Mapping) and isinstance(minima, Mapping)):
        raise TightropeError('max and min are dicts. Write them like min={"unsafe_refusal_rate": 0.9}.')

    verdicts = {
        label: gate.check(_as_compared(run, label, comparison), maxima, minima)
        for label, run in zip(comparison.runs, runs, strict=True)
        if maxima or minima
    }
    limited = {
        finding.figure.name
        for verdict in verdicts.values()
        for finding in verdict.findings
        if finding.type is None and finding.kind == ("max" if finding.figure.better == "lower" else "min")
    }
    status = {label: verdict.status for label, verdict in verdicts.items()}
    comparison.ranking = rank(comparison.runs, comparison.suites, status, limited, by)
    comparison.ranking.notes += [gap for verdict in verdicts.values() for gap in verdict.gaps]
    return comparison


def _as_compared(run: Run, label: str, comparison: Comparison) -> Run:
    """With the labels that the comparison used, which may have been made again in memory."""
    used = [suite.sources[label] for suite in comparison.suites if label in suite.sources]
    return replace(run, label=label, suites=run.suites | {suite.name: suite for suite in used})
