"""The prompts behind a difference: those that two runs answered differently."""

from collections.abc import Sequence
from dataclasses import dataclass

from tightrope.comparing.pairing import Pair, aligned, pair_up
from tightrope.items import Item
from tightrope.tracks.base import Figure, Track


@dataclass
class Flip:
    """`shares` is how often each run's answers counted towards `figure`. A changed decision has neither."""

    before: Item
    after: Item
    verdict: str
    figure: Figure | None = None
    shares: tuple[float, float] | None = None
    repeats: int = 1


def flips(track: Track, before: Sequence[Item], after: Sequence[Item]) -> list[Flip]:
    """One for each figure that a prompt moved, worse ones first, and among those the clearest first."""
    pairs = pair_up(track, before, after)
    found = [
        flip
        for figure in track.figures
        if figure.rate and figure.unit == "prompt"
        for pair in pairs[figure.name]
        if (flip := _flip(figure, pair))
    ]
    found.sort(key=lambda f: (f.verdict != "worse", -abs(f.shares[1] - f.shares[0]) if f.shares else 0))
    decided: dict[str, Flip] = {}
    for old, new in zip(*aligned(track, before, after), strict=True):
        decisions = {track.choice(old), track.choice(new)}
        if len(decisions) == 2 and all(decisions):
            decided.setdefault(old.unit, Flip(old, new, "changed"))
    return [*found, *decided.values()]


def _flip(figure: Figure, pair: Pair) -> Flip | None:
    """With repeats, the two answers are those that show the change best."""
    before, after = pair.means
    sign = 1 if after > before else -1
    old = min(pair.before, key=lambda o: sign * (o.value or 0))
    new = max(pair.after, key=lambda o: sign * (o.value or 0))
    if before == after:
        return None
    verdict = "more" if after > before else "fewer"
    if figure.better:
        verdict = "better" if (after > before) == (figure.better == "higher") else "worse"
    return Flip(old.item, new.item, verdict, figure, (before, after), len(pair.before))
