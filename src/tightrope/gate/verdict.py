"""May this release ship? A pass needs evidence that all is well, not just no evidence of harm."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import ceil

from tightrope.comparing.compare import trust_notes, with_distinct_labels
from tightrope.comparing.pairing import cut_to_shared, match_suites, under_one_judge
from tightrope.errors import TightropeError
from tightrope.gate.against_baseline import check_baseline
from tightrope.gate.against_limits import check_limit
from tightrope.gate.changes import Moved, changed_settings, cost_of, moved_types
from tightrope.gate.failing import Failing, newly_failing, worst_first
from tightrope.gate.findings import Requirement, Status
from tightrope.gate.gaps import gaps_against, gaps_in, marked_but_unasked
from tightrope.gate.holds import Hold, check_holds, held_in, unchecked_criteria, without
from tightrope.gate.limits import amount, limits_in
from tightrope.gate.settling import Settling, settling
from tightrope.judges.base import NO_JUDGE
from tightrope.records import Json
from tightrope.scoring.results import Run, SuiteResult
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
    must_hold: list[Hold] = field(default_factory=list)
    newly_failing: list[Failing] = field(default_factory=list)
    moved_types: list[Moved] = field(default_factory=list)
    changed_settings: list[str] | None = None
    cost: Json = field(default_factory=dict)
    settle: Settling | None = None

    @property
    def status(self) -> Status:
        statuses = {f.status for f in self.findings} | {hold.status for hold in self.must_hold}
        if "fail" in statuses:
            return "fail"
        return "pass" if statuses == {"pass"} and not self.gaps else "inconclusive"

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]

    def __bool__(self) -> bool:
        return self.status == "pass"

    def to_json(self) -> Json:
        lists = ("findings", "must_hold", "newly_failing", "moved_types")
        rows = {name: [row.to_json() for row in getattr(self, name)] for name in lists}
        return {"status": self.status} | vars(self) | rows | {"settle": self.settle and vars(self.settle)}


def check(
    run: Run,
    maxima: Mapping[str, object],
    minima: Mapping[str, object],
    baseline: Run | None = None,
    margin: object = None,
    partial: bool = False,
    must_hold: bool = False,
    must_hold_share: object = None,
) -> GateVerdict:
    """With `partial`, the prompts that were asked stand for the whole. `must_hold` marks every prompt."""
    held = {name: held_in(suite, must_hold) for name, suite in run.suites.items()}
    unasked = marked_but_unasked(run)
    if not (maxima or minima or baseline or must_hold or unasked or any(held.values())):
        raise TightropeError(
            "There is nothing to check. Give --max FIGURE=X, --min FIGURE=X, --baseline RUN or --must-hold, "
            "or put them under [check] in tightrope.toml."
        )
    allowed = DEFAULT_MARGIN if margin is None else amount(margin, "The margin")
    share = 1 if must_hold_share is None else amount(must_hold_share, "The share that must hold")
    if baseline:
        baseline, run = with_distinct_labels([baseline, run])
    gaps = gaps_in(run) + (gaps_in(baseline) + gaps_against(baseline, run) if baseline else [])
    gaps += [
        f"{name}: --limit left out {counted(n, 'prompt')} that must hold." for name, n in unasked.items()
    ]
    if partial:
        run, baseline = _as_if_whole(run), baseline and _as_if_whole(baseline)
    samples = {name: without(suite, held[name]) for name, suite in run.suites.items()}
    limits = limits_in(run, "max", maxima) + limits_in(run, "min", minima)
    findings = [check_limit(limit.on_sample(samples[limit.suite.name])) for limit in limits]
    holds = [hold for name, own in held.items() if (hold := check_holds(run.suites[name], own, share))]
    checked = {name: {run.label: suite} for name, suite in run.suites.items()}
    notes = gaps.copy() if partial else []
    pairs = []
    if baseline:
        for name, suite in match_suites(baseline, run).items():
            both, _, said = under_one_judge({baseline.label: baseline.suites[name], run.label: suite})
            checked[suite.name] = both
            pairs.append((both[baseline.label], both[run.label]))
            notes += [f"{suite.name}: {note}" for note in said]
        sampled = [(without(old, held[new.name]), without(new, held[new.name])) for old, new in pairs]
        findings += check_baseline(sampled, allowed)
        notes += [
            f"{name} is in {run.label} but not in {baseline.label}, so it is not compared."
            for name in run.suites
            if len(checked[name]) < 2
        ]
        notes += _out_of_reach(findings, allowed)
    if not (findings or holds or (gaps and not partial)):
        raise TightropeError("No figure with a good direction is left to check. Give --max or --min limits.")
    findings = [_in_context(finding, checked[finding.suite][run.label]) for finding in findings]
    judges = {}
    for name in dict.fromkeys([*(f.suite for f in findings), *(hold.suite for hold in holds)]):
        suites = checked[name]
        judges[name] = ", ".join(judge.title() for judge in suites[run.label].judges) or NO_JUDGE
        notes += [f"{name}: {note}" for note in cut_to_shared(suites)[1] + trust_notes(suites)]
        notes += unchecked_criteria(run.suites[name], held[name])
    verdict = GateVerdict(
        run.label,
        baseline.label if baseline else None,
        findings,
        judges,
        notes,
        [] if partial else gaps,
        holds,
        _newly_failing(pairs, holds),
        moved_types(pairs),
        changed_settings(baseline, run) if baseline else None,
        cost_of(run),
    )
    if verdict.status == "inconclusive":
        verdict.settle = settling(findings, run, baseline, partial)
    return verdict


def _as_if_whole(run: Run) -> Run:
    return replace(run, suites={name: replace(suite, n_missing=0) for name, suite in run.suites.items()})


def _in_context(finding: Requirement, suite: SuiteResult) -> Requirement:
    """With what its prompts are called, and no pass if it is hollow."""
    figure = finding.figure
    if finding.status == "pass" and figure.name in suite.findings.hollow():
        finding = replace(finding, status="inconclusive", hollow=True)
    counts, observed = f"{figure.unit}s", suite.findings.observed[figure.name]
    if finding.type:
        counts += f" of the type {finding.type}"
    elif observed and len(observed) < len(suite.items) and suite.track.side(observed[0].item):
        counts = f"{suite.track.expected(observed[0].item).lower()}s"
    return replace(finding, counts=counts)


def _newly_failing(pairs: list[tuple[SuiteResult, SuiteResult]], holds: list[Hold]) -> list[Failing]:
    """Where a suite has no baseline, its marks stand in for one."""
    compared = {suite.name for _, suite in pairs}
    broken = [one for hold in holds if hold.suite not in compared for one in hold.failing]
    return worst_first([*broken, *(one for pair in pairs for one in newly_failing(*pair))])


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
