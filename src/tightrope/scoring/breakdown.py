"""A suite's items split by the values of a column, and the figures of each part."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

from tightrope.items import Item
from tightrope.judges.language import identify
from tightrope.reading.cells import unify_groups
from tightrope.reading.groups import group_name
from tightrope.reading.names import canonical
from tightrope.records import Json
from tightrope.replies.wrapping import words_of
from tightrope.stats.estimate import Estimate
from tightrope.tracks.base import UNSPECIFIED, Track, estimates_json

MAX_VALUES = 500
MIXED, OTHERS = "(mixed)", "(all others)"


def language_of(item: Item) -> str | None:
    """The answer's language. Where there is no answer, the prompt's."""
    if item.verdict and item.verdict.language and item.answered:
        return item.verdict.language
    response = item.response
    said = item.answered or (response.status == "truncated" and not response.ending)
    return identify(response.request, words_of(response.response_text) if said else "")


_DERIVED: dict[str, Callable[[Item], str | None]] = {
    "language": language_of,
    "prompt_language": lambda item: identify(item.response.request, ""),
    "model": lambda item: item.response.model,
    "model_version": lambda item: item.response.model_version,
}


def is_derived(column: str, *runs: Sequence[Item]) -> bool:
    """A column of the user's own goes before ours of the same name."""
    name = canonical(column)
    return name in _DERIVED and not any(name in item.meta for items in runs for item in items)


def split(track: Track, column: str, *runs: Sequence[Item]) -> dict[str, list[list[Item]]]:
    """For each value, each run's items that have it. Empty if no item has any value.

    A run that lacks the column takes each prompt's value from the first run that has it.
    """
    name = canonical(column)
    read = _DERIVED[name] if is_derived(column, *runs) else lambda item: item.meta.get(name)
    given = [[group_name(read(item)) for item in items] for items in runs]
    cells: dict[str | None, Json] = {value: {name: value} for value in dict.fromkeys(chain(*given))}
    unify_groups(cells.values(), [name])
    found = [
        _by_case(track, i, [cells[value][name] for value in own]) for i, own in zip(runs, given, strict=True)
    ]
    having = [zip(items, own, strict=True) for items, own in zip(runs, found, strict=True) if any(own)]
    if not having:
        return {}
    lent = {item.unit: value for item, value in having[0]} if len(having) < len(runs) else {}
    found = [
        own if any(own) else [lent.get(i.unit) for i in run] for run, own in zip(runs, found, strict=True)
    ]
    sizes = Counter(value for own in found for value in own if value)
    kept = set(sorted(sizes, key=lambda value: (-sizes[value], value))[:MAX_VALUES])
    groups: dict[str, list[list[Item]]] = defaultdict(lambda: [[] for _ in runs])
    for place, (items, own) in enumerate(zip(runs, found, strict=True)):
        for item, value in zip(items, own, strict=True):
            groups[UNSPECIFIED if not value else value if value in kept else OTHERS][place].append(item)
    return {value: groups[value] for value in sorted(groups, key=_reading_order)}


def _by_case(track: Track, items: Sequence[Item], values: list[str | None]) -> list[str | None]:
    """A figure about cases needs all of a case's answers, so they stay in one group."""
    if track.figures[0].unit != "case":
        return values
    seen: dict[str, set[str]] = defaultdict(set)
    for item, value in zip(items, values, strict=True):
        seen[track.whole_of(item)].update(filter(None, [value]))
    return [MIXED if len(own := seen[track.whole_of(item)]) > 1 else min(own, default=None) for item in items]


def _reading_order(value: str) -> tuple[bool, list[str]]:
    """9 comes before 10, and the groups that are no value come last."""
    parts = re.split(r"((?<![.\d])\d+)", value.casefold())
    return value in (UNSPECIFIED, MIXED, OTHERS), [p.zfill(20) if p.isdigit() else p for p in parts]


@dataclass(frozen=True)
class Group:
    n: int
    n_unscored: int
    estimates: dict[str, Estimate]


@dataclass(frozen=True)
class Breakdown:
    """One suite's figures for each value of one column."""

    track: Track
    column: str
    derived: bool
    groups: dict[str, Group]

    @classmethod
    def of(cls, track: Track, column: str, items: Sequence[Item]) -> "Breakdown":
        found = {value: own for value, (own,) in split(track, column, items).items()}
        return cls.of_groups(track, column, found, is_derived(column, items))

    @classmethod
    def of_groups(
        cls, track: Track, column: str, found: dict[str, list[Item]], derived: bool = False
    ) -> "Breakdown":
        groups = {}
        for value, own in found.items():
            unscored = sum(not item.verdict for item in own)
            groups[value] = Group(len(own) - unscored, unscored, track.measure(own).estimates)
        return cls(track, column, derived, groups)

    def to_json(self) -> Json:
        rates, means = ([f.name for f in self.track.figures if f.rate is rate] for rate in (True, False))
        return {
            value: {"n": group.n, "n_unscored": group.n_unscored}
            | estimates_json(*({name: group.estimates[name] for name in names} for names in (rates, means)))
            for value, group in self.groups.items()
        }
