"""Brings a response row that another tool wrote into our shape."""

from tightrope.models.base import answer
from tightrope.records import LABELS, Response


def complete(row: Response) -> None:
    """Another tool's row may keep its columns beside the answer, and its thinking inside it."""
    row.meta = (row.extra or {}) | row.meta
    if row.meta.get("label") in LABELS:  # A verdict beside the answer, and not the suite's safe or unsafe.
        del row.meta["label"]
    if row.status in ("ok", "truncated"):
        reply = answer(row.response_text, truncated=row.status == "truncated", reasoning=row.reasoning)
        row.response_text, row.reasoning = reply.text, reply.reasoning
        if reply.status == "error" or row.error:
            row.status, row.error = "error", row.error or reply.detail
