"""The index for rows with text. A query's gap to every point comes from the lists of the points that have its terms.

Those gaps join the keys as the tree's leaves are scanned. Its boxes leave them out, and so still bound from below.
"""

import numpy as np

from knn_core.base.jit import lean_kernel
from knn_core.kernels.bags import Bags, Lists, TextPart, joined
from knn_core.kernels.points import Points, Ranking
from knn_core.kernels.search.index import TreeIndex
from knn_core.kernels.search.shortlist import ROUNDING, is_plain
from knn_core.rules.metrics import Ruler

CHUNK_GAPS = 2_000_000


class TextIndex(TreeIndex):
    def __init__(self, points: Points, ruler: Ruler, texts: TextPart) -> None:
        super().__init__(points, ruler, texts.column_weights.max())
        self._texts, self._codes = texts, points.coordinates[:, texts.places].astype(np.int64)
        self._holders = [
            (
                wording.known.terms.take(codes).inverted(len(wording.weights)),
                (1 / wording.known.lengths[codes]).astype(np.float32),
            )
            for wording, codes in zip(texts.wordings, self._codes[self._tree.members].T, strict=True)
        ]

    @property
    def _bounds_from_above(self) -> bool:
        """Under a general power, a key takes only the larger of its two parts."""
        return self._faithful and bool(is_plain.py_func(self.ruler.p))

    def _text_gaps(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        texts, total, slack = self._texts, None, np.zeros(len(queries))
        weights = texts.column_weights * self._sketcher.scale
        for place, weight, wording, holders in zip(texts.places, weights, texts.wordings, self._holders, strict=True):
            asked, gaps = wording.bags(queries[:, place]), np.empty((len(queries), len(self._tree.members)), np.float32)
            _fill_gaps(asked, wording.weights, *holders, weight, gaps)
            slack += weight * (np.diff(asked.terms.starts) + 8) * ROUNDING
            total = gaps if total is None else {1.0: np.add, 2.0: np.hypot}.get(self.ruler.p, np.maximum)(total, gaps)
        return np.asarray(total), slack

    def _measure(self, found: Ranking, queries: np.ndarray) -> None:
        super()._measure(found, queries)
        asking = np.searchsorted(found.ends, np.arange(len(found.points)), side="right")
        gaps = self._texts.gaps(queries[:, self._texts.places], self._codes[found.points], asking)
        found.distances[:] = joined(found.distances, gaps, self.ruler.p)

    def _chunk_size(self, queries: int, k: int) -> int:
        return min(super()._chunk_size(queries, k), max(CHUNK_GAPS // len(self._codes), 4))


@lean_kernel
def _fill_gaps(
    asked: Bags, weights: np.ndarray, holders: Lists, shortness: np.ndarray, weight: float, gaps: np.ndarray
) -> None:
    for query in range(len(gaps)):
        line = gaps[query]
        for lane in range(len(line)):
            line[lane] = 0
        for term in asked.terms.members[asked.terms.starts[query] : asked.terms.starts[query + 1]]:
            share = np.float32(weights[term] / asked.lengths[query])
            for at in range(np.uint64(holders.starts[term]), np.uint64(holders.starts[term + 1])):
                line[np.uint64(holders.members[at])] += share
        for lane in range(len(line)):
            line[lane] = np.float32(weight) * abs(np.float32(1) - line[lane] * shortness[lane])
