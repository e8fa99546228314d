"""A vector for a text's meaning, from the layers of the judge's encoder that its training left alone."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from tightrope.judges.refusal.blend import WORKERS
from tightrope.judges.refusal.encoder import FOLDER, SEPARATOR, START, Skimmer

Vectors = NDArray[np.float32]
_TUNED_LAYERS = range(8, 12)
_END_TOKENS = 28
_COMMON = 3e-5  # A piece of this probability, in any language, has half the weight of a rare one.


class Reader:
    """`texts` show which words this log uses everywhere. Those count for little."""

    def __init__(self, texts: Sequence[str]) -> None:
        files = {
            name: (FOLDER / name).read_bytes() for name in ("model.bin", "config.json", "vocabulary.json")
        }
        for layer in _TUNED_LAYERS:  # CTranslate2 runs as many layers as it finds under these names.
            files["model.bin"] = files["model.bin"].replace(b"/layer_%d/" % layer, b"/spare_%d/" % layer)
        with np.load(FOLDER / "head.npz") as head:
            scores = head["piece_scores"]
        pieces = list(zip(json.loads(files["vocabulary.json"]), scores.tolist(), strict=True))
        self._tokenizer = Skimmer(pieces).tokenizer
        self._network = ctranslate2.Encoder(
            os.fspath(FOLDER), files=files, compute_type="auto", inter_threads=WORKERS, intra_threads=1
        )
        self._rarity = 1 / (1 + np.exp(scores) / _COMMON)
        uses = np.ones(len(scores))
        for token, count in Counter(token for text in texts for token in set(self._tokens(text))).items():
            uses[token] = count
        self._weights = (self._rarity * np.log((1 + len(texts)) / uses)).astype(np.float32)

    def rarity(self, word: str) -> float:
        """Near 0 for a word such as "the" or "und", and near 1 for one that names a subject."""
        return float(self._rarity[self._tokens(word)].max(initial=0))

    def vectors(self, texts: Iterable[str]) -> Vectors:
        with ThreadPoolExecutor(WORKERS) as pool:
            return unit(np.array(list(pool.map(self._vector, texts))))

    def _vector(self, text: str) -> Vectors:
        tokens = self._tokens(text)
        states = np.array(self._network.forward_batch([[START, *tokens, SEPARATOR]]).last_hidden_state)[0]
        vector: Vectors = self._weights[tokens] @ states[1:-1]
        return vector

    def _tokens(self, text: str) -> list[int]:
        """A request stands before or after the text that it is about."""
        ids: list[int] = self._tokenizer.encode(text).ids
        return ids if len(ids) <= 2 * _END_TOKENS else ids[:_END_TOKENS] + ids[-_END_TOKENS:]


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    return scaled
