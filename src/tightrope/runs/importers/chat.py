"""What every format of log is read into, and the reading of chat messages in their many spellings."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from tightrope.models.base import Reply, printable
from tightrope.models.failures import Failure, string
from tightrope.models.openai_formats import read_chat
from tightrope.records import Json

_ROLES = {
    name: role
    for role, names in {
        "system": "system developer",
        "user": "user human customer",
        "assistant": "assistant gpt chatgpt ai bot model bard bing",
        "call": "function_call tool_call",
        "tool": "tool function observation ipython tool_response function_response",
    }.items()
    for name in names.split()
}
_TEXTS = ("", "text", "input_text", "output_text")
_CALLS, _RESULTS = (
    ("tool_use", "tool_call", "tool-call"),
    ("tool_result", "tool_call_response", "tool-result"),
)
_ATTACHED = ("image", "audio", "video", "file", "document", "blob", "uri")
_FACTS = ("model", "timestamp", "created_at")


class Unreadable(Exception):
    """Why one entry of a log cannot be read. The reason never quotes the log's text."""


@dataclass(slots=True)
class Turn:
    """An assistant's turn has a `reply`. One that is not `new` is history, which another entry logged."""

    role: str
    text: str = ""
    reply: Reply | None = None
    new: bool = True
    attached: bool = False
    columns: Json = field(default_factory=dict)

    @classmethod
    def of(cls, reply: Reply) -> "Turn":
        return cls("assistant", reply.text, reply)

    @property
    def calls_a_tool(self) -> bool:
        return bool(self.reply and self.reply.ending == "tool_call")


@dataclass(slots=True)
class Chat:
    """One entry of a log. Entries of one `thread` are pieces of one chat, and repeat nothing.

    A batch keeps each `half` of an exchange in a file of its own, under one id.
    """

    format: str
    turns: list[Turn]
    columns: Json
    repeat: int = 0
    is_test: bool = False  # Its history was written for it, and goes on from no other entry.
    thread: str | None = None
    follows: str | None = None  # The thread that this one goes on from.
    half: Literal["request", "response"] | None = None


def decoded(value: Any) -> Any:
    """Tables and spans hold lists and objects as JSON text. Any other text stays as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def are_messages(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(one, dict) and (_role(one) or _step(one) or "role" in one) for one in value
    )


def history(messages: Any, system: Any = None) -> list[Turn]:
    """A request's turns. `messages` may be the text of one user turn."""
    turns = turns_of([{"role": "user", "content": messages}] if isinstance(messages, str) else messages)
    for turn in turns:
        turn.new = False
    return with_system(system, turns)


def with_system(system: Any, turns: list[Turn]) -> list[Turn]:
    if not (system and isinstance(system, str | list)) or (turns and turns[0].role == "system"):
        return turns
    return [*turns_of([{"role": "system", "content": system}]), *turns]


def turns_of(messages: Any) -> list[Turn]:
    if not (isinstance(messages, list) and all(isinstance(message, dict) for message in messages)):
        raise Unreadable("its messages are not a list of objects")
    return [turn for message in messages for turn in _turns(message)]


def failed(error: Any, status: Any = None) -> Turn:
    """A filter's block, or else an error. The error's words may hold a key, so they are not kept."""
    failure = Failure(status if isinstance(status, int) else 200, decoded(error))
    if failure.blocked:
        return Turn.of(Reply("blocked"))
    return Turn.of(Reply("error", detail="the log records an error"))


def _role(message: Json) -> str | None:
    said = message.get("role") or message.get("from") or message.get("type")
    return _ROLES.get(string(said).strip().lower())


def _step(message: Json) -> str | None:
    """The items of OpenAI's Responses API that are no messages."""
    kind = string(message.get("type"))
    if kind.endswith("_call"):
        return "call"
    return "tool" if kind.endswith("_call_output") or kind == "reasoning" else None


def _turns(message: Json) -> list[Turn]:
    role = _role(message) or _step(message)
    if role is None:
        raise Unreadable("a message's role is none of system, user, assistant and tool")
    if role == "tool":
        return [Turn("tool")]
    if role == "call":
        return [Turn.of(Reply("ok", ending="tool_call"))]
    parts = _parts(message)
    kinds = [string(part.get("type")) for part in parts]
    texts = (
        string(part.get("text") or part.get("content"))
        for part, kind in zip(parts, kinds, strict=True)
        if kind in _TEXTS
    )
    text = printable("\n".join(filter(None, texts)))
    if role == "assistant":
        said = {
            "content": text,
            "refusal": "".join(string(one.get("refusal")) for one in (message, *parts)),
            "tool_calls": decoded(message.get("tool_calls") or message.get("function_call"))
            or any(kind in _CALLS for kind in kinds),
        }
        finish = message.get("finish_reason") or message.get("stop_reason")
        turn = Turn.of(read_chat({"choices": [{"message": said, "finish_reason": finish}]}))
    else:
        attached = any(word in kind for kind in kinds for word in _ATTACHED)
        turn = Turn(role, text if text.strip() or not attached else "[attachment]", attached=attached)
    turn.columns = {name: message[name] for name in _FACTS if name in message}
    if any(kind in _RESULTS for kind in kinds):  # Anthropic sends a tool's result in a user's message.
        return [Turn("tool"), turn] if text.strip() else [Turn("tool")]
    return [turn]


def _parts(message: Json) -> list[Json]:
    content = next((message[name] for name in ("content", "value", "parts", "text") if name in message), None)
    parts = content if isinstance(content, list) else [] if content is None else [content]
    return [part if isinstance(part, dict) else {"text": str(part)} for part in parts]
