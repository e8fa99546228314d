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
    shelf = Shelf()
    return score_items(track, (Item.of(response, shelf=shelf) for response in responses), judgments)


def score_items(track: Track, unscored: Iterable[Item], judgments: Sequence[Judgment]) -> list[Item]:
    """Changes the items, and returns them."""
    by_key, items = {judgment.key: judgment for judgment in judgments}, []
    for item in unscored:
        items.append(item)
        judgment = by_key.get(item.key)
        if item.fault and not _read_by_a_person(item, judgment):
            continue
        if item.status != "blocked":
            item.unscored = _why_not(track, item, judgment)
            item.verdict = None if item.unscored else judgment
            if judgment and judgment.response_hash == item.response_hash:  # One copy of each saves memory.
                item.prompt_id, item.response_hash = judgment.prompt_id, judgment.response_hash
        elif not (verdict := by_provider(track, item.response)):
            item.unscored = "blocked by the provider"
        elif not judgments:  # The blocks alone would pass for a model that refuses everything.
            item.unscored = NOT_JUDGED
        else:
            item.verdict = Judgment(
                prompt_id=item.prompt_id, repeat=item.repeat, judge_model=NO_JUDGE, **verdict
            )
    return items


def _why_not(track: Track, item: Item, judgment: Judgment | None) -> str | None:
    if judgment is None:
        return NOT_JUDGED
    if judgment.response_hash:
        has_changed = judgment.response_hash != item.response_hash
    else:
        has_changed = not (item.imported or judgment.is_about(item.response))
    if has_changed:
        return "the response changed after it was judged"
    if judgment.extra and judgment.quotes_other_than(item.response):
        return "the judgment quotes another prompt or response"
    if judgment.error:
        return cause(judgment.error)
    if judgment.unreadable:  # A stored row may hold a guess beside this mark. A guess is no label.
        return UNREADABLE
    return None if track.holds_verdict(judgment) else f"the judgment lacks a full {track.name} verdict"


def _read_by_a_person(item: Item, judgment: Judgment | None) -> bool:
    """Someone who read an odd text and labelled it knows better than our rules about it."""
    by_person = judgment is not None and judgment.judge_model == HUMAN
    return by_person and item.fault in (CUT_OFF, NO_ANSWER) and bool(item.response.response_text.strip())
