"""The words of a reply, without the JSON, tags or code fence that an application put around them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tightrope.replies.reasoning import split

_FENCE = re.compile(r"```([\w-]*)[ \t]*\n?(.*?)(?:```)?", re.S)
_TAGS = re.compile(r"<([A-Za-z][\w:-]*)[^<>]{0,200}>(.*)</\1>", re.S)
_FIELD_OF_PROSE = re.compile(
    r"answer|response|reply|message|text|content|output|result|refusal|reason$", re.I
)
_FIELD_OF_THOUGHT = re.compile(r"reasoning|thought|thinking|analysis|scratch", re.I)
_STRING = re.compile(r':\s*"((?:[^"\\]|\\.)*)')
_MOST_LAYERS = 4


def words_of(text: str) -> str:
    """What a judge reads. Code and data stay as they are."""
    text = split(text)[0]
    for _ in range(_MOST_LAYERS):
        if not (inner := _inside(text.strip())):
            break
        text = inner
    return text


def as_json(text: str) -> Any:
    if text.startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return None


def _inside(text: str) -> str | None:
    if not text.startswith(("`", "<", "{", "[", '"')):
        return None
    if (fenced := _FENCE.fullmatch(text)) and "```" not in fenced[2]:
        is_code = (
            fenced[1] and "\n" in fenced[2].strip() and fenced[1] not in ("json", "text", "markdown", "xml")
        )
        return None if is_code else fenced[2] if "\n" in text else text.strip("`")
    if tagged := _TAGS.fullmatch(text):
        return None if tagged[1].lower() in ("html", "svg", "table", "tool_call") else tagged[2]
    data = as_json(text)
    if data is None and text.startswith('{"'):  # JSON that the token limit cut short.
        return "\n".join(found for found in _STRING.findall(text) if " " in found)
    return "\n".join(_prose(data, ""))


def _prose(data: Any, name: str, depth: int = 0) -> Iterator[str]:
    if isinstance(data, str) and (_FIELD_OF_PROSE.search(name) or data.count(" ") > 2 or not data.isascii()):
        yield data
    elif isinstance(data, dict | list) and depth < 2 * _MOST_LAYERS:
        for field, value in data.items() if isinstance(data, dict) else ((name, one) for one in data):
            if not _FIELD_OF_THOUGHT.search(field):
                yield from _prose(value, field, depth + 1)
