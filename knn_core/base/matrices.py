"""Matrices too large to hold as float64, which are worked out a block at a time, as they are read.

A `Matrix` is a plain array when it is small. Code that reads it by `X[rows]`, `X[rows, columns]` or `each_block` works
for both kinds. `np.asarray(X)` works too, at the full cost in memory.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np

from knn_core.base.coded import Coded, coded
from knn_core.base.limits import LARGE_CELLS
from knn_core.base.parallel import map_chunks

Result = TypeVar("Result")

BLOCK_CELLS = 120_000  # so that a block stays in the processor's cache
LEAST_BLOCK = 512  # rows, so that a step for each column is worth its while
LONG_COLUMN = 20_000


class Deferred:
    """`read(rows)` gives a C-ordered float64 array for a slice or an array of rows, the same however they are asked."""

    def __init__(self, read: Callable[[Any], np.ndarray], shape: tuple[int, int], nbytes: int = 0) -> None:
        self.read, self.shape, self.size, self.nbytes = read, shape, shape[0] * shape[1], nbytes

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> np.ndarray:
        rows, columns = key if isinstance(key, tuple) else (key, None)
        if isinstance(rows, int | np.integer):
            return self[np.array([rows]), columns][0]
        if np.ndim(rows) == 2:  # from np.ix_
            rows, columns = np.ravel(rows), np.ravel(columns)
        return self.read(rows) if columns is None else self._read_columns(rows, columns)

    def _read_columns(self, rows: Any, columns: Any) -> np.ndarray:
        return np.concatenate(each_block(picked(self, rows), lambda _, block: block[:, columns].copy()))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        whole = np.empty(self.shape, dtype)
        each_block(self, whole.__setitem__)
        return whole


class Narrow(Deferred):
    """Columns that are each stored in the least room that holds them exactly."""

    def __init__(self, columns: Sequence[np.ndarray | Coded]) -> None:
        self.columns = columns
        super().__init__(partial(_stacked, columns), (len(columns[0]), len(columns)), sum(c.nbytes for c in columns))

    def _read_columns(self, rows: Any, columns: Any) -> np.ndarray:
        if isinstance(columns, int | np.integer):
            return self.columns[int(columns)][rows].astype(np.float64)
        return _stacked([self.columns[j] for j in np.arange(self.shape[1])[np.asarray(columns)]], rows)


Matrix: TypeAlias = np.ndarray | Deferred


def of_columns(columns: Iterable[np.ndarray | Coded], shape: tuple[int, int]) -> Matrix:
    """The matrix with these columns, of any number type."""
    if shape[0] * shape[1] > LARGE_CELLS:
        return Narrow([narrowed(column) for column in columns])
    X = np.empty(shape)
    for j, column in enumerate(columns):
        X[:, j] = column[:]
    return X


def narrowed(values: np.ndarray | Coded) -> np.ndarray | Coded:
    """The values in the least room that changes none of them."""
    return values if isinstance(values, Coded) else coded(_in_smallest_type(values))


def _in_smallest_type(values: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        for kind in (np.uint8, np.float32):
            if all(np.array_equal(part.astype(kind), part, equal_nan=True) for part in (values[:99], values)):
                return values.astype(kind, copy=False)
    return values


def subset(X: Matrix, rows: Any = slice(None), columns: Sequence[int] | None = None) -> Matrix:
    """A copy of some rows and columns, stored as its own size calls for."""
    if not isinstance(X, Narrow):
        return X[rows] if columns is None else X[rows].take(columns, axis=1)
    kept = X.columns if columns is None else [X.columns[j] for j in columns]
    return held(Narrow([column.only(rows) if isinstance(column, Coded) else column[rows] for column in kept]))


def picked(X: Matrix, rows: Any) -> Deferred:
    """Some of the rows, with no copy."""
    positions = np.arange(len(X))[rows] if isinstance(rows, slice) or np.asarray(rows).dtype == bool else rows
    return Deferred(partial(_read_picked, X, np.asarray(positions)), (len(positions), X.shape[1]))


def mapped(X: Matrix, function: Callable[[np.ndarray], np.ndarray], columns: int) -> Deferred:
    """`function` of the rows, with no copy. It takes and gives a block, and treats each row by itself."""
    return Deferred(partial(_read_mapped, X, function), (len(X), columns))


def held(X: Matrix) -> Matrix:
    """As a plain array, unless it is too large for that."""
    return X if X.size > LARGE_CELLS else np.asarray(X)


def each_block(X: Matrix, work: Callable[[slice, np.ndarray], Result]) -> list[Result]:
    """`work(rows, X[rows])` for each of some runs of rows that cover X, in order and on all cores."""
    size = max(BLOCK_CELLS // max(X.shape[1], 8), LEAST_BLOCK)
    runs = [slice(start, start + size) for start in range(0, len(X) or 1, size)]
    return [work(runs[0], X[runs[0]])] if len(runs) == 1 else map_chunks(lambda run: work(run, X[run]), runs)


def each_column(X: Matrix, work: Callable[[int, np.ndarray], Result], rows: Any = slice(None)) -> list[Result]:
    """`work(j, X[rows, j])` for each column, in order, and on all cores if the columns are long."""
    if len(X) < LONG_COLUMN:
        return [work(j, X[:, j][rows]) for j in range(X.shape[1])]
    return map_chunks(lambda j: work(j, np.ascontiguousarray(X[:, j][rows])), range(X.shape[1]))


def _stacked(columns: Sequence[np.ndarray | Coded], rows: Any) -> np.ndarray:
    return np.array([column[rows] for column in columns]).T.astype(np.float64, order="C")


def _read_picked(X: Matrix, positions: np.ndarray, rows: Any) -> np.ndarray:
    return X.take(positions[rows], axis=0) if isinstance(X, np.ndarray) else X[positions[rows]]


def _read_mapped(X: Matrix, function: Callable[[np.ndarray], np.ndarray], rows: Any) -> np.ndarray:
    return function(X[rows])
