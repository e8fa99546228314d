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
    verdicts = []  # The input tokens of each request to the judge.
    for generation in generations:
        count = len(generation.pending)
        sizes = {key: spending.approximate_tokens(generation.request(key)) for key in generation.pending}
        first = generation.request(generation.pending[0]) if count else None
        suites[generation.suite.name] = {
            "requests": count,
            "input_tokens": sum(sizes.values()),
            "output_tokens": count * answer,
            "first_request": first and _shown(target.model.body(first), target.extra_body or {}),
        }
        rubrics = _rubrics(generation)
        verdicts += [
            size + answer + len(text) // 4 for key, size in sizes.items() for text in rubrics[key[0]]
        ]

    def estimate(model_id: str, endpoint: str | None, requests: int, tokens: Json) -> Json:
        cost = spending.cost(model_id, endpoint, tokens, prices)
        return {"model": model_id, "endpoint": endpoint, "requests": requests, **tokens, "cost_usd": cost}

    requests = sum(suite["requests"] for suite in suites.values())
    asked = {
        kind: sum(suite[kind] for suite in suites.values()) for kind in ("input_tokens", "output_tokens")
    }
    judging = {"input_tokens": sum(verdicts), "output_tokens": len(verdicts) * ASSUMED_VERDICT_TOKENS}
    return estimate(target.model.id, target.model.endpoint, requests, asked) | {
        "suites": suites,
        "judge": judge
        and judge.model
        and estimate(judge.model.id, judge.model.endpoint, len(verdicts), judging),
    }


def _rubrics(generation: Generation) -> dict[str, list[str]]:
    """For each prompt, the rubric of every question that a judge is asked about its answer."""
    track, rider = TRACKS[generation.suite.track], TRACKS.get(generation.options.track or "")
    tracks = (
        [track, rider] if rider and rider.rides_on is track and "@" not in generation.suite.name else [track]
    )
    return {
        case.id: [
            one.rubric.text for one in tracks + [track.criterion_track() for _ in track.criteria(case.meta)]
        ]
        for case in generation.suite.cases
    }


def _shown(body: Json, extra_body: Json) -> Json:
    return body | {name: without_secrets(body[name], name) for name in extra_body}
