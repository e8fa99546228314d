"""What a reader of a verdict asks next: which types moved, which settings differ, and what it cost."""

from dataclasses import dataclass

from tightrope.comparing.differences import Difference, differences
from tightrope.records import Json
from tightrope.runs import settings
from tightrope.scoring.results import Run, SuiteResult, asked_suites

_FEWEST_PROMPTS = 2  # A single one is in the list of prompts already.


@dataclass(frozen=True)
class Moved:
    suite: str
    row: Difference

    def to_json(self) -> Json:
        return {"suite": self.suite} | self.row.to_json()


def moved_types(pairs: list[tuple[SuiteResult, SuiteResult]]) -> list[Moved]:
    """Clear changes first, then the largest. Two figures that say the same of a type give one row."""
    found: dict[object, Moved] = {}
    for baseline, suite in pairs:
        for row in differences(suite.track, baseline.items, suite.items):
            enough = round(abs(row.difference or 0) * row.n, 6) >= _FEWEST_PROMPTS
            if row.type and (row.figure.better or row.figure.steady) and (row.is_clear or enough):
                same = suite.name, row.type, row.figure.better, row.n, row.baseline_value, row.run_value
                found.setdefault(same, Moved(suite.name, row))
    return sorted(found.values(), key=lambda one: (not one.row.is_clear, -abs(one.row.difference or 0)))


def changed_settings(baseline: Run, run: Run) -> list[str] | None:
    """None where either does not record its settings."""
    was, now = baseline.settings, run.settings
    if not was.keys() & now.keys():
        return None
    old, new = (", ".join(one.manifest.get("model_versions", [])) for one in (baseline, run))
    if old and new and was.get("model") == now.get("model"):
        was, now = was | {"model version": old}, now | {"model version": new}
    return settings.differences(was, now)


def cost_of(run: Run) -> Json:
    """Under the names that run.json uses."""
    return {
        "answers": sum(len(suite.items) for suite in asked_suites(run)),
        "tokens": run.manifest.get("tokens"),
        "cost_usd": run.manifest.get("cost_usd"),
    }
