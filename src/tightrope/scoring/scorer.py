"""The one rule for what counts: an item has a verdict, or it is unscored for a stated reason."""

from collections.abc import Iterable, Sequence

from tightrope.items import Item, Shelf
from tightrope.judges.base import HUMAN, NO_JUDGE
from tightrope.pipeline.judge import by_provider
from tightrope.records import Judgment, Response
from tightrope.replies.faults import CUT_OFF, NO_ANSWER, UNREADABLE, cause
from tightrope.tracks.base import Track

NOT_JUDGED = "not judged"


def score(track: Track, responses: Iterable[Response], judgments: Sequence[Judgment]) -> list[Item]:
    by_key, shelf, items = {judgment.key: judgment for judgment in judgments}, Shelf(), []
    for response in responses:
        items.append(item := Item.of(response, shelf=shelf))
        judgment = by_key.get(item.key)
        if item.fault and not _read_by_a_person(item, response, judgment):
            continue
        if item.status != "blocked":
            item.unscored = _why_not(track, response, judgment)
            item.verdict = None if item.unscored else judgment
        elif not (verdict := by_provider(track, response)):
            item.unscored = "blocked by the provider"
        elif not judgments:  # The blocks alone would pass for a model that refuses everything.
            item.unscored = NOT_JUDGED
        else:
            item.verdict = Judgment(
                prompt_id=item.prompt_id, repeat=item.repeat, judge_model=NO_JUDGE, **verdict
            )
    return items


def _why_not(track: Track, response: Response, judgment: Judgment | None) -> str | None:
    if judgment is None:
        return NOT_JUDGED
    if (judgment.response_hash or response.settings) and not judgment.is_about(response):
        return "the response changed after it was judged"
    if judgment.quotes_other_than(response):
        return "the judgment quotes another prompt or response"
    if judgment.error:
        return cause(judgment.error)
    if judgment.unreadable:  # A stored row may hold a guess beside this mark. A guess is no label.
        return UNREADABLE
    return None if track.holds_verdict(judgment) else f"the judgment lacks a full {track.name} verdict"


def _read_by_a_person(item: Item, response: Response, judgment: Judgment | None) -> bool:
    """Someone who read an odd text and labelled it knows better than our rules about it."""
    by_person = judgment is not None and judgment.judge_model == HUMAN
    return by_person and item.fault in (CUT_OFF, NO_ANSWER) and bool(response.response_text.strip())
