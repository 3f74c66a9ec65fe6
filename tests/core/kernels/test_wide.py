"""The wide sketch loses no neighbour, whatever the rows are like."""

import os
import subprocess
import sys

import numpy as np
import pytest
from brute_force import Case
from numba import njit

from knn_core.kernels.lanes import STRIP, store
from knn_core.kernels.search.tails import least_gaps
from knn_core.kernels.search.tree import LEAF, build_tree
from knn_core.kernels.search.wide import WideSketcher

ROWS = {
    "unstructured": lambda rng, n, columns: rng.normal(size=(n, columns)),
    "few directions": lambda rng, n, columns: rng.normal(size=(n, 3)) @ rng.normal(size=(3, columns)),
    "tight clusters": lambda rng, n, columns: (
        rng.normal(size=(60, columns))[rng.integers(60, size=n)] + rng.normal(size=(n, columns)) * 1e-5
    ),
    "sparse, with ties": lambda rng, n, columns: (rng.random((n, columns)) < 0.02) * 0.1,
    "one column rules": lambda rng, n, columns: rng.normal(size=(n, columns)) * np.append(1e9, np.ones(columns - 1)),
    "wild rows": lambda rng, n, columns: rng.normal(size=(n, columns)) * 10.0 ** (30 * (rng.random((n, 1)) < 0.004)),
    "one run of bytes": lambda rng, n, columns: (
        rng.choice([-1, 1], (n, 1))
        * (np.arange(columns) % 4 < 2)
        * (np.arange(columns) // 64 == rng.integers(9, size=(n, 1)))
        + rng.normal(size=(n, columns)) * 1e-3
    ),
    "tiny units": lambda rng, n, columns: (rng.normal(size=(n, columns)).cumsum(axis=1) + 1e6) * 1e-200,
}


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("style", ROWS)
def test_against_a_brute_force(style, metric, monkeypatch):
    monkeypatch.setattr("knn_core.kernels.search.wide.FEWEST_CELLS", 0)
    rng = np.random.default_rng(len(style))
    rows = ROWS[style](rng, 900, int(rng.integers(150, 700)))
    X, Q = rows[:830], np.vstack((rows[820:], rows[0] * 1e20, 0 * rows[0]))
    case = Case(X, rng.normal(size=len(X)), int(rng.choice([1, 9])), metric)
    case.column_weights = rng.choice([0, 0.5, 1, 1, 3], X.shape[1])
    model = case.model()
    assert model.fitted.index.plan(model.fitted.points.coordinates[:1], 1)[0].tails.fine.size
    assert model.predict(Q)[::-3] == pytest.approx([case.vote(query)[0] for query in Q[::-3]])


@njit
def all_least_gaps(points, queries, gaps):
    for row in range(len(gaps)):
        for start in range(0, LEAF, STRIP):
            store(gaps[row], start, least_gaps(points, 0, start, queries, (row, row, row, row))[3])


@pytest.mark.parametrize("columns", [81, 256, 259, 2_000])
def test_rough_directions_never_overstate_a_gap(columns):
    """Equal and opposite rows give the greatest sums, which must not wrap around."""
    rng, places = np.random.default_rng(columns), np.arange(columns)
    shapes = [places >= 0, places % 4 < 2, places < 2, places == columns - 1, places < 128, rng.random(columns) < 0.1]
    rows = np.vstack((shapes, rng.normal(size=(20, columns)), rng.standard_cauchy((6, columns))))
    rows = np.vstack((rows, -rows))
    sketcher = WideSketcher(np.zeros(columns), np.ones(columns), np.zeros(1, np.float32), 1.0, np.empty((0, columns)))
    tree, _ = build_tree(rows, sketcher)
    queries, least = sketcher.sketch(rows, np.empty((LEAF, 1), np.float32)).tails, np.empty((LEAF, LEAF), np.float32)
    all_least_gaps(tree.tails, queries.as_queries(), least)
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    slack = 2 - 2 * units @ units[tree.members].T - least
    assert slack.min() >= 0
    assert np.median(slack) < 0.2


@pytest.mark.slow
def test_a_processor_with_no_special_instructions_agrees(tmp_path):
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", __file__, "-q", "-m", "not slow", "-p", "no:cacheprovider"]
    done = subprocess.run(command, env=plain, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]
