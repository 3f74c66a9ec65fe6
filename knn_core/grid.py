"""The model's answer at every cell of a picture. Each result has shape (len(ys), len(xs))."""

from typing import Any

import numpy as np

from knn_core.checks import numbers
from knn_core.models import KNNModel
from knn_core.plane import read_plane, vote_on_plane


def predict_grid(model: KNNModel, xs: Any, ys: Any, axes: Any = (0, 1), through: Any = None) -> np.ndarray:
    """The index into `classes_`, or the value. With more than two columns it is the slice through the row `through`."""
    return share_grid(model, xs, ys, axes, through)[0]


def share_grid(
    model: KNNModel, xs: Any, ys: Any, axes: Any = (0, 1), through: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """The same answers, and the winner's share of the vote."""
    answers, shares, _ = _grid(model, xs, ys, axes, through)
    return answers.astype(np.int16) if model.fitted.classes else answers, shares


def nearest_grid(model: KNNModel, xs: Any, ys: Any, axes: Any = (0, 1), through: Any = None) -> np.ndarray:
    """The distance to the nearest training row."""
    return _grid(model.with_vote(k=1), xs, ys, axes, through)[2]


def _grid(model: KNNModel, xs: Any, ys: Any, axes: Any, through: Any) -> np.ndarray:
    xs, ys = numbers(xs, "xs", 1), numbers(ys, "ys", 1)
    cells = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    return vote_on_plane(model, *read_plane(model, axes, through), cells).reshape(3, len(ys), len(xs))
