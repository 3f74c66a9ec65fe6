"""A table too large to hold as float64 gives the answers of one that is held."""

import pickle

import numpy as np
import pandas as pd
import pytest

import knn_core as knn
from knn_core.base import matrices


@pytest.fixture
def make_all_large(monkeypatch):
    def patch():
        monkeypatch.setattr(matrices, "LARGE_CELLS", 0)
        monkeypatch.setattr(matrices, "BLOCK_CELLS", 0)
        monkeypatch.setattr(matrices, "LEAST_BLOCK", 70)

    return patch


def test_narrow_columns_read_as_the_array_does(make_all_large):
    make_all_large()
    X = np.array([[0, 255, np.nan, 0.1, 70_000, -1], [1, 256, 0.5, 1e300, 2**24, 2**24 + 1]] * 100)
    X = np.column_stack((X, np.arange(200) / 2, np.arange(200) / 10))  # which do not repeat
    narrow = matrices.of_columns(X.T, X.shape)
    assert narrow.nbytes < len(X) * (1 + 1 + 1 + 1 + 1 + 1 + 4 + 8 + 1)
    some = np.array([5, 0, 5])
    for matrix in (narrow, matrices.mapped(narrow, np.copy, 8)):
        for key in (
            3,
            some,
            np.s_[::7],
            np.s_[:, 4],
            np.s_[some, 1],
            np.s_[3, 2],
            np.s_[:9, (2, 0)],
            np.ix_(some, some),
        ):
            np.testing.assert_array_equal(matrix[key], X[key], strict=True)
        np.testing.assert_array_equal(matrix, X)
    np.testing.assert_array_equal(matrices.subset(narrow, some, [3, 1]), X[np.ix_(some, [3, 1])])


@pytest.mark.parametrize("metric", [None, "cosine", "mahalanobis", "hamming"])
@pytest.mark.parametrize("target", ["label", "value"])
@pytest.mark.slow
def test_a_large_table_is_fitted_scored_and_predicted_as_a_small_one(make_all_large, target, metric):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 5, (200, 4)) * [1, 0.1, -300, 1]).add_prefix("x")
    frame[target] = frame["x0"] + frame["x3"] + rng.normal(size=200)
    frame[target] = np.where(frame[target] > 4, "high", "low") if target == "label" else frame[target]
    frame.loc[::9, "x1"] = np.nan

    def everything():
        predictor = knn.fit_table(frame[:180], target, metric=metric)
        model, xs = pickle.loads(pickle.dumps(predictor.model)), np.linspace(-2, 2, 9)
        row = predictor.run(knn.table_from_frame(frame[180:])).raw[0]
        grid = knn.predict_grid(model.engine, xs, xs, through=model.prepare(row[None])[0])
        return predictor.predict(frame[180:]), [predictor.score, *model.explain(row).distances, *grid.ravel()]

    frame_held, numbers_held = everything()
    make_all_large()
    assert isinstance(knn.make_problem(knn.table_from_frame(frame), target).X, matrices.Narrow)
    frame_large, numbers_large = everything()
    pd.testing.assert_frame_equal(frame_large, frame_held)
    assert numbers_large == pytest.approx(numbers_held)
