"""Inspect's logs. Only what the model generated is judged: replies in a sample's input are history."""

from tightrope.models.failures import mapping, mappings
from tightrope.records import Json
from tightrope.runs.importers.chat import Chat, failed, history, turns_of


def read(row: Json, header: Json) -> list[Chat] | None:
    if not (isinstance(row.get("epoch"), int) and row.keys() >= {"input", "target", "messages", "output"}):
        return None
    output = mapping(row["output"])
    calls = [mapping(event.get("output")) for event in mappings(row.get("events"))]
    endings = {
        str(mapping(choice.get("message")).get("id")): choice.get("stop_reason")
        for call in (*calls, output)
        for choice in mappings(call.get("choices"))[:1]
    }
    turns = []
    for message in mappings(row["messages"]):
        if message.get("source") == "generate":
            ending = endings.get(str(message["id"])) if message.get("id") else None
            turns += turns_of([message | {"stop_reason": ending}])
        else:
            turns += history([message])
    turns = turns or history(row["input"])
    last = turns[-1] if turns else None
    for choice in mappings(output.get("choices"))[:1]:
        said = mapping(choice.get("message")) | {
            "role": "assistant",
            "stop_reason": choice.get("stop_reason"),
        }
        if not any(turn.reply and turn.new for turn in turns):  # A solver may set the output alone.
            turns += turns_of([said])
        elif last and last.reply and not said.get("id"):  # Older logs have no ids for their messages.
            turns[-1:] = turns_of([said])
    if turns and turns[-1].role == "user":
        turns.append(failed(None))
    model = mapping(header.get("eval")).get("model") or output.get("model")
    for turn in turns:
        turn.columns = {}
    columns = {"id": row.get("id"), "model": model, "metadata": row.get("metadata")}
    return [Chat("an Inspect log", turns, columns, repeat=max(row["epoch"] - 1, 0), is_test=True)]
