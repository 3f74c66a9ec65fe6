"""A slice of the model, reduced to the few numbers for each point that its picture depends on.

Between a cell and a point, a key is the distance to the power p (under Chebyshev the distance itself; under cosine
twice it). It is made of the gaps along the two axes and of the point's `rest`, which is the same for every cell.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from knn_core.fitted import Fitted
from knn_core.kernels.jit import lean_kernel
from knn_core.kernels.tree import aligned
from knn_core.metrics import COSINE_ZERO, Ruler, distance
from knn_core.parallel import map_chunks

ACROSS, DOWN, DEPTH, REST, COUNT, LABEL, MASS = range(7)  # the columns of `Sheet.points`
WIDTH = 8  # so that a point is one cache line
MAX_P = 1_000  # beyond this, float64 holds the keys of too narrow a range of distances
KEY_RANGE = 1e280
NO_HEIGHT = 1e-120  # stands for a height of 0, so that no cell has length 0


class Sheet(NamedTuple):
    points: np.ndarray  # MASS is what a point adds to its class's total: its count, or the sum of its values
    xs: np.ndarray  # xs, ys and shifts each rise or fall steadily
    ys: np.ndarray
    shifts: np.ndarray  # for each of ys, what is added to xs there: whitening shears the plane
    x_weight: float
    y_weight: float
    x_categorical: bool
    y_categorical: bool
    height: float  # if above 0, a cell is the direction of (x, y, height), and points have a depth
    p: float
    power: float  # a key grows as the distance to this power
    unit: float  # the distance that has key 1
    floor: float  # smaller keys may be inexact, so cells that depend on them are left to the ordinary search
    by_angle: bool = False  # xs and ys are the direction of every cell, in the order of their angles in `shifts`


def flatten(fitted: Fitted, xs: np.ndarray, ys: np.ndarray, axes: np.ndarray, through: np.ndarray) -> Sheet | None:
    """The sheet for this slice, or None if its keys would not fit in float64."""
    if fitted.space.ruler.cosine:
        return _on_sphere(fitted, xs, ys, axes, through)
    if fitted.space.whitening is not None:
        return _sheared(fitted, xs, ys, axes, through, fitted.space.whitening)
    return _by_columns(fitted, xs, ys, axes, through)


def _by_columns(fitted: Fitted, xs: np.ndarray, ys: np.ndarray, axes: np.ndarray, through: np.ndarray) -> Sheet | None:
    space = fitted.space
    p, on_axis = space.ruler.p, axes[:, None] == space.kept
    if not space.keeps_columns or MAX_P < p < np.inf:
        return None
    ruler = space.ruler._replace(weights=space.ruler.weights * ~on_axis.any(axis=0))
    origin, (across, down) = through[space.kept], on_axis.argmax(axis=1)
    points, extents = _new_points(
        fitted, lambda rows, run: _split_off(ruler, rows, origin, across, down, xs[0], ys[0], run)
    )
    weights, categorical = space.weights[axes], space.categorical[axes]
    *spans, rest = np.max(extents, axis=0) + np.array([abs(xs[-1] - xs[0]), abs(ys[-1] - ys[0]), 0])
    power = 1.0 if p == np.inf else p
    # A large p needs the whole range of float64, so there the largest key is put near its top.
    unit = float(max(*weights * np.where(categorical, 1, spans), rest)) / (KEY_RANGE ** (1 / p) if power > 2 else 1)
    if not unit > 1e-290:
        return None
    if rest:
        points[:, REST] = (points[:, REST] / unit) ** power
    (x_weight, y_weight), (x_coded, y_coded) = (weights / unit).tolist(), categorical.tolist()
    floor = 1e-290 ** min(power, 1)
    return Sheet(points, xs, ys, 0 * ys, x_weight, y_weight, x_coded, y_coded, 0.0, p, power, unit, floor)


def _sheared(
    fitted: Fitted, xs: np.ndarray, ys: np.ndarray, axes: np.ndarray, through: np.ndarray, whitening: np.ndarray
) -> Sheet | None:
    """Whitening takes the plane to another plane. Measured along right-angled axes in that one, it is Euclidean."""
    space = fitted.space
    on_axis = axes[:, None] == space.kept
    centre, base = on_axis @ space.centre, through.copy()
    base[axes] = centre
    origin = space.embed(base[None], queries=True)[0]
    basis, steps = np.linalg.qr(np.pad((on_axis @ whitening).T, ((0, 1), (0, 0))))
    with np.errstate(over="ignore"):
        xs, shifts, ys = (xs - centre[0]) * steps[0, 0], (ys - centre[1]) * steps[0, 1], (ys - centre[1]) * steps[1, 1]
    size = float(max(1, *(np.abs(values).max() for values in (xs, ys, shifts, origin))))
    if size > 1e6:
        return None
    points = _project(fitted, origin, np.pad(basis[:-1].T, ((0, 1), (0, 0))))
    return Sheet(points, xs, ys, shifts, 1.0, 1.0, False, False, 0.0, 2.0, 2.0, 1.0, (1e-5 * size) ** 2)


def _on_sphere(fitted: Fitted, xs: np.ndarray, ys: np.ndarray, axes: np.ndarray, through: np.ndarray) -> Sheet | None:
    """Every query lies in three dimensions: the two axes, and the direction of the other columns of `through`."""
    space = fitted.space
    on_axis = axes[:, None] == space.kept
    xs, ys = xs * space.weights[axes[0]], ys * space.weights[axes[1]]
    others = (through * space.weights)[space.kept] * ~on_axis.any(axis=0)
    size = max(np.abs(values).max(initial=0) for values in (xs, ys, others))
    if size == 0:
        return None
    xs, ys, others = xs / size, ys / size, others / size
    if any(((values != 0) & (np.abs(values) < 1e-100)).any() for values in (xs, ys, others)):
        return None
    height = max(float(np.linalg.norm(others)), NO_HEIGHT)
    basis = np.pad(np.vstack((on_axis, others / height)), ((0, 0), (0, 2)))
    points = _project(fitted, np.zeros(basis.shape[1]), basis)
    return Sheet(points, xs, ys, 0 * ys, 1.0, 1.0, False, False, height, 2.0, 1.0, 0.5, 5 * COSINE_ZERO)


def _new_points(fitted: Fitted, place: Callable[[np.ndarray, np.ndarray], Any]) -> tuple[np.ndarray, list[Any]]:
    """A sheet's points, and what `place(coordinates, points)` returned as it gave each run of them a position."""
    coordinates, (counts, labels, means, _) = fitted.points.coordinates, fitted.points.ballots
    points = aligned(len(counts) * WIDTH, np.float64).reshape(-1, WIDTH)

    def enter(run: slice) -> Any:
        _enter_votes(counts[run], labels[run], means[run], fitted.classes == 0, points[run])
        return place(coordinates[run], points[run])

    size = 1 + 120_000 // (coordinates.shape[1] + WIDTH)  # so that a run stays in the cache
    return points, map_chunks(enter, [slice(start, start + size) for start in range(0, len(counts), size)])


