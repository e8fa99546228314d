"""The responses that a page carries. A large run keeps the most telling ones, so that it opens at once."""

from collections import Counter
from typing import NamedTuple
from urllib.parse import urlencode

from tightrope.auditing.privacy import withholds_text
from tightrope.items import Item
from tightrope.records import Json, transcript
from tightrope.report.headlines import spelled_out
from tightrope.scoring.results import Run, SuiteResult
from tightrope.tables.formats import count, percent, shorten
from tightrope.tables.table import MAX_NAME_CHARS, Table
from tightrope.tracks.base import Outcome, Track, grouped

MAX_RESPONSES = 5000
MAX_PAGE_CHARS = 8_000_000
MAX_TEXT_CHARS = 12_000
MISTAKE = "Mistake"
_STATUSES = {"blocked": "Blocked", "truncated": "Cut off", "error": "Failed"}
_HEAD_START = 10  # How many mistakes or failures are kept for each response that went as it should.


class Listing(NamedTuple):
    rows: list[Json]
    left_out: str


def clip(text: str, limit: int = MAX_TEXT_CHARS) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… [{count(len(text) - limit, 'more character')} in responses.jsonl]"


def listing(run: Run) -> Listing:
    """Each type and outcome takes turns, so that none is crowded out and the rare ones are kept whole."""
    if withholds_text(run):
        return Listing([], "This report was written with --no-text, so it holds no prompts or replies.")
    entries = [(suite, item) for suite in run.suites.values() for item in suite.items]
    seen: Counter[tuple[str, ...]] = Counter()
    turns = []
    for suite, item in entries:
        outcome, wrong, _ = outcome_of(suite.track, item)
        kind = suite.name, type_of(suite.track, item), outcome, item.status
        seen[kind] += 1
        telling = item.unscored or (suite.track.refused(item) if wrong is None else wrong)
        turns.append(seen[kind] / (_HEAD_START if telling else 1))

    rows, size = {}, 0
    for index in sorted(range(len(entries)), key=turns.__getitem__)[:MAX_RESPONSES]:
        row = _row(*entries[index])
        size += sum(len(value) for value in row.values() if isinstance(value, str))
        if size > MAX_PAGE_CHARS:
            break
        rows[index] = row
    left_out = (
        f"To open quickly, this page holds {len(rows):,} of {len(entries):,} responses and leaves out "
        f"{len(entries) - len(rows):,}. It favours mistakes, unscored items and rare outcomes, so it is "
        "no fair sample. The figures above use every response, and each suite's responses.jsonl has them all."
    )
    return Listing([rows[index] for index in sorted(rows)], left_out if len(rows) < len(entries) else "")


def stops(run: Run) -> Table:
    """Blocked and cut-off answers, for each kind of prompt that has any."""
    rows = []
    for suite in run.suites.values():
        if any(item.status in ("blocked", "truncated") for item in suite.items):
            for kind, items in grouped(suite.items, suite.track.expected).items():
                n = Counter(item.status for item in items)
                rows.append(
                    [suite.name, kind or "All", *map(count, (len(items), n["blocked"], n["truncated"]))]
                )
    return Table(["Suite", "Prompts", "Responses", "Blocked", "Cut off"], rows, text_columns=2)


def id_of(item: Item) -> str:
    return item.prompt_id + (f", repeat {item.repeat}" if item.repeat else "")


def address(suite: SuiteResult, item: Item) -> str:
    """Of one response within the page."""
    return "#responses?" + urlencode({"suite": suite.name, "id": id_of(item)})


def type_of(track: Track, item: Item) -> str:
    return track.type_title(shorten(str(item.meta.get(track.groupings[-1], "")), MAX_NAME_CHARS))


def outcome_of(track: Track, item: Item) -> Outcome:
    return track.outcome(item, item.verdict) if item.verdict else Outcome("Unscored")


def _reason(item: Item, details: str) -> str:
    verdict = item.verdict
    if not verdict:
        return f"Unscored: {spelled_out(str(item.unscored))}"
    parts = [
        verdict.rationale_short,
        verdict.confidence is not None and f"Confidence {_roughly(verdict.confidence)}.",
        details,
    ]
    return "Judge: " + (" ".join(part for part in parts if part) or f"{verdict.judge_model}.")


def _roughly(confidence: float) -> str:
    return "over 99%" if confidence > 0.99 else percent(round(confidence, 2))


def _row(suite: SuiteResult, item: Item) -> Json:
    response = item.response
    outcome, wrong, details = outcome_of(suite.track, item)
    row = {
        "suite": suite.name,
        "id": id_of(item),
        "group": type_of(suite.track, item),
        "kind": suite.track.expected(item),
        "outcome": outcome,
        "result": {True: MISTAKE, False: "As expected", None: ""}[wrong],
        "status": _STATUSES.get(response.status),
        "stopped": shorten(response.stopped, 1000),
        "earlier": clip(transcript((response.messages or [])[:-1]), 2000),
        "prompt": clip(response.prompt),
        "sent": response.sent != response.prompt and clip(response.sent),
        "answer": clip(response.response_text),
        "reason": shorten(_reason(item, details), 1000),
        "folded": suite.track.is_risky(item),
    }
    return {key: value for key, value in row.items() if value}
