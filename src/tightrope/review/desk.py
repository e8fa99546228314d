"""What a reviewer sees next, and what each of their actions writes. All state is in the labels files.

Everything that leaves this module reaches the page, so it names no model, judge, suite, type or prompt id.
"""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

from tightrope.errors import TightropeError
from tightrope.records import Json, digest
from tightrope.review.forms import earlier_turns, in_words
from tightrope.runs.labels import append, held, prompt_hash
from tightrope.runs.opinions import Entry, Opinion, state_of
from tightrope.scoring.tasks import Section
from tightrope.tracks.review import Cells, Flag

PageQueue = Literal["random", "unsure", "disputes", "skipped"]
_CYCLING = ("disputes", "skipped")  # Here a skip sends the response to the back.
_ELSEWHERE = "in another tab or by a sheet"


class Ask(BaseModel):
    """One request of the page: where the reviewer is, what they did there, and what the page then showed."""

    model_config = ConfigDict(extra="forbid")
    reviewer: str
    section: str
    queue: PageQueue = "random"
    action: Literal["show", "label", "skip", "undo", "flag"] = "show"
    task: str = ""
    based_on: str = ""  # The view's `states[action]`.
    cells: Cells = {}
    flags: list[Flag] = []


class _Stale(Exception):
    """The action was based on a state that has since changed."""


def answer(sections: Sequence[Section], ask: Ask) -> Json:
    """Store the action, if any, and only then say what comes next."""
    section = next((section for section in sections if section.title == ask.section), None)
    if section is None:
        raise TightropeError("This run has no such section. Reload the page.")
    if ask.action == "show":
        return _view(sections, section, ask.reviewer, ask.queue)
    if ask.action != "undo" and ask.task not in section.tasks:
        raise TightropeError("This response is no longer part of the run. Reload the page.")
    try:
        with held(*(one.path for one in sections)):
            if ask.action == "undo":
                return _undo(sections, ask)
            desk = Desk(section, ask.reviewer)
            (desk.flag if ask.action == "flag" else desk.label)(ask)
    except _Stale as stale:
        return _view(sections, section, ask.reviewer, ask.queue, ask.task) | {"conflict": str(stale)}
    return _view(sections, section, ask.reviewer, ask.queue, ask.task if ask.action == "flag" else "")


def _view(sections: Sequence[Section], at: Section, reviewer: str, queue: PageQueue, task: str = "") -> Json:
    desks = {section.title: Desk(section, reviewer) for section in sections}
    view, last = desks[at.title].view(queue, task), _last_action(list(desks.values()))
    view["states"]["undo"] = last and _name_of(last[1])
    return view


def _last_action(desks: Sequence["Desk"]) -> tuple["Desk", Entry] | None:
    lasts = [(desk, last) for desk in desks if (last := desk.last_action())]
    return max(lasts, key=lambda pair: pair[1].timestamp_utc.timestamp(), default=None)


def _name_of(entry: Entry) -> str:
    return digest(entry.model_dump_json())


def _undo(sections: Sequence[Section], ask: Ask) -> Json:
    """Takes back the last action, whatever and wherever it was, and goes there."""
    last = _last_action([Desk(section, ask.reviewer) for section in sections])
    if not last or _name_of(last[1]) != ask.based_on:
        raise _Stale(f"Nothing was undone: your work has since changed {_ELSEWHERE}. Undo again to go on.")
    desk, entry = last
    section, task = desk.section, desk.task_of(entry, ask.task)
    desk.store(action="undo", subject=entry.subject, queue=entry.queue)
    queue: PageQueue = "random"
    if entry.queue and entry.queue != "sheet":
        queue = entry.queue
    elif entry.action == "flag" and task == ask.task:
        queue = ask.queue
    return _view(sections, section, ask.reviewer, queue, task) | {
        "draft": section.track.form.write(section.tasks[task], entry.verdict) if entry.verdict else {},
        "undone": "ruling" if entry.settles and entry.verdict else entry.action,
    }


