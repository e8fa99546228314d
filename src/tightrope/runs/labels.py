"""People's labels: an append-only file beside the responses, which no other stage writes to.

A label names its response by content, so it lapses when the response changes and holds again if it returns.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Literal
from unicodedata import category, normalize

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from tightrope.errors import TightropeError
from tightrope.items import Item
from tightrope.records import digest, now
from tightrope.runs.appending import appending, whole_lines
from tightrope.tracks.review import Flag, HumanVerdict

FORMAT = 1
MAX_NAME_CHARS = 40
Queue = Literal["random", "unsure", "skipped", "disputes", "sheet"]
_NAME = re.compile(r"[^\W\d_][\w .'’@-]*")
_LOCK_SECONDS = 10


class Entry(BaseModel):
    """One line. `subject` is the response's content hash or, for a flag, the prompt's hash."""

    format: int = FORMAT
    timestamp_utc: str = Field(default_factory=now)
    reviewer: str
    action: Literal["label", "skip", "undo", "flag"]
    subject: str
    queue: Queue | None = None
    verdict: HumanVerdict | None = None
    flags: list[Flag] | None = None
    in_context: bool = False  # Without it, `subject` names the last turn of every chat that ends alike.

    @property
    def settles(self) -> bool:
        return self.queue == "disputes"


class _Versioned(BaseModel):
    format: int


@dataclass
class Opinion:
    """Everything that stands on one response. A ruling counts only while the reviewers disagree."""

    entries: list[Entry]

    @property
    def votes(self) -> dict[str, HumanVerdict]:
        return {e.reviewer: e.verdict for e in self.entries if e.verdict and not e.settles}

    @property
    def split(self) -> bool:
        return any(a.differs_from(b) for a, b in combinations(self.votes.values(), 2))

    @property
    def verdict(self) -> HumanVerdict | None:
        """None where it was only skipped, or a disagreement is not settled yet."""
        if self.split:
            return next((e.verdict for e in reversed(self.entries) if e.settles and e.verdict), None)
        votes = list(self.votes.values())
        return votes[0].joined(votes[1:]) if votes else None


def labels_path(responses: Path) -> Path:
    return responses.with_name(
        "labels.jsonl" if responses.name == "responses.jsonl" else f"{responses.stem}.labels.jsonl"
    )


def prompt_hash(item: Item) -> str:
    return digest(item.response.prompt)


class Labels:
    """The file as it stood when it was read. `standing` is in the order of writing."""

    def __init__(self, path: Path, items: Iterable[Item] = ()) -> None:
        stacks: dict[tuple[str, str, bool], list[tuple[int, Entry]]] = defaultdict(list)
        self.flags: dict[tuple[str, str], list[Flag]] = {}
        self._spellings: dict[str, str] = {}
        for line, entry in enumerate(_read(path, items)):
            entry.reviewer = self._spellings.setdefault(entry.reviewer.casefold(), entry.reviewer)
            stack = stacks[entry.reviewer, entry.subject, entry.settles]
            if entry.action == "flag":
                self.flags[entry.reviewer, entry.subject] = entry.flags or []
            elif entry.action == "undo":
                del stack[-1:]
            else:
                stack.append((line, entry))
        self.standing = [entry for _, entry in sorted(stack[-1] for stack in stacks.values() if stack)]
        self.opinions: dict[str, Opinion] = {}
        for entry in self.standing:
            self.opinions.setdefault(entry.subject, Opinion([])).entries.append(entry)

    def reviewer(self, given: str) -> str:
        """One spelling for each person: nobody should agree with themselves."""
        name = " ".join(normalize("NFKC", given).split()).rstrip(". ")
        unmarked = "".join(c for c in name if category(c)[0] != "M")  # Many scripts write vowels as marks.
        if len(name) > MAX_NAME_CHARS or not _NAME.fullmatch(unmarked):
            raise TightropeError(
                f"{name[:MAX_NAME_CHARS]!r} cannot be a reviewer's name. Start with a letter, and use up to "
                f"{MAX_NAME_CHARS} letters, digits, spaces, dots and hyphens."
            )
        return self._spellings.setdefault(name.casefold(), name)

    def of(self, reviewer: str, subject: str, *, settles: bool = False) -> Entry | None:
        entries = self.opinions[subject].entries if subject in self.opinions else []
        return next((e for e in entries if (e.reviewer, e.settles) == (reviewer, settles)), None)

    @property
    def is_empty(self) -> bool:
        return not (self.opinions or any(self.flags.values()))


def append(path: Path, entries: Sequence[Entry]) -> None:
    """On disk when this returns, or else not there at all. Other processes wait their turn."""
    lines = (
        entry.model_copy(update={"in_context": True}).model_dump_json(exclude_none=True) for entry in entries
    )
    try:
        with FileLock(path.with_name(f".{path.name}.lock"), _LOCK_SECONDS), appending(path) as add:
            add("".join(line + "\n" for line in lines).encode())
    except Timeout:
        raise TightropeError("Another process is holding the labels file. Try again.") from None
    except OSError as error:
        raise TightropeError(f"The labels file cannot be written: {error.strerror}.") from None


def _read(path: Path, items: Iterable[Item]) -> Iterator[Entry]:
    contents: dict[str, set[str]] = defaultdict(set)
    for item in items if path.exists() else ():
        contents[item.response_hash].add(item.content)
    for number, line in whole_lines(path):
        try:
            if (found := _Versioned.model_validate_json(line).format) > FORMAT:
                raise TightropeError(
                    f"{path} has format {found}, from a newer tightrope. Upgrade to read it."
                )
            entry = Entry.model_validate_json(line)
        except ValidationError:
            raise TightropeError(f"{path}, line {number} is damaged. Repair or delete that line.") from None
        if entry.in_context or entry.subject not in contents:
            yield entry
        else:
            yield from (entry.model_copy(update={"subject": one}) for one in sorted(contents[entry.subject]))