def _project(fitted: Fitted, origin: np.ndarray, basis: np.ndarray) -> np.ndarray:
    basis = np.ascontiguousarray(basis)
    return _new_points(fitted, lambda rows, points: _resolve(rows, origin, basis, points))[0]


@lean_kernel
def _enter_votes(
    counts: np.ndarray, labels: np.ndarray, means: np.ndarray, regression: bool, points: np.ndarray
) -> None:
    for i in range(len(points)):
        points[i, COUNT], points[i, LABEL] = counts[i], labels[i]
        points[i, MASS] = counts[i] * means[i] if regression else counts[i]


@lean_kernel
def _split_off(
    ruler: Ruler, rows: np.ndarray, origin: np.ndarray, across: int, down: int, x: float, y: float, points: np.ndarray
) -> tuple[float, float, float]:
    """Each row's two shown columns, and its distance over the others. Returns the furthest from (x, y, 0) in each."""
    x_most = y_most = most = 0.0
    for i in range(len(rows)):
        a, b, rest = rows[i, across], rows[i, down], distance(ruler, origin, rows[i])
        points[i, ACROSS], points[i, DOWN], points[i, DEPTH], points[i, REST] = a, b, 0.0, rest
        x_most = abs(a - x) if abs(a - x) > x_most else x_most
        y_most = abs(b - y) if abs(b - y) > y_most else y_most
        most = rest if rest > most else most
    return x_most, y_most, most


@lean_kernel
def _resolve(rows: np.ndarray, origin: np.ndarray, basis: np.ndarray, points: np.ndarray) -> None:
    """Each row's coordinates along three right-angled directions, and the squared length of what remains."""
    for i in range(len(rows)):
        a = b = c = rest = 0.0
        for j in range(len(origin)):
            value = rows[i, j] - origin[j]
            a, b, c = a + value * basis[0, j], b + value * basis[1, j], c + value * basis[2, j]
        for j in range(len(origin)):
            value = rows[i, j] - origin[j] - a * basis[0, j] - b * basis[1, j] - c * basis[2, j]
            rest += value * value
        points[i, ACROSS], points[i, DOWN], points[i, DEPTH], points[i, REST] = a, b, c, rest
