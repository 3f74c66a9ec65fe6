"""Accuracy at every k from 1 to 50, beside GridSearchCV and beside one search with a cumulative NumPy vote."""

from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

import knn_core as knn
from benchmarks.common import clustered, main, milliseconds, print_summary, print_table, timed

KS, CLASSES = np.arange(1, 51), 3
SHAPES = [(400, 2), (2_000, 2), (2_000, 10), (20_000, 2), (10_000, 8), (10_000, 30)]
FEW_KS = KS[2::5]  # 3, 8, ..., 48: on big tables GridSearchCV tries these, and its time is scaled up
ALL_KS_UP_TO = 2_000


def cumulative_votes(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Leave-one-out totals, of shape (rows, ks, classes)."""
    rows = NearestNeighbors(n_neighbors=len(KS), n_jobs=-1).fit(X).kneighbors(return_distance=False)
    return (y[rows][:, :, None] == np.arange(CLASSES)).cumsum(axis=1, dtype=np.int8)


def grid_search_time(X: np.ndarray, y: np.ndarray) -> float:
    ks = KS if len(X) <= ALL_KS_UP_TO else FEW_KS
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": ks}, cv=5, n_jobs=-1, refit=False)
    return timed(lambda: search.fit(X, y), budget=1)[0] * len(KS) / len(ks)


def check(sweep: knn.Sweep, X: np.ndarray, y: np.ndarray) -> None:
    """Compare with scikit-learn's neighbours, giving a level vote to the leading class that comes first in the list."""
    totals = cumulative_votes(X, y)
    first_seen = (totals > 0).argmax(axis=1)[:, None, :]
    answers = (totals * 100.0 - first_seen).argmax(axis=2)
    np.testing.assert_allclose(sweep.leave_one_out, (answers == y[:, None]).mean(axis=0), rtol=1e-12)


def measure(rows: int, columns: int) -> tuple[float, float, float]:
    X, cluster = clustered(np.random.default_rng(rows + columns), rows, columns, clusters=6)
    y = cluster % CLASSES
    ours, sweep = timed(lambda: knn.sweep_k(knn.KNNClassifier().fit(X, y), KS))
    check(sweep, X, y)
    one_search = timed(lambda: (cumulative_votes(X, y).argmax(axis=2) == y[:, None]).mean(axis=0))[0]
    return ours, grid_search_time(X, y), one_search


def run(quick: bool) -> None:
    knn.warm_up()
    grid_search_time(*clustered(np.random.default_rng(0), 100, 2, clusters=2))  # starts its worker processes
    over_grid, over_search = [], []

    def lines() -> Iterator[list[object]]:
        for rows, columns in SHAPES[: 2 if quick else None]:
            ours, grid, one_search = measure(rows, columns)
            over_grid.append(grid / ours)
            over_search.append(one_search / ours)
            ratios = [milliseconds(grid), f"{over_grid[-1]:.0f}x", milliseconds(one_search), f"{over_search[-1]:.1f}x"]
            yield [f"{rows:,}", columns, milliseconds(ours), *ratios]

    header = ["rows", "columns", "ours, ms", "GridSearchCV, 5 folds, ms", "ratio", "one search, ms", "ratio"]
    print_table("The k curve, k = 1 to 50", header, lines())
    print_summary(over_grid, "300x GridSearchCV, and no case under 100x")
    print_summary(over_search, "2x one search")
    print(f"\nAbove {ALL_KS_UP_TO:,} rows, GridSearchCV tries every fifth k, and that time is scaled up.")


if __name__ == "__main__":
    main(run)
