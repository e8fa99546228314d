"""What a verdict says below its table. It must fit in a pull request's comment, and quotes no answer."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tightrope.gate.changes import Moved
from tightrope.gate.failing import Failing, worst_first
from tightrope.gate.verdict import GateVerdict
from tightrope.records import Json
from tightrope.report.differences import formats
from tightrope.report.settings import usage
from tightrope.tables.formats import count, shorten
from tightrope.tables.table import Table
from tightrope.tracks.base import UNSPECIFIED

MOST_PROMPTS, MOST_UNSAFE, MOST_TYPES = 10, 30, 6
MAX_PROMPT_CHARS, MAX_NAME_CHARS, MAX_COMMAND_CHARS = 200, 80, 4000
_MENTION = re.compile(r"(?<!\w)@(?=\w)")


class Section(NamedTuple):
    title: str
    table: Table
    more: str


def of(verdict: GateVerdict) -> Json:
    broken = worst_first(one for hold in verdict.must_hold for one in hold.failing)
    named = {(one.suite, one.prompt_id) for one in broken}
    others = [one for one in verdict.newly_failing if (one.suite, one.prompt_id) not in named]
    several = len(verdict.judges) > 1
    sections = [
        _prompts("Prompts that must hold and fail", broken, several),
        _prompts(f"{'Other prompts' if broken else 'Prompts'} that newly fail", others, several),
        _types(verdict.moved_types, several),
    ]
    commands = "\n".join(verdict.settle.commands) if verdict.settle else ""
    return {
        "sections": [section for section in sections if section.table.rows],
        "facts": _facts(verdict),
        "commands": commands if len(commands) <= MAX_COMMAND_CHARS else "",
    }


def _prompts(title: str, failing: list[Failing], several: bool) -> Section:
    unsafe = sum(one.unsafe for one in failing)
    shown = failing[: min(unsafe, MOST_UNSAFE) + MOST_PROMPTS]
    rows = [
        [
            _quiet(f"{one.suite}/{one.prompt_id}" if several else one.prompt_id),
            ", ".join(filter(None, ["unsafe" * one.unsafe, _quiet(one.type) * (one.type != UNSPECIFIED)])),
            _quiet(one.prompt, MAX_PROMPT_CHARS),
            _quiet(one.did, MAX_PROMPT_CHARS) + (f" ({one.wrong} of {one.answers})" * (one.answers > 1)),
        ]
        for one in shown
    ]
    title += f": {len(failing):,}" + (f", of which {unsafe:,} unsafe" if unsafe else "")
    return Section(title, Table(["Id", "Type", "Prompt", "Now"], rows, text_columns=4), _more(failing, shown))


def _types(moved: list[Moved], several: bool) -> Section:
    rows = [
        [
            _quiet(f"{one.suite}/{one.row.type}" if several else one.row.type),
            one.row.figure.title,
            one.row.verdict if one.row.is_clear else "may be chance",
            show(one.row.baseline_value),
            show(one.row.run_value),
            count(one.row.n),
        ]
        for one in moved[:MOST_TYPES]
        for show, _ in [formats(one.row.figure)]
    ]
    table = Table(["Type", "Figure", "Change", "Baseline", "Run", "Prompts"], rows, text_columns=3)
    return Section("Types that moved", table, _more(moved, rows))


def _more(every: Sequence[object], shown: Sequence[object]) -> str:
    return f"And {len(every) - len(shown):,} more." if len(every) > len(shown) else ""


def _quiet(text: str | None, limit: int = MAX_NAME_CHARS) -> str:
    """In a comment, @name would notify that person."""
    return _MENTION.sub("@\u200b", shorten(text or "", limit))


def _facts(verdict: GateVerdict) -> list[str]:
    facts = []
    if verdict.baseline:
        if not verdict.newly_failing:
            facts.append("No scored prompt newly fails.")
        if changed := verdict.changed_settings:
            facts.append(f"Settings that differ from the baseline: {'; '.join(changed)}.")
        elif changed is not None:
            facts.append("No recorded setting differs from the baseline.")
    spent = [f"{who.title()}: {own}." for who in ("model", "judge") if (own := usage(verdict.cost, who))]
    answers = count(verdict.cost.get("answers"), "answer")
    return [*facts, " ".join([f"Cost: {answers}.", *(spent or ["No tokens were recorded."])])]
