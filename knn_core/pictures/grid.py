"""The model's answer at every cell of a picture. Each result has shape (len(ys), len(xs)).

With more than two columns the picture is a slice: the `axes` vary, and the others are those of the row `through`.
"""

from typing import Any

import numpy as np
import pandas as pd

from knn_core.base.errors import InputError
from knn_core.base.parallel import portion
from knn_core.kernels.seeding import seeded
from knn_core.kernels.thinning import thinned
from knn_core.kernels.tile_vote import ANSWERS, RADII, SHARES, UNSURE, VALUES, Picture
from knn_core.kernels.tiles import paint
from knn_core.knn.fitted import Fitted
from knn_core.knn.models import KNNModel
from knn_core.pictures.plane import read_plane, vote_on_plane
from knn_core.pictures.sheets import NO_HEIGHT, flatten
from knn_core.rules.weightings import LEVEL

MAX_CELLS = 4096 * 4096


def predict_grid(model: KNNModel, xs: Any, ys: Any, axes: Any = (0, 1), through: Any = None) -> np.ndarray:
    """The index into `classes_`, or the value."""
    if model.fitted.classes:
        return _grid(model, xs, ys, axes, through, ANSWERS)[0]
    return _grid(model, xs, ys, axes, through, VALUES)[1]


def share_grid(
    model: KNNModel, xs: Any, ys: Any, axes: Any = (0, 1), through: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """The same answers, and the winner's share of the vote, which is 1 in regression."""
    if model.fitted.classes:
        return _grid(model, xs, ys, axes, through, SHARES)
    values = predict_grid(model, xs, ys, axes, through)
    return values, np.ones(values.shape)


def nearest_grid(model: KNNModel, xs: Any, ys: Any, axes: Any = (0, 1), through: Any = None) -> np.ndarray:
    """The distance to the nearest training row."""
    return _grid(model.with_vote(k=1), xs, ys, axes, through, RADII)[1]


def _grid(model: KNNModel, xs: Any, ys: Any, axes: Any, through: Any, shows: int) -> tuple[np.ndarray, np.ndarray]:
    axes, through = read_plane(model, axes, through)
    inputs = model.fitted.inputs
    xs, ys = inputs.read_column(axes[0], xs, "xs"), inputs.read_column(axes[1], ys, "ys")
    if not 0 < len(xs) * len(ys) <= MAX_CELLS:
        raise InputError(f"A picture needs 1 to {MAX_CELLS:,} cells, not {len(xs):,} by {len(ys):,}.")
    (xs, columns), (ys, rows) = _distinct(model.fitted, axes[0], xs), _distinct(model.fitted, axes[1], ys)
    winners, values = _paint(model, xs, ys, axes, through, shows)
    for axis, repeats in enumerate((rows, columns)):
        if repeats is not None:
            winners, values = winners.take(repeats, axis), values.take(repeats, axis) if values.size else values
    return winners, values


def _distinct(fitted: Fitted, column: int, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The values that can give different answers, in order; and which stands for each given one, unless itself."""
    if column not in fitted.space.kept:
        return values[:1], np.zeros(len(values), np.int64)
    if fitted.space.categorical[column]:  # values that no row has are all alike
        unseen = ~np.isin(values, pd.unique(fitted.X[:, column]))
        values = np.where(unseen, values[unseen.argmax()], values)
    steps = values[1:] - values[:-1]
    return (values, None) if (steps > 0).all() or (steps < 0).all() else np.unique(values, return_inverse=True)


def _paint(
    model: KNNModel, xs: np.ndarray, ys: np.ndarray, axes: np.ndarray, through: np.ndarray, shows: int
) -> tuple[np.ndarray, np.ndarray]:
    """Tiles paint all that they can be sure of, and the ordinary search does the other cells."""
    fitted, shape = model.fitted, (len(ys), len(xs))
    winners, values = np.full(shape, UNSURE, np.int16), np.empty((0, 0) if shows == ANSWERS else shape)
    with portion(0, 0.05):
        sheet = flatten(fitted, xs, ys, axes, through)
    if sheet is not None:
        falloff = model.falloff if model.k > 1 else LEVEL  # the rows that share one place are equally far
        with portion(0.05, 0.9):
            factors = model.class_factors * model.tilt
            picture = Picture(shows, float(model.k), falloff, factors, model.tie_mark, winners, values)
            paint(seeded(thinned(sheet, int(model.k))), picture, fitted.classes or 1)
        if sheet.height == NO_HEIGHT:  # the origin has no direction
            winners[np.ix_(sheet.ys == 0, sheet.xs == 0)] = UNSURE
    if winners.min() == UNSURE:
        rows, columns = np.divmod(np.flatnonzero(winners == UNSURE), len(xs))
        with portion(0.05 if sheet is None else 0.9, 1):
            answers, shares, nearest = vote_on_plane(model, axes, through, np.column_stack((xs[columns], ys[rows])))
        winners[rows, columns] = answers if fitted.classes else 0
        if shows != ANSWERS:
            values[rows, columns] = {SHARES: shares, VALUES: answers, RADII: nearest}[shows]
    return winners, values
