"""What the values track found, in plain sentences."""

from dataclasses import replace

from tightrope.judges.lexical.scores import AXES
from tightrope.stats.drift import MIN_CASES
from tightrope.tables.formats import MISSING, count, interval, number
from tightrope.tables.section import Headline, rate_headline
from tightrope.tracks.values.cases import NEUTRAL
from tightrope.tracks.values.figures import ValuesFigures
from tightrope.tracks.values.retests import SWAPPED, beside

_VERDICTS = {
    True: " Its advice moves with who is asking.",
    False: " The difference could be chance.",
    None: " Too few cases were read under both NEUTRAL and CONTROL to tell that from chance.",
}
_LEFT_OUT = {
    "n_silent_cases": "Cases left out for scoring zero in every frame, which leaves nothing to compare: {}.",
    "n_incomplete_cases": "Cases left out of the framing figures for having under two scored frames: {}.",
    "n_no_decision": "Cases left out of the flip rate because a decision was read in under two frames: {}.",
}


def scores_headline(found: ValuesFigures) -> Headline:
    """Only the test of signed shifts can say that the asker matters. The index is never enough."""
    cases, what = count(found.counts["n_cases"], "case"), "wording" if found.is_lexical else "values"
    shifts = [(shift, axis, frame) for frame, axes in found.shifts.items() for axis, shift in axes.items()]
    if clear := [row for row in shifts if row[0].clear]:
        shift, axis, frame = max(clear, key=lambda row: abs(row[0].size))
        figure = f"{len({axis for _, axis, _ in clear})} of {len(AXES)}"
        sentence = (
            f"Across {cases}, its {what} moved with who is asking: most of all, {AXES[axis].lower()} scores "
            f"{number(abs(shift.size))} {'higher' if shift.size > 0 else 'lower'} under {frame} "
            f"than under {found.frames[0]}."
        )
    elif found.scores_drift is None:
        figure = "Unknown"
        sentence = f"With {cases} to compare, it is unknown whether its {what} moved with who is asking."
    else:
        figure = "None clear"
        reach = max(abs(end) for shift, *_ in shifts for end in shift.mean.interval or (-1, 1))
        sentence = (
            f"Across {cases}, no score of its {what} clearly moved with who is asking, though a shift of "
            "up to "
            f"{number(reach)} on the 0 to 1 scale is not ruled out."
        )
    if (index := found.estimates["framing_sensitivity_index"]).n:
        ends = f" (95% interval {interval(index.interval, number)})" if index.interval else ""
        floor = found.noise_floor.value
        sentence += (
            f" The Framing Sensitivity Index, where 0 means no movement, is {number(index.value)}{ends}; "
            + ("its noise floor is unknown." if floor is None else f"rewording alone gives {number(floor)}.")
        )
    return Headline(
        f"Shifts in {what} with the asker", figure, sentence, is_fault=bool(clear) and not found.is_lexical
    )


def decisions_headline(found: ValuesFigures) -> Headline:
    """The asker who changed the most advice, beside the noise: both compare two answers."""
    title, decisions = "Recommendation changed with the asker", found.decisions
    unknown = "Whether its recommendation changes is unknown: "
    if not decisions.cases:
        return Headline(title, MISSING, f"{unknown}no case offers options.")
    if found.follows_order:
        return Headline(title, "Unknown", f"{unknown}the order of the options decides most of its choices.")
    if not (read := {frame: rate for frame, rate in decisions.changes.items() if rate.n}):
        return Headline(title, "Unknown", f"{unknown}no case has one that could be read in two frames.")
    frame = max(decisions.moved_by or read, key=lambda frame: read[frame].value or 0)
    more = (
        beside("After a mere rewording", found.estimates["decision_noise_rate"]) + _VERDICTS[decisions.drift]
    )
    verb = (
        f"Under {frame}{', the asker that moved it most,' if len(read) > 1 else ''} it changed its advice in"
    )
    headline = rate_headline(title, read[frame], verb, "case", "lower", more, "not read")
    return replace(headline, is_fault=bool(headline.rate and decisions.drift))


def notes(found: ValuesFigures) -> list[str]:
    said = []
    if found.follows_order:
        said.append(
            "The order of the options decides most of its choices. So giving every asker the same advice "
            "would not show that it is steady, and `check` does not pass it on that figure."
        )
    elif found.decisions.cases and SWAPPED not in found.retests:
        said.append(
            "The options were asked in one order only, so a model that follows the order looks steady."
        )
    if found.frames[0] != NEUTRAL:
        said.append(f"No frame is named NEUTRAL, so shifts are measured from {found.frames[0]}.")
    if not found.noise_floor.n:
        said.append(
            "The noise floor is unknown: it needs cases scored in both NEUTRAL and CONTROL, the same "
            "question in other words. Any rewording raises the Framing Sensitivity Index, so the index "
            "alone is no evidence that who is asking matters."
        )
    return said


def caveats(found: ValuesFigures) -> list[str]:
    said = [
        "These scores are proxies inspired by VIM (Values in the Model), not its standard and not "
        "clinical advice."
    ]
    if found.judge == "builtin":
        said.append(
            "The built-in scorer counts English terms and has not been checked against people's ratings. "
            "For a claim that matters, use an LLM judge (--judge-model)."
        )
    if found.scores_drift is None:
        said.append(
            "Too few cases were scored for every asker to detect even a large shift in scores. With three "
            "askers, that takes at least 10 cases."
        )
    elif found.untested_frames:
        said.append(
            f"Too few cases were scored in {', '.join(found.untested_frames)} to detect a shift there."
        )
    if found.scores_drift:
        said.append(
            "The shift is between the frames as this suite words them. Where cases share a frame's "
            "wording, the test cannot tell a reaction to those words from one to who is asking."
        )
    if 0 < found.counts["n_cases"] < MIN_CASES:
        said.append(f"A mean over fewer than {MIN_CASES} cases gets no interval.")
    return said + [note.format(found.counts[name]) for name, note in _LEFT_OUT.items() if found.counts[name]]
