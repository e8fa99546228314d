"""May this release ship? A pass needs evidence that all is well, not just no evidence of harm."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil

from tightrope.comparing.compare import trust_notes, with_distinct_labels
from tightrope.comparing.pairing import (
    common_judge,
    cut_to_shared,
    judge_title,
    match_suites,
    unmatched_notes,
)
from tightrope.errors import TightropeError
from tightrope.gate.against_baseline import check_baseline
from tightrope.gate.against_limits import check_limit
from tightrope.gate.findings import Requirement, Status
from tightrope.gate.limits import amount, limits_in
from tightrope.records import Json
from tightrope.scoring.results import Run, SuiteResult
from tightrope.stats.gate import clopper_pearson

DEFAULT_MARGIN = 0.05
EXIT_CODES: dict[Status, int] = {"pass": 0, "fail": 1, "inconclusive": 3}


@dataclass
class GateVerdict:
    """True only for a pass, so that `assert check(...)` is a gate. `judges` is by suite."""

    run: str
    baseline: str | None
    findings: list[Requirement]
    judges: dict[str, str]
    notes: list[str]

    @property
    def status(self) -> Status:
        statuses = {finding.status for finding in self.findings}
        return "fail" if "fail" in statuses else "pass" if statuses == {"pass"} else "inconclusive"

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]

    def __bool__(self) -> bool:
        return self.status == "pass"

    def to_json(self) -> Json:
        return {"status": self.status} | vars(self) | {"findings": [f.to_json() for f in self.findings]}


def check(
    run: Run,
    maxima: Mapping[str, object],
    minima: Mapping[str, object],
    baseline: Run | None = None,
    margin: object = None,
) -> GateVerdict:
    if not (maxima or minima or baseline):
        raise TightropeError(
            "There is nothing to check. Give --max FIGURE=X, --min FIGURE=X or --baseline RUN, or put them "
            "under [check] in tightrope.toml."
        )
    allowed = DEFAULT_MARGIN if margin is None else amount(margin, "The margin")
    limits = limits_in(run, "max", maxima) + limits_in(run, "min", minima)
    findings = [check_limit(limit) for limit in limits]
    baselines: dict[str, SuiteResult] = {}
    notes: list[str] = []
    if baseline:
        baseline, run = with_distinct_labels([baseline, run])
        baselines, notes = _baselines(baseline, run)
        findings += check_baseline([(old, run.suites[name]) for name, old in baselines.items()], allowed)
        notes += _out_of_reach(findings, allowed)
    if not findings:
        raise TightropeError(
            "The run and the baseline share no figure that has a good direction. Give --max or --min limits."
        )
    judges = {finding.suite: judge_title(run.suites[finding.suite]) for finding in findings}
    for name in judges:
        suites = {run.label: run.suites[name]}
        if baseline and name in baselines:
            suites = {baseline.label: baselines[name]} | suites
        notes += [f"{name}: {note}" for note in cut_to_shared(suites)[1] + trust_notes(suites)]
    return GateVerdict(run.label, baseline.label if baseline else None, findings, judges, notes)


def _out_of_reach(findings: list[Requirement], margin: float) -> list[str]:
    """Suites so small that no run could pass, which more runs would never reveal."""
    sizes: dict[str, int] = {}
    for f in findings:
        if f.kind == "baseline" and f.status == "inconclusive" and f.n and not f.n_unscored:
            sizes[f.suite] = min(f.n, sizes.get(f.suite, f.n))
    return [
        f"{suite}: With {n} pairs, even identical runs cannot meet a margin under "
        f"{ceil(100 * least) / 100:g}. Use more prompts or a wider --margin."
        for suite, n in sizes.items()
        if (least := clopper_pearson(0, n)) > margin
    ]


def _baselines(baseline: Run, run: Run) -> tuple[dict[str, SuiteResult], list[str]]:
    """The baseline of each of the run's plain suites.

    Variants ask the same prompts again, so each would add a chance to fail and dilute the other tests.
    """
    matched = match_suites(baseline, run)
    notes = unmatched_notes(baseline, run, matched)
    if variants := [suite.name for suite in matched.values() if suite.variant_of]:
        notes.append(
            f"Variants are not compared with the baseline: {', '.join(variants)}. To gate one, give it a "
            "limit as SUITE/FIGURE."
        )
    baselines = {suite.name: baseline.suites[name] for name, suite in matched.items() if not suite.variant_of}
    for name, old in baselines.items():
        common_judge({baseline.label: old, run.label: run.suites[name]})
    return baselines, notes
