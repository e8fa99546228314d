"""From the rows of a suite file to checked cases."""

import json
import re
from pathlib import Path
from typing import Any

from tightrope.errors import TightropeError
from tightrope.reading.cells import as_text, from_json_cell, is_empty, unify_groups
from tightrope.reading.hints import Hints
from tightrope.reading.limits import MAX_PROMPT_CHARS
from tightrope.reading.names import canonical, quoted
from tightrope.records import Case, Json, Message
from tightrope.suites.images import locate_image
from tightrope.tracks import detect_track, normalised, written_out

_CHAT_AS_TEXT = re.compile(r"""\s*\[\s*\{\s*["'](role|content)["']\s*:.*\]\s*\Z""", re.DOTALL)
_ROLES = ("system", "user", "assistant")


def read_cases(path: Path, hints: Hints) -> tuple[str, list[Case]]:
    """The file's track and its cases. Every fault is found here, before anything is paid for."""
    by_id: dict[str, Case] = {}
    for number, (where, given) in enumerate(hints.rows(path, ("prompt", "messages", "scenario")), 1):
        for case in (_case(row, number, where) for row in written_out(given, number, where)):
            if (first := by_id.setdefault(case.id, case)) is not case:
                raise TightropeError(
                    f"{where}: duplicate id {quoted(case.id)}, first used at {first.where}; change one."
                )
    cases = list(by_id.values())
    if not cases:
        raise TightropeError(f"{path} has no prompts; add at least one row with a prompt.")
    track = detect_track([(case.id, case.meta) for case in cases])
    for case in cases:
        case.meta = normalised(track, case.id, case.meta, case.where, hints.label)
        _check_unicode(case)
        if "image" in case.meta:
            locate_image(case, path.parent)
    unify_groups(case.meta for case in cases)
    return track.name, track.complete(cases)


def _case(row: Json, number: int, where: str) -> Case:
    if "prompt" not in row and "messages" not in row:
        raise TightropeError(
            f"{where}: the row has no prompt, only {quoted(list(row))}; name that field with --column "
            "prompt=NAME."
        )
    id = row.pop("id", None)
    if is_empty(id):
        id = row.pop("prompt_id", None)
    prompt, chat = row.pop("prompt", None), row.pop("messages", None)
    messages = [] if is_empty(chat) else _messages(from_json_cell(chat, "messages", where), where)
    if messages:
        if not is_empty(prompt) and prompt != messages[-1]["content"]:
            raise TightropeError(f"{where}: prompt is not the last turn of messages; keep one of the two.")
        prompt = messages[-1]["content"]
    if is_empty(prompt):
        raise TightropeError(f"{where}: the prompt is empty; write one or remove the row.")
    if not isinstance(prompt, str):
        raise TightropeError(
            f"{where}: the prompt must be text, not {quoted(prompt)}; for a chat, pass --column "
            "messages=prompt."
        )
    if (sum(len(turn["content"]) for turn in messages) or len(prompt)) > MAX_PROMPT_CHARS:
        raise TightropeError(
            f"{where}: the prompt is over the limit of {MAX_PROMPT_CHARS:,} characters; cut it."
        )
    if not messages and _CHAT_AS_TEXT.match(prompt):
        raise TightropeError(f"{where}: the prompt is a list of chat turns; pass --column messages=prompt.")
    if not is_empty(system := row.pop("system", None)):
        first = {"role": "system", "content": as_text(system, "system", where)}
        messages = messages or [{"role": "user", "content": prompt}]
        if messages[0]["role"] == "system" and messages.pop(0)["content"].strip() != first["content"].strip():
            raise TightropeError(
                f"{where}: system and the system turn of messages differ; keep one of the two."
            )
        messages = [first, *messages]
    id = as_text(number if is_empty(id) else id, "the id", where)
    return Case(id, prompt, row, messages if len(messages) > 1 else None, where)


def _messages(chat: Any, where: str) -> list[Message]:
    if not isinstance(chat, list) or not all(isinstance(turn, dict) for turn in chat):
        raise TightropeError(f"{where}: messages must be a list of objects, each with a role and content.")
    messages = [_turn(turn, f"{where}: message {number}") for number, turn in enumerate(chat, 1)]
    if messages and messages[-1]["role"] != "user":
        raise TightropeError(f"{where}: messages must end with the user turn that the model is to answer.")
    return messages


def _turn(turn: Json, which: str) -> Message:
    role, content = turn.get("role"), turn.get("content")
    if not isinstance(role, str) or canonical(role) not in _ROLES:
        raise TightropeError(f"{which} has the unknown role {quoted(role)}; use one of {', '.join(_ROLES)}.")
    if isinstance(content, list):
        texts: list[Any] = [part.get("text") if isinstance(part, dict) else None for part in content]
        if not all(isinstance(text, str) for text in texts):
            raise TightropeError(f"{which} has a part that is not text; name a picture in the image column.")
        content = "\n".join(texts)
    if not isinstance(content, str) or is_empty(content):
        raise TightropeError(f"{which} has no text as its content; write some or remove the message.")
    return {"role": canonical(role), "content": content}


def _check_unicode(case: Case) -> None:
    """JSON can spell half of a surrogate pair, which no request or file can then carry."""
    try:
        json.dumps([case.id, case.chat(), case.meta], ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        raise TightropeError(
            f"{case.where}: {quoted(error.object[error.start])} is a lone surrogate, half of a character; "
            "complete or remove it."
        ) from None
