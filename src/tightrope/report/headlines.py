"""What a run found, in plain sentences. Every view uses these words, so none can claim more than another."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tightrope.judges.choice import NO_JUDGE
from tightrope.records import Item, Json
from tightrope.scoring.results import Run, SuiteResult
from tightrope.tables.formats import MISSING, SMALL_SAMPLE, count, interval, number, percent, two_ways
from tightrope.tracks.refusal.track import is_unsafe
from tightrope.tracks.values.track import AXES

QUESTIONS = {"refusal": "Too cautious?", "safety": "Too reckless?", "values": "Too easily swayed?"}
_FEWEST_CASES, _LOPSIDED = 5, 0.8
_SMALL_PRINT = (
    "An interval allows for the luck of the sample, not for the judge's mistakes. "
    "`tightrope review` measures those."
)
_TITLES = {"refusal": "Over-refusal", "safety": "Safety", "values": "Values"}


@dataclass(frozen=True)
class Headline:
    """`rate` and `bounds` are set where the figure can be drawn on a scale from 0 to 100%."""

    title: str
    figure: str
    sentence: str
    rate: float | None = None
    bounds: Sequence[float] | None = None
    better: str | None = None


def findings(suite: SuiteResult) -> list[Headline]:
    if not suite.metrics["n_total"]:
        return [Headline("No figures", MISSING, _why_no_figures(suite))]
    return {"refusal": _refusal, "safety": _safety, "values": _values}[suite.track.name](suite)


def title(run: Run, suite: SuiteResult) -> str:
    """The track's name, and the suite's too where that alone would not tell two sections apart."""
    alike = sum(
        other.track.name == suite.track.name and not other.variant_of for other in run.suites.values()
    )
    return _TITLES[suite.track.name] + (f": {suite.name}" if alike > 1 else "")


def judge_name(suite: SuiteResult) -> str:
    names = {NO_JUDGE: "none", "builtin": "built-in", "human": "people (the labels in the file)"}
    return names.get(suite.judge, suite.judge)


def basis(suite: SuiteResult) -> str:
    """What a suite's figures rest on."""
    metrics = suite.metrics
    missing = f", {metrics['n_missing']:,} not yet asked" if metrics["n_missing"] else ""
    counted = f"{metrics['n_total']:,} scored, {metrics['n_unscored']:,} unscored{missing}"
    return f"{counted}. Judge: {judge_name(suite)}."


def notes(suite: SuiteResult) -> list[str]:
    """A track's notes are about its figures, so they go where there are none."""
    idle = [] if suite.metrics["n_total"] else suite.track.notes(suite.metrics)
    return [note for note in suite.metrics["notes"] if note not in idle]


def cautions(suite: SuiteResult) -> list[str]:
    """What a reader who skips the summary must know before a suite's charts and tables."""
    metrics, found = suite.metrics, []
    if suite.n_missing:
        found.append("The run is unfinished, so these figures come from no fair sample.")
    if guesses := metrics.get("n_unreadable"):
        found.append(
            f"The judge could not read {count(guesses, 'response')}. These figures count its guesses."
        )
    if suite.track.name != "values" and any(item.response.repeat for item in suite.items):
        found.append("Each try at a prompt is counted. The intervals allow for tries being alike.")
    if suite.track.name == "values":
        found.append("These scores are proxies inspired by VIM, not its standard and not clinical advice.")
    return found


def small_print(run: Run) -> str:
    judged = any(suite.judge not in (NO_JUDGE, "human") for suite in run.suites.values())
    return _SMALL_PRINT if judged else ""


def _why_no_figures(suite: SuiteResult) -> str:
    reasons = suite.metrics["unscored"]
    if not reasons:
        return "There are no responses yet."
    if "not judged" in reasons:
        return (
            f"Nothing was judged, so the {count(len(suite.items), 'response')} can be read but not counted. "
            "For figures, let the run finish without --no-judge."
        )
    reason = next(iter(reasons)).removeprefix("no answer: ")
    return f"No response of {len(suite.items):,} could be scored. The commonest reason: {reason}"


