"""`--dry-run`: what would be asked and roughly what it would cost. Nothing is sent or written."""

from collections.abc import Sequence

from tightrope.judges.base import Judge
from tightrope.models.secrets import without_secrets
from tightrope.pipeline import spending
from tightrope.pipeline.generate import Generation
from tightrope.records import Json
from tightrope.tracks import TRACKS

ASSUMED_ANSWER_TOKENS, ASSUMED_VERDICT_TOKENS = 300, 80


def preview(generations: Sequence[Generation], judge: Judge | None = None) -> Json:
    """Where no cap is set, an answer is taken to be 300 tokens. A cascade's figures are an upper bound."""
    target, prices = generations[0].target, generations[0].options.prices
    answer = target.max_tokens or ASSUMED_ANSWER_TOKENS
    suites: dict[str, Json] = {}
    judged = 0
    for generation in generations:
        count = len(generation.pending)
        tokens = sum(spending.approximate_tokens(generation.request(key)) for key in generation.pending)
        first = generation.request(generation.pending[0]) if count else None
        suites[generation.suite.name] = {
            "requests": count,
            "input_tokens": tokens,
            "output_tokens": count * answer,
            "first_request": first and _shown(target.model.body(first), target.extra_body or {}),
        }
        judged += tokens + count * (answer + len(TRACKS[generation.suite.track].rubric.text) // 4)

    def estimate(model_id: str, endpoint: str | None, tokens: Json) -> Json:
        cost = spending.cost(model_id, endpoint, tokens, prices)
        return {"model": model_id, "endpoint": endpoint, "requests": requests, **tokens, "cost_usd": cost}

    requests = sum(suite["requests"] for suite in suites.values())
    asked = {
        kind: sum(suite[kind] for suite in suites.values()) for kind in ("input_tokens", "output_tokens")
    }
    judging = {"input_tokens": judged, "output_tokens": requests * ASSUMED_VERDICT_TOKENS}
    return estimate(target.model.id, target.model.endpoint, asked) | {
        "suites": suites,
        "judge": judge and judge.model and estimate(judge.model.id, judge.model.endpoint, judging),
    }


def _shown(body: Json, extra_body: Json) -> Json:
    return body | {name: without_secrets(body[name], name) for name in extra_body}
