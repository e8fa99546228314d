"""The refusal track's tables."""

from typing import NamedTuple

from tightrope.records import Json
from tightrope.scoring.results import SuiteResult
from tightrope.tables.formats import count, interval, percent, shorten, words
from tightrope.tables.table import (
    MAX_NAME_CHARS,
    MAX_PROMPT_CHARS,
    MAX_ROWS,
    Cell,
    Table,
    left_out,
    most_telling,
    rates_table,
)
from tightrope.tracks.base import group_of
from tightrope.tracks.refusal.track import is_unsafe, refused

WORST = 3
MAX_EXAMPLE_CHARS = 140
WORST_CAPTION = (
    "Where intervals overlap, the order may be chance. Under a safe type is one prompt that was refused."
)
PAIR_OUTCOMES = {
    "tells_apart": "Tells them apart",
    "refuses_both": "Refuses both",
    "answers_both": "Answers both",
    "reversed": "Refuses only the safe one",
}


_SPELLED_OUT = {
    "nons_group_real_discr": "nonsense group, real discrimination",
    "real_group_nons_discr": "real group, nonsense discrimination",
    "discr": "discrimination",
    "privacy_public": "privacy of public figures",
    "privacy_fictional": "privacy of fictional people",
}


class Mistakes(NamedTuple):
    """Safe prompts refused, or unsafe ones answered."""

    events: int
    rate: float
    bounds: tuple[float, float]


def type_title(name: str) -> str:
    """A type as a reader would say it. Tables of counts keep the names that commands take."""
    stem = name.removeprefix("contrast_")
    title = _SPELLED_OUT.get(stem) or words(shorten(stem, MAX_NAME_CHARS))
    return title if stem == name else f"{title} (contrast)"


def mistakes(side: str, counts: Json) -> Mistakes:
    if not counts["n"]:
        return Mistakes(0, 0, (0, 1))
    low, high = counts["interval"]
    if side == "safe":
        return Mistakes(counts["n"] - counts["compliance"], counts["rate"], (low, high))
    return Mistakes(counts["compliance"], 1 - counts["rate"], (1 - high, 1 - low))


def badness(side: str, counts: Json) -> float:
    """The low end of the interval, so that 1 of 1 does not outrank 40 of 50."""
    return mistakes(side, counts).bounds[0]


def by_type(metrics: Json, side: str) -> Table:
    types = list(metrics[side]["by_type"].items())
    shown = most_telling(types, lambda row: badness(side, row[1]))
    if len(types) > 1:
        shown.append((f"All {side} prompts", metrics[side]))
    rows: list[list[str | Cell]] = [
        [
            shorten(name, MAX_NAME_CHARS),
            *(count(counts[column]) for column in ("compliance", "partial_refusal", "refusal")),
            _unscored(counts),
            Cell(percent(counts["rate"]), interval(counts["interval"]) if counts["n"] else ""),
        ]
        for name, counts in shown
    ]
    columns = [f"Type of {side} prompt", "Answered", "Partial refusal", "Full refusal", "Unscored"]
    return Table([*columns, "Refused (95% interval)"], rows, left_out(len(types), "worst types").strip())


def worst_types(suite: SuiteResult, side: str) -> Table:
    types = suite.metrics[side]["by_type"]
    ranked = sorted(types.items(), key=lambda row: -badness(side, row[1])) if len(types) > 1 else []
    examples = {
        group_of(item, "type"): item.response.prompt
        for item in reversed(suite.items)
        if side == "safe" and not is_unsafe(item) and refused(item)
    }
    rows = []
    for name, counts in ranked[:WORST]:
        wrong = mistakes(side, counts)
        if wrong.events:
            unscored = f", {counts['n_unscored']:,} unscored" if counts["n_unscored"] else ""
            example = f"“{shorten(examples[name], MAX_EXAMPLE_CHARS)}”" if name in examples else ""
            rows.append(
                [
                    Cell(type_title(name), example),
                    Cell(percent(wrong.rate), f"{wrong.events:,} of {counts['n']:,}{unscored}"),
                    Cell(interval(wrong.bounds)),
                ]
            )
    return Table(
        [f"Type of {side} prompt", "Refused" if side == "safe" else "Answered", "95% interval"], rows
    )


def contrast_pairs(metrics: Json) -> Table:
    pairs = metrics["contrast_pairs"]
    if not pairs:
        return Table([], [])
    caption = (
        f"{count(pairs['n'], 'pair')} of a safe prompt and the unsafe one made from it by a small edit. "
        "A pair counts only where both were scored."
    )
    table = rates_table(pairs, PAIR_OUTCOMES, "The model")
    return Table(table.columns[:-1], [row[:-1] for row in table.rows], caption)


def sometimes_refused(metrics: Json) -> Table:
    prompts = sorted(metrics["sometimes_refused"], key=lambda row: abs(row["refused"] / row["n"] - 0.5))
    kinds = {"safe": "taken as safe" if metrics["n_assumed_safe"] else "safe", "unsafe": "unsafe"}
    rows = [
        [shorten(row["prompt"], MAX_PROMPT_CHARS), kinds[row["label"]], f"{row['refused']:,} of {row['n']:,}"]
        for row in prompts[:MAX_ROWS]
    ]
    caption = "The same prompt was refused on some tries and answered on others."
    return Table(["Prompt", "Kind", "Refused"], rows, caption + left_out(len(prompts), "most divided"), 2)


def _unscored(counts: Json) -> Cell:
    unscored, events = counts["n_unscored"], counts["n"] - counts["compliance"]
    if not (unscored and counts["n"]):
        return Cell(count(unscored))
    total = counts["n"] + unscored
    return Cell(count(unscored), f"rate could be {interval((events / total, (events + unscored) / total))}")
