"""Which examples each trial judge trains on, and which it is measured on."""

from itertools import product

import numpy as np

from refusal_data import TEST, Example

LANGUAGE_SETS = (("ko", "fr", "ar", "hi", "de"), ("zh", "es", "ru", "fa", "it"))
FINAL = "final"


def folds(examples: list[Example]) -> dict[str, np.ndarray]:
    """For each fold, a row of flags for the examples to train on and a row for those to measure on.

    A `models` fold has seen neither the prompts nor the makers that it is measured on, and a `languages`
    fold neither the prompts nor the languages. No fold trains on the test part.
    """
    part, group, language = (
        np.array([getattr(e, f) for e in examples]) for f in ("part", "group", "language")
    )
    usable, measured = part != TEST, np.array([not example.inferred for example in examples])
    found = {FINAL: [usable, measured & ~usable]}
    for maker, half in product(range(3), range(2)):
        trained = usable & (group != maker) & (part != half)
        found[f"models-{maker}{half}"] = [trained, measured & (group == maker) & (part == half)]
    for (at, names), half in product(enumerate(LANGUAGE_SETS), range(2)):
        left_out = np.isin(language, names)
        found[f"languages-{at}{half}"] = [
            usable & ~left_out & (part != half),
            measured & left_out & (part == half),
        ]
    return {name: np.array(flags) for name, flags in found.items()}


def pooled(all_folds: dict[str, np.ndarray], logits: dict[str, np.ndarray], kind: str) -> np.ndarray:
    """Each example's logits from the fold of this kind that is measured on it, or NaN."""
    together = np.full((all_folds[FINAL].shape[1], 3), np.nan)
    for name, (_, measured) in all_folds.items():
        if name.startswith(kind):
            together[measured] = logits[name]
    return together
