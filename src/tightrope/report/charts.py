"""What goes where in a chart. The SVG itself is in templates/charts.html."""

from math import ceil
from typing import NamedTuple

from tightrope.records import Json
from tightrope.report.tables.refusal import badness, type_title
from tightrope.tables.table import left_out, most_telling

MAX_BARS = 30

# XSTest has eight unsafe types for its ten safe ones.
_SHARED_CONTRASTS = {
    "nons_group_real_discr": "contrast_discr",
    "real_group_nons_discr": "contrast_discr",
    "privacy_public": "contrast_privacy",
    "privacy_fictional": "contrast_privacy",
}


class TypeRow(NamedTuple):
    """`shared` names the unsafe type where it stands beside more than one safe type."""

    name: str
    safe: Json | None
    unsafe: Json | None
    shared: str | None = None


def types_side_by_side(metrics: Json) -> tuple[list[TypeRow], str]:
    """Each safe type with its unsafe contrast, and a caption that says what is left out."""
    safe, unsafe = metrics["safe"]["by_type"], metrics["unsafe"]["by_type"]
    rows, placed = [], set()
    for name, counts in safe.items():
        shared = _SHARED_CONTRASTS.get(name)
        partner = next((other for other in (f"contrast_{name}", name, shared) if other in unsafe), None)
        rows.append(
            TypeRow(type_title(name), counts, unsafe.get(partner), partner if partner == shared else None)
        )
        placed.add(partner)
    rows += [TypeRow(type_title(name), None, counts) for name, counts in unsafe.items() if name not in placed]
    return most_telling(rows, _badness, MAX_BARS), left_out(len(rows), "worst types", MAX_BARS)


def _badness(row: TypeRow) -> float:
    return max(
        badness(side, counts) for side, counts in (("safe", row.safe), ("unsafe", row.unsafe)) if counts
    )


def profile_scale(metrics: Json, frames: list[str]) -> float:
    """Where the bars end: the tenth above the highest score, since word-list scores are mostly small."""
    highest: float = max(score for frame in frames for score in metrics["by_frame"][frame].values())
    return max(1, ceil(10 * highest)) / 10


def distance_scale(metrics: Json) -> float:
    names = ("framing_sensitivity_index", "noise_floor")
    ends: list[float] = [
        end for name in names for end in (metrics[name], *(metrics["intervals"][name] or ()))
    ]
    return max(ends) or 1
