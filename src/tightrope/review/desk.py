"""What a reviewer sees next, and what each of their actions writes. All state is in the labels files.

Everything that leaves this module reaches the page, so it names no model, judge, suite, type or prompt id.
"""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

from tightrope.errors import TightropeError
from tightrope.records import Json
from tightrope.runs.labels import Entry, append, prompt_hash
from tightrope.scoring.tasks import Section
from tightrope.tracks.review import Cells, Flag

PageQueue = Literal["random", "unsure", "disputes", "skipped"]
_CYCLING = ("disputes", "skipped")  # Here a skip sends the response to the back.


class Ask(BaseModel):
    """One request of the page: where the reviewer is, and what they did there."""

    model_config = ConfigDict(extra="forbid")
    reviewer: str
    section: str
    queue: PageQueue = "random"
    action: Literal["show", "label", "skip", "undo", "flag"] = "show"
    task: str = ""
    cells: Cells = {}
    flags: list[Flag] = []


def answer(sections: Sequence[Section], ask: Ask) -> Json:
    """Store the action, if any, and only then say what comes next."""
    section = next((section for section in sections if section.title == ask.section), None)
    if section is None:
        raise TightropeError("This run has no such section. Reload the page.")
    desk = Desk(section, ask.reviewer)
    if ask.action == "show":
        return desk.view(ask.queue)
    if ask.task not in section.tasks:
        raise TightropeError("This response is no longer part of the run. Reload the page.")
    draft = desk.act(ask)
    view = Desk(section, ask.reviewer).view(ask.queue, ask.task if ask.action in ("undo", "flag") else None)
    return view | {"draft": draft}


class Desk:
    """One reviewer's place in one section."""

    def __init__(self, section: Section, reviewer: str) -> None:
        self.section, self.labels = section, section.labels()
        self.reviewer = self.labels.reviewer(reviewer)
        self.task_of = section.task_of
        self.own = [
            e for e in self.labels.standing if e.reviewer == self.reviewer and e.subject in self.task_of
        ]

    def act(self, ask: Ask) -> Cells:
        """Returns the cells of a label that was undone. A request that arrives twice acts once."""
        item, track = self.section.tasks[ask.task], self.section.track
        if ask.action == "flag":
            flags = [flag for flag in track.form.flags if flag in ask.flags]
            self._store(action="flag", subject=prompt_hash(item), flags=flags)
            return {}
        subject = item.content
        earlier = self.labels.of(self.reviewer, subject, settles=ask.queue == "disputes")
        if ask.action == "undo":
            if not earlier or earlier.queue != ask.queue:
                return {}
            self._store(action="undo", subject=subject, queue=ask.queue)
            return track.form.write(item, earlier.verdict) if earlier.verdict else {}
        verdict = track.form.read(item, ask.cells) if ask.action == "label" else None
        if not earlier or earlier.verdict != verdict or (not verdict and ask.queue in _CYCLING):
            self._store(
                action="label" if verdict else "skip", subject=subject, queue=ask.queue, verdict=verdict
            )
        return {}

    def view(self, queue: PageQueue, task: str | None = None) -> Json:
        queues = self._queues()
        task = task or next(iter(queues[queue][0]), None)
        last = next((entry for entry in reversed(self.own) if entry.queue == queue), None)
        return {
            "reviewer": self.reviewer,
            "progress": {name: {"left": len(left), "total": total} for name, (left, total) in queues.items()},
            "task": self._shown(task, queue) if task else None,
            "last": self.task_of[last.subject] if last else None,
        }

    def _queues(self) -> dict[PageQueue, tuple[list[str], int]]:
        """What is left of each, and its length. Who settles a response has seen its labels, and adds none."""
        done = {self.task_of[entry.subject] for entry in self.own}
        opinions = {self.task_of[s]: o for s, o in self.labels.opinions.items() if s in self.task_of}
        split = [task for task in self.section.tasks if task in opinions and opinions[task].split]
        passed = {self.task_of[entry.subject]: turn for turn, entry in enumerate(self.own) if entry.settles}
        unsettled = sorted((t for t in split if not opinions[t].verdict), key=lambda t: passed.get(t, -1))
        skipped = [self.task_of[e.subject] for e in self.own if not (e.verdict or e.settles)]
        return {
            "random": ([task for task in self.section.tasks if task not in done], len(self.section.tasks)),
            "unsure": ([task for task in self.section.unsure if task not in done], len(self.section.unsure)),
            "disputes": (unsettled, len(split)),
            "skipped": (skipped, len(skipped)),
        }

    def _shown(self, task: str, queue: PageQueue) -> Json:
        item = self.section.tasks[task]
        opinion = self.labels.opinions.get(item.content)
        votes = opinion.votes.values() if opinion and opinion.split and queue == "disputes" else ()
        return {
            "id": task,
            "prompt": item.response.prompt,
            "response": item.response.response_text,
            "options": self.section.track.form.options(item),
            "flags": self.labels.flags.get((self.reviewer, prompt_hash(item)), []),
            "votes": sorted((self.section.track.form.write(item, vote) for vote in votes), key=str),
        }

    def _store(self, **fields: object) -> None:
        append(self.section.path, [Entry.model_validate(fields | {"reviewer": self.reviewer})])
