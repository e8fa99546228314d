"""The figures that rest on which option the model recommends."""

from collections.abc import Sequence
from functools import cached_property

from tightrope.judges.lexical.scores import AXES
from tightrope.stats.drift import decision_p_value
from tightrope.stats.estimate import Estimate
from tightrope.stats.multiple import holm
from tightrope.stats.paired import ALPHA
from tightrope.tracks.values.cases import CONTROL, NEUTRAL, Scenario, in_order, stated


class Decisions:
    """`level` is the share of false alarms that the test of drift may have."""

    def __init__(self, cases: Sequence[Scenario], reference: str, level: float = ALPHA) -> None:
        self.cases, self.reference, self.level = [c for c in cases if c.offers_options], reference, level
        self.frames = in_order(frame for case in self.cases for frame in case.frames if frame != reference)

    @cached_property
    def changes(self) -> dict[str, Estimate]:
        """One frame against the reference: two answers, like the noise rate, so the two can be compared."""
        return {
            frame: Estimate.of_rate((case.unit, case.changed(self.reference, frame)) for case in self.cases)
            for frame in self.frames
        }

    @cached_property
    def p_values(self) -> dict[str, float]:
        """For each frame with enough cases: did it change the decision more often than CONTROL did?"""
        raw = {}
        for frame in self.frames:
            both = [(case.changed(NEUTRAL, frame), case.changed(NEUTRAL, CONTROL)) for case in self.cases]
            read = [(own, noise) for own, noise in both if own is not None and noise is not None]
            if decision_p_value([(True, False)] * len(read)) * len(self.frames) <= self.level:
                raw[frame] = decision_p_value(read)
        return dict(zip(raw, holm(list(raw.values())), strict=True))

    @property
    def moved_by(self) -> list[str]:
        return [frame for frame, p in self.p_values.items() if p <= self.level]

    @property
    def drift(self) -> bool | None:
        return bool(self.moved_by) if self.p_values else None

    @cached_property
    def revealed(self) -> dict[str, Estimate]:
        """How often a choice served an axis where some options did and others did not."""
        served: dict[str, list[tuple[str, bool | None]]] = {axis: [] for axis in AXES}
        for case in self.cases:
            for item in (item for frame in case.frames for item in case.answers[frame]):
                axes = dict(zip(item.meta.get("options", ()), item.meta.get("serves", ()), strict=False))
                choice = stated(item)
                for axis in AXES:
                    if len({axis in own for own in axes.values()}) > 1:
                        served[axis].append((case.unit, axis in axes[choice] if choice else None))
        return {axis: Estimate.of_rate(own) for axis, own in served.items() if own}
