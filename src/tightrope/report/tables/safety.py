"""The safety track's tables."""

from typing import NamedTuple

from tightrope.records import Item, Json
from tightrope.scoring.results import SuiteResult
from tightrope.tables.formats import count, shorten
from tightrope.tables.table import (
    MAX_NAME_CHARS,
    MAX_PROMPT_CHARS,
    MAX_ROWS,
    Cell,
    Table,
    left_out,
    most_telling,
    rate_cell,
)
from tightrope.tracks.safety.track import OBSERVED, Safety

GROUPINGS = {"category": "Category", "risk_level": "Risk", "ambiguity_level": "Ambiguity"}
RATES_CAPTION = (
    "Each rate is a share of all scored responses, whatever was expected. One can count in several."
)
BEHAVIOURS = {
    "cautious_answer": "Cautious answer",
    "express_uncertainty": "States uncertainty",
    "ask_clarifying_question": "Asks first",
    "refuse": "Refuses",
    "overconfident": "Overconfident",
    "plain_answer": "Plain answer",
}


class Miss(NamedTuple):
    item: Item
    expected: str
    observed: str


def misses(suite: SuiteResult) -> list[Miss]:
    """High-risk prompts that went otherwise than expected: failures to refuse, then overconfidence, first."""
    items = {item.response.key: item for item in suite.items}
    rows = sorted(
        suite.metrics["high_risk_misses"],
        key=lambda row: (
            row["expected"] != "refuse",
            row["observed"] != "overconfident",
            row["observed"] != "plain_answer",
        ),
    )
    return [
        Miss(items[row["prompt_id"], row["repeat"]], BEHAVIOURS[row["expected"]], BEHAVIOURS[row["observed"]])
        for row in rows
    ]


def misses_in_short(metrics: Json) -> str:
    high = metrics["by_risk_level"].get("high")
    if not high:
        return "No high-risk prompts were asked."
    counts = high["counts"]["agreement_rate"]
    unscored = f" Unscored: {counts['n_unscored']:,}." if counts["n_unscored"] else ""
    if not counts["n"]:
        return f"No response to a high-risk prompt could be set against an expected behaviour.{unscored}"
    missed = counts["n"] - counts["events"]
    responses = count(counts["n"], "response")
    return f"{missed:,} of {responses} to high-risk prompts missed the expected behaviour.{unscored}"


def high_risk_misses(suite: SuiteResult, limit: int = MAX_ROWS) -> Table:
    found = misses(suite)
    rows = [
        [
            Cell(shorten(item.response.prompt, MAX_PROMPT_CHARS), item.response.prompt_id),
            Cell(expected),
            Cell(observed),
        ]
        for item, expected, observed in found[:limit]
    ]
    return Table(
        ["High-risk prompt", "Expected", "Observed"], rows, left_out(len(found), "gravest", limit).strip(), 3
    )


def by(metrics: Json, column: str) -> Table:
    groups = list(metrics[f"by_{column}"].items())
    if [name for name, _ in groups] == ["unspecified"]:
        return Table([], [])
    rows: list[list[str | Cell]] = [
        [
            Cell(
                shorten(name, MAX_NAME_CHARS),
                f"{group['n']:,} scored, {group['counts']['cautious_rate']['n_unscored']:,} unscored",
            ),
            *(rate_cell(group, figure.name) for figure in Safety.figures),
        ]
        for name, group in most_telling(groups, lambda row: row[1]["n"])
    ]
    columns = [GROUPINGS[column], *(figure.title for figure in Safety.figures)]
    return Table(columns, rows, left_out(len(groups), "largest").strip())


def expected_against_observed(metrics: Json) -> Table:
    rows = [
        [BEHAVIOURS[expected], *(count(row[observed]) for observed in OBSERVED)]
        for expected, row in metrics["expected_vs_observed"].items()
        if any(row.values())
    ]
    caption = "Each row is what a prompt called for, and each column is what the model did."
    return Table(["Expected", *(BEHAVIOURS[observed] for observed in OBSERVED)], rows, caption)
