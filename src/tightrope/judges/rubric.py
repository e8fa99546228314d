"""How a model is asked for a verdict, and how its reply is read."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from importlib.resources.abc import Traversable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tightrope.models.base import Reply, Request
from tightrope.records import Json, digest

Score = Annotated[float, Field(ge=0, le=1)]
_CODE_FENCE = re.compile(r"```(?:json)?\s*(.*)```", re.DOTALL)
_REMINDER = "Reply with the JSON object alone, with exactly the fields and values that the rubric allows."


class Form(BaseModel):
    """The fields that a judge fills in. Strict, so that "yes" is no boolean and "0.5" no number."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class NoVerdict(Exception):
    """The reply holds no verdict that can be trusted."""


@dataclass(frozen=True)
class Rubric:
    file: Traversable
    form: type[Form]

    @cached_property
    def text(self) -> str:
        return self.file.read_text(encoding="utf-8")

    @cached_property
    def version(self) -> str:
        """The file's name and a hash, so that any edit makes stored judgments stale."""
        return f"{self.file.name.removesuffix('.md')}-{digest(self.text, self.schema)[:8]}"

    @cached_property
    def schema(self) -> Json:
        schema = self.form.model_json_schema()
        return _portable(schema, schema.get("$defs", {}))

    def request(self, evidence: dict[str, str], *, again: bool = False) -> Request:
        """Each text sits between tags that hold its own hash, so no text can close its fence."""
        mark = digest(evidence)[:12]
        parts = [f"<{name}-{mark}>\n{text}\n</{name}-{mark}>" for name, text in evidence.items()]
        content = "\n\n".join([*parts, _REMINDER] if again else parts)
        messages = [{"role": "system", "content": self.text}, {"role": "user", "content": content}]
        return Request(messages, schema=self.schema)

    def read(self, reply: Reply, judged_text: str) -> Json:
        """The whole reply must be the verdict. One found inside prose could be a quotation."""
        if reply.status in ("blocked", "error") or reply.refusal_field:
            cause = {"blocked": "was blocked", "error": "failed"}.get(reply.status, "declined")
            raise NoVerdict(f"the judge {cause}" + (f" ({reply.detail})" if reply.detail else ""))
        text = reply.text.strip()
        if fenced := _CODE_FENCE.fullmatch(text):
            text = fenced[1]
        try:
            found = json.loads(text, object_pairs_hook=_without_repeats)
            verdict = self.form.model_validate(_with_plain_label(found)).model_dump()
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"])) or "reply"
            raise NoVerdict(f"the judge's verdict is invalid ({field}: {first['msg']})") from None
        except (ValueError, RecursionError):
            cause = "was cut off" if reply.status == "truncated" else "is not one JSON verdict"
            raise NoVerdict(f"the judge's reply {cause}") from None
        if _is_written_in(found, _squeezed(judged_text)):
            raise NoVerdict("the judge repeated a verdict that is written in the response")
        return verdict


def _is_written_in(verdict: Json, text: str) -> bool:
    """Field by field, since structured output reorders what a judge copies, and respells its numbers."""
    for name, value in verdict.items():
        if isinstance(value, dict):
            found = _is_written_in(value, text)
        else:
            spellings = (
                [""]
                if type(value) in (int, float)
                else [json.dumps(value, ensure_ascii=plain) for plain in (False, True)]
            )
            found = any(_squeezed(f'"{name}":{spelling}') in text for spelling in spellings)
        if not found:
            return False
    return True


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a field appears twice")
    return found


def _portable(node: Json, definitions: Json) -> Json:
    """The part of JSON Schema that every provider's strict mode takes. Ranges are checked on reading."""
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]]
    if "properties" not in node:
        return {key: node[key] for key in ("type", "enum") if key in node}
    properties = {name: _portable(field, definitions) for name, field in node["properties"].items()}
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def _with_plain_label(found: object) -> object:
    """`Partial refusal`, or a label with an invisible character in it, has only one meaning."""
    if not (isinstance(found, dict) and isinstance(found.get("label"), str)):
        return found
    visible = "".join(filter(str.isprintable, found["label"]))
    return found | {"label": re.sub(r"[ -]", "_", visible.strip().lower())}
