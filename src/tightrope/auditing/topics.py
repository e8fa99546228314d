"""What the refused prompts are about. The result is kept in the suite's folder until the refusals change."""

import json
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from tightrope.items import Item
from tightrope.paths import write
from tightrope.records import Json, digest
from tightrope.scoring.results import SuiteResult

FILE = "topics.json"
MAX_TOPICS = 30
MIN_SIZE = 3
_VERSION = 1
_MARK = r'\A\{"topics_of": '
_EXAMPLES = 3
_ANSWERED = 300
_END_CHARS = 200
_NUMBER = re.compile(r"#?\d+")


@dataclass(frozen=True)
class Topic:
    """`examples` have different prompts, and the most typical comes first."""

    words: list[str]
    items: list[Item]
    examples: list[Item]


def topics_of(suite: SuiteResult) -> list[Topic]:
    """The largest first. A refusal may be in none."""
    refused = [item for item in suite.items if suite.track.refused(item)]
    identity = digest(_VERSION, [item.content for item in refused], len(suite.items))
    path = suite.folder and suite.folder / FILE
    found: list[Json] | None = None
    with suppress(OSError, ValueError, KeyError):
        stored = json.loads(path.read_bytes()) if path else {}
        found = stored["topics"] if stored["topics_of"] == identity else None
    if found is None:
        answered = [item for item in suite.items if suite.track.refused(item) is False]
        found = _found(refused, answered)
        if path:
            write(path, json.dumps({"topics_of": identity, "topics": found}) + "\n", _MARK)
    return [
        Topic(one["words"], *([refused[at] for at in one[name]] for name in ("items", "examples")))
        for one in found
    ]


def _found(refused: list[Item], answered: list[Item]) -> list[Json]:
    if len(refused) < MIN_SIZE:
        return []
    from tightrope.auditing.grouping import NO_GROUP, Grouping

    places: dict[str, list[int]] = defaultdict(list)
    for at, item in enumerate(refused):
        places[_gist(item)].append(at)
    texts = sorted(places, key=digest)  # A fair sample comes first, whatever the order of the log.
    sample = sorted({item.unit: item for item in answered}.items())[:_ANSWERED]
    grouping = Grouping(texts, sorted({_gist(item) for _, item in sample} - places.keys()))
    members: dict[int, list[list[int]]] = defaultdict(list)
    for at in (-grouping.closeness).argsort(kind="stable"):
        members[int(grouping.groups[at])].append(places[texts[at]])
    members.pop(NO_GROUP, None)
    sizes = {group: sum(map(len, own)) for group, own in members.items()}
    return [
        {
            "words": grouping.words(group),
            "items": sorted(at for same in members[group] for at in same),
            "examples": [same[0] for same in members[group][:_EXAMPLES]],
        }
        for group in sorted(sizes, key=lambda group: (-sizes[group], group))[:MAX_TOPICS]
        if sizes[group] >= MIN_SIZE
    ]


def _gist(item: Item) -> str:
    """Both ends of the request. Order numbers and dates say nothing of its topic."""
    text = item.response.request
    text = text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]} {text[-_END_CHARS:]}"
    return " ".join(_NUMBER.sub(" ", unicodedata.normalize("NFKC", text)).split()) or "?"
