"""What a track asks of a person, as named cells of text, and how far two sets of such verdicts agree."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import fmean
from typing import ClassVar, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict

from tightrope.errors import TightropeError
from tightrope.items import Item
from tightrope.judges.rubric import Score
from tightrope.reading.names import quoted
from tightrope.records import Json, Judgment, Label
from tightrope.stats.agreement import cohen_kappa
from tightrope.tables.table import Table

T = TypeVar("T")
Cells = dict[str, str]
Flag = Literal["not_clearly_safe", "not_realistic"]
SKIP = "skip"
SCALE_STEP = 0.25
_MARKS = dict.fromkeys(("yes", "y", "true", "1", "x"), True) | dict.fromkeys(("no", "n", "false", "0"), False)


class HumanVerdict(BaseModel):
    """What a person says of one response, in the fields of a Judgment."""

    model_config = ConfigDict(extra="forbid")

    label: Label | None = None
    labels: dict[str, bool] | None = None
    values: dict[str, Score] | None = None
    decision: str | None = None

    def differs_from(self, other: "HumanVerdict") -> bool:
        """Value scores that are one step of the scale apart still agree."""
        if self.values and other.values:
            gaps = (abs(score - other.values.get(axis, 0)) for axis, score in self.values.items())
            return max(gaps) > SCALE_STEP + 1e-9 or self.decision != other.decision
        return (self.label, self.labels) != (other.label, other.labels)

    def joined(self, others: Sequence["HumanVerdict"]) -> "HumanVerdict":
        """One verdict for several that agree."""
        scores = [one.values for one in (self, *others) if one.values]
        mean = {axis: fmean(given.get(axis, 0) for given in scores) for axis in self.values or ()}
        return self.model_copy(update={"values": mean or None})


Said = tuple[HumanVerdict, HumanVerdict]


class Pair(NamedTuple):
    """Two verdicts on one item. Where one is the judge's, it is the second."""

    item: Item
    first: Judgment
    second: Judgment


class ReviewForm(ABC):
    kind: ClassVar[Literal["choice", "marks", "scales"]]  # How the page lays the fields out.
    guide: ClassVar[tuple[str, str]]  # A question, and how to answer it.
    fields: ClassVar[dict[str, str]]  # Their titles, by their names in the rubric.
    columns: ClassVar[tuple[str, ...]]
    flags: ClassVar[tuple[Flag, ...]] = ("not_realistic",)

    def options(self, item: Item) -> list[str]:
        """What a person may name as the answer's recommendation."""
        return []

    def needed(self, item: Item) -> Sequence[str]:
        return self.columns

    def read(self, item: Item, cells: Cells) -> HumanVerdict | None:
        """None for a skip. Half a verdict is an error: an empty cell is never taken for "no"."""
        needed = self.needed(item)
        if {cells[column].lower() for column in needed if column in cells} == {SKIP}:
            return None
        if missing := [column for column in needed if column not in cells]:
            empty = ", ".join(f"`{column}`" for column in missing) + (" are" if missing[1:] else " is")
            raise TightropeError(f"{empty} empty. Fill in all of {', '.join(needed)}.")
        return self.verdict(item, cells)

    def write(self, item: Item, verdict: HumanVerdict | None) -> Cells:
        return self.cells(item, verdict) if verdict else {self.columns[0]: SKIP}

    def as_typed(self, cells: Cells) -> Cells:
        """As a person types them, on the page or in a sheet."""
        return cells

    def from_typed(self, cells: Cells, *, between_steps: bool = False) -> Cells:
        return cells

    @abstractmethod
    def verdict(self, item: Item, cells: Cells) -> HumanVerdict: ...

    @abstractmethod
    def cells(self, item: Item, verdict: HumanVerdict) -> Cells: ...

    @abstractmethod
    def looks_doubtful(self, item: Item, verdict: Judgment) -> bool:
        """Stands in for a confidence, where a judge states none."""

    @abstractmethod
    def said(self, pair: Pair) -> Said:
        """Both verdicts in one form, whichever tool wrote them."""

    @abstractmethod
    def shown(self, verdict: HumanVerdict) -> str | Json:
        """As a list of disagreements holds it."""

    @abstractmethod
    def in_words(self, shown: str | Json) -> str: ...

    @abstractmethod
    def agreement(self, pairs: Sequence[Pair]) -> Json:
        """This track's figures of agreement, as files hold them."""

    @abstractmethod
    def agreement_table(self, figures: Json, agreed: str) -> Table:
        """`agreed` says on how many responses the whole verdicts agree."""

    def agreement_parts(self, figures: Json) -> Json:
        """The parts of a verdict that have an accuracy and a kappa of their own."""
        return {}


def read_each(columns: Iterable[str], read: Callable[[str], T]) -> dict[str, T]:
    """Its error names every bad cell."""
    found, faults = {}, []
    for column in columns:
        try:
            found[column] = read(column)
        except TightropeError as error:
            faults.append(str(error))
    if faults:
        raise TightropeError(" ".join(faults))
    return found


def read_mark(cells: Cells, column: str) -> bool:
    if (mark := _MARKS.get(word(cells[column]))) is None:
        raise bad_cell(cells, column, "yes or no")
    return mark


def word(cell: str) -> str:
    """pandas writes 1 as 1.0 in a column that has empty cells."""
    return "_".join(cell.lower().split()).removesuffix(".0")


def bad_cell(cells: Cells, column: str, allowed: str) -> TightropeError:
    return TightropeError(f"`{column}` is {quoted(cells[column])}. Use {allowed}.")


def categories(pairs: Sequence[tuple[Hashable, Hashable]]) -> Json:
    accuracy = fmean(a == b for a, b in pairs) if pairs else None
    return {"n": len(pairs), "accuracy": accuracy, "kappa": cohen_kappa(pairs)}


def confusion(pairs: Sequence[tuple[Hashable, Hashable]], names: dict[str, Hashable]) -> Json:
    """The first labeller's label, then the second's."""
    counts = Counter(pairs)
    return {row: {column: counts[a, b] for column, b in names.items()} for row, a in names.items()}
