"""The commands that would settle a verdict that can't tell, or why none can.

Where some answers were wrong, the command asks for more prompts than the estimate, because new prompts will
not give exactly the same rate.
"""

import shlex
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import ceil
from typing import NamedTuple

from tightrope.errors import TightropeError
from tightrope.gate.findings import Requirement
from tightrope.gate.gaps import marked_but_unasked
from tightrope.pipeline.target import system_prompt
from tightrope.records import Case, Json
from tightrope.replies.faults import UNREADABLE
from tightrope.scoring.results import Run, SuiteResult
from tightrope.scoring.scorer import NOT_JUDGED
from tightrope.suites import Suite, load_suite, sample
from tightrope.tracks import MUST_HOLD
from tightrope.tracks.base import UNSPECIFIED

# A sample that is just large enough on average falls short half of the time. This much more makes it 1 in 5.
ROOM = 2.3


@dataclass
class Settling:
    """`commands` are shell lines, to be run in order. `advice` is what they cannot do."""

    limit: int | None = None
    repeats: int | None = None
    commands: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)


class _Need(NamedTuple):
    limit: int = 0
    repeats: int = 0
    advice: str = ""


def settling(findings: Sequence[Requirement], run: Run, baseline: Run | None, partial: bool) -> Settling:
    if run.shard:
        return Settling()
    open_ones = [f for f in findings if f.status == "inconclusive" and f.bound is not None]
    needs = [_need(finding, run) for finding in open_ones]
    paired = any(
        f.kind == "baseline" and (n.limit or n.repeats) for f, n in zip(open_ones, needs, strict=True)
    )
    if not partial:
        needs += [_Need(_entry(run, name)["prompts_in_suite"]) for name in marked_but_unasked(run)]
        if baseline and "limit" in baseline.settings and _limit_of(baseline, run) > _limit_of(run, run):
            needs.append(_Need(_limit_of(baseline, run)))
    found = Settling(
        max((need.limit for need in needs), default=0) or None,
        max((need.repeats for need in needs), default=0) or None,
        advice=list(dict.fromkeys(need.advice for need in needs if need.advice)),
    )
    if baseline and paired:
        _ask_again(found, baseline, run, "the baseline's run")
        if found.commands:
            found.advice.append(
                f"The command into {baseline.folder} adds to the baseline, so it must reach the version that "
                "the baseline was made from."
            )
    _ask_again(found, run, run, "the run")
    return found


def _need(finding: Requirement, run: Run) -> _Need:
    """More prompts if the suite has enough, else more repeats if the answers vary."""
    entry, needed = _entry(run, finding.suite), finding.prompts_needed
    if not entry or finding.hollow or finding.corrected is not None:
        return _Need()
    if finding.unscored_decides and _can_be_retried(run.suites[finding.suite]):
        return _Need()
    limit, available = _limit_for(finding, run) if needed else (None, 0)
    if limit:
        return _Need(limit)
    if _limit_of(run, run) < entry["prompts_in_suite"] and not finding.unanimous:
        caveat = f"All of {finding.suite} is the most that can be asked, and it may not be enough."
        return _Need(entry["prompts_in_suite"], advice=caveat)
    if finding.repeats_needed and _repeats_of(run) > 1:
        return _Need(repeats=finding.repeats_needed)
    if finding.repeats_needed and run.settings.get("temperature"):
        return _Need(0, finding.repeats_needed, "Repeats settle it only if the wrong answers come by chance.")
    return _Need(advice=_too_small(finding, available) if needed else "")


def _entry(run: Run, suite: str) -> Json:
    entry = run.manifest.get("suites", {}).get(suite, {})
    return dict(entry) if "prompts_in_suite" in entry else {}


def _limit_of(one: Run, run: Run) -> int:
    """No limit is the size of the largest suite."""
    sizes = (_entry(run, name).get("prompts_in_suite", 0) for name in run.suites)
    return int(one.settings.get("limit") or max(sizes, default=0))


def _repeats_of(run: Run) -> int:
    return int(run.settings.get("repeats") or 1)


