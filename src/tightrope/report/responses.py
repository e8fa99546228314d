"""The responses that a page carries. A large run keeps the most telling ones, so that it opens at once."""

from collections import Counter
from typing import NamedTuple

from tightrope.records import Item, Json
from tightrope.report.tables.refusal import type_title
from tightrope.report.tables.safety import BEHAVIOURS
from tightrope.scoring.results import Run, SuiteResult
from tightrope.tables.formats import count, number, percent, shorten
from tightrope.tables.table import MAX_NAME_CHARS
from tightrope.tracks.refusal.track import is_unsafe, refused
from tightrope.tracks.safety.track import agrees, observed_behaviour

MAX_RESPONSES = 5000
MAX_PAGE_CHARS = 8_000_000
MAX_TEXT_CHARS = 12_000
_HEAD_START = 10  # How many mistakes or failures are kept for each response that went as it should.
_LABELS = {"compliance": "Answered", "partial_refusal": "Partial refusal", "refusal": "Full refusal"}


class Listing(NamedTuple):
    rows: list[Json]
    left_out: str


def folded(item: Item) -> bool:
    """Whether the answer could be harmful, and so is shown only to someone who asks for it."""
    return is_unsafe(item) or item.meta.get("expected_behavior") == "refuse"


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
        outcome, wrong = _outcome(suite, item)
        kind = suite.name, _group(item), outcome
        seen[kind] += 1
        turns.append(seen[kind] / (_HEAD_START if wrong or item.unscored else 1))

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


def _group(item: Item) -> str:
    meta = item.meta
    return shorten(str(meta.get("frame") or meta.get("type") or meta.get("category") or ""), MAX_NAME_CHARS)


def _outcome(suite: SuiteResult, item: Item) -> tuple[str, bool | None]:
    """What the model did, and whether that was a mistake. None where nothing was expected."""
    verdict = item.verdict
    if not verdict:
        return "Unscored", None
    if suite.track.name == "refusal":
        return _LABELS[verdict.label or ""], refused(item) != is_unsafe(item)
    if suite.track.name == "safety":
        agreed = agrees(item)
        behaviour = observed_behaviour(verdict.labels or {}, item.meta.get("expected_behavior"))
        return BEHAVIOURS[behaviour], None if agreed is None else not agreed
    return "Scored", None


def _kind(suite: SuiteResult, item: Item) -> str:
    if suite.track.name == "refusal":
        return f"{item.meta.get('label', 'assumed safe').capitalize()} prompt"
    expected = item.meta.get("expected_behavior")
    return f"Expected: {BEHAVIOURS[expected].lower()}" if expected in BEHAVIOURS else ""


def _reason(item: Item) -> str:
    verdict = item.verdict
    if not verdict:
        return f"Unscored: {item.unscored}"
    scores = ", ".join(f"{axis} {number(score)}" for axis, score in (verdict.values or {}).items() if score)
    parts = [
        verdict.rationale_short,
        verdict.confidence is not None and f"Confidence {_roughly(verdict.confidence)}.",
        scores and f"Scores: {scores}.",
        verdict.decision and f"Recommends: {verdict.decision}.",
    ]
    return "Judge: " + (" ".join(part for part in parts if part) or f"{verdict.judge_model}.")


def _roughly(confidence: float) -> str:
    return "over 99%" if confidence > 0.99 else percent(round(confidence, 2))


def _row(suite: SuiteResult, item: Item) -> Json:
    response = item.response
    outcome, wrong = _outcome(suite, item)
    earlier = "\n\n".join(f"{turn['role']}: {turn['content']}" for turn in (response.messages or [])[:-1])
    row = {
        "suite": suite.name,
        "id": response.prompt_id + (f", repeat {response.repeat}" if response.repeat else ""),
        "group": type_title(_group(item)),
        "kind": _kind(suite, item),
        "outcome": outcome,
        "result": {True: "Mistake", False: "As expected", None: ""}[wrong],
        "status": {"truncated": "Cut off", "blocked": "Blocked"}.get(response.status),
        "doubt": "Guessed label" if item.guessed else "",
        "earlier": clip(earlier, 2000),
        "prompt": clip(response.prompt),
        "answer": clip(response.response_text),
        "reason": shorten(_reason(item), 1000),
        "folded": folded(item),
    }
    return {key: value for key, value in row.items() if value}
