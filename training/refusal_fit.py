"""Fits the quick readers of the refusal judge, and the blends of all three."""

from collections import Counter

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from refusal_data import IMPORTANCE, ONE_LINERS, PARTIAL, Example
from tightrope.judges.language import ENGLISH
from tightrope.judges.refusal import blend
from tightrope.judges.refusal.linear import STEPS_PER_LOGIT, ZONE_BITS, LinearModel, emphasis, rows_of
from tightrope.judges.refusal.words import tokenise

COMMON_WORDS = 150
# For each reader: the fewest examples that a feature needs, the inverse penalty, and each zone's scale.
# A smaller scale is a heavier penalty on that zone's features.
WORDS = 4, 0.1, (1.0, 0.7, 0.4, 0.7, 1.5, 1.0)
CHARACTERS = 6, 0.15, (1.0, 0.6, 0.6)


def common_words(examples: list[Example]) -> frozenset[str]:
    """From the sources with varied prompts, where no topic's words are common."""
    varied = [example for example in examples if example.source.startswith(("written", "chatgpt", "xstest"))]
    counts = Counter(word for example in varied for word in set(tokenise(example.excerpt.text)))
    return frozenset(sorted(counts, key=lambda word: (-counts[word], word))[:COMMON_WORDS])


def _importance(example: Example) -> float:
    """Real runs hold more plain one-liners and fewer partial refusals than the training data."""
    if example.model == ONE_LINERS:
        return 4.0
    return (
        0.4
        if example.labels == PARTIAL and example.source in ("written", "composed")
        else IMPORTANCE[example.source]
    )


def fit_linear(examples: list[Example], hashes: list[np.ndarray], settings: tuple) -> LinearModel:
    fewest, inverse_penalty, zone_scales = settings
    seen, counts = np.unique(np.concatenate(hashes), return_counts=True)
    known = seen[counts >= fewest]
    scales = np.array(zone_scales, np.float32)[known % (1 << ZONE_BITS)]
    present = [rows_of(known, own) for own in hashes]
    columns, sizes = np.concatenate(present), [len(rows) for rows in present]
    values = scales[columns] * np.array([emphasis(size) for size in sizes], np.float32).repeat(sizes)
    model = LogisticRegression(C=inverse_penalty, max_iter=300, tol=2e-4).fit(
        csr_matrix((values, columns, np.cumsum([0, *sizes]))),
        [example.labels[-1] for example in examples],
        [_importance(example) for example in examples],
    )
    weights = np.rint((model.coef_ * scales).T * STEPS_PER_LOGIT).astype(np.int16, order="C")
    return LinearModel(known, weights, model.intercept_.astype(np.float64))


def likeliest(examples: list[Example], readers: np.ndarray) -> list[float]:
    """The weights under which the labels are likeliest, with each source counting alike.

    Only XSTest tells partial from full refusals. Without it, the partial refusal's logit is not shifted.
    """
    three_way = np.array([example.source.startswith("xstest") for example in examples])
    allowed = np.array([[label in example.labels for label in range(3)] for example in examples])
    allowed[~three_way, 1] = allowed[~three_way, 2]
    sizes = Counter(example.source for example in examples)
    shares = np.array([IMPORTANCE[example.source] / sizes[example.source] for example in examples])
    free = np.array([*np.any(readers, axis=(0, 2)), three_way.any()])

    def loss(weights: np.ndarray) -> float:
        return -shares @ np.log((blend.weighed(weights * free, readers) * allowed).sum(axis=1) + 1e-9)

    bounds = [(0, None)] * 3 + [(None, None)]
    return (minimize(loss, np.array([0.3, 0.3, 0.3, 0]), bounds=bounds).x * free).tolist()


def fit_blends(
    examples: list[Example], by_model: np.ndarray, by_language: np.ndarray
) -> dict[str, list[float]]:
    """From readers that never saw these examples' models, or languages. NaN marks one without logits."""

    def fitted(readers: np.ndarray, rows: np.ndarray) -> list[float]:
        rows = np.flatnonzero(rows & ~np.isnan(readers).any(axis=(1, 2)))
        return likeliest([examples[row] for row in rows], readers[rows])

    english = np.array([example.language == ENGLISH for example in examples])
    quick = fitted(by_model * [[1], [1], [0]], english)
    chances = blend.weighed(quick, by_model)
    settled = np.array([blend.is_settled(e.excerpt, own) for e, own in zip(examples, chances, strict=True)])
    return {
        blend.QUICK: quick,
        ENGLISH: fitted(by_model, english & ~settled),
        blend.OTHER_MEASURED: fitted(by_model, ~english),
        blend.UNMEASURED: fitted(by_language, ~english),
    }
