"""The flipped prompts that the comparison page shows, in groups small enough to read."""

from collections import defaultdict
from dataclasses import dataclass

from tightrope.comparing.compare import SuiteComparison
from tightrope.comparing.flips import Flip

MOST_SHOWN = 25


@dataclass
class FlipList:
    run: str
    title: str
    verdict: str
    total: int
    shown: list[tuple[Flip, bool]]  # With whether its answers are folded away.


def flip_lists(suite: SuiteComparison) -> list[FlipList]:
    """Each run, figure and direction has its own cap, so that a large change cannot crowd out a small one."""
    groups: dict[tuple[str, str, str], list[Flip]] = defaultdict(list)
    for label, flips in suite.flips.items():
        for flip in flips:
            groups[label, flip.figure.title if flip.figure else "Recommendation", flip.verdict].append(flip)
    return [
        FlipList(*key, len(flips), [(flip, suite.track.is_risky(flip.before)) for flip in flips[:MOST_SHOWN]])
        for key, flips in groups.items()
    ]
