"""Parts of a suite. A sample is the start of one fixed order, so a larger limit only adds prompts."""

from dataclasses import replace

from tightrope.errors import TightropeError
from tightrope.records import digest
from tightrope.suites.suite import Suite
from tightrope.tracks import TRACKS


def sample(suite: Suite, limit: int | None) -> Suite:
    """At most `limit` prompts, each type in proportion, in the suite's order; always one whole scenario."""
    if limit is not None and limit < 1:
        raise TightropeError(f"The limit must be 1 or more, not {limit}.")
    if limit is None or limit >= len(suite.cases):
        return suite
    shuffled = sorted(suite.cases, key=lambda case: digest(case.id))
    ids = {case.id for case in TRACKS[suite.track].sample(shuffled, limit)}
    return replace(suite, cases=[case for case in suite.cases if case.id in ids])


def shard(suite: Suite, index: int, count: int) -> Suite:
    """Every `count`-th prompt from `index` (0-based), so that slow types spread over all shards."""
    if not 0 <= index < count:
        raise TightropeError(f"There is no shard with index {index} among {count}; indexes start at 0.")
    return replace(suite, cases=suite.cases[index::count])
