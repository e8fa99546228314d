"""The file that holds all the refusal judge learnt, apart from the encoder: plain arrays, no pickle."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tightrope.judges.refusal.blend import Blend
from tightrope.judges.refusal.features import DATA, Features
from tightrope.judges.refusal.linear import LinearModel

FILE = DATA / "refusal_linear.npz"


@dataclass(frozen=True)
class Weights:
    """`english` is the training set's vocabulary, and `trained_on` the hashes of XSTest's completions."""

    linear: LinearModel
    blend: Blend
    english: frozenset[str]
    trained_on: frozenset[int]


def save(weights: Weights, path: Path) -> None:
    linear = weights.linear
    np.savez_compressed(
        path,
        allow_pickle=False,
        weights=linear.weights,
        bias=linear.bias,
        common=_pack(sorted(linear.common)),
        alone=weights.blend.alone,
        together=weights.blend.together,
        english=_pack(sorted(weights.english)),
        trained_on=np.array(sorted(weights.trained_on)),
        **{kind: _pack(rows) for kind, rows in zip(Features._fields, linear.rows, strict=True)},
    )


@cache
def load(path: Path = FILE) -> Weights:
    with np.load(path) as arrays:
        number = count(1)
        rows = [dict(zip(_unpack(arrays[kind]), number, strict=False)) for kind in Features._fields]
        return Weights(
            LinearModel(rows, arrays["weights"], arrays["bias"], frozenset(_unpack(arrays["common"]))),
            Blend(arrays["alone"].tolist(), arrays["together"].tolist()),
            frozenset(_unpack(arrays["english"])),
            frozenset(arrays["trained_on"].tolist()),
        )


def _pack(lines: Iterable[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(lines).encode(), dtype=np.uint8)


def _unpack(array: NDArray[np.uint8]) -> list[str]:
    return array.tobytes().decode().splitlines()
