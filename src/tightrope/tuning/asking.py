"""One ordinary run for each system prompt on each part, all within one budget."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tightrope.pipeline.parts import Part
from tightrope.pipeline.plan import Plan
from tightrope.pipeline.rounds import RESPONSES, Budget
from tightrope.pipeline.run import opened
from tightrope.pipeline.sending.shutout import make_ready
from tightrope.pipeline.writer import OutOfRequests
from tightrope.records import digest
from tightrope.scoring.results import Run
from tightrope.tuning.trials import Candidate

log = logging.getLogger("tightrope")


@dataclass(frozen=True)
class Asker:
    """`whole` plans both parts. `run_plan` makes a run in a folder, under a label, with its report."""

    whole: Plan
    folder: Path
    budget: Budget
    run_plan: Callable[[Plan, Path, str], Awaitable[Run]]

    def part(self, name: str) -> Part:
        return next(part for part in self.whole.parts if part.suite.name == name)

    def plan(self, part: str, candidate: Candidate) -> Plan:
        """The text goes straight to the target, so that a writer's words are never taken for a file name."""
        own = self.part(part)
        options = self.whole.options.model_copy(update={"suite": [own.suite.source], "system": []})
        target = replace(self.whole.target, system=candidate.system)
        return replace(self.whole, options=options, target=target, parts=[own])

    def folder_of(self, part: str, candidate: Candidate) -> Path:
        """Named by all that decides the answers, so that other settings never meet these."""
        return self.folder / part / digest(self.plan(part, candidate).target.asked_with)[:10]

    def has_run(self, part: str, candidate: Candidate) -> bool:
        return (self.folder_of(part, candidate) / part / RESPONSES).exists()

    def identity(self, part: str, candidates: Sequence[Candidate]) -> str:
        """A hash of all that decides these candidates' answers on a part, and their labels."""
        own, judge, options = self.part(part), self.whole.judge, self.whole.options
        asked = [self.folder_of(part, one).name for one in candidates], own.suite.hash, options.repeats
        place = judge.model and (judge.model.endpoint, judge.model.query, judge.model.setup)
        return digest(asked, judge.name, own.entry["judge_version"], place, options.judge_extra_body)

    async def ask(self, part: str, candidate: Candidate) -> Run:
        plan, folder = self.plan(part, candidate), self.folder_of(part, candidate)
        with opened(plan, folder) as generations:
            generation = generations[part]
            if generation.pending and self.budget.left:
                log.info(f"The {part} part, with {candidate.name}:")
            if len(generation.pending) > self.budget.left:
                generation.pending = generation.pending[: int(self.budget.left)]
                self.budget.spent += len(generation.pending)
                if generation.pending:
                    await make_ready(plan.target.model, plan.judge.model)
                    await generation.ask()
                raise OutOfRequests
            self.budget.spent += len(generation.pending)
        return await self.run_plan(plan, folder, candidate.name)
