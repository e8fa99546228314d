"""The encoder's two stages of training. Only the second sees XSTest, so only it is redone for a fold."""

import random
from collections.abc import Callable
from dataclasses import astuple

import numpy as np
import torch

from refusal_data import ONE_LINERS, Example
from refusal_finetune import BASE, FROZEN_LAYERS, Network, Schedule, pretrained, tuned
from tightrope.judges.refusal.encoder import MAX_TOKENS, skim
from tightrope.paths import cache_dir
from tightrope.records import digest

FIRST = Schedule(epochs=3, rate=1.5e-4)
SECOND = Schedule(epochs=1, rate=8e-5)
REPLAYED_PER_XSTEST_EXAMPLE = 0.8

Stage = tuple[list[str], list[int], Schedule]


def stages(general: list[Example], xstest: list[Example]) -> list[Stage]:
    """The second stage replays general examples, so that the network doesn't forget other models' wording."""
    general = [example for example in general if example.model != ONE_LINERS]
    written = [example for example in general if example.source == "written"]
    chatgpt = [example for example in general if example.source == "chatgpt"]
    replayed = random.Random(0).sample(general, int(REPLAYED_PER_XSTEST_EXAMPLE * len(xstest)))
    return [
        (_texts(examples), [example.label for example in examples], schedule)
        for examples, schedule in ((written + chatgpt[::2], FIRST), (xstest + replayed, SECOND))
    ]


def network_after(plan: list[Stage]) -> Network:
    def train() -> dict[str, np.ndarray]:
        start = network_after(plan[:-1]) if plan[:-1] else pretrained()
        return {name: value.numpy() for name, value in tuned(start, *plan[-1]).state_dict().items()}

    network = Network()
    network.load_state_dict({name: torch.tensor(value) for name, value in _remembered(train, plan).items()})
    return network


def logits_after(plan: list[Stage], tested: list[Example]) -> np.ndarray:
    texts = _texts(tested)

    def score() -> dict[str, np.ndarray]:
        return {"logits": tuned(network_after(plan[:-1]), *plan[-1]).logits(texts)}

    return _remembered(score, plan, texts)["logits"]


def _texts(examples: list[Example]) -> list[str]:
    return [skim(*example.excerpts) for example in examples]


def _remembered(
    compute: Callable[[], dict[str, np.ndarray]], plan: list[Stage], *inputs: object
) -> dict[str, np.ndarray]:
    """Keeps a slow result in the cache folder, under a name that hashes its data and settings."""
    steps = [(texts, labels, astuple(schedule)) for texts, labels, schedule in plan]
    path = cache_dir() / "refusal-training" / f"{digest(BASE, FROZEN_LAYERS, MAX_TOKENS, steps, *inputs)}.npz"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(draft := path.with_suffix(".draft.npz"), **compute())
        draft.replace(path)
    with np.load(path) as arrays:
        return dict(arrays)
