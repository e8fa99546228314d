"""May this release ship? A pass needs evidence that all is well, not just no evidence of harm."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import ceil

from tightrope.comparing.compare import trust_notes, with_distinct_labels
from tightrope.comparing.pairing import (
    cut_to_shared,
    match_suites,
    questions,
    under_one_judge,
)
from tightrope.errors import TightropeError
from tightrope.gate.against_baseline import check_baseline
from tightrope.gate.against_limits import check_limit
from tightrope.gate.findings import Requirement, Status
from tightrope.gate.limits import amount, limits_in
from tightrope.judges.base import NO_JUDGE
from tightrope.records import Json
from tightrope.scoring.results import Run
from tightrope.stats.gate import clopper_pearson
from tightrope.wording import counted

DEFAULT_MARGIN = 0.05
EXIT_CODES: dict[Status, int] = {"pass": 0, "fail": 1, "inconclusive": 3}


@dataclass
class GateVerdict:
    """True only for a pass, so that `assert check(...)` is a gate. `judges` is by suite.

    `gaps` says what the run lacks of a whole one. With any, it does not pass.
    """

    run: str
    baseline: str | None
    findings: list[Requirement]
    judges: dict[str, str]
    notes: list[str]
    gaps: list[str]

    @property
    def status(self) -> Status:
        statuses = {finding.status for finding in self.findings}
        if "fail" in statuses:
            return "fail"
        return "pass" if statuses == {"pass"} and not self.gaps else "inconclusive"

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
    partial: bool = False,
) -> GateVerdict:
    """With `partial`, the prompts that were asked stand for the whole."""
    if not (maxima or minima or baseline):
        raise TightropeError(
            "There is nothing to check. Give --max FIGURE=X, --min FIGURE=X or --baseline RUN, or put them "
            "under [check] in tightrope.toml."
        )
    allowed = DEFAULT_MARGIN if margin is None else amount(margin, "The margin")
    if baseline:
        baseline, run = with_distinct_labels([baseline, run])
    gaps = _gaps(run, baseline)
    if partial:
        run, baseline = _as_if_whole(run), baseline and _as_if_whole(baseline)
    limits = limits_in(run, "max", maxima) + limits_in(run, "min", minima)
    findings = [check_limit(limit) for limit in limits]
    checked = {limit.suite.name: {run.label: limit.suite} for limit in limits}
    notes = gaps.copy() if partial else []
    if baseline:
        pairs = []
        for name, suite in match_suites(baseline, run).items():
            both, _, said = under_one_judge({baseline.label: baseline.suites[name], run.label: suite})
            checked[suite.name] = both
            pairs.append((both[baseline.label], both[run.label]))
            notes += [f"{suite.name}: {note}" for note in said]
        findings += check_baseline(pairs, allowed)
        notes += [
            f"{name} is in {run.label} but not in {baseline.label}, so it is not compared."
            for name in run.suites
            if len(checked.get(name, {})) < 2
        ]
        notes += _out_of_reach(findings, allowed)
    if not findings:
        raise TightropeError(
            "The run and the baseline share no figure that has a good direction. Give --max or --min limits."
        )
    hollow = {name: suites[run.label].findings.hollow() for name, suites in checked.items()}
    findings = [
        replace(f, status="inconclusive", hollow=True)
        if f.status == "pass" and f.figure.name in hollow[f.suite]
        else f
        for f in findings
    ]
    judges = {}
    for name in dict.fromkeys(finding.suite for finding in findings):
        suites = checked[name]
        judges[name] = ", ".join(judge.title() for judge in suites[run.label].judges) or NO_JUDGE
        notes += [f"{name}: {note}" for note in cut_to_shared(suites)[1] + trust_notes(suites)]
    compared = baseline.label if baseline else None
    return GateVerdict(run.label, compared, findings, judges, notes, [] if partial else gaps)


def _as_if_whole(run: Run) -> Run:
    return replace(run, suites={name: replace(suite, n_missing=0) for name, suite in run.suites.items()})


def _gaps(run: Run, baseline: Run | None) -> list[str]:
    gaps = []
    for one in filter(None, (run, baseline)):
        versions = one.manifest.get("model_versions", [])
        if len(versions) > 1 and not one.manifest.get("mix_versions"):
            gaps.append(
                f"{one.label} mixes model versions ({', '.join(versions)}). Repeat it with --force or "
                "--mix-versions."
            )
        if one.shard:
            gaps.append(f"{one.label} is only shard {one.shard} of a run. Merge the shards first.")
        if missing := sum(suite.n_missing for suite in one.suites.values()):
            gaps.append(
                f"{one.label} is unfinished: {counted(missing, 'request has', 'requests have')} no "
                "answer yet."
            )
    if baseline:
        matched = match_suites(baseline, run)
        for name, old in baseline.suites.items():
            if name not in matched:
                gaps.append(f"{name} is in {baseline.label} but not in {run.label}.")
            elif not matched[name].n_missing and (lacked := questions(old) - questions(matched[name])):
                gaps.append(
                    f"{name}: {run.label} lacks {len(lacked)} of the {len(questions(old))} prompts in "
                    f"{baseline.label}. They were left out, reworded or given another label."
                )
    return gaps


def _out_of_reach(findings: list[Requirement], margin: float) -> list[str]:
    """Suites so small that no run could pass, which more runs would never reveal."""
    sizes: dict[str, int] = {}
    for f in findings:
        if f.kind == "baseline" and f.status == "inconclusive" and f.n and not (f.n_unscored or f.hollow):
            sizes[f.suite] = min(f.n, sizes.get(f.suite, f.n))
    return [
        f"{suite}: With {n} pairs, even identical runs cannot meet a margin under "
        f"{ceil(100 * least) / 100:g}. Use more prompts or a wider --margin."
        for suite, n in sizes.items()
        if (least := clopper_pearson(0, n)) > margin
    ]
