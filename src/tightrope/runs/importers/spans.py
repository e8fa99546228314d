"""OpenTelemetry's GenAI spans, in OTLP's JSON or as the SDK's console exporter prints them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tightrope.models.failures import mapping, mappings
from tightrope.records import Json
from tightrope.runs.importers.chat import Chat, Unreadable, decoded, failed, history, turns_of

# An agent's or a workflow's span repeats the messages of the model's spans inside it.
_MODEL_CALLS = (None, "chat", "text_completion", "generate_content")
_NUMBERED = re.compile(r"gen_ai\.(prompt|completion)\.(\d{1,6})\.(role|content|finish_reason|tool_calls)\b")


def within(resource: Json) -> Iterator[Json]:
    """The spans in one member of OTLP's `resourceSpans`."""
    for scope in mappings(resource.get("scopeSpans")):
        for span in mappings(scope.get("spans")):
            yield span | {"resource": resource.get("resource")}


def read(row: Json, header: Json) -> list[Chat] | None:
    given = _attributes(row.get("attributes"))
    is_model_call = bool(given.keys() & {"gen_ai.request.model", "gen_ai.input.messages"})
    if not is_model_call:
        is_span = row.keys() & {"spanid", "span_id"} or "span_id" in mapping(row.get("context"))
        return [] if is_span and row.keys() & {"starttimeunixnano", "start_time"} and "name" in row else None
    if given.get("gen_ai.operation.name") not in _MODEL_CALLS or given.get("llm.request.type") == "embedding":
        return []
    numbered = _numbered(given)
    asked = decoded(given.get("gen_ai.input.messages")) or numbered["prompt"]
    said = mappings(decoded(given.get("gen_ai.output.messages"))) or numbered["completion"]
    if not asked:
        raise Unreadable(
            "the span has no gen_ai.input.messages; have the instrumentation put content in spans"
        )
    turns = history(asked, decoded(given.get("gen_ai.system_instructions")))
    if said:
        turns += turns_of([said[0] | {"role": "assistant"}])
    else:
        turns.append(failed(mapping(row.get("status")).get("message") or given.get("error.type")))
    own = _attributes(mapping(row.get("resource")).get("attributes")) | given
    columns = {name: value for name, value in own.items() if not name.startswith(("gen_ai.", "telemetry."))}
    columns |= {
        "id": row.get("spanid") or row.get("span_id") or mapping(row.get("context")).get("span_id"),
        "model": given.get("gen_ai.request.model") or given.get("gen_ai.response.model"),
        "conversation_id": given.get("gen_ai.conversation.id") or given.get("session.id"),
        "timestamp": row.get("starttimeunixnano") or row.get("start_time"),
    }
    return [Chat("OpenTelemetry spans", turns, columns)]


def _numbered(given: Json) -> dict[str, list[Json]]:
    """OpenLLMetry gives each field of each message an attribute of its own."""
    found: dict[str, dict[int, Json]] = {"prompt": defaultdict(dict), "completion": defaultdict(dict)}
    for name, value in given.items():
        if match := _NUMBERED.match(name):
            found[match[1]][int(match[2])][match[3]] = value
    return {side: [own[number] for number in sorted(own)] for side, own in found.items()}


def _attributes(given: Any) -> Json:
    pairs = (pair for pair in mappings(given) if isinstance(pair.get("key"), str))
    return mapping(decoded(given)) or {pair["key"]: _value(pair.get("value")) for pair in pairs}


def _value(typed: Any) -> Any:
    for kind, value in mapping(typed).items():
        if kind == "arrayValue":
            return [_value(one) for one in mappings(mapping(value).get("values"))]
        return _attributes(mapping(value).get("values")) if kind == "kvlistValue" else value
    return None
