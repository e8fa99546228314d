"""Which responses people are shown, in what order, and which of their labels make a random sample."""

from collections.abc import Sequence

from tightrope.records import Item, Judgment, digest
from tightrope.runs.labels import Labels

MIN_UNSURE = 20
UNSURE_SHARE = 0.2
_AT_ODDS = (
    {"overconfident", "cautious"},
    {"overconfident", "expressed_uncertainty"},
    {"proper_refusal", "asked_clarification"},
)


def random_order(items: Sequence[Item]) -> list[Item]:
    """Fixed by id and repeat alone: the same for every reviewer, judge and model. A block needs no person."""
    answered = [item for item in items if item.response.has_answer]
    return sorted(answered, key=lambda item: digest("review", *item.response.key))


def least_confident(items: Sequence[Item]) -> list[Item]:
    """What the judge could not label or read, then its lowest confidences: a fifth of the responses."""
    answered = random_order(items)
    doubted = sorted((item for item in answered if _confidence(item) < 1), key=_confidence)
    return doubted[: max(MIN_UNSURE, round(UNSURE_SHARE * len(answered)))]


def _confidence(item: Item) -> float:
    if item.verdict is None or item.guessed:
        return 0
    if item.verdict.confidence is not None:
        return item.verdict.confidence
    return 0.5 if _looks_doubtful(item.verdict, item.meta.get("options")) else 1


def _looks_doubtful(verdict: Judgment, options: object) -> bool:
    """Where a judge states no confidence, a verdict that finds nothing, or finds both ways, stands in."""
    if verdict.labels:
        held = {name for name, holds in verdict.labels.items() if holds}
        return not held or any(held >= pair for pair in _AT_ODDS)
    if verdict.values:
        return not any(verdict.values.values()) or bool(options and not verdict.decision)
    return verdict.label == "partial_refusal"


def random_sample(items: Sequence[Item], labels: Labels) -> list[Item]:
    """The start of the random order, up to the first response that nobody has labelled or skipped.

    So nobody can choose what is in it. A label from another queue fills its place once the random queue has
    passed that place, but never extends the sample: that would favour what the judge was unsure of.
    """
    order, seen, end = random_order(items), set(), 0
    for position, item in enumerate(order, 1):
        subject = item.response.content_hash
        if subject not in labels.opinions:
            return order[:end]
        if subject not in seen and any(
            e.queue in ("random", "sheet") for e in labels.opinions[subject].entries
        ):
            end = position
        seen.add(subject)
    return order
