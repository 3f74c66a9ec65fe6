"""Neighbour search, beside scikit-learn, cKDTree and faiss's flat index. Times include building the index."""

from collections.abc import Callable, Iterator
from itertools import product

import faiss
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist
from sklearn.datasets import load_sample_image
from sklearn.neighbors import NearestNeighbors

import knn_core as knn
from benchmarks.common import (
    SAMPLING,
    Search,
    clustered,
    main,
    milliseconds,
    peer_time,
    print_summary,
    print_table,
    timed,
)

K, CHECKED_QUERIES = 10, 100


def photo_patches(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    """Real data: grey patches, 2, 4 or 8 pixels high, of a photograph that comes with scikit-learn."""
    grey, height = load_sample_image("china.jpg").mean(axis=2), 2 if columns < 16 else 4 if columns < 64 else 8
    patches = sliding_window_view(grey, (height, columns // height))
    chosen = np.unravel_index(rng.choice(np.prod(patches.shape[:2]), rows, replace=False), patches.shape[:2])
    return patches[chosen].reshape(rows, columns)


DATA: dict[str, Callable[[np.random.Generator, int, int], np.ndarray]] = {
    "clustered": lambda rng, rows, columns: clustered(rng, rows, columns)[0],
    "photo patches": photo_patches,
    "unstructured": lambda rng, rows, columns: rng.normal(size=(rows, columns)),
}


def peers(X: np.ndarray, metric: str) -> dict[str, Callable[[], Search]]:
    p = 2 if metric == "euclidean" else 1

    def scipy() -> Search:
        tree = cKDTree(X)
        return lambda Q: tree.query(Q, K, p=p, workers=-1)

    def faiss_flat() -> Search:
        index = faiss.IndexFlat(X.shape[1], faiss.METRIC_L2 if p == 2 else faiss.METRIC_L1)
        index.add(X.astype(np.float32))
        return lambda Q: index.search(Q.astype(np.float32), K)

    return {
        "scikit-learn": lambda: NearestNeighbors(n_neighbors=K, p=p, n_jobs=-1).fit(X).kneighbors,
        "cKDTree": scipy,
        "faiss flat": faiss_flat,
    }


def measure(data: str, rows: int, columns: int, metric: str) -> tuple[float, dict[str, float]]:
    everything = DATA[data](np.random.default_rng(columns), rows + 5_000, columns)
    X, Q, y = everything[:rows], everything[rows:], np.zeros(rows)
    ours, (distances, _) = timed(lambda: knn.KNNRegressor(K, metric).fit(X, y).kneighbors(Q))
    exact = cdist(Q[:CHECKED_QUERIES], X, "cityblock" if metric == "manhattan" else metric)
    np.testing.assert_allclose(distances[:CHECKED_QUERIES], np.sort(exact)[:, :K], rtol=1e-12)
    return ours, {name: peer_time(build, lambda search, Q: search(Q), Q) for name, build in peers(X, metric).items()}


def run(quick: bool) -> None:
    knn.warm_up()
    cases = list(product(DATA, [40_000], [4, 32], ["euclidean"]))
    if not quick:
        cases = [
            *product(DATA, [50_000], [4, 8, 16, 32, 64], ["euclidean"]),
            *product(DATA, [50_000], [4, 32], ["manhattan"]),
            *product(DATA, [200_000], [16], ["euclidean"]),
        ]
    ratios = []

    def lines() -> Iterator[list[object]]:
        for data, rows, columns, metric in cases:
            ours, theirs = measure(data, rows, columns, metric)
            ratios.append(min(theirs.values()) / ours)
            times = map(milliseconds, (ours, *theirs.values()))
            yield [data, f"{rows:,}", columns, metric, *times, f"{ratios[-1]:.1f}x"]

    header = ["data", "rows", "columns", "metric", "ours, ms", "scikit-learn", "cKDTree", "faiss flat", "ratio"]
    print_table(f"Neighbour search: 5,000 queries, k = {K}", header, lines())
    print_summary(ratios, "2x the fastest as a geometric mean, no case under 0.7x, and none behind scikit-learn")
    print(f"\n{SAMPLING}")


if __name__ == "__main__":
    main(run)
