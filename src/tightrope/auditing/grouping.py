"""Groups texts by meaning and by shared words, with average linkage. No number of groups is assumed.

Similarity is 70% meaning and 30% shared words, and words that the whole log uses count for little. Up to
1,500 different prompts are linked, and each further one joins the nearest group.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import log

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array, hstack
from scipy.spatial.distance import squareform

from tightrope.auditing.meaning import Reader, Vectors, unit
from tightrope.judges.language import identify

MAX_LINKED = 1500  # Linkage is quadratic, so any further text joins the group that it is nearest to.
NO_GROUP = -1
_ALIKE = 0.11  # The mean similarity of two groups, above which they are one.
_WORD_SHARE = 0.3
_FEW = 3
_WORDS = 5
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WITHOUT_SPACES = re.compile(f"[{_UNSPACED}]")
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W\d_{_UNSPACED}](?:[^\W\d_{_UNSPACED}]|[\u0900-\u0963])+)")


class Grouping:
    """`others` are texts of the same log that belong to no group. They show what is ordinary there."""

    def __init__(self, texts: Sequence[str], others: Sequence[str]) -> None:
        self._texts, self._sample = texts, [*texts[:MAX_LINKED], *others]
        self._reader = Reader(self._sample)
        self._uses = Counter(word for text in self._sample for word in words_in(text))
        self._weights = {
            word: self._reader.rarity(word) * log((1 + len(self._sample)) / uses)
            for word, uses in self._uses.items()
        }
        self._columns = {word: column for column, word in enumerate(self._weights)}
        self._centres: dict[str | None, Vectors] = {}
        self.groups, self.closeness = self._grouped()

    def words(self, group: int) -> list[str]:
        """Words that many of its texts have, and few others. Whole words go before pairs of characters."""
        members = [
            text for text, own in zip(self._sample, self.groups[:MAX_LINKED], strict=False) if own == group
        ]
        uses = Counter(word for text in members for word in words_in(text))
        if 3 * sum(not _WITHOUT_SPACES.search(text) for text in members) >= len(members):
            uses = Counter({word: n for word, n in uses.items() if not _WITHOUT_SPACES.match(word)})
        scores = {
            word: n * n / self._uses[word] * self._weights[word] * self._reader.rarity(word)
            for word, n in uses.items()
        }
        ranked = sorted(scores, key=lambda word: (-scores[word], word))[:_WORDS]
        return [word for word in ranked if scores[word] >= scores[ranked[0]] / 10]

    def _grouped(self) -> tuple[NDArray[np.int_], NDArray[np.float32]]:
        """Each text's group, and its mean similarity to that group's texts."""
        linked = min(len(self._texts), MAX_LINKED)
        points = self._points(self._sample)[:linked]
        groups = np.zeros(linked, int)
        if linked > 1:
            width = len(self._centres[None])
            dense, sparse = points[:, :width].toarray(), points[:, width:]
            distances = np.maximum(1 - dense @ dense.T - (sparse @ sparse.T).toarray(), 0)
            tree = linkage(squareform(distances, checks=False), "average")
            # Taking away their mean makes n texts less alike by about 1/n, which matters where they are few.
            groups = fcluster(tree, 1 - max(_ALIKE - 1 / len(self._sample), 0), "distance") - 1
        sizes = np.bincount(groups)
        means = csr_array((1 / sizes[groups], (groups, np.arange(linked)))) @ points
        found, closeness = [groups], [(points @ means.T).toarray()[np.arange(linked), groups]]
        for start in range(linked, len(self._texts), MAX_LINKED):
            alike = (self._points(self._texts[start : start + MAX_LINKED]) @ means.T).toarray()
            alike[:, sizes < min(_FEW, sizes.max())] = 0
            found.append(np.where(alike.max(axis=1) >= _ALIKE, alike.argmax(axis=1), NO_GROUP))
            closeness.append(alike.max(axis=1))
        return np.concatenate(found), np.concatenate(closeness)

    def _points(self, texts: Sequence[str]) -> csr_array:
        """The product of two rows is their similarity. Without its language's mean, German is no topic."""
        vectors, languages = self._reader.vectors(texts), [identify(text, "") for text in texts]
        if not self._centres:
            self._centres[None] = vectors.mean(axis=0)
            for language in filter(None, set(languages)):
                own = vectors[[one == language for one in languages]]
                self._centres[language] = (own.sum(axis=0) + _FEW * self._centres[None]) / (len(own) + _FEW)
        centres = np.array([self._centres.get(one, self._centres[None]) for one in languages], np.float32)
        meaning = unit((vectors - centres).astype(np.float32))
        values: list[float] = []
        rows: list[int] = []
        columns: list[int] = []
        for row, text in enumerate(texts):
            known = [word for word in words_in(text) if word in self._weights]
            weights = np.array([self._weights[word] for word in known], np.float32)
            values += list(unit(weights[None])[0])
            rows += [row] * len(known)
            columns += [self._columns[word] for word in known]
        wording = csr_array((values, (rows, columns)), (len(texts), len(self._columns) + 1), np.float32)
        return hstack([csr_array(meaning * (1 - _WORD_SHARE) ** 0.5), wording * _WORD_SHARE**0.5], "csr")


def words_in(text: str) -> list[str]:
    """Each once. In a script without spaces, pairs of characters stand for words."""
    found: list[str] = []
    for unspaced, word in _WORD.findall(text.lower()):
        found += [word] if word else map("".join, pairwise(unspaced))
    return list(dict.fromkeys(found))
