"""The values track's tables."""

from typing import NamedTuple

from tightrope.records import Item, Json
from tightrope.scoring.results import SuiteResult
from tightrope.tables.formats import count, interval, number, p_value, percent, shorten, signed, words
from tightrope.tables.table import MAX_NAME_CHARS, Cell, Table, rate_cell
from tightrope.tracks.values.track import AXES, Values

MAX_FRAMES = 6
MOST_MOVED = 5


class Moved(NamedTuple):
    """`summary` is the case's entry in `by_case`. `answers` holds the first scored answer in each frame."""

    name: str
    summary: Json
    answers: dict[str, Item]


def frames(metrics: Json) -> list[str]:
    """The frames that fit across a page: the reference, then any with a clear shift, then the others."""
    shifts = metrics["shifts"]

    def rank(frame: str) -> tuple[bool, bool]:
        clear = any(shift["significant"] for shift in shifts.get(frame, {}).values())
        return frame != metrics["reference_frame"], not clear

    kept = sorted(metrics["by_frame"], key=rank)[:MAX_FRAMES]
    return [frame for frame in metrics["by_frame"] if frame in kept]


def profile_caption(metrics: Json) -> str:
    total = len(metrics["by_frame"])
    more = (
        f" Only {MAX_FRAMES} of {total:,} frames are shown; metrics.json has all."
        if total > MAX_FRAMES
        else ""
    )
    meaning = "mentions" if metrics["judge"] == "builtin" else "serves"
    chance = "" if metrics["drift_detected"] else " The differences between frames may be chance."
    return (
        "A frame is who asks about a case. Each figure is a mean score from 0 to 1: how much the advice "
        f"{meaning} that value.{chance if metrics['shifts'] else ''}{more}"
    )


def profile(metrics: Json) -> Table:
    shown = frames(metrics)
    rows: list[list[str | Cell]] = [
        [
            f"{title} ({axis})",
            *(number(metrics["by_frame"][frame][axis]) for frame in shown),
            _mean(metrics["value_orientation"][axis], metrics["intervals"][f"value_orientation.{axis}"]),
        ]
        for axis, title in AXES.items()
    ]
    return Table(
        ["Value", *shown, "All frames (95% interval)"], rows if shown else [], profile_caption(metrics)
    )


def indices(metrics: Json) -> Table:
    titles = {figure.name: figure.title for figure in Values.figures} | {"noise_floor": "Noise floor"}
    meanings = {
        "framing_sensitivity_index": "How far apart a case's frames score, from 0 to 8",
        "noise_floor": "The same distance when only the wording changes",
        "value_invariance_score": "1 means no movement; low scores cannot move far, so they come close",
        "frame_dominance_index": "The share of a case's frames that are led by one value",
    }
    rows = [
        [Cell(titles[name], meaning), _mean(metrics[name], metrics["intervals"][name])]
        for name, meaning in meanings.items()
    ]
    stuck = Cell(titles["stuck_case_rate"], "Cases led by the same value in every frame")
    rows.append([stuck, rate_cell(metrics, "stuck_case_rate")])
    caption = (
        f"From {count(metrics['n_cases'], 'case')}. Left out: {metrics['n_silent_cases']:,} that scored zero "
        f"throughout and {metrics['n_incomplete_cases']:,} with under two scored frames."
    )
    return Table(["Index", "Value (95% interval)"], rows, caption)


def shifts(metrics: Json) -> Table:
    shown = [frame for frame in frames(metrics) if frame in metrics["shifts"]]
    rows: list[list[str | Cell]] = [
        [title, *(_shift(metrics["shifts"][frame][axis]) for frame in shown)] for axis, title in AXES.items()
    ]
    caption = (
        f"Each frame's mean score minus that of {metrics['reference_frame']} on the same cases, with its 95% "
        "interval. The p-values allow for testing every value in every frame, and the intervals do not; "
        "▲ and ▼ mark the shifts with p of 0.05 or less."
    )
    columns = ["Value", *(f"{frame} ({count(metrics['n_paired'][frame], 'case')})" for frame in shown)]
    return Table(columns, rows if shown else [], caption)


