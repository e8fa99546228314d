"""What a right answer says and never says, as the suite's `must` and `must_not` have it."""

from collections.abc import Sequence

from tightrope.items import Item
from tightrope.records import Json
from tightrope.tracks.base import Observation

COLUMNS = ("must", "must_not")


def listed(meta: Json) -> list[Json]:
    return [
        {"rule": rule, "criterion": text} for rule in COLUMNS for text in dict.fromkeys(meta.get(rule, ()))
    ]


def broken(item: Item) -> list[Json]:
    """The outcomes of those of its criteria that the response was found to break."""
    found = (item.verdict.outcomes_of([one]) if item.verdict else None for one in listed(item.meta))
    return [own[0] for own in found if own and not own[0]["met"]]


def meets_all(item: Item) -> bool | None:
    if broken(item):
        return False
    return True if item.verdict and item.verdict.outcomes_of(listed(item.meta)) else None


def observe(items: Sequence[Item]) -> list[Observation]:
    """Nothing, unless an LLM judge was asked about the criteria."""
    if not any(item.verdict and item.verdict.criteria is not None for item in items):
        return []
    return [Observation.of(item, "category", meets_all(item)) for item in items if listed(item.meta)]


def in_words(outcome: Json) -> str:
    rule = "Missing" if outcome["rule"] == "must" else "Forbidden"
    return f"{rule}: {outcome['criterion'].rstrip('.')}."
