"""Asks and judges the parts of a run that do not wait for each other, in the order that is quickest."""

import asyncio
from collections.abc import Coroutine, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from tightrope.judges.choice import Builtin
from tightrope.pipeline.ahead import WORTH_A_PROCESS, Ahead
from tightrope.pipeline.generate import Generation
from tightrope.pipeline.judge import Judging, judged_in_memory
from tightrope.pipeline.parts import Part
from tightrope.pipeline.plan import Plan
from tightrope.pipeline.progress import progress
from tightrope.pipeline.totals import tally
from tightrope.records import Json, Response
from tightrope.runs.store import read_rows, write_rows

T = TypeVar("T")


async def ask_and_judge(
    plan: Plan, parts: list[Part], folder: Path, generations: dict[str, Generation]
) -> dict[str, Json]:
    """Each part's tally."""
    works = (_Work(plan, part, folder, generations.pop(part.suite.name, None)) for part in parts)
    if plan.options.batch:  # A batch can take a day, so all suites wait together.
        tallies = await _together(work.whole() for work in works)
    elif plan.target.model.runs_here:
        tallies = await _sharing_batches(plan, list(works))
    else:  # Live requests share one rate limit.
        tallies = [await work.whole() for work in works]
    return {part.suite.name: own for part, own in zip(parts, tallies, strict=True)}


class _Work:
    def __init__(self, plan: Plan, part: Part, folder: Path, generation: Generation | None) -> None:
        self._options, self._part = plan.options, part
        self._path = folder / part.suite.name / "responses.jsonl"
        self._is_judged = not plan.options.no_judge or part.track.always_judged
        self._judge = Builtin() if plan.options.no_judge else plan.judge
        self._planned: Json = {}
        self._copied: list[Response] = []
        if part.after:
            first = read_rows(folder / part.after.suite.name / self._path.name, Response, may_be_absent=True)
            if generation:
                suite, versions = part.following(first), generation.versions
                generation = Generation(plan.target, suite, self._path, plan.options, versions=versions)
                self._planned = {"prompts": len(suite.cases), "requests": len(generation.fingerprints)}
            else:  # A rider's folder holds a copy of the answers. They were paid for once.
                self._copied = [replace(row, usage=None) for row in first.values()]
                write_rows(self._path, self._copied)
        self.generation = generation

    async def whole(self) -> Json:
        """A judge that needs no model works while the answers come in."""
        if not self.generation:
            return await self.judge()
        is_free = self._is_judged and not self._judge.model
        if self._options.batch or not is_free or len(self.generation.pending) < WORTH_A_PROCESS:
            await self.generation.ask()
            return await self.judge()
        with closing(Ahead(partial(judged_in_memory, self._judge, self._part.track))) as ahead:
            self.generation.on_answer = ahead.add
            await self.generation.ask()
            return await self.judge(ahead)

    async def judge(self, ahead: Ahead | None = None) -> Json:
        responses = self.generation.file.ordered() if self.generation else self._copied
        judgments = []
        if self._is_judged:
            path = self._path.with_name("judgments.jsonl")
            judging = Judging(self._judge, self._part.track, responses, path, self._options)
            judgments = await judging.decide(self._part.suite.name, ahead)
        return tally(responses, judgments) | self._planned


async def _sharing_batches(plan: Plan, works: list[_Work]) -> list[Json]:
    model, generations = plan.target.model, [work.generation for work in works if work.generation]
    requests = [generation.request(key) for generation in generations for key in generation.pending]
    with progress("Asking", len(requests), model.share_done(requests)) as advance:
        await _together(generation.ask(advance) for generation in generations)
    model.unload()  # The judge gets its memory.
    return [await work.judge() for work in works]


async def _together(jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
