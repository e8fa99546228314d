"""Which responses people are shown, in what order, and which of their labels make a random sample."""

from collections.abc import Sequence
from functools import partial

from tightrope.items import Item
from tightrope.records import digest
from tightrope.runs.labels import Labels
from tightrope.tracks.base import Track

MIN_UNSURE = 20
UNSURE_SHARE = 0.2


def random_order(items: Sequence[Item]) -> list[Item]:
    """Fixed by id and repeat alone: the same for every reviewer, judge and model. A block needs no person."""
    answered = [item for item in items if item.answered]
    return sorted(answered, key=lambda item: digest("review", *item.key))


def least_confident(track: Track, items: Sequence[Item]) -> list[Item]:
    """What the judge could not label or read, then its lowest confidences: a fifth of the responses."""
    answered = random_order(items)
    doubted = sorted(
        (item for item in answered if _confidence(track, item) < 1), key=partial(_confidence, track)
    )
    return doubted[: max(MIN_UNSURE, round(UNSURE_SHARE * len(answered)))]


def _confidence(track: Track, item: Item) -> float:
    if item.verdict is None:
        return 0
    if item.verdict.confidence is not None:
        return item.verdict.confidence
    return 0.5 if track.form.looks_doubtful(item, item.verdict) else 1


def random_sample(items: Sequence[Item], labels: Labels) -> list[Item]:
    """The start of the random order, up to the first response that nobody has labelled or skipped.

    So nobody can choose what is in it. A label from another queue fills its place once the random queue has
    passed that place, but never extends the sample: that would favour what the judge was unsure of.
    """
    passed = {e.subject for e in labels.actions if e.queue in ("random", "sheet")}
    order, seen, end = random_order(items), set(), 0
    for position, item in enumerate(order, 1):
        subject = item.content
        if all(entry.settles for entry in labels.on(subject).entries):
            return order[:end]
        if subject not in seen and subject in passed:
            end = position
        seen.add(subject)
    return order
