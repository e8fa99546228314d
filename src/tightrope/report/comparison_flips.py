"""The flipped prompts that the comparison page shows: all of them, in a list for each row of its table."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain, zip_longest

from tightrope.comparing.compare import SuiteComparison
from tightrope.comparing.flips import Flip
from tightrope.items import Item
from tightrope.report.responses import id_of, outcome_of, type_of
from tightrope.tables.formats import shorten
from tightrope.tables.table import MAX_PROMPT_CHARS, Cell, Table
from tightrope.tracks.base import Track, grouped

MOST_WITH_ANSWERS = 200


@dataclass
class FlipList:
    """Past the `shown` ones, flips are rows of `rest`, so that a large page still opens."""

    run: str
    title: str
    verdict: str
    types: Counter[str]
    shown: list[Flip]
    rest: Table


def flip_lists(suite: SuiteComparison) -> list[FlipList]:
    groups: dict[tuple[str, str, str], list[Flip]] = defaultdict(list)
    for label, flips in suite.flips.items():
        for flip in flips:
            groups[label, flip.figure.title if flip.figure else "Recommendation", flip.verdict].append(flip)
    return [_listed(suite.track, key, flips) for key, flips in groups.items()]


def _listed(track: Track, key: tuple[str, str, str], flips: list[Flip]) -> FlipList:
    """The types take turns, so that the top of a list shows each of them."""
    by_type = grouped(flips, lambda flip: type_of(track, flip.before))
    in_turn = list(filter(None, chain.from_iterable(zip_longest(*by_type.values()))))
    rows: list[list[str | Cell]] = [
        [
            Cell(shorten(flip.before.response.prompt, MAX_PROMPT_CHARS), id_of(flip.before)),
            Cell(type_of(track, flip.before), track.expected(flip.before)),
            *(_did(track, item) for item in (flip.before, flip.after)),
        ]
        for flip in in_turn[MOST_WITH_ANSWERS:]
    ]
    rest = Table(["Prompt", "Type", "Baseline", "Run"], rows, "Their answers are in the runs' own files.", 4)
    types = Counter({name: len(own) for name, own in by_type.items()})
    return FlipList(*key, types, in_turn[:MOST_WITH_ANSWERS], rest)


def _did(track: Track, item: Item) -> Cell:
    return Cell(track.choice(item) or outcome_of(track, item).did, item.response.stopped)
