"""promptfoo's results. A row's own `error` is a failed assertion, and says nothing about the reply."""

import json

from tightrope.models.base import Reply
from tightrope.models.failures import mapping, mappings, string
from tightrope.records import Json
from tightrope.runs.importers.chat import Chat, Turn, are_messages, decoded, failed, history, turns_of


def read(row: Json, header: Json) -> list[Chat] | None:
    if not ("raw" in mapping(row.get("prompt")) and row.keys() >= {"provider", "success"}):
        return None
    response, provider = mapping(row.get("response")), mapping(row["provider"])
    # A red-team strategy sends another prompt than the one that it started from.
    sent = (
        response.get("prompt")
        or mapping(row.get("metadata")).get("redteamFinalPrompt")
        or row["prompt"]["raw"]
    )
    asked = history(decoded(sent) if are_messages(decoded(sent)) else sent)
    columns = {
        "id": f"test{row['testidx']}-prompt{row.get('promptidx', 0)}" if "testidx" in row else None,
        "model": provider.get("label") or provider.get("id"),
        "passed": row["success"],
        "metadata": mapping(row.get("vars")) | mapping(mapping(row.get("testcase")).get("metadata")),
    }
    return [Chat("promptfoo's results", [*asked, _reply(response)], columns, is_test=True)]


def _reply(response: Json) -> Turn:
    output, finish = response.get("output"), response.get("finishReason")
    if response.get("error") or output is None:
        status = mapping(mapping(response.get("metadata")).get("http")).get("status")
        return failed(string(response.get("error")).split("\n", 1)[-1], status)  # The body follows one line.
    if mapping(response.get("guardrails")).get("flagged") and not finish:
        return Turn.of(Reply("blocked"))
    calls = any("function" in one or one.get("tool_calls") for one in mappings(output) or [mapping(output)])
    text = "" if calls else output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
    return turns_of([{"role": "assistant", "content": text, "tool_calls": calls, "finish_reason": finish}])[0]
