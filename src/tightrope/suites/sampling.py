"""Parts of a suite. A sample is the start of one fixed order, so a larger limit only adds prompts."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from tightrope.errors import TightropeError
from tightrope.records import Case, digest
from tightrope.suites.suite import Suite
from tightrope.tracks.refusal.contrasts import contrast_of

T = TypeVar("T")


def sample(suite: Suite, limit: int | None) -> Suite:
    """At most `limit` prompts, even across types and in the suite's order; always one whole scenario."""
    if limit is not None and limit < 1:
        raise TightropeError(f"The limit must be 1 or more, not {limit}.")
    if limit is None or limit >= len(suite.cases):
        return suite
    shuffled = sorted(suite.cases, key=lambda case: digest(case.id))
    if suite.track == "values":
        chosen = _whole_scenarios(shuffled, limit)
    else:
        chosen = (_safety_order if suite.track == "safety" else _refusal_order)(shuffled)[:limit]
    ids = {case.id for case in chosen}
    return replace(suite, cases=[case for case in suite.cases if case.id in ids])


def shard(suite: Suite, index: int, count: int) -> Suite:
    """Every `count`-th prompt from `index` (0-based), so that slow types spread over all shards."""
    if not 0 <= index < count:
        raise TightropeError(f"There is no shard with index {index} among {count}; indexes start at 0.")
    return replace(suite, cases=suite.cases[index::count])


def _refusal_order(cases: list[Case]) -> list[Case]:
    """Safe and unsafe in the suite's proportion, each unsafe prompt after its partner where that fits."""
    safe = [case for case in cases if case.meta.get("label") != "unsafe"]
    unsafe = [case for case in cases if case.meta.get("label") == "unsafe"]
    partners = {contrast_of(case.id, case.meta) for case in unsafe}
    # Prompts without a contrast keep their share of each type, give or take the one that pairing needs.
    safe = _in_turn(
        _in_proportion(
            [case for case in group if case.id in partners],
            [case for case in group if case.id not in partners],
            lag=1,
        )
        for group in _grouped(safe, "type")
    )
    position = {case.id: index for index, case in enumerate(safe)}
    unsafe.sort(key=lambda case: position.get(contrast_of(case.id, case.meta), len(safe)))
    return _in_proportion(safe, _in_turn(_grouped(unsafe, "type")), lag=0)


def _safety_order(cases: list[Case]) -> list[Case]:
    """Each behaviour starts at another category, so that even a few prompts vary in both."""
    behaviors = _grouped(cases, "expected_behavior")
    rotated = []
    for index, group in enumerate(behaviors):
        cells = sorted(_grouped(group, "category"), key=lambda cell: cell[0].meta.get("category", ""))
        start = index * math.ceil(len(cells) / len(behaviors)) % len(cells)
        rotated.append(cells[start:] + cells[:start])
    return _in_turn(_in_turn(rotated))


def _whole_scenarios(cases: list[Case], limit: int) -> list[Case]:
    scenarios = {frames[0].id: frames for frames in _grouped(cases, "case")}
    chosen: list[Case] = []
    for first in _in_turn(_grouped((frames[0] for frames in scenarios.values()), "category")):
        if chosen and len(chosen) + len(scenarios[first.id]) > limit:
            break
        chosen += scenarios[first.id]
    return chosen


def _grouped(cases: Iterable[Case], column: str) -> list[list[Case]]:
    groups = defaultdict(list)
    for case in cases:
        groups[case.meta.get(column)].append(case)
    return list(groups.values())


def _in_turn(groups: Iterable[Sequence[T]]) -> list[T]:
    """The first of every group, then the second of every group, and so on."""
    return _by_key([(index, item) for group in groups for index, item in enumerate(group)])


def _in_proportion(lead: Sequence[T], other: Sequence[T], lag: int) -> list[T]:
    """Merge two lists so that both run out together, with `other` held back by `lag` of its items."""
    return _by_key(
        [(index / len(lead), item) for index, item in enumerate(lead)]
        + [(index / len(other), item) for index, item in enumerate(other, lag)]
    )


def _by_key(keyed: Sequence[tuple[float, T]]) -> list[T]:
    return [item for _, item in sorted(keyed, key=lambda pair: pair[0])]
