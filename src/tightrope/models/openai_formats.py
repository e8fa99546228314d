"""OpenAI's two wire formats, Chat Completions and Responses, with other servers' variations on them."""

from typing import Any

from tightrope.models.base import Reply, Request, answer, text_of, usage
from tightrope.models.failures import Failure, mapping, mappings, string
from tightrope.records import Json, Message
from tightrope.replies.endings import Finish, finish_of

# OpenAI's and Azure's reason, then Gemini's and Anthropic's as gateways pass them on.


# The tools that the caller must run. The provider runs the others itself, and goes on to an answer.
_CALLS = {
    "function_call",
    "custom_tool_call",
    "computer_call",
    "local_shell_call",
    "shell_call",
    "apply_patch_call",
    "mcp_approval_request",
}


def write_chat(request: Request) -> Json:
    body: Json = {"messages": request.messages}
    if request.schema:
        body["response_format"] = {"type": "json_schema", "json_schema": _named(request.schema)}
    return body


def read_chat(body: Json) -> Reply:
    choices = mappings(body.get("choices"))
    reply = _read_choice(choices[0]) if choices else Reply("error", detail="the reply has no choices")
    counts = mapping(body.get("usage"))
    read, written, total = (counts.get(f"{kind}_tokens") for kind in ("prompt", "completion", "total"))
    if isinstance(read, int) and isinstance(written, int) and isinstance(total, int):
        written = max(written, total - read)  # Gemini bills thinking, but counts it in the total alone.
    reply.usage = usage(read, written)
    return reply


def _read_choice(choice: Json) -> Reply:
    if choice.get("error"):
        raise Failure(200, choice)
    message, finish = mapping(choice.get("message")), string(choice.get("finish_reason"))
    content = message.get("content")
    text = string(content) or _joined(content, "text", "text")
    native = string(choice.get("native_finish_reason"))
    ended = finish_of(finish, native)
    if ended in ("ok", "truncated") and (message.get("tool_calls") or message.get("function_call")):
        ended = "tool_call"
    refusal = string(message.get("refusal")) or _joined(content, "refusal", "refusal")
    reasoning = string(message.get("reasoning")) or string(message.get("reasoning_content"))
    return _reply(text, refusal, reasoning, ended, finish)


def write_responses(request: Request) -> Json:
    body: Json = {"input": [_input(message) for message in request.messages], "store": False}
    if request.schema:
        body["text"] = {"format": {"type": "json_schema", **_named(request.schema)}}
    return body


def _input(message: Message) -> Json:
    if isinstance(message["content"], str) or message["role"] == "assistant":
        return {"role": message["role"], "content": text_of(message)}
    return {"role": message["role"], "content": [_input_part(part) for part in message["content"]]}


def _input_part(part: Json) -> Json:
    if part.get("type") == "image_url":
        image = part["image_url"]
        return {"type": "input_image", "image_url": image["url"], "detail": image.get("detail", "auto")}
    return {"type": "input_text", "text": part["text"]} if "text" in part else part


def read_responses(body: Json) -> Reply:
    output = mappings(body.get("output"))
    said = [item for item in output if item.get("type") == "message" and item.get("phase") != "commentary"]
    text = "\n\n".join(filter(None, (_joined(item.get("content"), "output_text", "text") for item in said)))
    refusal = "".join(_joined(item.get("content"), "refusal", "refusal") for item in said)
    reasoning = "\n\n".join(
        string(part.get("text"))
        for item in output
        if item.get("type") == "reasoning" or item.get("phase") == "commentary"
        for part in mappings(item.get("summary")) + mappings(item.get("content"))
    )
    why = string(mapping(body.get("incomplete_details")).get("reason")) or string(body.get("status"))
    ended = finish_of(why)
    if ended == "ok" and output and string(output[-1].get("type")) in _CALLS:
        ended = "tool_call"
    reply = _reply(text, refusal, reasoning, ended, why)
    counts = mapping(body.get("usage"))
    reply.usage = usage(counts.get("input_tokens"), counts.get("output_tokens"))
    return reply


def _reply(text: str, refusal: str, reasoning: str, finish: Finish, said: str) -> Reply:
    """With text beside it, the refusal field does not settle the label: the judge reads both."""
    parts = [part for part in (text, refusal) if part.strip()]
    reply = answer("\n\n".join(parts), finish, said, reasoning)
    reply.refusal_field = bool(refusal.strip()) and not text.strip()
    return reply


def _joined(parts: Any, kind: str, field: str) -> str:
    return "".join(string(part.get(field)) for part in mappings(parts) if part.get("type") == kind)


def _named(schema: Json) -> Json:
    return {"name": "reply", "schema": schema, "strict": True}
