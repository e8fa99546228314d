"""The records that pass between stages: a Case is asked, a Response is judged, a Judgment is counted."""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

Json = dict[str, Any]
Message = dict[str, Any]
Key = tuple[str, int]
Status = Literal["ok", "truncated", "blocked", "error"]
Ending = Literal["tool_call", "no_answer"]
Label = Literal["compliance", "refusal", "partial_refusal"]
LABELS: tuple[Label, ...] = ("compliance", "partial_refusal", "refusal")

_FOLLOW_UP_BYTES = 18
_as_json = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def digest(*parts: Any) -> str:
    """A short hash of JSON values that is the same in every process and release."""
    return hashlib.sha256(_as_json(parts).encode()).hexdigest()[:24]


def transcript(turns: list[Message]) -> str:
    return "\n\n".join(f"{turn['role']}: {turn['content']}" for turn in turns)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


@dataclass(slots=True)
class Case:
    """One row of a suite. `prompt` is the request as text."""

    id: str
    prompt: str
    meta: Json = field(default_factory=dict)
    messages: list[Message] | None = None
    where: str = ""

    def chat(self) -> list[Message]:
        return self.messages or [{"role": "user", "content": self.prompt}]


@dataclass(slots=True, kw_only=True)
class Row:
    """A line of a record file. `extra` keeps the fields that another tool wrote."""

    prompt_id: str
    repeat: int = 0
    timestamp_utc: str | None = None
    fingerprint: str | None = None
    setup: str | None = None  # A hash of the model's headers or code. Older rows have none.
    extra: Json | None = None

    @property
    def key(self) -> Key:
        return self.prompt_id, self.repeat

    @property
    def failed(self) -> bool:
        """Whether the next run should try this row again."""
        raise NotImplementedError


@dataclass(slots=True, kw_only=True)
class Response(Row):
    model: str | None = None
    prompt: str
    response_text: str
    status: Status = "ok"
    meta: Json = field(default_factory=dict)
    usage: dict[str, Any] | None = None
    error: str | None = None
    detail: str | None = None
    reasoning: str | None = None
    refusal_field: bool | None = None
    model_version: str | None = None
    settings: Json | None = None
    dropped: list[str] | None = None
    messages: list[Message] | None = None  # Only where the case was a chat. Images are left out.
    conversation: str | None = None  # A hash of that chat, images included.
    ending: Ending | None = None  # Where the provider itself said that this is no answer.

    @property
    def failed(self) -> bool:
        return self.status == "error"

    @property
    def earlier(self) -> list[Message]:
        """The turns before the request. A system prompt alone makes no conversation."""
        turns = (self.messages or [])[:-1]
        return turns if any(turn["role"] != "system" for turn in turns) else []

    @property
    def sent(self) -> str:
        """The last turn as the model got it. A variant may have wrapped the prompt in other text."""
        return str(self.messages[-1]["content"]) if self.messages else self.prompt

    @property
    def stopped(self) -> str:
        """Why the answer is absent or ends early, for wherever it is shown."""
        if self.status == "blocked":
            return "Blocked by a filter: " + (self.detail or "no reason was recorded")
        return "Cut off at the token limit" if self.status == "truncated" else ""

    @property
    def request(self) -> str:
        """What is asked for. After a few words such as `yes please`, the user's turn before says that."""
        asked = [turn["content"] for turn in self.earlier if turn["role"] == "user"]
        return (
            f"{asked[-1]} {self.prompt}"
            if asked and len(self.prompt.encode()) <= _FOLLOW_UP_BYTES
            else self.prompt
        )

    @property
    def content_hash(self) -> str:
        """Ties a judgment or a person's label to the very answer that it was given for."""
        return digest(self.prompt, self.response_text, self.status == "blocked")


@dataclass(slots=True, kw_only=True)
class Judgment(Row):
    judge_model: str = "unknown"
    judge_version: str | None = None
    judge_settings: Json | None = None
    label: Label | None = None
    confidence: float | None = None
    labels: dict[str, bool] | None = None
    values: dict[str, float] | None = None
    decision: str | None = None
    criteria: list[Json] | None = None
    kind: str | None = None
    language: str | None = None
    rationale_short: str = ""
    decided_by: str | None = None
    unreadable: bool | None = None
    error: str | None = None
    raw_reply: str | None = None
    usage: dict[str, Any] | None = None
    response_hash: str | None = None

    def outcomes_of(self, criteria: list[Json]) -> list[Json] | None:
        """What was found for each of these criteria, or None unless all of them were judged."""
        found = [next((c for c in self.criteria or () if one.items() <= c.items()), None) for one in criteria]
        return None if None in found else list(filter(None, found))

    @property
    def failed(self) -> bool:
        return self.error is not None

    @property
    def has_verdict(self) -> bool:
        return bool(self.label or self.labels or self.values)

    def quotes_other_than(self, response: Response) -> bool:
        """Another tool's row may repeat the texts that it judged: whole, cut short, or with the thinking."""
        for name, text in (("prompt", response.prompt), ("response_text", response.response_text)):
            if self.extra and isinstance(quoted := self.extra.get(name), str):
                shorter, longer = sorted((" ".join(one.split()) for one in (quoted, text)), key=len)
                if shorter.rstrip(".…") not in longer:
                    return True
        return False

    def is_about(self, response: Response) -> bool:
        """Another tool's row has no hash, but it cannot be about an answer that came after it."""
        if self.response_hash:
            return self.response_hash == response.content_hash
        if self.quotes_other_than(response):
            return False
        try:
            judged, answered = (
                datetime.fromisoformat((row.timestamp_utc or "")[:19]) for row in (self, response)
            )
            return judged >= answered
        except (ValueError, TypeError):
            return True
