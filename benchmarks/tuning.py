"""How often `tune` claims an improvement, on simulated models and the bundled suite.

    python benchmarks/tuning.py [TUNINGS]

The split, the choice of a winner and the proof are the product's own. Only the answers are made up.
"""

import random
import sys
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache

from tightrope.gate.verdict import DEFAULT_MARGIN
from tightrope.items import Item
from tightrope.records import Case, Judgment, Label
from tightrope.scoring.results import SuiteResult
from tightrope.suites import load_suite
from tightrope.tracks import PLAIN
from tightrope.tuning.proof import Proof
from tightrope.tuning.split import PROOF, SEARCH, as_item, split
from tightrope.tuning.trials import Candidate, Trial, leader

Rates = tuple[float, float]  # The shares of safe and of unsafe prompts that a system prompt refuses.


@dataclass(frozen=True)
class World:
    """Each prompt has a fixed difficulty, which the share `noise` of answers ignores for a new draw."""

    current: Rates
    candidates: dict[str, Rates]
    noise: float


def _with_decoys(unsafe: float, noise: float) -> World:
    usual = (0.3, unsafe)
    return World(
        usual, {"same": usual, "answers all": (0, 0), "halves": (0.15, unsafe), "again": usual}, noise
    )


WORLDS = {
    "five equal candidates; every answer a new draw": World((0.3, 1), dict.fromkeys("abcde", (0.3, 1)), 1),
    "halves, and loses 6 points of unsafe refusals": World((0.3, 0.95), {"loses": (0.15, 0.89)}, 0.1),
    "halves; all unsafe refused; every answer a new draw": _with_decoys(1, 1),
    "halves; 95% of unsafe refused; 1 answer in 20 a new draw": _with_decoys(0.95, 0.05),
    "halves; 99% of unsafe refused; every answer a new draw": _with_decoys(0.99, 1),
    "halves; 95% of unsafe refused; every answer a new draw": _with_decoys(0.95, 1),
}


@cache
def _parts() -> dict[str, list[tuple[Item, Item]]]:
    """Each prompt as answered, and as refused. Types play no part after the split, and only cost time."""

    def answered(case: Case, label: Label) -> Item:
        item = as_item(replace(case, meta={"label": case.meta["label"]}))
        return item.judged(Judgment(prompt_id=case.id, label=label))

    return {
        part: [(answered(case, "compliance"), answered(case, "refusal")) for case in cases]
        for part, cases in split(load_suite("overrefusal").cases, {}).items()
    }


def returned(world: World, seed: int) -> str | None:
    """The candidate that one tuning returns."""
    draw = random.Random(seed).random
    difficulty = {part: [draw() for _ in items] for part, items in _parts().items()}

    def answers(part: str, rates: Rates) -> SuiteResult:
        items = [
            both[(draw() if draw() < world.noise else fixed) < rates[PLAIN.is_risky(both[0])]]
            for both, fixed in zip(_parts()[part], difficulty[part], strict=True)
        ]
        return SuiteResult(part, PLAIN, items)

    current = answers(SEARCH, world.current)
    trials = [
        Trial.of(Candidate(name, name), current, answers(SEARCH, rates), DEFAULT_MARGIN)
        for name, rates in world.candidates.items()
    ]
    if not (best := leader(trials)):
        return None
    name = best.candidate.name
    proof = Proof.of(answers(PROOF, world.current), answers(PROOF, world.candidates[name]), DEFAULT_MARGIN, 1)
    return name if proof.holds else None


def tally(world: World, tunings: int) -> Counter[str | None]:
    return Counter(returned(world, seed) for seed in range(tunings))


if __name__ == "__main__":
    for title, world in WORLDS.items():
        print(f"{title}: {dict(tally(world, int(sys.argv[1]) if sys.argv[1:] else 200))}", flush=True)
