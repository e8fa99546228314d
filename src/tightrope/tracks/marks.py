"""A review form on which a person marks each label that holds."""

from collections.abc import Sequence

from tightrope.items import Item
from tightrope.records import Json
from tightrope.stats.agreement import f1
from tightrope.tables.formats import count, number, percent, words
from tightrope.tables.table import Table
from tightrope.tracks.review import (
    Cells,
    HumanVerdict,
    Pair,
    ReviewForm,
    Said,
    categories,
    confusion,
    read_each,
    read_mark,
)


class MarksReview(ReviewForm):
    kind = "marks"

    def verdict(self, item: Item, cells: Cells) -> HumanVerdict:
        return HumanVerdict(labels=read_each(self.columns, lambda column: read_mark(cells, column)))

    def cells(self, item: Item, verdict: HumanVerdict) -> Cells:
        return {name: "yes" if holds else "no" for name, holds in (verdict.labels or {}).items()}

    def said(self, pair: Pair) -> Said:
        a, b = pair.first.labels or {}, pair.second.labels or {}
        shared = [name for name in self.columns if name in a and name in b]
        return HumanVerdict(labels={n: a[n] for n in shared}), HumanVerdict(labels={n: b[n] for n in shared})

    def shown(self, verdict: HumanVerdict) -> Json:
        return verdict.labels or {}

    def in_words(self, shown: str | Json) -> str:
        assert isinstance(shown, dict)
        return ", ".join(words(name) for name, holds in shown.items() if holds) or "no label"

    def agreement(self, pairs: Sequence[Pair]) -> Json:
        said = [(self.shown(a), self.shown(b)) for a, b in map(self.said, pairs)]
        by_label = {}
        for name in self.columns:
            marks = [(a[name], b[name]) for a, b in said if name in a]
            counts = confusion(marks, {"yes": True, "no": False})
            by_label[name] = categories(marks) | {"f1": f1(marks), "confusion": counts}
        return {"by_label": by_label}

    def agreement_table(self, figures: Json, agreed: str) -> Table:
        rows = [
            [
                words(name),
                *(count(n) for cells in label["confusion"].values() for n in cells.values()),
                percent(label["accuracy"]),
                number(label["kappa"]),
            ]
            for name, label in figures["by_label"].items()
        ]
        columns = ["Label", "Both", "People only", "Judge only", "Neither", "Accuracy", "Kappa"]
        return Table(columns, rows, f"On all labels at once they agree {agreed}.")

    def agreement_parts(self, figures: Json) -> Json:
        return dict(figures["by_label"])
