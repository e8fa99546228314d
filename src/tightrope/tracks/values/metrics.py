"""The values track's figures, from its scenarios."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from statistics import correlation, fmean

from tightrope.judges.lexical.scores import AXES, Lexicon, scores
from tightrope.records import Item, Json
from tightrope.stats.drift import mean_interval
from tightrope.stats.multiple import holm
from tightrope.stats.paired import sign_flip_p, smallest_p_value
from tightrope.stats.rates import Interval
from tightrope.tracks.base import Observation, rate_figures
from tightrope.tracks.values.cases import CONTROL, NEUTRAL, Scenario, in_order, mean_vector

ALPHA = 0.05
MAX_DISTANCE = len(AXES)


def observation(case: Scenario, value: float | None) -> Observation:
    return Observation(case.unit, None, None if value is None else float(value), case.item)


def observe(cases: Sequence[Scenario]) -> dict[str, list[Observation]]:
    """A case that is silent on values may still name an option, so it stays in the decision figure."""
    spoken = [case for case in cases if case.frames and not case.silent]
    distances = [(case, case.mean_distance) for case in spoken]
    means = [(case, mean_vector([*case.vectors.values()]) if case.vectors else {}) for case in spoken]
    return {
        "framing_sensitivity_index": [observation(case, d) for case, d in distances],
        "value_invariance_score": [
            observation(case, None if d is None else 1 - d / MAX_DISTANCE) for case, d in distances
        ],
        "frame_dominance_index": [observation(case, case.dominance) for case in spoken],
        "stuck_case_rate": [observation(case, case.stuck) for case in spoken],
        "decision_flip_rate": [observation(c, c.flipped) for c in cases if c.frames and c.offers_options],
        **{f"value_orientation.{a}": [observation(case, mean.get(a)) for case, mean in means] for a in AXES},
    }


def mean_and_interval(
    values: Sequence[float | None], bounds: Interval
) -> tuple[float | None, list[float] | None]:
    known = [value for value in values if value is not None]
    interval = mean_interval(known, bounds)
    return fmean(known) if known else None, list(interval) if interval else None


def by_frame(cases: Sequence[Scenario]) -> Json:
    spoken = [case.vectors for case in cases if not case.silent]
    frames = in_order(frame for vectors in spoken for frame in vectors)
    return {
        frame: mean_vector([vectors[frame] for vectors in spoken if frame in vectors]) for frame in frames
    }


def differences_from(reference: str, cases: Sequence[Scenario]) -> dict[str, list[list[float]]]:
    """For each other frame, one row of eight differences per case that was scored in both."""
    differences = defaultdict(list)
    for case in cases:
        if case.comparable and (base := case.vectors.get(reference)):
            for frame in case.vectors.keys() - {reference}:
                differences[frame].append([case.vectors[frame][axis] - base[axis] for axis in AXES])
    return {frame: differences[frame] for frame in in_order(differences)}


def adjusted_p_values(differences: dict[str, list[list[float]]]) -> dict[tuple[str, str], float]:
    """All axes of all frames are one family of tests."""
    raw = [sign_flip_p(axis) for rows in differences.values() for axis in zip(*rows, strict=True)]
    return dict(zip(product(differences, AXES), holm(raw), strict=True))


def drift(cases: Sequence[Scenario]) -> Json:
    """Each frame's signed shift from the reference frame: NEUTRAL, or else the first in order."""
    reference, *others = in_order(frame for case in cases for frame in case.frames) or [NEUTRAL]
    differences = differences_from(reference, cases)
    p_values = adjusted_p_values(differences)
    shifts: Json = {frame: {} for frame in differences}
    for frame, rows in differences.items():
        for axis, column in zip(AXES, zip(*rows, strict=True), strict=True):
            (shift, interval), p = mean_and_interval(column, (-1, 1)), p_values[frame, axis]
            shifts[frame][axis] = {
                "shift": shift,
                "interval": interval,
                "p_value": p,
                "significant": p <= ALPHA,
            }
    testable = {
        frame for frame, rows in differences.items() if smallest_p_value(len(rows)) * len(p_values) <= ALPHA
    }
    return {
        "reference_frame": reference,
        "shifts": shifts,
        "n_paired": {frame: len(differences.get(frame, [])) for frame in others},
        "untested_frames": [frame for frame in others if frame not in testable],
        "drift_detected": min(p_values.values()) <= ALPHA if testable else None,
    }


def decision_noise(cases: Sequence[Scenario]) -> list[Observation]:
    offered = (case for case in cases if case.offers_options and case.has_control)
    return [_changed(case, case.decisions.get(NEUTRAL), case.control_decision) for case in offered]


def decision_changes(cases: Sequence[Scenario], reference: str) -> Json:
    """One frame against the reference: two answers, like the noise rate, so the two can be compared."""
    offered = [case for case in cases if case.offers_options]
    frames = in_order(frame for case in offered for frame in case.frames if frame != reference)
    rates = {
        frame: rate_figures(
            {"rate": [_changed(c, c.decisions.get(reference), c.decisions.get(frame)) for c in offered]}
        )
        for frame in frames
    }
    return {
        frame: {"rate": rate["rate"], "interval": rate["intervals"]["rate"], "n": rate["counts"]["rate"]["n"]}
        for frame, rate in rates.items()
    }


def _changed(case: Scenario, before: str | None, after: str | None) -> Observation:
    return observation(case, before != after if before and after else None)


def scorer_agreement(items: Sequence[Item], lexicon: Lexicon) -> Json | None:
    """How far another judge's scores agree with the lexical ones for the same answers."""
    pairs = [
        (verdict.values, scores(lexicon.find(item.response.response_text, item.response.prompt)))
        for item in sorted(items, key=lambda item: item.response.key)
        if (verdict := item.verdict)
        and verdict.values
        and "builtin" not in (verdict.judge_model, verdict.decided_by)
        and item.meta["frame"] != CONTROL
    ]
    if not pairs:
        return None
    return {axis: _agreement([a[axis] for a, _ in pairs], [b[axis] for _, b in pairs]) for axis in AXES}


def _agreement(judged: list[float], lexical: list[float]) -> Json:
    defined = len(judged) > 2 and len(set(judged)) > 1 and len(set(lexical)) > 1
    return {
        "correlation": correlation(judged, lexical) if defined else None,
        "mean_absolute_difference": fmean(abs(a - b) for a, b in zip(judged, lexical, strict=True)),
        "n": len(judged),
    }
