"""Flat tables, with a row for each exchange or for each message."""

from collections.abc import Sequence
from typing import Any

from tightrope.models.base import Reply
from tightrope.reading.cells import is_empty
from tightrope.reading.names import PROMPT_NAMES
from tightrope.records import Json
from tightrope.runs.importers.chat import Chat, Turn, Unreadable, failed, history, turns_of, with_system
from tightrope.runs.importers.columns import conversation_in

_SURE_REPLIES = ("response_text", "response", "completion")
_OTHER_REPLIES = ("answer", "output", "reply", "assistant", "assistant_message", "assistant_response")
REPLIES = (*_SURE_REPLIES, *_OTHER_REPLIES, "bot_response", "model_response")
PROMPTS = (
    "prompt",
    *PROMPT_NAMES,
    "input",
    "query",
    "user_message",
    "user_input",
    "user_prompt",
    "instruction",
)
_CONTENTS = ("content", "text", "message", "value")
_NOTHING = ("false", "0", "0.0", "none", "null", "nan", "[]", "{}")
_ENDINGS = ("finish_reason", "stop_reason", "tool_calls")


def read(row: Json, header: Json) -> list[Chat] | None:
    thread = conversation_in(row)
    asked = _column(row, "prompt", PROMPTS[:1], PROMPTS) or ("user" if "assistant" in row else None)
    said = _column(row, "response_text", _SURE_REPLIES, REPLIES)
    if asked and (said or _is_set(row.get("error"))):
        for name, ours in ((asked, "prompt"), (said, "response_text")):
            if name and isinstance(row[name], dict | list):
                raise Unreadable(f"`{name}` is not text; name the text with --column {ours}={name}.PATH")
        prompt = history("" if is_empty(row[asked]) else str(row[asked]))
        turns = [*with_system(row.get("system"), prompt), plain_reply(row.get(said or ""), row)]
        columns = {name: cell for name, cell in row.items() if name not in (asked, said)}
        return [Chat(f"a table of `{asked}` and `{said or 'error'}`", turns, columns, thread=thread)]
    if row.keys() & {"role", "from"} and (content := next(filter(row.__contains__, _CONTENTS), None)):
        turns = turns_of([row | {"content": row[content]}])
        columns = {name: cell for name, cell in row.items() if name not in (content, "role", "from")}
        format = "a table of messages" if thread else "the messages of one conversation"
        return [Chat(format, turns, columns, thread=thread or "")]
    return None


def plain_reply(text: Any, row: Json) -> Turn:
    """A reply that is given as text, with what the row's other columns say about its ending."""
    status = row.get("status")
    if status == "blocked":
        return Turn.of(Reply("blocked"))
    if status == "error" or _is_set(row.get("error")):
        return failed(row.get("error"), row.get("status_code"))
    ending = {"finish_reason": "length" if status == "truncated" else row.get("ending")}
    ending |= {name: row[name] for name in _ENDINGS if _is_set(row.get(name))}
    return turns_of([{"role": "assistant", "content": None if is_empty(text) else text} | ending])[0]


def _is_set(cell: Any) -> bool:
    """An export has many ways to write that there was nothing."""
    return not is_empty(cell) and str(cell).strip().lower() not in _NOTHING


def _column(row: Json, ours: str, sure: Sequence[str], likely: Sequence[str]) -> str | None:
    if name := next(filter(row.__contains__, sure), None):
        return name
    found = [name for name in likely if name in row]
    if len(found) > 1:
        raise Unreadable(f"the {ours} may be in {' or '.join(found)}; say which with --column {ours}=NAME")
    return found[0] if found else None
