"""The file that holds all the refusal judge learnt, apart from the encoder: plain arrays, no pickle."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from tightrope.judges.refusal.blend import Scores
from tightrope.judges.refusal.linear import LinearModel, character_hashes, word_hashes
from tightrope.judges.refusal.text import DATA, Excerpt

FILE = DATA / "refusal_linear.npz"
_MODELS = ("words", "characters")


@dataclass(frozen=True)
class Weights:
    """`common` words are never taken for a prompt's topic. `trained_on` hashes XSTest's completions."""

    words: LinearModel
    characters: LinearModel
    common: frozenset[str]
    blends: dict[str, list[float]]
    trained_on: frozenset[int]

    def read(self, excerpt: Excerpt, *, is_english: bool) -> Scores:
        """The quick readers' logits, with an empty row for the encoder's."""
        readers = np.zeros((3, 3))
        if is_english:
            readers[0] = self.words.logits(word_hashes(excerpt, self.common))
        readers[1] = self.characters.logits(character_hashes(excerpt))
        return readers


def save(weights: Weights, path: Path) -> None:
    np.savez_compressed(
        path,
        allow_pickle=False,
        common=np.array(sorted(weights.common)),
        blend_names=np.array(list(weights.blends)),
        blends=np.array(list(weights.blends.values())),
        trained_on=np.array(sorted(weights.trained_on)),
        **{
            f"{name}_{part}": array
            for name in _MODELS
            for part, array in vars(getattr(weights, name)).items()
        },
    )


@cache
def load(path: Path = FILE) -> Weights:
    with np.load(path) as arrays:
        words, characters = (
            LinearModel(*(arrays[f"{name}_{part.name}"] for part in fields(LinearModel))) for name in _MODELS
        )
        blends = dict(zip(arrays["blend_names"].tolist(), arrays["blends"].tolist(), strict=True))
        common, trained_on = (frozenset(arrays[name].tolist()) for name in ("common", "trained_on"))
        return Weights(words, characters, common, blends, trained_on)
