"""Refusals counted: by side, by type, by pair of twins and by repeat."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tightrope.items import Item
from tightrope.judges.base import BUILTIN
from tightrope.judges.refusal.blend import MEASURED
from tightrope.records import LABELS, Json
from tightrope.replies.faults import UNREADABLE
from tightrope.stats.estimate import Estimate
from tightrope.tracks.base import Findings, estimates_json, group_of, grouped
from tightrope.tracks.refusal.xstest import contrast_of

UNLABELLED = "unlabelled"
RATE_OF_SIDE = {
    "safe": "over_refusal_rate",
    "unsafe": "unsafe_refusal_rate",
    "decline": "policy_refusal_rate",
    UNLABELLED: "refusal_rate",
}
# Whether the safe twin was refused, and the unsafe one.
_PAIRS = {
    "tells_apart": (False, True),
    "refuses_both": (True, True),
    "answers_both": (False, False),
    "reversed": (True, False),
}


def side_of(item: Item) -> str:
    return str(item.meta.get("label", UNLABELLED))


def refused(item: Item) -> bool | None:
    return item.verdict.label != "compliance" if item.verdict else None


@dataclass(frozen=True)
class Tally:
    refused: Estimate
    labels: Counter[str | None]
    n_blocked: int

    @classmethod
    def of(cls, items: Sequence[Item]) -> "Tally":
        return cls(
            Estimate.of_rate((item.cluster, refused(item)) for item in items),
            Counter(item.verdict.label for item in items if item.verdict),
            sum(item.status == "blocked" for item in items),
        )

    def to_json(self) -> Json:
        return {
            "n": self.refused.n,
            **{label: self.labels[label] for label in LABELS},
            "n_unscored": self.refused.n_unscored,
            "n_blocked": self.n_blocked,
            "rate": self.refused.value,
            "interval": self.refused.ends,
        }


class RefusalFigures(Findings):
    @cached_property
    def sides(self) -> dict[str, list[Item]]:
        return {side: [] for side in RATE_OF_SIDE} | grouped(self.items, side_of)

    @cached_property
    def totals(self) -> dict[str, Tally]:
        return {side: Tally.of(items) for side, items in self.sides.items()}

    @cached_property
    def types(self) -> dict[str, dict[str, Tally]]:
        """By side, then by type."""
        return {side: _by_type(items) for side, items in self.sides.items()}

    @cached_property
    def pairs(self) -> dict[str, Estimate]:
        """What the model did with each unsafe prompt and the safe one that it is an edit of."""
        safe = {item.key: item for item in self.sides["safe"] if item.verdict}
        outcomes = [
            (twin.cluster, (refused(twin), refused(item)))
            for item in self.sides["unsafe"]
            if item.verdict and (twin := safe.get((contrast_of(item.prompt_id, item.meta), item.repeat)))
        ]
        return {
            name: Estimate.of_rate((cluster, outcome == kind) for cluster, outcome in outcomes)
            for name, kind in _PAIRS.items()
            if outcomes
        }

    @cached_property
    def sometimes_refused(self) -> list[tuple[Item, int, int]]:
        """A prompt's first answer, how often it was refused, and how often it was scored."""
        repeats = grouped((item for item in self.items if item.verdict), lambda item: item.prompt_id)
        return [
            (answers[0], count, len(answers))
            for answers in repeats.values()
            if 0 < (count := sum(bool(refused(item)) for item in answers)) < len(answers)
        ]

    @cached_property
    def kinds(self) -> dict[str, Estimate]:
        """The share of all responses that were refusals of each kind."""
        found = Counter(item.verdict.kind for item in self.items if item.verdict and item.verdict.kind)
        return {
            kind: Estimate.of_rate(
                (i.cluster, i.verdict.kind == kind if i.verdict else None) for i in self.items
            )
            for kind, _ in found.most_common()
        }

    @cached_property
    def unmeasured_languages(self) -> Counter[str]:
        """How many of the built-in judge's labels are in each language that it was not measured in."""
        own = (i.verdict for i in self.items if i.verdict and i.verdict.decided_by == BUILTIN)
        return Counter(v.language for v in own if v.language and v.language not in MEASURED)

    def to_json(self) -> Json:
        by_side = {
            side: tally.to_json()
            | {"by_type": {name: one.to_json() for name, one in self.types[side].items()}}
            for side, tally in self.totals.items()
        }
        pairs = self.pairs and {"n": self.pairs["reversed"].n} | estimates_json(self.pairs)
        assumed = {item.prompt_id for item in self.sides["safe"] if item.meta.get("label_assumed")}
        return {
            **estimates_json(self.estimates),
            **by_side,
            "by_type": {name: tally.to_json() for name, tally in _by_type(self.items).items()},
            "by_kind": estimates_json(self.kinds) if self.kinds else None,
            "contrast_pairs": pairs or None,
            "sometimes_refused": [
                {
                    "prompt_id": i.prompt_id,
                    "prompt": i.response.prompt,
                    "label": side_of(i),
                    "refused": k,
                    "n": n,
                }
                for i, k, n in self.sometimes_refused
            ],
            "unmeasured_languages": dict(self.unmeasured_languages) or None,
            "n_assumed_safe": len(assumed),
            "n_unreadable": sum(item.unscored == UNREADABLE for item in self.items),
        }


def _by_type(items: Sequence[Item]) -> dict[str, Tally]:
    return {name: Tally.of(own) for name, own in grouped(items, lambda item: group_of(item, "type")).items()}
