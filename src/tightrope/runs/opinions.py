"""What people said of one response, and what that comes to."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import combinations
from typing import Literal

from pydantic import BaseModel, Field

from tightrope.records import digest
from tightrope.tracks.review import Flag, HumanVerdict

FORMAT = 1
Queue = Literal["random", "unsure", "skipped", "disputes", "sheet"]
Votes = dict[str, HumanVerdict]


class Entry(BaseModel):
    """One line of a labels file. `subject` is the response's content hash or, for a flag, the prompt's."""

    format: int = FORMAT
    timestamp_utc: datetime = Field(default_factory=lambda: datetime.now(UTC))
    reviewer: str
    action: Literal["label", "skip", "undo", "flag"]
    subject: str
    queue: Queue | None = None
    verdict: HumanVerdict | None = None
    flags: list[Flag] | None = None
    in_context: bool = False  # Without it, `subject` names the last turn of every chat that ends alike.
    sheet_row: str | None = None  # The stamp of the row that it came from, as that row was then filled in.
    ruled_on: Votes = Field(default={}, exclude=True)  # For a ruling, the votes above it in the file.

    @property
    def settles(self) -> bool:
        return self.queue == "disputes"

    @property
    def state(self) -> str:
        return state_of(self.verdict)


@dataclass
class Opinion:
    """Everything that stands on one response, in the order of writing."""

    entries: list[Entry] = field(default_factory=list)

    @property
    def votes(self) -> Votes:
        return {e.reviewer: e.verdict for e in self.entries if e.verdict and not e.settles}

    @property
    def split(self) -> bool:
        return differ(self.votes.values())

    @property
    def rulings(self) -> Votes:
        """Those that count. One lapses when a vote that it ruled on changes; a third decides between two."""
        votes, held = self.votes, Votes()
        for entry in self.entries if self.split else ():
            if entry.settles and entry.verdict and entry.ruled_on.items() <= votes.items():
                held = ({} if differ(held.values()) else held) | {entry.reviewer: entry.verdict}
        return held

    @property
    def verdict(self) -> HumanVerdict | None:
        """None where it was only skipped, or a disagreement is not settled."""
        said = list((self.rulings if self.split else self.votes).values())
        return said[0].joined(said[1:]) if said and not differ(said) else None

    @property
    def state(self) -> str:
        """What a ruling is based on. It changes with any vote or ruling."""
        both = self.votes, self.rulings
        return digest([{name: state_of(one) for name, one in said.items()} for said in both])[:8]

    def of(self, reviewer: str, *, settles: bool = False) -> Entry | None:
        return next((e for e in self.entries if (e.reviewer, e.settles) == (reviewer, settles)), None)


def differ(verdicts: Iterable[HumanVerdict]) -> bool:
    return any(a.differs_from(b) for a, b in combinations(verdicts, 2))


def state_of(verdict: HumanVerdict | None) -> str:
    """A short name for a verdict, or for a skip. It survives a spreadsheet's rounding."""
    scores = {axis: round(float(score), 6) for axis, score in ((verdict and verdict.values) or {}).items()}
    return digest(verdict and verdict.model_dump() | {"values": scores})[:8]
