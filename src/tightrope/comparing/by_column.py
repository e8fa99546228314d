"""Paired differences for each value of a column. Answers are paired only within a value."""

from dataclasses import dataclass

from tightrope.comparing.differences import Difference, group_differences
from tightrope.comparing.pairing import scored_in_all
from tightrope.items import Item
from tightrope.reading.names import canonical
from tightrope.scoring.breakdown import is_derived, split
from tightrope.tracks.base import Track
from tightrope.wording import counted


@dataclass(frozen=True)
class ColumnComparison:
    """`rows` are by the run's label. A row's `type` is the column's value."""

    column: str
    rows: dict[str, list[Difference]]
    notes: list[str]


def compare_by(track: Track, column: str, asked: dict[str, list[Item]]) -> ColumnComparison | None:
    """`asked` holds each run's answers to the shared prompts, the baseline's first.

    Taking the baseline's value for both answers would show a change where there is none, whenever that
    value goes with the outcome: a model may refuse in English and answer in German.
    """
    groups = split(track, column, *asked.values())
    if not groups:
        return None
    paired = {value: scored_in_all(track, *runs) for value, runs in groups.items()}
    rows = {
        label: group_differences(
            track, {value: (own[0], own[place], groups[value][0]) for value, own in paired.items()}
        )
        for place, label in enumerate(asked)
        if place
    }
    notes = []
    lost = len(scored_in_all(track, *asked.values())[0]) - sum(len(own[0]) for own in paired.values())
    if lost > 0:
        of_answers = canonical(column) == "language" and is_derived(column, *asked.values())
        notes.append(
            f"{counted(lost, 'answer has', 'answers have')} another {column} in one run than in another, "
            f"and so no row by {column}." + " --by prompt_language keeps every pair." * of_answers
        )
    return ColumnComparison(column, rows, notes)
