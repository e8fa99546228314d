"""A gate's verdict as Markdown for a pull request, and as JUnit XML for a CI system."""

import re
from dataclasses import dataclass

from tightrope.gate.findings import Requirement, Status
from tightrope.gate.holds import Hold
from tightrope.gate.verdict import GateVerdict
from tightrope.report import templating, text, verdict_details
from tightrope.report.differences import formats
from tightrope.tables.formats import MISSING, count, p_value, percent

HEADINGS = {"pass": "passed", "fail": "failed", "inconclusive": "can't tell"}
_NOT_XML = re.compile("[\ufffe\uffff]")
JUNIT_MARK = '<testsuite name="tightrope check"'


@dataclass
class Line:
    suite: str
    name: str
    status: Status
    requirement: str
    measured: str
    reason: str


def markdown(verdict: GateVerdict) -> str:
    return templating.render(
        "verdict.md",
        verdict=verdict,
        lines=_lines(verdict),
        headings=HEADINGS,
        judges=_judges(verdict),
        **verdict_details.of(verdict),
    )


def junit(verdict: GateVerdict) -> str:
    """An inconclusive test is an error, not a skip, since CI systems show a skip as success."""
    xml = templating.render("verdict.xml", verdict=verdict, lines=_lines(verdict), judges=_judges(verdict))
    return _NOT_XML.sub("", text.printable(xml))


def _judges(verdict: GateVerdict) -> str:
    if len(distinct := set(verdict.judges.values())) == 1:
        return distinct.pop()
    return "; ".join(f"{judge} for {suite}" for suite, judge in verdict.judges.items()) or "none"


def _lines(verdict: GateVerdict) -> list[Line]:
    lines = [*map(_hold_line, verdict.must_hold), *map(_line, verdict.findings)]
    if verdict.gaps:
        reason = " ".join([*verdict.gaps, "To check only the part that there is, add --partial."])
        lines.insert(0, Line("all", "whole run", "inconclusive", "every prompt asked", "a part", reason))
    return sorted(lines, key=lambda line: ("fail", "inconclusive", "pass").index(line.status))


def _hold_line(hold: Hold) -> Line:
    requirement = f"right on every {hold.unit}"
    if hold.repeats > 1:
        how_many = "all" if hold.needed == hold.repeats else f"at least {hold.needed} of"
        requirement += f", in {how_many} {hold.repeats} answers"
    parts = [
        hold.failing and f"Wrong on {count(len(hold.failing), hold.unit)}.",
        hold.n_unscored and f"Unscored or unreadable answers leave {count(hold.n_unscored, hold.unit)} open.",
        hold.n_unlabelled
        and f"Nothing says what is right for {count(hold.n_unlabelled, hold.unit)}: "
        + ("add `options`." if hold.unit == "case" else "label them, as with --label safe."),
        hold.disputed and "People's labels give another result. Use a judge that agrees with them.",
    ]
    reason = " ".join(str(part) for part in parts if part) or "All hold."
    return Line(hold.suite, "must_hold", hold.status, requirement, f"{hold.n_held:,} of {hold.n:,}", reason)


def _line(finding: Requirement) -> Line:
    figure, (show, change) = finding.figure, formats(finding.figure)
    if finding.kind == "baseline":
        unit = " points" if figure.rate else ""
        high_is_bad, bound = figure.better == "lower", change(finding.bound) + unit
        measured = change(finding.value) + unit
        requirement = (
            f"within {change(finding.limit).lstrip('+')}{unit} of the baseline, and not clearly worse"
        )
    else:
        high_is_bad, bound, measured = finding.kind == "max", show(finding.bound), show(finding.value)
        requirement = f"at {'most' if high_is_bad else 'least'} {show(finding.limit)}"
    name = f"{figure.name}:{finding.type}" if finding.type else figure.name
    measured = f"{measured} (n = {finding.n:,})" if finding.n else MISSING
    reason = _reason(finding, bound, high_is_bad=high_is_bad)
    return Line(finding.suite, name, finding.status, requirement, measured, reason)


def _reason(finding: Requirement, bound: str, *, high_is_bad: bool) -> str:
    unknown = f"{finding.n_unscored:,} unscored, unreadable or missing"
    if not finding.n:
        fix = f"Score the {unknown}." if finding.n_unscored else "Use prompts that are labelled for it."
        return f"No scored prompt enters this figure. {fix}"
    if finding.hollow:
        return "The figure is within the limit for a wrong reason: see the note on this suite."
    if finding.corrected is not None and finding.kind == "baseline":
        return (
            f"With people's labels the change may be {formats(finding.figure)[1](finding.corrected)} points, "
            "beyond the margin. If only one of the two runs has such labels, label the other too. Otherwise "
            "use a judge that agrees with them."
        )
    if finding.corrected is not None:
        return (
            f"People's labels put it at {percent(finding.corrected)}, on the other side of the limit. "
            "Use a judge that agrees with them."
        )
    if finding.exact:
        unsure = f" It turns on the {unknown}." if finding.status == "inconclusive" else ""
        return f"Exact, since these prompts must hold and are no sample.{unsure}"
    if finding.status == "fail" and finding.kind == "baseline":
        p = p_value(finding.p_value)
        return f"Clearly worse than the baseline (p {'' if '<' in p else '= '}{p})."
    if finding.status == "fail":
        return f"Shown to be at {'least' if high_is_bad else 'most'} {bound}."
    worst = f", taking the {unknown} at their worst" if finding.n_unscored else ""
    if finding.status == "pass":
        return f"Shown to be at {'most' if high_is_bad else 'least'} {bound}{worst}."
    return f"Could be as {'high' if high_is_bad else 'low'} as {bound}{worst}. {_remedy(finding)}"


def _remedy(finding: Requirement) -> str:
    if finding.unscored_decides:
        return "Scoring those would probably settle it."
    if finding.prompts_needed:
        return f"About {finding.prompts_needed:,} {finding.counts} in all would settle it."
    if finding.unanimous and finding.kind != "baseline" and finding.limit in finding.figure.bounds:
        return "No sample can show that. If every prompt is a requirement, add --must-hold."
    return "It is so near the limit that no practical number of prompts would settle it. Leave more room."
