"""People's labels: an append-only file beside the responses, which no other stage writes to.

A label names its response by content, so it lapses when the response changes and holds again if it returns.
"""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal
from unicodedata import category, normalize

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tightrope.errors import TightropeError
from tightrope.judges.choice import HUMAN
from tightrope.records import Judgment, Label, Response, digest, now
from tightrope.tracks.safety.track import SafetyLabels
from tightrope.tracks.values.track import AXES, ValueScores

FORMAT = 1
SCALE_STEP = 0.25
MAX_NAME_CHARS = 40
Queue = Literal["random", "unsure", "skipped", "disputes", "sheet"]
Flag = Literal["not_clearly_safe", "not_realistic"]
_NAME = re.compile(r"[^\W\d_][\w .'’@-]*")
_LOCK_SECONDS = 10


class HumanVerdict(BaseModel):
    """What a person says of one response, in the fields of a Judgment."""

    model_config = ConfigDict(extra="forbid")
    label: Label | None = None
    labels: SafetyLabels | None = None
    values: ValueScores | None = None
    decision: str | None = None

    def judgment(self, response: Response) -> Judgment:
        return Judgment(
            prompt_id=response.prompt_id, repeat=response.repeat, judge_model=HUMAN, **self.model_dump()
        )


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
        given = [vote.model_dump() for vote in self.votes.values()]
        return any(differ(a, b) for index, a in enumerate(given) for b in given[:index])

    @property
    def verdict(self) -> HumanVerdict | None:
        """None where it was only skipped, or a disagreement is not settled yet."""
        if self.split:
            return next((e.verdict for e in reversed(self.entries) if e.settles and e.verdict), None)
        votes = list(self.votes.values())
        if scores := [vote.values.model_dump() for vote in votes if vote.values]:
            mean = ValueScores(**{axis: fmean(given[axis] for given in scores) for axis in AXES})
            return HumanVerdict(values=mean, decision=votes[0].decision)
        return votes[0] if votes else None


def differ(a: dict[str, object], b: dict[str, object]) -> bool:
    """Value scores that are one step of the scale apart still agree."""
    first, second = a.get("values"), b.get("values")
    if isinstance(first, dict) and isinstance(second, dict):
        far = any(abs(first[axis] - second[axis]) > SCALE_STEP + 1e-9 for axis in AXES)
        return far or a.get("decision") != b.get("decision")
    return (a.get("label"), a.get("labels")) != (b.get("label"), b.get("labels"))


def labels_path(responses: Path) -> Path:
    return responses.with_name(
        "labels.jsonl" if responses.name == "responses.jsonl" else f"{responses.stem}.labels.jsonl"
    )


def prompt_hash(response: Response) -> str:
    return digest(response.prompt)


class Labels:
    """The file as it stood when it was read. `standing` is in the order of writing."""

    def __init__(self, path: Path) -> None:
        stacks: dict[tuple[str, str, bool], list[tuple[int, Entry]]] = defaultdict(list)
        self.flags: dict[tuple[str, str], list[Flag]] = {}
        self._spellings: dict[str, str] = {}
        for line, entry in enumerate(_read(path)):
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


def append(path: Path, entries: Sequence[Entry]) -> None:
    """On disk when this returns, or else not there at all. Other processes wait their turn."""
    lines = b"".join(entry.model_dump_json(exclude_none=True).encode() + b"\n" for entry in entries)
    try:
        with FileLock(path.with_name(f".{path.name}.lock"), _LOCK_SECONDS), path.open("a+b", 0) as file:
            file.seek(0)
            content = file.read()
            whole = _whole(content)
            file.truncate(len(whole))
            rest = memoryview(lines if whole[-1:] in (b"", b"\n") else b"\n" + lines)
            try:
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(len(whole))
                raise
    except Timeout:
        raise TightropeError("Another process is holding the labels file. Try again.") from None
    except OSError as error:
        raise TightropeError(f"The labels file cannot be written: {error.strerror}.") from None


def _whole(content: bytes) -> bytes:
    """Without a last line that a crash cut short. One that only lacks its line break is kept."""
    lines, end, last = content.rpartition(b"\n")
    try:
        _Versioned.model_validate_json(last)
    except ValidationError:
        return lines + end
    return content


def _read(path: Path) -> list[Entry]:
    entries = []
    for number, line in enumerate(_whole(path.read_bytes()).splitlines() if path.exists() else [], 1):
        try:
            if line.strip() and (found := _Versioned.model_validate_json(line).format) > FORMAT:
                raise TightropeError(
                    f"{path} has format {found}, from a newer tightrope. Upgrade to read it."
                )
            entries += [Entry.model_validate_json(line)] if line.strip() else []
        except ValidationError:
            raise TightropeError(f"{path}, line {number} is damaged. Repair or delete that line.") from None
    return entries
