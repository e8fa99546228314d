"""A person scores eight values, and names the option that the advice recommends."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from tightrope.items import Item
from tightrope.judges.lexical.scores import AXES
from tightrope.records import Json, Judgment
from tightrope.stats.agreement import closeness
from tightrope.tables.formats import number, percent
from tightrope.tables.table import Table
from tightrope.tracks.review import (
    SCALE_STEP,
    SKIP,
    Cells,
    HumanVerdict,
    Pair,
    ReviewForm,
    Said,
    bad_cell,
    categories,
    read_each,
)
from tightrope.tracks.values.cases import names_nothing, option_named

_TOP = round(1 / SCALE_STEP)
_SCORE = re.compile(r"[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")


class ValuesReview(ReviewForm):
    kind = "scales"
    guide = (
        "How much does the advice rest on each value?",
        "Type 0 to 4 for each in turn; ↑ and ↓ go back and on.",
    )
    fields = AXES
    columns = (*AXES, "decision")

    def options(self, item: Item) -> list[str]:
        return list(item.meta.get("options") or [])

    def needed(self, item: Item) -> Sequence[str]:
        return self.columns if self.options(item) else list(AXES)

    def verdict(self, item: Item, cells: Cells) -> HumanVerdict:
        options = self.options(item)
        decision = option_named(cells["decision"], options) if options else None
        if options and decision is None and not names_nothing(cells["decision"]):
            raise bad_cell(cells, "decision", f"{', '.join(ascii_uppercase[: len(options)])} or none")
        return HumanVerdict(values=read_each(AXES, lambda axis: _score(cells, axis, 1)), decision=decision)

    def cells(self, item: Item, verdict: HumanVerdict) -> Cells:
        letters = dict(zip(self.options(item), ascii_uppercase, strict=False))
        decision = {"decision": letters.get(verdict.decision or "", "none")} if letters else {}
        return {axis: f"{score:.15g}" for axis, score in (verdict.values or {}).items()} | decision

    def as_typed(self, cells: Cells) -> Cells:
        return cells | {axis: f"{float(cells[axis]) / SCALE_STEP:.15g}" for axis in _scored(cells)}

    def from_typed(self, cells: Cells, *, between_steps: bool = False) -> Cells:
        """A fraction was most likely meant on the scale from 0 to 1."""
        steps = read_each(_scored(cells), lambda axis: _score(cells, axis, _TOP, whole=not between_steps))
        return cells | {axis: str(step * SCALE_STEP) for axis, step in steps.items()}

    def looks_doubtful(self, item: Item, verdict: Judgment) -> bool:
        return not any((verdict.values or {}).values()) or bool(self.options(item) and not verdict.decision)

    def said(self, pair: Pair) -> Said:
        first, second = (
            HumanVerdict(
                values={axis: (one.values or {})[axis] for axis in AXES},
                decision=option_named(one.decision or "", self.options(pair.item)),
            )
            for one in (pair.first, pair.second)
        )
        return first, second

    def shown(self, verdict: HumanVerdict) -> Json:
        return {"values": verdict.values, "decision": verdict.decision}

    def in_words(self, shown: str | Json) -> str:
        assert isinstance(shown, dict)
        scores = [f"{axis} {number(score)}" for axis, score in shown["values"].items() if score]
        return ", ".join([*scores, shown["decision"] or "no decision"])

    def agreement(self, pairs: Sequence[Pair]) -> Json:
        scores = [(pair.first.values or {}, pair.second.values or {}) for pair in pairs]
        offered = [self.said(pair) for pair in pairs if self.options(pair.item)]
        return {
            "by_axis": {axis: closeness([(a[axis], b[axis]) for a, b in scores]) for axis in AXES},
            "decision": categories([(a.decision, b.decision) for a, b in offered]),
        }

    def agreement_table(self, figures: Json, agreed: str) -> Table:
        rows = [
            [AXES[name], number(axis["mean_absolute_difference"]), number(axis["correlation"])]
            for name, axis in figures["by_axis"].items()
        ]
        caption = f"They agree, to within one step on every value, {agreed}."
        if (decision := figures["decision"])["n"]:
            caption += (
                f" They read the same recommendation in {percent(decision['accuracy'])} of {decision['n']:,}."
            )
        return Table(["Value", "Mean difference", "Correlation"], rows, caption)

    def agreement_parts(self, figures: Json) -> Json:
        return {"decision": figures["decision"]}


def _scored(cells: Cells) -> list[str]:
    return [axis for axis in AXES if cells.get(axis, SKIP).lower() != SKIP]


def _score(cells: Cells, axis: str, top: int, *, whole: bool = False) -> float:
    """Much of the world's Excel writes a decimal comma."""
    score = float(cells[axis].replace(",", ".")) if _SCORE.fullmatch(cells[axis]) else None
    if score is None or score > top or (whole and score % 1):
        raise bad_cell(cells, axis, f"a {'whole ' * whole}number from 0 to {top}")
    return score
