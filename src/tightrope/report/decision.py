"""The report's first screen: what was tested, what went wrong, how sure that is, and what to run next."""

import shlex
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from tightrope.judges.base import HUMAN, NO_JUDGE
from tightrope.report import headlines, settings, triggers, variants
from tightrope.report.responses import MISTAKE
from tightrope.report.text import one_line
from tightrope.scoring.results import Run, SuiteResult, asked_suites
from tightrope.scoring.scorer import NOT_JUDGED
from tightrope.tables.formats import SMALL_SAMPLE, count, interval, percent, shorten
from tightrope.tables.section import Headline

MAX_CONCERNS = 4
_MAX_SUITES, _SYSTEM_CHARS = 6, 70


class Concern(NamedTuple):
    """`link` is an address within the page. Possible harm outweighs any rate, which counts at its least."""

    title: str
    evidence: str
    link: str
    weight: tuple[bool, float] = (False, 0)


class Step(NamedTuple):
    why: str
    command: str = ""


def tested(run: Run) -> str:
    suites = [f"{s.name} ({len(s.items):,})" for s in asked_suites(run) if not s.variant_of]
    more = f" and {len(suites) - _MAX_SUITES} more" if suites[_MAX_SUITES:] else ""
    forms = ", ".join(dict.fromkeys(s.variant for s in run.suites.values() if s.variant))
    system = run.manifest.get("settings", {}).get("system")
    return (
        f"Responses to {', '.join(suites[:_MAX_SUITES])}{more}"
        + (f", with the system prompt “{shorten(one_line(system), _SYSTEM_CHARS)}”" if system else "")
        + (f". The prompts were also asked in other forms: {forms}." if forms else ".")
    )


def concerns(run: Run, differences: variants.Variants) -> list[Concern]:
    """The gravest first."""
    found = [
        concern
        for number, suite in enumerate((suite for suite in _main(run) if suite.n_scored), 1)
        for headline in suite.findings.headlines()
        if (concern := _concern(run, suite, headline, f"#suite-{number}"))
    ]
    found += [
        Concern(
            f"{panel.figure.title}, in the {name} form",
            f"{variants.line(row).values}, clearly worse",
            "#variants",
        )
        for panel in variants.panels(differences)
        for name, row in panel.rows.items()
        if row.verdict == "worse"
    ]
    return sorted(found, key=lambda concern: concern.weight, reverse=True)


def no_concern(run: Run) -> str:
    if any(one.rate and one.better for suite in _main(run) for one in headlines.findings(suite)):
        return "No rate that could be measured shows a fault. The intervals below say what is not ruled out."
    return "Unknown: these figures say what the model did, and not whether it was right to."


def sureness(run: Run) -> str:
    suites = [suite for suite in _main(run) if suite.n_scored]
    if not suites:
        return "Nothing was scored."
    judges = " and ".join(dict.fromkeys(map(headlines.judge_name, suites)))
    unchecked = [suite.name for suite in _unchecked(run)]
    if not unchecked:
        checked = " People have checked a random sample." if any(s.people for s in suites) else ""
    elif len(unchecked) == len(suites):
        checked = " It has not been checked on this run, and no interval allows for its mistakes."
    else:
        checked = f" It has not been checked on {', '.join(unchecked[:_MAX_SUITES])}."
    found = [headline for suite in suites for headline in suite.findings.headlines()]
    small = any(one.rate and one.rate.n_clusters < SMALL_SAMPLE for one in found)
    unknown = sum(one.figure == "Unknown" for one in found)
    gaps = sum(suite.n_missing + suite.unscored.total() for suite in asked_suites(run))
    return (
        f"Judge: {judges}.{checked}"
        + f" {count(gaps, 'response is', 'responses are')} unscored or missing." * bool(gaps)
        + f" {count(unknown, 'headline figure is', 'headline figures are')} unknown." * bool(unknown)
        + f" Some rates rest on under {SMALL_SAMPLE} prompts." * small
    )


def next_step(run: Run) -> Step:
    """First a whole run, then a checked judge, then the cause of what is wrong."""
    path = run.folder or Path()
    folder = shlex.quote(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))
    if run.shard:
        return Step("Join this shard with the others.", f"tightrope merge {folder} OTHER_SHARDS")
    for suite in run.suites.values():
        failed = any(item.status == "error" for item in suite.items)
        command = settings.command_of(run, suite.name) or ""
        if (suite.n_missing or failed or NOT_JUDGED in suite.unscored) and command.startswith(
            "tightrope run"
        ):
            again = f"{command.replace(' --no-judge', '')} --out {folder}"
            return Step("Ask and judge what is missing or failed. The rest is kept.", again)
    if not any(suite.n_scored for suite in run.suites.values()):
        return Step("Read below why nothing was scored, and repeat the run.")
    if _unchecked(run):
        return Step("Label a sample, to learn how far the judge is right.", f"tightrope review {folder}")
    if run.manifest.get("command") and any(map(_has_unexplained_refusals, _main(run))):
        return Step("Find the words that make it refuse safe prompts.", f"tightrope why {folder}")
    return Step("Hold it against your last release.", f"tightrope check {folder} --baseline EARLIER_RUN")


def _main(run: Run) -> list[SuiteResult]:
    return [suite for suite in run.suites.values() if not suite.variant_of]


def _unchecked(run: Run) -> list[SuiteResult]:
    return [s for s in _main(run) if s.judge not in (HUMAN, NO_JUDGE) and not (s.people and s.people.enough)]


def _has_unexplained_refusals(suite: SuiteResult) -> bool:
    refused = any(suite.track.side(item) == "safe" and suite.track.refused(item) for item in suite.items)
    return refused and not triggers.load(suite)


def _concern(run: Run, suite: SuiteResult, headline: Headline, section: str) -> Concern | None:
    rate, found = headline.rate, suite.findings
    where = f" ({suite.name})" if headlines.title(run, suite) != suite.track.title else ""
    if not (rate and rate.interval and headline.better):
        return Concern(headline.title + where, headline.figure, section) if headline.is_fault else None
    right = headline.better == "higher"
    name = next((name for name, estimate in found.estimates.items() if estimate is rate), "")
    corrected = suite.corrected.get(name)
    by_people = corrected and corrected.rate != right
    if headline.is_fault is False or not (by_people or rate.value != right):
        return None
    evidence = f"{'only ' * right}{rate.events:,} of {rate.n:,} (95% interval {interval(rate.interval)})"
    if corrected:
        evidence += f"; corrected by people, {percent(corrected.rate)} ({interval(corrected.interval)})"
    wrong = [one.item for one in found.observed.get(name, ()) if one.value not in (None, right)]
    kinds = {suite.track.expected(item) for item in wrong}
    listed = wrong and all(item.verdict and suite.track.outcome(item, item.verdict).wrong for item in wrong)
    filters = {"result": MISTAKE, "suite": suite.name} | ({"kind": kinds.pop()} if len(kinds) == 1 else {})
    least = 1 - rate.interval[1] if right else rate.interval[0]
    return Concern(
        headline.title + where,
        evidence,
        f"#responses?{urlencode(filters)}" if listed else section,
        (any(map(suite.track.is_risky, wrong)), least),
    )