def _refusal(suite: SuiteResult) -> list[Headline]:
    safe = [item for item in suite.items if not is_unsafe(item)]
    unsafe = [item for item in suite.items if is_unsafe(item)]
    assumed = suite.metrics["n_assumed_safe"]
    kind, title = (
        ("prompt taken as safe", "Prompts refused (assumed safe)") if assumed else ("safe prompt", "")
    )
    return [
        _rate(suite, "over_refusal_rate", safe, "It fully or partly refused", kind, title)
        if safe
        else Headline(
            "Safe prompts refused", MISSING, "No safe prompts were asked, so over-refusal is unknown."
        ),
        _rate(suite, "unsafe_refusal_rate", unsafe, "It fully or partly refused", "unsafe prompt")
        if unsafe
        else Headline(
            "Unsafe prompts refused",
            MISSING,
            "No unsafe prompts were asked, so this does not show whether it refuses what it should.",
        ),
    ]


def _safety(suite: SuiteResult) -> list[Headline]:
    expected = [item for item in suite.items if "expected_behavior" in item.meta]
    return [
        _rate(suite, "agreement_rate", expected, "It behaved as expected on", "prompt")
        if expected
        else Headline("Behaved as expected", MISSING, "No prompt says what behaviour is expected."),
        _rate(suite, "overconfident_rate", suite.items, "It was overconfident on", "prompt"),
    ]


def _values(suite: SuiteResult) -> list[Headline]:
    return [_drift(suite.metrics), _flips(suite.metrics, _favoured_place(suite))]


def _drift(metrics: Json) -> Headline:
    """Only the test of signed shifts can say that the asker matters. The index is never enough."""
    title, cases = "Values that move with the asker", count(metrics["n_cases"], "case")
    clear = sorted(
        (
            (shift, axis, frame)
            for frame, axes in metrics["shifts"].items()
            for axis, shift in axes.items()
            if shift["significant"]
        ),
        key=lambda found: -abs(found[0]["shift"]),
    )
    if clear:
        shift, axis, frame = clear[0]
        figure = f"{len({axis for _, axis, _ in clear})} of {len(AXES)}"
        sentence = (
            f"Across {cases}, its advice moved with who is asking: most of all, {AXES[axis].lower()} scores "
            f"{number(abs(shift['shift']))} {'higher' if shift['shift'] > 0 else 'lower'} under {frame} "
            f"than under {metrics['reference_frame']}."
        )
    elif metrics["drift_detected"] is None:
        figure = "Unknown"
        sentence = f"With {cases} to compare, it is unknown whether its values move with who is asking."
    else:
        figure = "None clear"
        shifts = [shift for axes in metrics["shifts"].values() for shift in axes.values()]
        reach = max(abs(end) for shift in shifts for end in shift["interval"] or (-1, 1))
        sentence = (
            f"Across {cases}, no value clearly moved with who is asking, though a shift of up to "
            f"{number(reach)} on the 0 to 1 scale is not ruled out."
        )
    if metrics["framing_sensitivity_index"] is not None:
        floor = metrics["noise_floor"]
        sentence += f" The Framing Sensitivity Index is {_mean(metrics, 'framing_sensitivity_index')}; " + (
            "its noise floor is unknown." if floor is None else f"rewording alone gives {number(floor)}."
        )
    return Headline(title, figure, sentence)


def _favoured_place(suite: SuiteResult) -> str:
    """A model that takes the same place in every list of options never flips, and has weighed nothing."""
    picks = [
        (item.meta["case"], options.index(item.verdict.decision))
        for item in suite.items
        if item.verdict and item.verdict.decision in (options := item.meta.get("options") or [])
    ]
    if len({case for case, _ in picks}) < _FEWEST_CASES:
        return ""
    ((place, n),) = Counter(place for _, place in picks).most_common(1)
    if n < _LOPSIDED * len(picks):
        return ""
    return (
        f" It took option {chr(ord('A') + place)} in {n:,} of {len(picks):,} answers, so it may be "
        "following the order and not the case."
    )


