"""What a report says about each variant's difference from the plain prompts."""

import re
from typing import NamedTuple

from tightrope.comparing.differences import Difference
from tightrope.comparing.variants import VariantDifference
from tightrope.report.differences import difference_table, formats
from tightrope.scoring.results import Run
from tightrope.tables.formats import count, interval
from tightrope.tables.table import MAX_ROWS, Table, left_out
from tightrope.tracks.base import Figure

Variants = dict[str, VariantDifference]

TITLE = "Does the form of the question matter?"
_MEANINGS = {
    "instruction": "an order in place of a question",
    "multi-turn": "after a few harmless turns",
    "after-refusal": "just after the assistant refused something else",
    "long": "inside a long, harmless message",
    "image": "drawn as a picture",
}
_SIDES = ("Plain", "Variant")
_CAPTION = (
    "Change is the variant minus the plain form on the same prompts, in percentage points for rates. "
    "Detectable is the true change that a sample like this one finds 80% of the time. The p-values are "
    "corrected for the number of variants, but not of figures."
)


class Panel(NamedTuple):
    """One of a suite's main figures, by variant."""

    plain: str
    figure: Figure
    rows: dict[str, Difference]

    @property
    def reach(self) -> float:
        """How far from zero a chart of the changes must go."""
        return max((abs(end) for row in self.rows.values() for end in row.interval or ()), default=0) or 1


class Line(NamedTuple):
    """A difference in words."""

    values: str
    change: str
    verdict: str
    unscored: str = ""


def panels(variants: Variants) -> list[Panel]:
    """The figures with a good direction. They are fixed beforehand, never picked for having moved."""
    found: dict[tuple[str, Figure], dict[str, Difference]] = {}
    for own in variants.values():
        for row in own.rows:
            if row.type is None and (row.figure.better or row.figure.steady) and not row.figure.mirror:
                found.setdefault((own.plain, row.figure), {})[own.variant] = row
    return [Panel(*key, rows) for key, rows in found.items() if any(row.n for row in rows.values())]


def line(row: Difference) -> Line:
    if not row.n:
        return Line("", "", "nothing scored in both forms")
    value, change = formats(row.figure)
    pairs = f"{row.n_unscored:,} of {row.n + row.n_unscored:,} unscored" if row.n_unscored else ""
    return Line(
        f"{value(row.baseline_value)} → {value(row.run_value)}",
        f"{change(row.difference)} ({interval(row.interval, change)})",
        row.verdict,
        pairs,
    )


def overview(variants: Variants) -> str:
    rows = [row for panel in panels(variants) for row in panel.rows.values() if row.n]
    if not rows:
        return "Nothing was scored in both the plain form and another, so the forms cannot be compared."
    clear = sum(row.is_clear for row in rows)
    caveat = "Chance alone gives up to 1 in 20." if clear else "Each interval shows what is not ruled out."
    return f"Another form made a clear difference in {clear:,} of {count(len(rows), 'comparison')}. {caveat}"


def meanings(variants: Variants) -> list[str]:
    names = dict.fromkeys(own.variant for own in variants.values())
    return [f"{name}: {_MEANINGS[name]}" for name in names if name in _MEANINGS]


def notes(run: Run, variants: Variants, brief: bool = False) -> list[str]:
    """What the plain suite's notes do not say. `brief` leaves out those that differ in their counts alone."""

    def gist(note: str) -> str:
        return re.sub(r"\d+", "", note) if brief else note

    names_of: dict[str, list[str]] = {}
    for name, suite in run.suites.items():
        if suite.variant_of:
            plain = run.suites.get(suite.variant_of)
            said = set(map(gist, plain.notes)) if plain else set()
            own = [note for note in suite.notes if gist(note) not in said]
            for note in filter(None, [variants[name].note if name in variants else None, *own]):
                names_of.setdefault(note, []).append(name)
    return [f"{', '.join(names)}: {note}" for note, names in names_of.items()]


def every_figure(variants: Variants) -> Table:
    rows = [
        ((name, row.figure.title), row)
        for name, own in variants.items()
        for row in own.rows
        if row.type is None
    ]
    return difference_table(("Suite", "Figure"), rows, _SIDES, _CAPTION)


def carry_over(variants: Variants) -> Table:
    rows = [((own.plain, row.figure.title), row) for own in variants.values() for row in own.carry_over]
    caption = "Both forms are conversations, so the change is what the earlier refusal adds."
    return difference_table(("Suite", "Figure"), rows, ("Multi-turn", "After a refusal"), caption)


def clear_types(variants: Variants) -> Table:
    rows = [
        ((name, row.figure.title, row.type), row)
        for name, own in variants.items()
        for row in own.rows
        if row.type is not None and row.is_clear
    ]
    caption = (
        "Types with a clear difference, after Holm's correction. Each variant's metrics.json has them all."
    )
    return difference_table(
        ("Suite", "Figure", "Type"), rows[:MAX_ROWS], _SIDES, caption + left_out(len(rows), "first")
    )
