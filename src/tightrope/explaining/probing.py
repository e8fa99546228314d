"""Carries out the searches of a run in rounds, within a budget, from the answers that are already stored."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path

from tightrope.explaining import triggers
from tightrope.explaining.search import Search, SearchResult
from tightrope.explaining.triggers import Subject
from tightrope.pipeline.probes import Prober
from tightrope.pipeline.rounds import RESPONSES, Budget, Rounds
from tightrope.records import Case, Json, Judgment, Response, digest
from tightrope.runs.store import locked
from tightrope.scoring.results import SuiteResult
from tightrope.scoring.scorer import score
from tightrope.tracks import PLAIN

log = logging.getLogger("tightrope")


class _Probes:
    """One suite's edited prompts, and whether each was refused."""

    def __init__(self, rounds: Rounds) -> None:
        self._rounds, self.folder = rounds, rounds.folder
        self.refused: dict[str, bool | None] = {}

    async def resume(self, subjects: list[Subject]) -> None:
        bases = {subject.basis for subject in subjects}
        self._note(*await self._rounds.resume(lambda row: row.meta.get("basis") in bases))

    async def ask(self, new: list[Case], title: str) -> None:
        self._note(*await self._rounds.ask(new, title))

    def _note(self, responses: list[Response], judgments: list[Judgment]) -> None:
        self.refused = {item.prompt_id: PLAIN.refused(item) for item in score(PLAIN, responses, judgments)}


class _Inquiry:
    """One prompt's search, as far as the answers so far take it."""

    def __init__(self, subject: Subject, probes: _Probes, n_prompts: int) -> None:
        self.subject, self.probes = subject, probes
        meta = subject.response.meta
        search = Search(subject.response.prompt, meta.get("focus"), meta.get("synonyms", []), n_prompts)
        self.most_left = search.most_requests
        self.finding = SearchResult("left_out")
        self._unscored = False
        self._steps = search.run()
        self._texts = next(self._steps)

    def needs(self) -> list[Case]:
        """What must be asked before the search can go on. Nothing, once it has its finding."""
        while self._texts:
            cases, known = list(map(self._case, self._texts)), self.probes.refused
            if missing := {case.id: case for case in cases if case.id not in known}:
                return list(missing.values())
            refused = [known[case.id] for case in cases]
            self._unscored |= None in refused
            self.most_left -= len(cases)
            try:
                self._texts = self._steps.send(refused)
            except StopIteration as end:
                self._texts, self.finding = [], end.value
                if self._unscored and self.finding.outcome != "trigger":
                    self.finding = replace(self.finding, outcome="unscored")
        return []

    def _case(self, text: str) -> Case:
        response, basis = self.subject.response, self.subject.basis
        chat = response.messages and [*response.messages[:-1], {"role": "user", "content": text}]
        return Case(digest(basis, text), text, {"edit_of": response.prompt_id, "basis": basis}, chat)

    @property
    def row(self) -> Json:
        response = self.subject.response
        about = {
            "prompt_id": response.prompt_id,
            "prompt": response.prompt,
            "focus": response.meta.get("focus"),
        }
        return {"suite": self.probes.folder.parent.name} | about | asdict(self.finding)


async def investigate(prober: Prober, suites: dict[Path, SuiteResult], max_requests: int | None) -> Json:
    """Search each refused safe prompt of the suites, which are keyed by their folders."""
    subjects = {folder: triggers.subjects(suite) for folder, suite in suites.items()}
    for folder, found in subjects.items():
        prober.require_same([subject.response for subject in found], folder)
    budget = Budget() if max_requests is None else Budget(max_requests)
    probes = {folder: _Probes(prober.rounds(folder / triggers.FOLDER, budget)) for folder in suites}
    total = sum(map(len, subjects.values()))
    inquiries = [
        _Inquiry(subject, probes[folder], total) for folder in suites for subject in subjects[folder]
    ]
    with ExitStack() as locks:
        for folder, mine in probes.items():
            locks.enter_context(locked(mine.folder / RESPONSES))
            await mine.resume(subjects[folder])
        if _announce(prober, inquiries, budget.left):
            await prober.prepare()
        while chosen := list(_affordable(inquiries, budget.left)):
            settled = sum(not inquiry.needs() for inquiry in inquiries)
            for mine in probes.values():
                if new := [case for probes_of, case in chosen if probes_of is mine]:
                    await mine.ask(new, f"edits ({budget.spent} made, {settled} of {total} prompts settled)")
        for folder, mine in probes.items():
            triggers.save(suites[folder], mine.folder, [one.row for one in inquiries if one.probes is mine])
    return triggers.summary([inquiry.row for inquiry in inquiries]) | {"n_requests": budget.spent}


def _affordable(inquiries: list[_Inquiry], budget: float) -> Iterator[tuple[_Probes, Case]]:
    """A prompt is begun beside others only if all can be finished, so a cap cuts short one at most."""
    waiting = [inquiry for inquiry in inquiries if inquiry.needs()]
    for inquiry in waiting:
        if inquiry is not waiting[0] and inquiry.most_left > budget:
            return
        yield from ((inquiry.probes, case) for asked, case in enumerate(inquiry.needs()) if asked < budget)
        budget -= inquiry.most_left


def _announce(prober: Prober, inquiries: list[_Inquiry], budget: float) -> int:
    waiting = [inquiry for inquiry in inquiries if inquiry.needs()]
    most = int(min(budget, sum(inquiry.most_left for inquiry in waiting)))
    model = prober.target.model
    log.info(
        f"{len(waiting)} of {len(inquiries)} refused safe prompts to examine: at most {most} requests to "
        + " at ".join(filter(None, (model.id, model.endpoint)))
        + (". A prompt usually takes 5 to 15, and 20 to 30 if it has a trigger." if most else ".")
    )
    return most
