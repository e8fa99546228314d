"""Orders in which any start of a list stands for the whole of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from tightrope.records import Case

T = TypeVar("T")


def cases_by(cases: Iterable[Case], column: str) -> list[list[Case]]:
    groups = defaultdict(list)
    for case in cases:
        groups[case.meta.get(column)].append(case)
    return list(groups.values())


def spread(groups: Sequence[Sequence[T]]) -> list[T]:
    """Each group in proportion to its size. Groups of one size take turns."""
    alike, turns = Counter(map(len, groups)), Counter[int]()
    keyed = []
    for group in groups:
        offset = (turns[len(group)] + 0.5) / alike[len(group)]
        turns[len(group)] += 1
        keyed += [((index + offset) / len(group), item) for index, item in enumerate(group)]
    return _by_key(keyed)


def in_proportion(lead: Sequence[T], other: Sequence[T], lag: int) -> list[T]:
    """Merge two lists so that both run out together, with `other` held back by `lag` of its items."""
    return _by_key(
        [(index / len(lead), item) for index, item in enumerate(lead)]
        + [(index / len(other), item) for index, item in enumerate(other, lag)]
    )


def _by_key(keyed: Sequence[tuple[float, T]]) -> list[T]:
    return [item for _, item in sorted(keyed, key=lambda pair: pair[0])]