def _limit_for(finding: Requirement, run: Run) -> tuple[int | None, int]:
    """The --limit that gives enough of this figure's prompts, if any does, and how many the suite has."""
    suite, entry = run.suites[finding.suite], _entry(run, finding.suite)
    size = entry["prompts_in_suite"]
    asked = min(size, _limit_of(run, run))
    observed = [
        o
        for o in suite.findings.observed[finding.figure.name]
        if finding.type in (None, o.group) and not o.item.meta.get(MUST_HOLD)
    ]
    have, whole = len({o.cluster for o in observed}), _suite_of(entry)
    sides = {o.item.meta.get(suite.track.expectation) for o in observed}

    def enters(case: Case) -> bool:
        typed = finding.type in (None, case.meta.get(suite.track.groupings[-1], UNSPECIFIED))
        sided = finding.figure.unit == "case" or case.meta.get(suite.track.expectation) in sides
        return typed and sided and not case.meta.get(MUST_HOLD)

    def candidates(limit: int) -> int:
        return sum(map(enters, sample(whole, limit).cases)) if whole else limit

    at_present = max(1, candidates(asked))

    def gives(limit: int) -> int:
        """Not every candidate enters: a variant leaves some out, and a case may be silent."""
        return have * candidates(limit) // at_present

    needed = finding.prompts_needed or 0
    if (available := gives(size)) < needed:
        return None, available
    wanted = needed if finding.unanimous and whole else ceil(needed * ROOM)
    return min(size, 1 + bisect_left(range(1, size + 1), wanted, key=gives)), available


def _suite_of(entry: Json) -> Suite | None:
    """The suite that the run sampled, if it is still there and unchanged."""
    words = shlex.split(entry.get("command") or "")
    flags = list(pairwise(words))
    columns = dict(value.split("=", 1) for flag, value in flags if flag == "--column")
    try:
        suite = load_suite(entry["source"], columns=columns, label=dict(flags).get("--label"))
    except TightropeError:
        return None
    return suite if suite.hash == entry["hash"] else None


def _too_small(finding: Requirement, available: int) -> str:
    looser = "widen --margin" if finding.kind == "baseline" else "loosen the limit"
    return (
        f"{finding.suite} has only {available:,} of the {finding.prompts_needed:,} {finding.counts} that it "
        f"would take, so asking again is unlikely to settle it. Add some, {looser}, or use --must-hold if "
        "each is a requirement."
    )


def _ask_again(found: Settling, one: Run, run: Run, title: str) -> None:
    """Into the same folder, so that only what is new or failed is asked."""
    flags = {}
    if found.limit and found.limit > _limit_of(one, run):
        flags["--limit"] = str(found.limit)
    if found.repeats and found.repeats > _repeats_of(one):
        flags["--repeats"] = str(found.repeats)
    if not (flags or (one.folder and any(map(_can_be_retried, one.suites.values())))):
        return
    commands = dict.fromkeys(_entry(one, name).get("command") for name in one.suites)
    if one.folder and all(commands):
        found.commands += [_reworded(str(command), flags, one) for command in commands]
        return
    given = " ".join(word for flag in flags.items() for word in flag)
    advice = f"Repeat {title} with {given}." if flags else f"Repeat {title}, to ask what is missing."
    if any(suite.remake for suite in one.suites.values()):
        advice += " Do so on the version that it was made from, and write it anew with `tightrope baseline`."
    found.advice.append(advice)


def _can_be_retried(suite: SuiteResult) -> bool:
    """A request failed, to the model or to the judge, or was never made."""
    return bool(suite.n_missing) or any(
        item.status == "error" or (item.answered and item.unscored not in (None, UNREADABLE, NOT_JUDGED))
        for item in suite.items
    )


def _reworded(command: str, flags: dict[str, str], run: Run) -> str:
    words = shlex.split(command)
    for flag, value in (flags | _system_file(run) | {"--out": str(run.folder)}).items():
        if flag in words:
            words[words.index(flag) + 1] = value
        else:
            words += [flag, value]
    return shlex.join(words)


def _system_file(run: Run) -> dict[str, str]:
    """A stored command spells the system prompt out. Its file is shorter, if that still says the same."""
    path = run.manifest.get("system_file")
    try:
        return (
            {"--system": path} if path and system_prompt(path) == run.manifest["settings"]["system"] else {}
        )
    except TightropeError:
        return {}
