"""Compiling every kernel ahead of its first use."""

import gc
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from knn_core.base.jit import was_missing_from_cache
from knn_core.base.parallel import CORES
from knn_core.kernels.points import hash_rows
from knn_core.kernels.search.crowds import FEWEST_POINTS
from knn_core.kernels.search.wide import FEWEST_CELLS
from knn_core.kernels.thinning import ROUNDS
from knn_core.knn.explain import explain
from knn_core.knn.models import KNNClassifier
from knn_core.pictures.grid import predict_grid
from knn_core.tables.words import Corpus, Rarity
from knn_core.trend.fitting import fit_trend


def warm_up() -> None:
    """Compile the kernels, or load them from the cache. After this no call to the engine compiles anything.

    Numba compiles one thing at a time. So the very first time, a second process compiles the pictures and the
    trend into the cache while this one does the searches.
    """
    with _no_collections():
        model = _model("euclidean")
        if CORES > 1 and was_missing_from_cache(hash_rows):
            command = [sys.executable, "-c", f"import {__name__} as warmup; warmup.warm_up_the_rest()"]
            with subprocess.Popen(command, cwd=Path(__file__).parent.parent):
                _warm_up_searches(model)
        _warm_up_searches(model)
    warm_up_the_rest()


def _warm_up_searches(model: KNNClassifier) -> None:
    explain(model, [0, 0])
    rare_values = np.arange(FEWEST_POINTS)[:, None]
    KNNClassifier(1, "hamming").fit(rare_values, rare_values % 2).predict([[0]])
    wide = np.random.default_rng(0).random((FEWEST_CELLS // 1_000, 1_000))
    KNNClassifier(1).fit(wide, np.zeros(len(wide))).predict(wide[:1])
    wording = Rarity.of(Corpus(["a", "b"]), np.arange(2))
    KNNClassifier(1).fit([[0], [1]], [0, 1], wordings={0: wording}).predict([[0]])


def warm_up_the_rest() -> None:
    with _no_collections():
        for metric in ("euclidean", "mahalanobis", "cosine"):
            predict_grid(_model(metric), [2, 3], [2, 3])
        values = np.arange(6.0)
        trend = fit_trend(values[None], np.zeros(1, bool), values, 0, np.arange(6) // 3)
        trend.expect(trend.place(values[None]))
        long = np.random.default_rng(0).random((ROUNDS[0][2], 3))
        predict_grid(KNNClassifier(1).fit(long, np.zeros(len(long))), [0], [0], through=long[0])


def _model(metric: str) -> KNNClassifier:
    return KNNClassifier(1, metric).fit([[0, 0], [1, 0], [0, 1]], [0, 1, 1])


@contextmanager
def _no_collections() -> Iterator[None]:
    """Numba makes so many objects that looking for garbage among them takes a sixth of its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
