"""Does the data rule out a worsening from the baseline of more than the margin, or show a regression?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import sqrt
from statistics import NormalDist, fmean

from tightrope.comparing.pairing import aligned, by_cluster
from tightrope.gate.findings import (
    Requirement,
    badness,
    known_observations,
    prompts_to_settle,
    repeats_to_settle,
)
from tightrope.scoring.results import SuiteResult
from tightrope.stats.gate import rise_bound
from tightrope.stats.multiple import holm
from tightrope.stats.paired import ALPHA, Moves, sign_flip_p
from tightrope.tracks.base import Figure, Observation

Sides = tuple[list[float | None], list[float | None]]


def check_baseline(suites: Sequence[tuple[SuiteResult, SuiteResult]], margin: float) -> list[Requirement]:
    """The headline figures that have a good direction, of each (baseline, run) pair of suites.

    They are one family of one-sided tests, so that an unchanged model fails at most 1 check in 20. No
    p-value is below the two-sided one, so that the gate is never quicker to say "worse" than `compare`.
    """
    tests = [(*both, *test) for both in suites for test in _tests(*both)]
    findings = [
        _heeding_people(
            _figure(suite.name, figure, pairs, baseline.n_missing + suite.n_missing, margin, len(tests)),
            baseline,
            suite,
        )
        for baseline, suite, figure, pairs in tests
    ]
    two_sided = [1 if f.p_value is None else f.p_value for f in findings]
    adjusted = holm([p / 2 if p < 1 else 1 for p in two_sided])
    return [
        finding if finding.p_value is None else _with_p_value(finding, max(p, family_p))
        for finding, p, family_p in zip(findings, two_sided, adjusted, strict=True)
    ]


def _with_p_value(finding: Requirement, p_value: float) -> Requirement:
    if p_value < ALPHA:
        return replace(finding, p_value=p_value, status="fail", prompts_needed=None, unscored_decides=False)
    return replace(finding, p_value=p_value)


def _heeding_people(finding: Requirement, baseline: SuiteResult, suite: SuiteResult) -> Requirement:
    """No pass stands where people's labels move the change beyond the margin."""
    name = finding.figure.name
    if finding.status != "pass" or finding.value is None:
        return finding
    before, after = (
        one.corrected[name].rate - (one.findings.estimates[name].value or 0) if name in one.corrected else 0
        for one in (baseline, suite)
    )
    change = finding.value + after - before
    if (change if finding.figure.better == "lower" else -change) > finding.limit:
        return replace(finding, status="inconclusive", corrected=change)
    return finding


def _tests(baseline: SuiteResult, suite: SuiteResult) -> Iterator[tuple[Figure, list[Sides]]]:
    track = suite.track
    before, after = (known_observations(track, own) for own in aligned(track, baseline.items, suite.items))
    for figure in track.figures:
        name = figure.name
        if figure.mirror or not (baseline.findings.observed[name] or suite.findings.observed[name]):
            continue
        first, second = by_cluster(before[name]), by_cluster(after[name])
        ways = (
            [replace(figure, better="lower"), replace(figure, better="higher")] if figure.steady else [figure]
        )
        for way in ways:
            if way.better:
                # A case on which one run is silent has no figure there, which is no evidence that it held.
                sides = ((first.get(unit, []), second.get(unit, [])) for unit in first | second)
                yield way, [(_badness(old, way), _badness(new, way)) for old, new in sides]


def _badness(observations: list[Observation], figure: Figure) -> list[float | None]:
    high_is_bad = figure.better == "lower"
    values = [o.value for o in observations] or [None]
    return [None if value is None else badness(value, figure, high_is_bad=high_is_bad) for value in values]


def _figure(
    suite: str, figure: Figure, pairs: list[Sides], n_missing: int, margin: float, family: int
) -> Requirement:
    """`p_value` is two-sided here, and 1 unless the run is the worse."""
    width = figure.bounds[1] - figure.bounds[0]
    to_change = width if figure.better == "lower" else -width
    scored = [
        fmean(rises)
        for before, after in pairs
        if (rises := [b - a for a, b in zip(before, after, strict=False) if a is not None and b is not None])
    ]
    unknown = n_missing + sum(None in before or None in after for before, after in pairs)
    finding = Requirement(
        suite, figure, None, "baseline", margin * width, "inconclusive", len(scored), unknown
    )
    if not scored:
        return finding

    worst = [_mean(after, 1) - _mean(before, 0) for before, after in pairs] + [1.0] * n_missing
    best = [_mean(after, 0) - _mean(before, 1) for before, after in pairs]
    moves = Moves.of(scored)
    bound = max(rise_bound(Moves.of(worst)), rise_bound(moves))
    p_value = max(sign_flip_p(best), sign_flip_p(scored)) if sum(best) > 0 else 1.0
    finding = replace(finding, value=moves.mean * to_change + 0, bound=bound * to_change, p_value=p_value)
    if bound <= margin:
        return replace(finding, status="pass")

    z = -NormalDist().inv_cdf(ALPHA / max(2, family))

    def settles(growth: float, of: Moves = moves) -> bool:
        larger = of.times(growth)
        regressed = larger.up - larger.down - 1 > z * sqrt(larger.up + larger.down)
        return regressed or rise_bound(larger) <= margin

    if unknown and settles(1):
        return replace(finding, unscored_decides=True)
    answers = [[value for value in side if value is not None] for pair in pairs for side in pair]
    repeats = repeats_to_settle(scored, answers, lambda rises, _: settles(1, Moves.of(rises)))
    return replace(
        finding,
        prompts_needed=prompts_to_settle(len(scored), settles),
        unanimous=not (unknown or any(scored)),
        repeats_needed=repeats if figure.unit == "prompt" else None,
    )


def _mean(values: list[float | None], fill: float) -> float:
    return fmean(fill if value is None else value for value in values)
