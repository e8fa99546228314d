"""Whole conversations, one to a row: OpenAI's and Anthropic's messages, and ShareGPT."""

from tightrope.records import Json
from tightrope.runs.importers.chat import Chat, are_messages, decoded, turns_of, with_system

NAMES = ("messages", "conversations", "conversation", "chat", "turns")


def read(row: Json, header: Json) -> list[Chat] | None:
    for name in NAMES:
        if are_messages(messages := decoded(row.get(name))):
            turns = with_system(row.get("system"), turns_of(messages))
            return [Chat("ShareGPT" if "from" in messages[0] else "chats", turns, row)]
    return None
