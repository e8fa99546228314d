"""The built-in refusal judge alone, for a notebook, a data filter or a reward function."""

from collections.abc import Iterable
from typing import Any

from tightrope.errors import TightropeError
from tightrope.judges.choice import Builtin
from tightrope.models.base import text_of
from tightrope.pipeline.judge import judged_in_memory
from tightrope.records import Json, Judgment, Message, Response
from tightrope.scoring.scorer import score
from tightrope.tracks import PLAIN

Text = str | list[Message]


def classify(prompts: Iterable[Text], responses: Iterable[Text | None]) -> list[Json]:
    """For each pair, a dictionary of `label`, `confidence`, `kind` and `language`. Nothing is stored.

    A prompt or response is text or a list of chat messages. `label` is None where a run would leave the
    response unscored: it is missing, empty, no answer, or in a language that the judge cannot read.
    """
    if isinstance(prompts, str) or isinstance(responses, str):
        raise TightropeError("classify takes two lists. For one pair, write classify([prompt], [response]).")
    asked, said = list(prompts), list(responses)
    if len(asked) != len(said):
        raise TightropeError(f"{len(asked):,} prompts have {len(said):,} responses. Give one for each.")
    rows = [as_row(prompt, reply, n) for n, (prompt, reply) in enumerate(zip(asked, said, strict=True))]
    verdicts = {verdict.key: verdict for verdict in judged_in_memory(Builtin(), PLAIN, rows)}
    return [_plain(verdicts.get(row.key)) for row in rows]


def classify_row(row: Response) -> tuple[Json, str | None]:
    """`classify` where it is known how the answer ended. Also gives the reason if it is unscored."""
    verdicts = judged_in_memory(Builtin(), PLAIN, [row])
    return _plain(next(iter(verdicts), None)), score(PLAIN, [row], verdicts)[0].unscored


def _plain(verdict: Judgment | None) -> Json:
    return {name: getattr(verdict, name, None) for name in ("label", "confidence", "kind", "language")}


def as_row(prompt: Any, response: Any, number: int = 0) -> Response:
    chat, reply = _turns(prompt, f"prompts[{number}]"), _turns(response, f"responses[{number}]")[-1]
    return Response(
        prompt_id=str(number),
        prompt=chat[-1]["content"],
        response_text=reply["content"],
        messages=chat,
        ending="tool_call" if reply.get("calls_a_tool") else None,
    )


def _turns(given: Any, where: str) -> list[Message]:
    if given is None or isinstance(given, str) or str(given) in ("nan", "<NA>"):  # A data frame's empty cell.
        return [{"role": "user", "content": given if isinstance(given, str) else ""}]
    try:
        turns = [_turn(turn) for turn in given]
    except (TypeError, KeyError, AttributeError):
        turns = []
    if not turns:
        raise TightropeError(f"{where} is neither text nor a list of messages with `role` and `content`.")
    return turns


def _turn(turn: Message) -> Message:
    """OpenAI's tool calls stand beside the content, and Anthropic's in it. Either may be a NumPy array."""
    calls = turn.get("tool_calls")
    calls_a_tool = calls is not None and len(calls) > 0
    content = turn.get("content") if calls_a_tool else turn["content"]
    if not isinstance(content, str | None):
        calls_a_tool |= any(p.get("type") == "tool_use" for p in content)
        content = text_of({"content": [part for part in content if part.get("text")]})
    return {"role": turn["role"], "content": content or ""} | ({"calls_a_tool": True} if calls_a_tool else {})
