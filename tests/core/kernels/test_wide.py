"""The wide sketch loses no neighbour, whatever the rows are like."""

import numpy as np
import pytest
from brute_force import Case

ROWS = {
    "unstructured": lambda rng, n, columns: rng.normal(size=(n, columns)),
    "few directions": lambda rng, n, columns: rng.normal(size=(n, 3)) @ rng.normal(size=(3, columns)),
    "tight clusters": lambda rng, n, columns: (
        rng.normal(size=(60, columns))[rng.integers(60, size=n)] + rng.normal(size=(n, columns)) * 1e-5
    ),
    "sparse, with ties": lambda rng, n, columns: (rng.random((n, columns)) < 0.02) * 0.1,
    "one column rules": lambda rng, n, columns: rng.normal(size=(n, columns)) * np.append(1e9, np.ones(columns - 1)),
    "wild rows": lambda rng, n, columns: rng.normal(size=(n, columns)) * 10.0 ** (30 * (rng.random((n, 1)) < 0.004)),
    "tiny units": lambda rng, n, columns: (rng.normal(size=(n, columns)).cumsum(axis=1) + 1e6) * 1e-200,
}


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("style", ROWS)
def test_against_a_brute_force(style, metric, monkeypatch):
    monkeypatch.setattr("knn_core.kernels.search.wide.FEWEST_CELLS", 0)
    rng = np.random.default_rng(len(style))
    rows = ROWS[style](rng, 900, int(rng.integers(120, 200)))
    X, Q = rows[:830], np.vstack((rows[820:], rows[0] * 1e20, 0 * rows[0]))
    case = Case(X, rng.normal(size=len(X)), int(rng.choice([1, 9])), metric)
    case.column_weights = rng.choice([0, 0.5, 1, 1, 3], X.shape[1])
    model = case.model()
    assert model.fitted.index.plan(model.fitted.points.coordinates[:1], 1)[0].tails.fine.size
    assert model.predict(Q)[::-3] == pytest.approx([case.vote(query)[0] for query in Q[::-3]])
