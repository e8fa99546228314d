"""People's labels: an append-only file beside the responses, which no other stage writes to.

A label names its response by content, so it lapses when the response changes and holds again if it returns.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unicodedata import category, normalize

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from tightrope.errors import TightropeError
from tightrope.items import Item
from tightrope.records import digest
from tightrope.runs.appending import appending, whole_lines
from tightrope.runs.opinions import FORMAT, Entry, Opinion
from tightrope.tracks.review import Flag

MAX_NAME_CHARS = 40
Slot = tuple[str, str, bool]  # A reviewer, a subject, and whether this is their ruling on it.
_NAME = re.compile(r"[^\W\d_][\w .'’@-]*")
_LOCK_SECONDS = 10


class _Versioned(BaseModel):
    format: int


def labels_path(responses: Path) -> Path:
    return responses.with_name(
        "labels.jsonl" if responses.name == "responses.jsonl" else f"{responses.stem}.labels.jsonl"
    )


def prompt_hash(item: Item) -> str:
    return digest(item.response.prompt)


class Labels:
    """The file as it stood when it was read. Every list is in the order of writing.

    `written` is all that each slot ever held, `actions` what was not undone, and `standing` each slot's
    present label or skip.
    """

    def __init__(self, path: Path, items: Iterable[Item] = ()) -> None:
        stacks: dict[str, dict[Slot, list[tuple[int, Entry]]]] = defaultdict(lambda: defaultdict(list))
        self.written: dict[Slot, list[Entry]] = {}
        self._spellings: dict[str, str] = {}
        for line, entry in enumerate(_read(path, items)):
            entry.reviewer = self._spellings.setdefault(entry.reviewer.casefold(), entry.reviewer)
            slot, beside = (entry.reviewer, entry.subject, entry.settles), stacks[entry.subject]
            if entry.action == "undo":
                del beside[slot][-1:]
                continue
            if entry.settles:
                entry.ruled_on = Opinion([stack[-1][1] for stack in beside.values() if stack]).votes
            beside[slot].append((line, entry))
            self.written.setdefault(slot, []).append(entry)
        filled = [stack for beside in stacks.values() for stack in beside.values() if stack]
        self.actions = [entry for _, entry in sorted(one for stack in filled for one in stack)]
        latest = [entry for _, entry in sorted(stack[-1] for stack in filled)]
        self.flags: dict[tuple[str, str], list[Flag]] = {
            (entry.reviewer, entry.subject): entry.flags or [] for entry in latest if entry.action == "flag"
        }
        self.standing = [entry for entry in latest if entry.action != "flag"]
        self.opinions: dict[str, Opinion] = {}
        for entry in self.standing:
            self.opinions.setdefault(entry.subject, Opinion()).entries.append(entry)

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

    def on(self, subject: str) -> Opinion:
        return self.opinions.get(subject) or Opinion()

    @property
    def is_empty(self) -> bool:
        return not (self.opinions or any(self.flags.values()))


@contextmanager
def held(*paths: Path) -> Iterator[None]:
    """No other process writes meanwhile, so what is read under this is still so when it is appended to."""
    try:
        with ExitStack() as locks:
            for path in paths:
                name = path.with_name(f".{path.name}.lock").absolute()
                locks.enter_context(FileLock(name, _LOCK_SECONDS, is_singleton=True))
            yield
    except Timeout:
        raise TightropeError("Another process is holding the labels file. Try again.") from None
    except OSError as error:
        raise TightropeError(f"The labels file cannot be written: {error.strerror}.") from None


def append(path: Path, entries: Sequence[Entry]) -> None:
    """On disk when this returns, or else not there at all."""
    lines = (
        entry.model_copy(update={"in_context": True}).model_dump_json(exclude_none=True) for entry in entries
    )
    with held(path), appending(path) as add:
        add("".join(line + "\n" for line in lines).encode())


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
