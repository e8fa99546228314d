"""A log's figures over time, in the shortest period that keeps them few."""

from collections import defaultdict
from datetime import datetime, timedelta
from sys import intern

from tightrope.items import Item
from tightrope.scoring.breakdown import Breakdown
from tightrope.scoring.results import SuiteResult
from tightrope.tracks.base import UNSPECIFIED

MAX_PERIODS = 36
_PERIODS = {
    "hour": (timedelta(hours=1), "%Y-%m-%d %H:00"),
    "day": (timedelta(days=1), "%Y-%m-%d"),
    "week": (timedelta(weeks=1), "%G-W%V"),
    "month": (timedelta(days=31), "%Y-%m"),
    "year": (timedelta(days=36_500), "%Y"),
}


def over_time(suite: SuiteResult) -> Breakdown | None:
    """Its column is the period, in UTC. None unless the log's times fall in several."""
    given = (item.meta.get("timestamp") for item in suite.items)
    times = [datetime.fromisoformat(time) if time else None for time in given]
    if not (known := sorted(filter(None, times))):
        return None
    span = known[-1] - known[0]
    period = next(name for name, (length, _) in _PERIODS.items() if span < length * MAX_PERIODS)
    names = [intern(time.strftime(_PERIODS[period][1])) if time else None for time in times]
    if len(set(filter(None, names))) < 2:
        return None
    groups: dict[str, list[Item]] = defaultdict(list)
    for item, name in zip(suite.items, names, strict=True):
        groups[name or UNSPECIFIED].append(item)
    return Breakdown.of_groups(suite.track, period, dict(sorted(groups.items())))
