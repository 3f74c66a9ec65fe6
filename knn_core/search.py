"""Finding the nearest points."""

from collections.abc import Iterator

import numpy as np

from knn_core.jit import lean_kernel
from knn_core.metrics import Ruler, distance
from knn_core.points import Points
from knn_core.vote import Ranking, is_within


@lean_kernel
def _measure(ruler: Ruler, query: np.ndarray, coordinates: np.ndarray, distances: np.ndarray) -> None:
    for i in range(len(coordinates)):
        distances[i] = distance(ruler, query, coordinates[i])


class Index:
    def __init__(self, points: Points, ruler: Ruler) -> None:
        self.points, self.ruler = points, ruler

    def plan(self, queries: np.ndarray, k: int) -> list[np.ndarray]:
        return [np.arange(start, min(start + 256, len(queries))) for start in range(0, len(queries), 256)]

    def find(self, queries: np.ndarray, chunk: np.ndarray, k: int) -> Iterator[tuple[np.ndarray, Ranking]]:
        away, found = np.empty(len(self.points.coordinates)), []
        for query in queries[chunk]:
            _measure(self.ruler, query, self.points.coordinates, away)
            kth = min(k, len(away)) - 1
            near = np.flatnonzero(is_within.py_func(away, np.partition(away, kth)[kth]))
            near = near[np.argsort(away[near], kind="stable")]
            found.append((near.astype(np.int32), away[near]))
        edges = np.cumsum([0] + [len(near) for near, _ in found])
        yield chunk, Ranking(edges[:-1], edges[1:], *map(np.concatenate, zip(*found, strict=True)))
