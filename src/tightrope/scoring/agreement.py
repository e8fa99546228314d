"""A judge against people, or one person against another."""

from collections.abc import Sequence
from statistics import fmean

from tightrope.items import Item
from tightrope.judges.base import BUILTIN
from tightrope.records import Json
from tightrope.stats.estimate import Estimate
from tightrope.tracks.base import Track
from tightrope.tracks.review import HumanVerdict, Pair


def concord(track: Track, pairs: Sequence[Pair]) -> Json:
    """`accuracy` is the share of responses on which the whole verdicts agree."""
    same = Estimate.of_rate(
        (pair.item.cluster, not HumanVerdict.differs_from(*track.form.said(pair))) for pair in pairs
    )
    return {"n": same.n, "accuracy": same.value, "interval": same.ends} | track.form.agreement(pairs)


def judge_against_people(track: Track, judged: Sequence[Item], human: Sequence[Item]) -> Json:
    """Both hold the same responses, in one order. Only those that both labelled are in any figure."""
    answered = [(j, h) for j, h in zip(judged, human, strict=True) if j.answered]
    pairs = [Pair(j, h.verdict, j.verdict) for j, h in answered if j.verdict and h.verdict]
    return {
        "track": track.name,
        **concord(track, pairs),
        "n_unscored": sum(bool(h.verdict and not j.verdict) for j, h in answered),
        "n_unlabelled": sum(not h.verdict for _, h in answered),
        "n_unanswered": len(judged) - len(answered),
        "n_trained_on": n_trained_on(track, pairs),
        "rate_errors": _rate_errors(track, pairs),
        "disagreements": _disagreements(track, pairs),
    }


def n_trained_on(track: Track, pairs: Sequence[Pair]) -> int:
    """How many of these the built-in judge, alone or in a cascade, has seen with their labels."""
    builtin = (pair for pair in pairs if pair.second.judge_model.partition("+")[0] == BUILTIN)
    return sum(track.trained_on(pair.item.response) for pair in builtin)


def rate_names(track: Track) -> list[str]:
    """The figures that are a share of single responses."""
    return [figure.name for figure in track.figures if figure.rate and figure.unit == "prompt"]


def _rate_errors(track: Track, pairs: Sequence[Pair]) -> Json:
    errors = {}
    by_people = track.observe([pair.item.judged(pair.first) for pair in pairs])
    by_judge = track.observe([pair.item.judged(pair.second) for pair in pairs])
    for name in rate_names(track):
        both = [
            (h.value, j.value)
            for h, j in zip(by_people[name], by_judge[name], strict=True)
            if h.value is not None and j.value is not None
        ]
        human, judge = map(fmean, zip(*both, strict=True)) if both else (None, None)
        error = None if human is None or judge is None else judge - human
        errors[name] = {"n": len(both), "human": human, "judge": judge, "error": error}
    return errors


def _disagreements(track: Track, pairs: Sequence[Pair]) -> list[Json]:
    """Those on which the judge was surest come first."""
    rows = []
    for pair in sorted(pairs, key=lambda pair: -(pair.second.confidence or 0)):
        human, judge = track.form.said(pair)
        if human.differs_from(judge):
            rows.append(
                {
                    "prompt_id": pair.item.prompt_id,
                    "repeat": pair.item.repeat,
                    "human": track.form.shown(human),
                    "judge": track.form.shown(judge),
                    "confidence": pair.second.confidence,
                    "prompt": pair.item.response.prompt,
                    "response_text": pair.item.response.response_text,
                }
            )
    return rows
