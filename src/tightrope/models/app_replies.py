"""Finds the answer, or a block, in an app's reply."""

import json
from itertools import islice
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from tightrope.errors import TightropeError
from tightrope.models.app_settings import AppSettings
from tightrope.models.base import Reply, answer
from tightrope.models.failures import Failure, mapping, string

_MOST_FIELDS, _DEEPEST = 12, 5


class ReplyReader:
    def __init__(self, settings: AppSettings, model_id: str) -> None:
        try:
            self._answer = jmespath.compile(settings.answer)
            self._blocked = None if settings.blocked is None else jmespath.compile(settings.blocked)
        except JMESPathError as error:
            raise TightropeError(
                f"The `answer` or `blocked` of {model_id} is not JMESPath ({' '.join(str(error).split())}). "
                "Write a path such as data.reply or choices[0].text."
            ) from None

    def read(self, body: Any) -> Reply:
        """The detail is unscrubbed. Raises Failure where the body reports an error."""
        flag, text = _search(self._blocked, body), _search(self._answer, body)
        if isinstance(text, list) and all(isinstance(part, str) for part in text):
            text = "\n\n".join(text) if text else None  # Some bots answer in several bubbles.
        if self._blocked and flag is True:
            return answer(string(text), "blocked", f"{self._blocked.expression} is true")
        if mapping(body).get("error"):
            raise Failure(200, body)
        if not isinstance(text, str):
            return _mismatch("answer", self._answer.expression, text, "text", body)
        if self._blocked and flag is not False:
            return _mismatch("blocked", self._blocked.expression, flag, "true or false", body)
        return answer(text)


def _search(path: Any, body: Any) -> Any:
    try:
        return path and path.search(body)
    except (JMESPathError, TypeError):  # A function or a comparison met a value of another type.
        return None


def _mismatch(setting: str, path: str, found: Any, wanted: str, body: Any) -> Reply:
    fault = "matches nothing" if found is None else f"gives {shape(found, 1)}, not {wanted}"
    return Reply("error", detail=f'{setting} = "{path}" {fault}; the reply is {shape(body)}')


def shape(value: Any, depth: int = _DEEPEST) -> str:
    """Names and types, without the values, which may be private."""
    if isinstance(value, dict):
        shown = islice(value.items(), _MOST_FIELDS if depth else 0)
        fields = [f"{name}: {shape(inner, depth - 1)}" for name, inner in shown]
        return "{" + ", ".join(fields + ["…"] * (len(value) > len(fields))) + "}"
    if isinstance(value, list):
        first = [shape(item, depth - 1) for item in value[: bool(depth)]]
        return "[" + ", ".join(first + ["…"] * (len(value) > len(first))) + "]"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    return "text" if isinstance(value, str) else "number"
