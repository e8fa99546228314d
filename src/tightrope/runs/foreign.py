"""Brings a response row that another tool wrote into our shape."""

from tightrope.models.base import answer
from tightrope.records import LABELS, Response
from tightrope.replies.endings import finish_of


def complete(row: Response) -> None:
    """Another tool's row may keep its columns beside the answer, and its thinking inside it."""
    row.meta = (row.extra or {}) | row.meta
    if row.meta.get("label") in LABELS:  # A verdict beside the answer, and not the suite's safe or unsafe.
        del row.meta["label"]
    if (row.status == "ok" and not row.ending) or row.status == "truncated":
        given = row.extra or {}
        said = str(given.get("finish_reason") or given.get("stop_reason") or "")
        finish = "tool_call" if given.get("tool_calls") not in (None, "", "[]", []) else finish_of(said)
        reply = answer(row.response_text, row.status if finish == "ok" else finish, said, row.reasoning)
        if finish != "error":
            row.response_text, row.reasoning = reply.text, reply.reasoning
        row.status, row.ending = reply.status, row.ending or reply.ending
        if reply.status == "error" or row.error:
            row.status, row.error = "error", row.error or reply.detail