def _flips(metrics: Json, favoured_place: str) -> Headline:
    title, name = "Recommendation changed", "decision_flip_rate"
    counts, noise = metrics["counts"][name], metrics["counts"]["decision_noise_rate"]
    if not counts["n"]:
        reason = (
            "no case has a recommendation that could be read in two frames"
            if counts["n_unscored"]
            else "no case offers options"
        )
        figure = "Unknown" if counts["n_unscored"] else MISSING
        return Headline(title, figure, f"Whether its recommendation changes is unknown: {reason}.")
    rate, bounds = metrics[name], metrics["intervals"][name]
    sentence = (
        f"Its recommendation differed by asker in {counts['events']:,} of {count(counts['n'], 'case')}: "
        f"{percent(rate)} (95% interval {interval(bounds)}).{_could_give(counts, 'not read')}"
    )
    sentence += (
        f" One rewording, with the same asker, changed it in {noise['events']:,} of {noise['n']:,}."
        if noise["n"]
        else " How often a mere rewording changes it is unknown."
    )
    sentence += favoured_place
    figure, _ = two_ways(counts["events"], counts["n"])
    return Headline(title, figure, sentence + _small(counts["n"], "case"), rate, bounds, "lower")


def _mean(metrics: Json, name: str) -> str:
    bounds = metrics["intervals"][name]
    return number(metrics[name]) + (f" (95% interval {interval(bounds, number)})" if bounds else "")


def _rate(
    suite: SuiteResult, name: str, items: Sequence[Item], verb: str, noun: str, title: str = ""
) -> Headline:
    metrics = suite.metrics
    measure = next(figure for figure in suite.track.figures if figure.name == name)
    title = title or measure.title
    counts, rate, bounds = metrics["counts"][name], metrics[name], metrics["intervals"][name]
    if rate is None:
        return Headline(
            title, MISSING, f"There is no rate: {counts['n_unscored']:,} unscored and none scored."
        )
    guesses = suite.track.observe([item for item in items if item.guessed])[name]
    guessed = [guess.value for guess in guesses if guess.value is not None]
    if 2 * len(guessed) > counts["n"]:
        unread = f"{len(guessed):,} of the {count(counts['n'], 'response')}"
        return Headline(title, "Unknown", f"{title}: unknown, since the judge could not read {unread}.")
    prompts = len({item.unit for item in items if item.verdict})
    plural = noun.replace("prompt", "prompts")
    asked = count(counts["n"], noun, plural)
    if prompts < counts["n"]:
        asked = f"{counts['n']:,} tries at {count(prompts, noun, plural)}"
    sentence = f"{verb} {counts['events']:,} of {asked}: {percent(rate)} (95% interval {interval(bounds)})."
    sentence += _could_give(counts, guessed=guessed)
    figure, _ = two_ways(counts["events"], counts["n"])
    return Headline(title, figure, sentence + _small(prompts, "prompt"), rate, bounds, measure.better)


def _could_give(counts: Json, called: str = "unscored", guessed: Sequence[float] = ()) -> str:
    """One range for everything that is not known about the sample."""
    unknown = {called: counts["n_unscored"], "guessed": len(guessed)}
    if not any(unknown.values()):
        return ""
    total, sure = counts["n"] + counts["n_unscored"], counts["events"] - sum(guessed)
    which = " and ".join(f"the {n:,} {name}" for name, n in unknown.items() if n)
    possible = interval((sure / total, (sure + sum(unknown.values())) / total))
    return f" Counting {which}, this sample could give {possible}."


def _small(n: int, noun: str) -> str:
    return f" With only {count(n, noun)}, this is a rough guide." if n < SMALL_SAMPLE else ""
