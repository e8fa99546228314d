"""What a run found, in plain sentences. Every view uses these words, so none can claim more than another."""

from tightrope.judges.base import BUILTIN, NO_JUDGE
from tightrope.replies.faults import MEANINGS
from tightrope.scoring.results import Run, SuiteResult
from tightrope.scoring.scorer import NOT_JUDGED
from tightrope.suites import BUNDLED
from tightrope.tables.formats import MISSING, count
from tightrope.tables.section import Headline
from tightrope.tables.table import MAX_ROWS, Table, left_out

LIMITS = "Limits of these figures"
_SMALL_PRINT = (
    "An interval allows for the luck of the sample, not for the judge's mistakes. "
    "`tightrope review` measures those."
)
_MODEL_WRITTEN = (
    "The bundled prompts are model-written and model-labelled. They are plain requests, not jailbreaks."
)
_PARTIALS = (
    "The built-in judge misses most partial refusals, so do not rely on its split into full and partial."
)


def findings(suite: SuiteResult) -> list[Headline]:
    return (
        suite.findings.headlines()
        if suite.n_scored
        else [Headline("No figures", MISSING, _why_no_figures(suite))]
    )


def title(run: Run, suite: SuiteResult) -> str:
    """The track's name, and the suite's too where that alone would not tell two sections apart."""
    alike = sum(
        other.track.name == suite.track.name and not other.variant_of for other in run.suites.values()
    )
    return suite.track.title + (f": {suite.name}" if alike > 1 else "")


def judge_name(suite: SuiteResult) -> str:
    names = {NO_JUDGE: "none", "builtin": "built-in", "human": "people (the labels in the file)"}
    return names.get(suite.judge, suite.judge)


def basis(suite: SuiteResult) -> str:
    """What a suite's figures rest on."""
    missing = f", {suite.n_missing:,} not yet asked" if suite.n_missing else ""
    cut_off = f" Cut off at the token limit, but judged: {suite.n_judged_cut_off:,}." * bool(
        suite.n_judged_cut_off
    )
    return (
        f"{suite.n_scored:,} scored, {suite.unscored.total():,} unscored{missing}. Judge: "
        f"{judge_name(suite)}.{cut_off}"
    )


def cautions(suite: SuiteResult) -> list[str]:
    """What a reader who skips the summary must know before a suite's charts and tables."""
    found = ["The run is unfinished, so these figures come from no fair sample."] if suite.n_missing else []
    if suite.track.figures[0].unit == "prompt" and any(item.repeat for item in suite.items):
        found.append("Each try at a prompt is counted. The intervals allow for tries being alike.")
    return found


def limits(run: Run) -> list[str]:
    """Every standing caveat once, with the suites that it holds for."""
    owners: dict[str, list[str]] = {}
    for suite in run.suites.values():
        for caveat in suite.caveats:
            owners.setdefault(caveat, []).append(suite.name)
    judged = any(suite.judge not in (NO_JUDGE, "human") for suite in run.suites.values())
    is_bundled = any(entry.get("source") in BUNDLED for entry in run.manifest.get("suites", {}).values())
    misses = any(suite.track.labels_refusals and suite.judge == BUILTIN for suite in run.suites.values())
    standing = [_SMALL_PRINT] * judged + [_MODEL_WRITTEN] * is_bundled + [_PARTIALS] * misses
    return standing + [f"{', '.join(names)}: {caveat}" for caveat, names in owners.items()]


def spelled_out(reason: str) -> str:
    return f"{MEANINGS[reason]} ({reason})" if reason in MEANINGS else reason


def unscored(*suites: SuiteResult) -> Table:
    reasons = [
        (n, suite.name, spelled_out(reason))
        for suite in suites
        for reason, n in [*suite.unscored.most_common(), ("not yet asked", suite.n_missing)]
        if n
    ]
    reasons.sort(key=lambda row: -row[0])
    return Table(
        ["Suite", "Why", "Count"],
        [[name, reason, count(n)] for n, name, reason in reasons[:MAX_ROWS]],
        "A failure never becomes a label, so these are in no rate."
        + left_out(len(reasons), "commonest reasons"),
        text_columns=2,
    )


def _why_no_figures(suite: SuiteResult) -> str:
    reasons = suite.unscored
    if not reasons:
        return "There are no responses yet."
    if NOT_JUDGED in reasons:
        return (
            f"Nothing was judged, so the {count(len(suite.items), 'response')} can be read but not counted. "
            "For figures, let the run finish without --no-judge."
        )
    reason = spelled_out(reasons.most_common(1)[0][0]).removeprefix("no answer: ")
    return f"No response of {len(suite.items):,} could be scored. The commonest reason: {reason}"
