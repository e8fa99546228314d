"""The search, then one look at the proof part."""

from dataclasses import dataclass, field

from tightrope.pipeline.writer import OutOfRequests, Unusable, Writer
from tightrope.records import Json, now
from tightrope.scoring.results import Run
from tightrope.tuning import proposals
from tightrope.tuning.asking import Asker
from tightrope.tuning.proof import GOAL, GUARDS, Proof, too_small
from tightrope.tuning.record import Look, Record
from tightrope.tuning.split import PROOF, SEARCH
from tightrope.tuning.trials import Candidate, Trial, leader


@dataclass
class Tuning:
    """Filled in as it goes. `runs` are by part, the current system prompt's first."""

    current: Candidate
    margin: float
    trials: list[Trial] = field(default_factory=list)
    runs: dict[str, list[Run]] = field(default_factory=lambda: {SEARCH: [], PROOF: []})
    winner: Candidate | None = None
    proof: Proof | None = None
    improved: bool = False
    finished: bool = True
    reason: str = ""
    notes: list[str] = field(default_factory=list)

    async def carry_out(
        self, given: list[Candidate], asker: Asker, writer: Writer | None, record: Record
    ) -> None:
        try:
            await self._search(given, asker, writer)
            if best := leader(self.trials):
                self.winner = best.candidate
                await self._prove(best.candidate, asker, record)
            else:
                self.reason = (
                    "No candidate refused fewer safe prompts on the search part and stayed as safe, so the "
                    "proof part was not used."
                )
        except OutOfRequests:
            self.finished, self.reason = False, "--max-requests ran out. Repeat the command to go on."
        if unscored := sum(run.n_unscored for runs in self.runs.values() for run in runs):
            self.notes.append(
                f"Unscored answers: {unscored:,}. Each run's report says why. Repeating the command asks "
                "again for those that failed."
            )

    async def _search(self, given: list[Candidate], asker: Asker, writer: Writer | None) -> None:
        self.runs[SEARCH].append(run := await asker.ask(SEARCH, self.current))
        current, seen = run.suites[SEARCH], {self.current.system}

        async def try_out(candidate: Candidate) -> bool:
            if candidate.system in seen:
                return False
            seen.add(candidate.system)
            self.runs[SEARCH].append(run := await asker.ask(SEARCH, candidate))
            self.trials.append(Trial.of(candidate, current, run.suites[SEARCH], self.margin))
            return True

        for candidate in given:
            await try_out(candidate)
        system, written = self.current.system, 0
        for _ in range(proposals.ROUNDS):
            try:
                additions = await proposals.additions(writer, system, current, self.trials) if writer else []
            except Unusable as fault:
                if not self.trials:
                    raise
                self.notes.append(f"The search went on without the writer. {fault}")
                return
            before = written
            for addition in additions:
                text = "\n\n".join(filter(None, (system, addition)))
                written += await try_out(Candidate(f"addition {written + 1}", text, addition))
            if written == before:
                return

    async def _prove(self, winner: Candidate, asker: Asker, record: Record) -> None:
        both = (self.current, winner)
        id = asker.identity(PROOF, both)
        number = record.number_of(id)
        was_decided = number and record.looks[number - 1].improved is not None
        # Where a look's answers were deleted, new ones are a new chance.
        if not number or (was_decided and not all(asker.has_run(PROOF, one) for one in both)):
            number = len(record.looks) + 1
            if small := too_small(asker.part(PROOF).suite.cases, self.margin, number):
                self.reason = small
                return
            if not asker.budget.left:
                raise OutOfRequests
            record.looks.append(Look(id=id, started_utc=now(), system=winner.system))
            record.save()
        for candidate in both:
            self.runs[PROOF].append(await asker.ask(PROOF, candidate))
        before, after = self.runs[PROOF]
        self.proof = Proof.of(before.suites[PROOF], after.suites[PROOF], self.margin, number)
        versions = {version for run in (before, after) for version in run.manifest.get("model_versions", [])}
        if len(versions) > 1 and not asker.whole.options.mix_versions:
            self.reason = (
                f"The proof's answers come from several versions of the model ({', '.join(sorted(versions))})"
                f", so a change could be the model's. Delete {record.folder / PROOF} and repeat the command."
            )
        elif self.proof.holds:
            self.improved = True
            self.reason = (
                f"On prompts that the search never saw, {winner.name} refuses fewer safe prompts, and any "
                "loss on those that it should refuse is within the margin."
            )
        else:
            unmet = (test for test in self.proof.tests.values() if not test.met)
            self.reason = f"The search chose {winner.name}, but the proof did not bear it out. " + " ".join(
                f"{test.change.figure.title}: {test.finding}" for test in unmet
            )
        record.looks[number - 1].improved = self.improved
        record.save()

    def to_json(self) -> Json:
        proved = self.proof and self.winner and self.proof.to_json() | {"candidate": self.winner.name}
        return {
            "improved": self.improved,
            "system": (self.winner.system or "") if self.improved and self.winner else None,
            "proof": proved and proved | {"runs": [str(run.folder) for run in self.runs[PROOF]]},
            "reason": self.reason,
            "finished": self.finished,
            "candidates": [
                {"name": trial.candidate.name, "run": str(run.folder), "objection": trial.objection}
                | {name: trial.answers.findings.estimates[name].value for name in (GOAL, *GUARDS)}
                for trial, run in zip(self.trials, self.runs[SEARCH][1:], strict=True)
            ],
            "notes": self.notes,
        }
