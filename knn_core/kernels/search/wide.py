"""A sketch for Euclidean distances over many columns, where a k-d tree of the columns themselves would skip nothing.

A row is taken apart into its head, which lies along a few principal directions, and the tail that remains. The tree
holds the head and the tail's length, and distances between those are never more than the true ones. The rest of the
squared distance comes from the tails' directions: see tails.py.
"""

from dataclasses import dataclass

import numpy as np

from knn_core.base.jit import lean_kernel
from knn_core.base.matrices import Matrix, each_block
from knn_core.kernels.products import dot, multiplied
from knn_core.kernels.search.tails import UNIT, Tails, enter_fine, enter_rough
from knn_core.kernels.search.tree import SKETCH_LIMIT, Sketch, Sketcher
from knn_core.rules.metrics import Ruler

FEWEST_COLUMNS, FEWEST_CELLS = 80, 1_000_000
LONG_HEAD, SHORT_HEAD = 32, 4  # directions; the long head must hold at least half of the variance
SAMPLE = 500


@dataclass(frozen=True)
class WideSketcher(Sketcher):
    basis: np.ndarray  # (directions, columns), at right angles and of length 1 or 0

    @property
    def coarseness(self) -> float:
        return float(np.sqrt(len(self.centre)) / (2 * UNIT))  # each number of a direction is rounded by up to a half

    def sketch(self, rows: Matrix, sketch: np.ndarray) -> Sketch:
        n, columns = rows.shape
        made = Sketch(sketch, np.empty(n, bool), Tails.blank(n, columns))

        def fill_in(at: slice, block: np.ndarray) -> None:
            tails, padded = Tails(*(array[at] for array in made.tails)), np.zeros(columns + -columns % 4)
            part = Sketch(sketch[at], made.faithful[at], tails)
            fine, rough = tails.fine.view(np.int16), tails.rough.view(np.int8)
            _take_apart(block, self.centre, self.factors, self.basis, padded, part, fine, rough)

        each_block(rows, fill_in)
        return made


def is_wide(coordinates: Matrix, ruler: Ruler) -> bool:
    """Whether the wide sketch applies and pays. A column that the ruler gives no weight is one of text."""
    numbers = not ruler.categorical.any() and bool(ruler.column_weights.all())
    return ruler.p == 2 and numbers and coordinates.shape[1] >= FEWEST_COLUMNS and coordinates.size >= FEWEST_CELLS


def widened(sketcher: Sketcher, coordinates: Matrix) -> WideSketcher:
    """Any basis gives the right answers, so a rough one will do."""
    with np.errstate(over="ignore"):
        sample = np.clip((coordinates[:SAMPLE] - sketcher.centre) * sketcher.factors, -SKETCH_LIMIT, SKETCH_LIMIT)
    sample -= sample.mean(axis=0)
    basis, across = sample[:LONG_HEAD], sample.T.copy()
    for _ in range(2):  # not with BLAS, whose threads would go on spinning beside ours
        basis = _at_right_angles(multiplied(multiplied(basis, across), sample))
    size = LONG_HEAD if np.square(multiplied(basis, across)).sum() >= np.square(sample).sum() / 2 else SHORT_HEAD
    basis = basis[:size]
    return WideSketcher(sketcher.centre, sketcher.factors, np.zeros(size + 1, np.float32), sketcher.scale, basis)


def _at_right_angles(lines: np.ndarray) -> np.ndarray:
    """Gram and Schmidt's method, twice over for precision. A line that adds nothing new becomes all zeros."""
    for i, line in enumerate(lines):
        least = 1e-9 * np.linalg.norm(line)
        for _ in range(2):
            line -= np.einsum("i,ij", np.einsum("ij,j", lines[:i], line), lines[:i])
        line *= 1 / length if (length := np.linalg.norm(line)) > least else 0
    return lines


@lean_kernel
def _take_apart(
    rows: np.ndarray,
    centre: np.ndarray,
    factors: np.ndarray,
    basis: np.ndarray,
    padded: np.ndarray,
    sketch: Sketch,
    fine: np.ndarray,
    rough: np.ndarray,
) -> None:
    """`padded` is zeros, four for each word of a rough direction. `fine` and `rough` are views of the sketch's."""
    tail = padded[: len(centre)]
    for i in range(len(rows)):
        row, pulled_in = rows[i], False
        for j in range(len(tail)):
            value = (row[j] - centre[j]) * factors[j]
            tail[j] = SKETCH_LIMIT if value > SKETCH_LIMIT else -SKETCH_LIMIT if value < -SKETCH_LIMIT else value
            pulled_in |= abs(value) > SKETCH_LIMIT
        for place in range(len(basis)):
            line = basis[place]
            sketch.rows[i, place] = along = dot(tail, line)
            for j in range(len(tail)):
                tail[j] -= along * line[j]
        sketch.rows[i, -1] = length = np.sqrt(dot(tail, tail))
        stretch, sketch.faithful[i] = 1 / length if length > 1e-30 else 0.0, not pulled_in
        for j in range(len(tail)):
            tail[j] *= stretch
        sketch.tails.squares[i] = enter_fine(tail, fine[i])
        enter_rough(padded, rough[i], sketch.tails.grain[i])