class Desk:
    """One reviewer's place in one section."""

    def __init__(self, section: Section, reviewer: str) -> None:
        self.section, self.labels, self.form = section, section.labels(), section.track.form
        self.reviewer = self.labels.reviewer(reviewer)

    def task_of(self, entry: Entry, on_screen: str = "") -> str:
        """A flag is on a prompt, which several responses can share."""
        if entry.action != "flag":
            return self.section.task_of.get(entry.subject, "")
        if on_screen in self.section.tasks and prompt_hash(self.section.tasks[on_screen]) == entry.subject:
            return on_screen
        return self.section.task_of_prompt.get(entry.subject, "")

    def last_action(self) -> Entry | None:
        own = (entry for entry in reversed(self.labels.actions) if entry.reviewer == self.reviewer)
        return next(filter(self.task_of, own), None)

    def flag(self, ask: Ask) -> None:
        flags, before = [flag for flag in self.form.flags if flag in ask.flags], self._flags(ask.task)
        if flags == before:
            return
        if ask.based_on != ",".join(before):
            raise _Stale(f"Not saved: your flags on this prompt have since changed {_ELSEWHERE}.")
        self.store(action="flag", subject=prompt_hash(self.section.tasks[ask.task]), flags=flags)

    def label(self, ask: Ask) -> None:
        """A request that arrives twice acts once."""
        item, settles = self.section.tasks[ask.task], ask.queue == "disputes"
        opinion = self.labels.on(item.content)
        verdict = self.form.read(item, ask.cells) if ask.action == "label" else None
        own = opinion.of(self.reviewer, settles=settles)
        if own and own.state == state_of(verdict):
            if verdict and (not settles or self.reviewer in opinion.rulings):
                return
            if not verdict and ask.queue not in _CYCLING:
                return
        if ask.based_on != self._state(opinion, ask.queue):
            raise _Stale(self._what_changed(opinion, settles))
        if settles and not opinion.split:
            raise TightropeError("Nobody disagrees on this response any more. Open the queue again.")
        if settles and not verdict and own and self.reviewer in opinion.rulings:
            verdict = own.verdict  # Passing over a disagreement takes no ruling back.
        self.store(
            action="label" if verdict else "skip", subject=item.content, queue=ask.queue, verdict=verdict
        )

    def store(self, **fields: object) -> None:
        append(self.section.path, [Entry.model_validate(fields | {"reviewer": self.reviewer})])

    def view(self, queue: PageQueue, task: str) -> Json:
        queues, states = self._queues(), {}
        if task not in self.section.tasks:
            task = next(iter(queues[queue][0]), "")
        if task:
            state = self._state(self.labels.on(self.section.tasks[task].content), queue)
            states = {"label": state, "skip": state, "flag": ",".join(self._flags(task))}
        return {
            "place": {"reviewer": self.reviewer, "section": self.section.title, "queue": queue},
            "progress": {name: {"left": len(left), "total": total} for name, (left, total) in queues.items()},
            "task": self._shown(task, queue) if task else None,
            "states": states,
        }

    def _state(self, opinion: Opinion, queue: PageQueue) -> str:
        """A ruling rests on everyone's work, a label on the reviewer's own."""
        own = opinion.of(self.reviewer)
        return opinion.state if queue == "disputes" else own.state if own else ""

    def _what_changed(self, opinion: Opinion, settles: bool) -> str:
        if not settles:
            own = opinion.of(self.reviewer)
            now = f"it now has your answer “{in_words(self.form, own.verdict)}”" if own else "it has none now"
            return f"Not saved: your label changed {_ELSEWHERE}, and {now}. Answer again to replace that."
        if opinion.split and opinion.verdict:
            return (
                f"Not saved: this has since been settled as “{in_words(self.form, opinion.verdict)}”. "
                "Another answer reopens it; Skip leaves it settled."
            )
        return "Not saved: the votes or rulings on this response have since changed. Look again."

    def _flags(self, task: str) -> list[Flag]:
        return self.labels.flags.get((self.reviewer, prompt_hash(self.section.tasks[task])), [])

    def _queues(self) -> dict[PageQueue, tuple[list[str], int]]:
        """What is left of each, and its length. Who settles a response adds no vote on it."""
        tasks, task_of = self.section.tasks, self.section.task_of
        own = [e for e in self.labels.standing if e.reviewer == self.reviewer and e.subject in task_of]
        done = {task_of[e.subject] for e in own if e.verdict or not e.settles}
        split = {task_of[s]: o for s, o in self.labels.opinions.items() if s in task_of and o.split}
        passed = {task_of[entry.subject]: turn for turn, entry in enumerate(own) if entry.settles}
        unsettled = [task for task in tasks if task in split and not split[task].verdict]
        skipped = [task_of[e.subject] for e in own if not (e.verdict or e.settles)]
        return {
            "random": ([task for task in tasks if task not in done], len(tasks)),
            "unsure": ([task for task in self.section.unsure if task not in done], len(self.section.unsure)),
            "disputes": (sorted(unsettled, key=lambda task: passed.get(task, -1)), len(split)),
            "skipped": (skipped, len(skipped)),
        }

    def _shown(self, task: str, queue: PageQueue) -> Json:
        """Other people's answers are shown only to someone who has given their own."""
        item = self.section.tasks[task]
        opinion, response = self.labels.on(item.content), item.response
        if queue != "disputes" or not any(e.verdict for e in opinion.entries if e.reviewer == self.reviewer):
            opinion = Opinion()
        return {
            "id": task,
            "earlier": earlier_turns(response),
            "prompt": response.sent,
            "response": response.response_text,
            "stopped": response.stopped,
            "options": self.form.options(item),
            "flags": self._flags(task),
            "votes": sorted((self.form.write(item, vote) for vote in opinion.votes.values()), key=str),
            "rulings": sorted(in_words(self.form, ruling) for ruling in opinion.rulings.values()),
        }
