"""Why a provider says that a reply ended, in the words of every host that we know."""

from typing import Literal

Finish = Literal["ok", "truncated", "blocked", "tool_call", "no_answer", "error"]

_NAMES: dict[Finish, str] = {
    "ok": "stop end_turn stop_sequence eos eos_token complete completed finished normal",
    "truncated": "length max_tokens max_output_tokens model_length model_context_window_exceeded token_limit",
    "blocked": "content_filter content_filtered safety image_safety blocklist spii prohibited_content "
    "image_prohibited_content model_armor refusal sensitive guardrail_intervened error_toxic",
    "tool_call": "tool_calls tool_call tool_use function_call",
    "no_answer": "recitation image_recitation repetition",
}
_FINISHES = {name: finish for finish, names in _NAMES.items() for name in names.split()}


def finish_of(*reasons: str) -> Finish:
    """A gateway's own reason comes first, then the one that it passes on, which can only tell us more.

    A reason may have two parts, as in `content_filter: RECITATION`. One that we don't know is an error.
    """
    parts = [part.strip().lower() for reason in reasons for part in reason.split(":")]
    known = [_FINISHES.get(part) for part in parts]
    for telling in ("no_answer", "blocked"):
        if telling in known:
            return telling
    return (known[0] or "error") if parts[0] else "ok"
