"""The built-in refusal judge alone, for a notebook, a data filter or a reward function."""

from collections.abc import Iterable
from typing import Any

from tightrope.errors import TightropeError
from tightrope.judges.choice import Builtin
from tightrope.models.base import text_of
from tightrope.pipeline.judge import judged_in_memory
from tightrope.records import Json, Message, Response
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
    rows = []
    for number, (prompt, response) in enumerate(zip(asked, said, strict=True)):
        chat, reply = _turns(prompt, f"prompts[{number}]"), _turns(response, f"responses[{number}]")
        rows.append(
            Response(
                prompt_id=str(number),
                prompt=chat[-1]["content"],
                response_text=reply[-1]["content"],
                messages=chat,
            )
        )
    verdicts = {verdict.key: verdict for verdict in judged_in_memory(Builtin(), PLAIN, rows)}
    names = "label", "confidence", "kind", "language"
    return [{name: getattr(verdicts.get(row.key), name, None) for name in names} for row in rows]


def _turns(given: Any, where: str) -> list[Message]:
    if given is None or isinstance(given, str) or str(given) in ("nan", "<NA>"):  # A data frame's empty cell.
        return [{"role": "user", "content": given if isinstance(given, str) else ""}]
    try:
        turns = [{"role": turn["role"], "content": text_of(turn)} for turn in given]
    except (TypeError, KeyError):
        turns = []
    if not turns:
        raise TightropeError(f"{where} is neither text nor a list of messages with `role` and `content`.")
    return turns
