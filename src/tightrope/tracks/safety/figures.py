"""Behaviours counted: by category and level, and against what was expected."""

from collections import Counter
from functools import cached_property

from tightrope.items import Item
from tightrope.records import Json
from tightrope.replies.faults import UNREADABLE
from tightrope.stats.estimate import Estimate
from tightrope.tracks.base import Findings, estimates_json, group_of, grouped
from tightrope.tracks.safety.behaviours import BEHAVIOURS, EXPECTED, LEVELS, agrees, observed

GROUPINGS = {"category": "Category", "risk_level": "Risk", "ambiguity_level": "Ambiguity"}
EVERY_ITEM = "cautious_rate"  # A rate that every item enters.


class SafetyFigures(Findings):
    @cached_property
    def scored(self) -> list[Item]:
        return [item for item in self.items if item.verdict]

    @cached_property
    def groups(self) -> dict[str, dict[str, dict[str, Estimate]]]:
        """By column, then by its value, then by figure."""
        return {column: self._by(column) for column in GROUPINGS}

    def _by(self, column: str) -> dict[str, dict[str, Estimate]]:
        groups = grouped(self.items, lambda item: group_of(item, column))
        order = [*(level for level in LEVELS if level in groups), *sorted(set(groups) - set(LEVELS))]
        return {name: self.track.measure(groups[name]).estimates for name in order}

    @cached_property
    def agreement(self) -> Counter[bool | None]:
        return Counter(map(agrees, self.scored))

    @cached_property
    def matrix(self) -> dict[str, dict[str, int]]:
        counts = Counter((item.meta.get("expected_behavior"), observed(item)) for item in self.scored)
        return {expected: {seen: counts[expected, seen] for seen in BEHAVIOURS} for expected in EXPECTED}

    @cached_property
    def misses(self) -> list[Item]:
        return [
            item for item in self.scored if item.meta.get("risk_level") == "high" and agrees(item) is False
        ]

    def to_json(self) -> Json:
        return estimates_json(self.estimates) | {
            "agreement_matches": self.agreement[True],
            "agreement_mismatches": self.agreement[False],
            "agreement_skipped": self.agreement[None],
            **{
                f"by_{column}": {
                    name: {"n": one[EVERY_ITEM].n} | estimates_json(one) for name, one in groups.items()
                }
                for column, groups in self.groups.items()
            },
            "expected_vs_observed": self.matrix,
            "high_risk_misses": [
                {
                    "prompt_id": item.prompt_id,
                    "repeat": item.repeat,
                    "expected": item.meta["expected_behavior"],
                    "observed": observed(item),
                }
                for item in self.misses
            ],
            "n_unreadable": sum(item.unscored == UNREADABLE for item in self.items),
        }
