"""A request and its response, as gateways and batch files store them. The request's turns are history."""

from typing import Any

from tightrope.models.failures import mapping, mappings, string
from tightrope.models.openai_formats import read_responses
from tightrope.records import Json
from tightrope.runs.importers.chat import (
    Chat,
    Turn,
    Unreadable,
    are_messages,
    decoded,
    failed,
    history,
    turns_of,
)
from tightrope.runs.importers.table import REPLIES, plain_reply

FORMAT = "requests and responses"
REQUESTS = ("request", "request_body", "body", "params", "modelinput", "input", "prompt")
RESPONSES = (*REPLIES, "response_body", "result", "modeloutput")
_API_FIELDS = {"choices", "stop_reason", "role", "status_code", "object"}


def read(row: Json, header: Json) -> list[Chat] | None:
    request = _request(row)
    given = next((row[name] for name in RESPONSES if row.get(name) not in (None, "", {})), None)
    response = row if "choices" in row else _response(given)
    is_answered = response is not None or bool(row.get("error")) or any(name in row for name in REPLIES)
    if not request and _API_FIELDS & mapping(response).keys():
        request = row if string(row.get("prompt") or row.get("input")) else {}
    is_half = "custom_id" in row and (request or isinstance(response or row.get("error"), dict))
    if not ((request and is_answered) or is_half):
        return None
    asked = _asked(request) if request else []
    if asked and asked[-1].reply and not asked[-1].calls_a_tool and not isinstance(response, dict):
        return None  # A whole chat, beside a column that only looks like a response.
    body = _unwrapped(response) if isinstance(response, dict) else {}
    facts = {
        "model": body.get("model"),
        "created": body.get("created") or body.get("created_at"),
        "metadata": request.get("metadata"),
        "user": request.get("user"),
    }
    known = {name: value for name, value in facts.items() if value}
    columns = known | row | {"model": row.get("model") or request.get("model") or body.get("model")}
    chat = Chat(FORMAT, asked + (_answered(response, row) if is_answered else []), columns)
    if not (request and is_answered):
        chat.half = "request" if request else "response"
    elif body.get("object") == "response":  # The provider may have kept the earlier turns itself.
        chat.thread = string(body.get("id")) or None
        chat.follows = string(request.get("previous_response_id")) or None
    return [chat]


def _request(row: Json) -> Json:
    if are_messages(decoded(row.get("messages"))):
        return row
    for name in REQUESTS:
        value = decoded(row.get(name))
        if are_messages(value):
            return row | {"messages": value}
        for body in (mapping(value), mapping(decoded(mapping(value).get("body")))):
            if "messages" in body or (body.keys() & {"input", "prompt"} and "model" in body):
                return body
    return {}


def _asked(request: Json) -> list[Turn]:
    messages = decoded(request.get("messages")) or request.get("input") or request.get("prompt")
    return history(messages, request.get("system") or request.get("instructions"))


def _response(given: Any) -> Any:
    """A model may answer in JSON, so text is decoded only if it is an API's reply."""
    value = decoded(given)
    return value if are_messages(value) or _API_FIELDS & mapping(value).keys() else given


def _unwrapped(response: Json) -> Json:
    """OpenAI's batches keep the reply under `body`, and Anthropic's under `message`."""
    inner = response.get("message") if response.get("type") == "succeeded" else response.get("body")
    return mapping(decoded(inner)) or response


def _answered(response: Any, row: Json) -> list[Turn]:
    if are_messages(response):
        return turns_of(response)
    if response is None or isinstance(response, str):
        return [plain_reply(response, row)]
    body = _unwrapped(mapping(response))
    status = mapping(response).get("status_code") or row.get("status_code")
    if body.get("error") or body.get("type") in ("expired", "canceled") or status in range(400, 600):
        return [failed(body, status)]
    if body.get("object") == "response" or are_messages(body.get("output")):
        return [Turn.of(read_responses(body))]
    for choice in mappings(body.get("choices"))[:1]:
        if choice.get("error"):
            return [failed(choice)]
        if "delta" not in choice:
            said = mapping(choice.get("message")) or {"content": choice.get("text")}
            return turns_of([said | {"role": "assistant", "finish_reason": choice.get("finish_reason")}])
    if "content" in body:
        return turns_of([body | {"role": "assistant"}])
    raise Unreadable("its response is in no known form; name the text with --column response_text=PATH")