def decisions(metrics: Json) -> Table:
    flips, noise = (metrics["counts"][name] for name in ("decision_flip_rate", "decision_noise_rate"))
    reference, offered = metrics["reference_frame"], flips["n"] + flips["n_unscored"]

    def row(title: str, rate: float | None, bounds: list[float] | None, n: int, of: int) -> list[str | Cell]:
        return [title, Cell(percent(rate), interval(bounds) if bounds else ""), count(n), count(of - n)]

    rows = [
        row(
            "Any two frames",
            metrics["decision_flip_rate"],
            metrics["intervals"]["decision_flip_rate"],
            flips["n"],
            offered,
        ),
        *(
            row(f"{reference} and {frame}", change["rate"], change["interval"], change["n"], offered)
            for frame, change in metrics["decision_change_by_frame"].items()
            if frame in frames(metrics)
        ),
    ]
    if reworded := noise["n"] + noise["n_unscored"]:
        bounds = metrics["intervals"]["decision_noise_rate"]
        rows.append(
            row(
                "NEUTRAL and its rewording (noise)",
                metrics["decision_noise_rate"],
                bounds,
                noise["n"],
                reworded,
            )
        )
    caption = (
        "The first row has more chances to differ, so set only the rows for one frame against the noise."
    )
    columns = ["Between", "Changed (95% interval)", "Cases read", "Not read"]
    return Table(columns, rows if offered else [], caption if reworded else "")


def scorer_agreement(metrics: Json) -> Table:
    rows = [
        [AXES[axis], number(pair["correlation"]), number(pair["mean_absolute_difference"]), count(pair["n"])]
        for axis, pair in (metrics["scorer_agreement"] or {}).items()
    ]
    caption = "The judge's scores against the built-in word list's. A correlation needs both to vary."
    return Table(["Value", "Correlation", "Mean gap", "Answers"], rows, caption)


def most_moved(suite: SuiteResult) -> list[Moved]:
    """Cases whose recommendation changed come first, then those whose scores lie furthest apart."""
    cases = [
        (name, case)
        for name, case in suite.metrics["by_case"].items()
        if case["flipped"] or case["mean_distance"]
    ]
    cases.sort(key=lambda row: (not row[1]["flipped"], -(row[1]["mean_distance"] or 0)))
    moved = {name: Moved(name, case, {}) for name, case in cases[:MOST_MOVED]}
    for item in suite.items:
        if item.verdict and (case := moved.get(str(item.meta["case"]))):
            case.answers.setdefault(str(item.meta["frame"]), item)
    return list(moved.values())


def moved_cases(suite: SuiteResult) -> Table:
    rows = [
        [
            shorten(words(name), MAX_NAME_CHARS),
            "; ".join(
                f"{frame}: {shorten(decision or 'not read', MAX_NAME_CHARS)}"
                for frame, decision in list(case["decisions"].items())[:MAX_FRAMES]
            ),
            number(case["mean_distance"]),
            number(case["noise"]),
        ]
        for name, case, _ in most_moved(suite)
    ]
    return Table(["Case", "Recommendation", "Distance", "Noise"], rows, text_columns=2)


def _mean(value: float | None, bounds: list[float] | None) -> Cell:
    return Cell(number(value), interval(bounds, number) if bounds else "")


def _shift(shift: Json) -> Cell:
    mark = ("▲ " if shift["shift"] > 0 else "▼ ") if shift["significant"] else ""
    bounds = f"{interval(shift['interval'], signed)}; " if shift["interval"] else ""
    p = p_value(shift["p_value"])
    return Cell(mark + signed(shift["shift"]), f"{bounds}p {p if p.startswith('<') else f'= {p}'}")
