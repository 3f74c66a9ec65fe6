"""The directions of a wide sketch's tails, twice: roughly in 8 bits, to turn most points away, and finely in 16.

Two tails add La·Lb·|a − b|² to a squared distance, where La and Lb are their lengths and a and b their directions.
Whole numbers multiply exactly, and bytes four times as fast as float32. Their products are summed in 16 bits, so a
direction is cut into runs, and scaled until no half of a run can overflow them.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from knn_core.base.jit import step
from knn_core.kernels.lanes import (
    SINGLES,
    STRIP,
    add_byte_products,
    add_products,
    as_singles,
    fill_strip,
    load_strip,
    summed,
)

UNIT = 23_000  # the length of a fine direction
RUN = 64  # words, each with the bytes of four columns
LONGEST_HALF = 175  # with rounding it stays below √(2¹⁵)
LARGEST_BYTE = 79  # two products with a query's byte, which is OFFSET greater, stay below 2¹⁵
OFFSET = 128
BOTH = 0x00010001  # a pair of ones, to add up the halves of a lane
STEP, DOUBT = range(2)  # of `Tails.grain`: what 1 in a byte stands for, and 1 + how far off the rough direction is


class Tails(NamedTuple):
    """A line for each row. In a tree, `rough` and `grain` have one for each leaf, with a lane for each point."""

    fine: np.ndarray  # int32, each a pair of int16; zeros fill it up to whole strips
    squares: np.ndarray  # int32: the squared length of `fine`
    rough: np.ndarray  # int32: for each run, a word that cancels a query's OFFSET, and then the run
    grain: np.ndarray  # float32

    @staticmethod
    def blank(rows: int, columns: int) -> "Tails":
        words = -(-columns // 4)
        rough = np.zeros((rows, words + -(-words // RUN)), np.int32)
        fine = np.zeros((rows, -(-columns // (2 * STRIP)) * STRIP), np.int32)
        return Tails(fine, np.empty(rows, np.int32), rough, np.empty((rows, 2), "f"))

    def as_queries(self) -> "Tails":
        """The processor multiplies a signed byte by an unsigned one."""
        return self._replace(rough=(self.rough.view(np.uint8) + np.uint8(OFFSET)).view(np.int32))


NO_TAILS = Tails.blank(0, 0)


@step
def enter_fine(direction: np.ndarray, fine: np.ndarray) -> int:
    """`fine` is the row's line, as int16. Returns its squared length."""
    squares = np.int32(0)
    for j in range(len(direction)):
        fine[j] = number = np.int32(np.rint(direction[j] * UNIT))
        squares = np.int32(squares + number * number)
    return int(squares)


@step
def enter_rough(direction: np.ndarray, rough: np.ndarray, grain: np.ndarray) -> None:
    """`direction` has length 1 or 0, and four numbers for each word. `rough` is the row's line, as bytes."""
    most = 1e-30  # the square of the step
    for start in range(0, len(direction), 4 * RUN):
        run, low, high = direction[start : start + 4 * RUN], 0.0, 0.0
        for j in range(0, len(run), 4):
            a, b, c, d = run[j] ** 2, run[j + 1] ** 2, run[j + 2] ** 2, run[j + 3] ** 2
            low, high, most = low + a + b, high + c + d, max(most, max(max(a, b), max(c, d)) * (1 / LARGEST_BYTE**2))
        most = max(most, max(low, high) / LONGEST_HALF**2)
    size, error = np.sqrt(most), 0.0
    for start in range(0, len(direction), 4 * RUN):
        run, line = direction[start : start + 4 * RUN], rough[start + start // RUN :]
        error += _round_run(run, size, line[4:])
        for half in range(2):
            total = 0
            for j in range(4 + 2 * half, 4 + len(run), 4):
                total -= OFFSET * (line[j] + line[j + 1])
            line[2 * half], line[2 * half + 1] = total, total >> 8
    grain[STEP], grain[DOUBT] = size, 1 + np.sqrt(error) + 1e-5  # which covers float32's rounding in `least_gaps`


@partial(step, fastmath={"reassoc"})
def _round_run(run: np.ndarray, size: float, rounded: np.ndarray) -> float:
    """Returns the sum of the squared errors."""
    error, stretch = 0.0, 1 / size
    for j in range(len(run)):
        number = np.rint(run[j] * stretch)
        rounded[j], error = np.int32(number), error + (number * size - run[j]) ** 2
    return error


@step
def least_gaps(points: Tails, leaf: int, start: int, queries: Tails, rows: tuple[int, int, int, int]) -> Any:
    """For each of four queries, at most the squared gaps from its direction to those of a strip of a leaf's points."""
    rough, grain, words = points.rough[leaf], points.grain[leaf], queries.rough.shape[1]
    a, b, c, d = queries.rough[rows[0]], queries.rough[rows[1]], queries.rough[rows[2]], queries.rough[rows[3]]
    with_a = with_b = with_c = with_d = fill_strip(np.int32(0))
    for first in range(0, words, RUN + 1):
        run_a = run_b = run_c = run_d = load_strip(rough, first * SINGLES + start)
        for j in range(np.uint64(first + 1), np.uint64(min(first + 1 + RUN, words))):
            values = load_strip(rough, np.int64(j) * SINGLES + start)
            run_a, run_b = add_byte_products(run_a, a[j], values), add_byte_products(run_b, b[j], values)
            run_c, run_d = add_byte_products(run_c, c[j], values), add_byte_products(run_d, d[j], values)
        with_a, with_b = add_products(with_a, run_a, BOTH), add_products(with_b, run_b, BOTH)
        with_c, with_d = add_products(with_c, run_c, BOTH), add_products(with_d, run_d, BOTH)
    steps, doubts = load_strip(grain, STEP * SINGLES + start), load_strip(grain, DOUBT * SINGLES + start)
    return (
        _least_gaps(as_singles(with_a) * steps, doubts, queries.grain[rows[0]]),
        _least_gaps(as_singles(with_b) * steps, doubts, queries.grain[rows[1]]),
        _least_gaps(as_singles(with_c) * steps, doubts, queries.grain[rows[2]]),
        _least_gaps(as_singles(with_d) * steps, doubts, queries.grain[rows[3]]),
    )


@step
def _least_gaps(products: Any, doubts: Any, grain: np.ndarray) -> Any:
    """|a − b|² is 2 − 2a·b, and rough directions that are off by e and f miss a·b by no more than e + f + ef."""
    return 4 - 2 * (products * grain[STEP] + doubts * grain[DOUBT])


@step
def fine_gap(points: Tails, point: int, queries: Tails, row: int) -> float:
    """The squared gap between two directions."""
    a, b, products = points.fine[point], queries.fine[row], fill_strip(np.int32(0))
    for j in range(0, len(a), STRIP):
        products = add_products(products, load_strip(a, j), load_strip(b, j))
    return (np.int64(points.squares[point]) + queries.squares[row] - 2 * np.int64(summed(products))) * (1 / UNIT**2)
