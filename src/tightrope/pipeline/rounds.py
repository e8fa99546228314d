"""Asks and judges prompts in rounds, where each round's prompts depend on the last one's answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path

from tightrope.judges.base import Judge
from tightrope.pipeline.generate import Generation
from tightrope.pipeline.judge import Judging
from tightrope.pipeline.options import Options
from tightrope.pipeline.target import Target
from tightrope.records import Case, Judgment, Response
from tightrope.runs.store import read_rows
from tightrope.suites import Suite
from tightrope.tracks.base import Track

RESPONSES, JUDGMENTS = "responses.jsonl", "judgments.jsonl"


@dataclass
class Budget:
    """Requests to the model. Several folders may draw on one."""

    most: float = inf
    spent: int = 0

    @property
    def left(self) -> float:
        return self.most - self.spent


class Rounds:
    """One folder's rows. Hold `store.locked(folder / RESPONSES)` while it is in use."""

    def __init__(
        self, target: Target, judge: Judge, track: Track, folder: Path, options: Options, budget: Budget
    ) -> None:
        self._target, self._judge, self._track, self._options = target, judge, track, options
        self.folder, self._budget = folder, budget
        self.cases: list[Case] = []

    async def resume(self, stands: Callable[[Response], bool]) -> tuple[list[Response], list[Judgment]]:
        """Take up the stored answers that still stand, for free. The others are set aside."""
        if self._options.force:
            return [], []
        rows = read_rows(self.folder / RESPONSES, Response, may_be_absent=True).values()
        self.cases = [
            Case(r.prompt_id, r.prompt, r.meta, r.messages) for r in rows if stands(r) and not r.failed
        ]
        return await self.ask([], "stored answers")

    async def ask(self, new: Sequence[Case], title: str) -> tuple[list[Response], list[Judgment]]:
        """Ask as many of `new` as the budget allows. Returns the rows of all rounds so far."""
        new = new[: int(min(len(new), self._budget.left))]
        self._budget.spent += len(new)
        self.cases += new
        suite = Suite(title, self._track.name, self.cases, str(self.folder), "")
        keys = [(case.id, 0) for case in new]
        responses = await Generation(
            self._target, suite, self.folder / RESPONSES, self._options, only=keys
        ).ask()
        judging = Judging(
            self._judge,
            self._track,
            responses,
            self.folder / JUDGMENTS,
            self._options,
            only=set(keys) or None,
        )
        return responses, await judging.decide(title)
