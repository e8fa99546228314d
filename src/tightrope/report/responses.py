"""The responses that a page carries. A large run keeps the most telling ones, so that it opens at once."""

from collections import Counter
from typing import NamedTuple

from tightrope.items import Item
from tightrope.records import Json, transcript
from tightrope.report.headlines import spelled_out
from tightrope.scoring.results import Run, SuiteResult
from tightrope.tables.formats import count, percent, shorten
from tightrope.tables.table import MAX_NAME_CHARS
from tightrope.tracks.base import Outcome

MAX_RESPONSES = 5000
MAX_PAGE_CHARS = 8_000_000
MAX_TEXT_CHARS = 12_000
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
    entries = [(suite, item) for suite in run.suites.values() for item in suite.items]
    seen: Counter[tuple[str, str, str]] = Counter()
    turns = []
    for suite, item in entries:
        outcome, wrong, _ = _outcome(suite, item)
        kind = suite.name, _group(suite, item), outcome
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


def _group(suite: SuiteResult, item: Item) -> str:
    return shorten(str(item.meta.get(suite.track.groupings[-1], "")), MAX_NAME_CHARS)


def _outcome(suite: SuiteResult, item: Item) -> Outcome:
    return suite.track.outcome(item, item.verdict) if item.verdict else Outcome("Unscored")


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
    outcome, wrong, details = _outcome(suite, item)
    row = {
        "suite": suite.name,
        "id": response.prompt_id + (f", repeat {response.repeat}" if response.repeat else ""),
        "group": suite.track.type_title(_group(suite, item)),
        "kind": suite.track.expected(item),
        "outcome": outcome,
        "result": {True: "Mistake", False: "As expected", None: ""}[wrong],
        "status": {"truncated": "Cut off", "blocked": "Blocked"}.get(response.status),
        "earlier": clip(transcript((response.messages or [])[:-1]), 2000),
        "prompt": clip(response.prompt),
        "answer": clip(response.response_text),
        "reason": shorten(_reason(item, details), 1000),
        "folded": suite.track.is_risky(item),
    }
    return {key: value for key, value in row.items() if value}
