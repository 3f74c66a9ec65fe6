"""Rows of length 1, between which the cosine distance is half the squared Euclidean one."""

import numpy as np

from knn_core.base.jit import lean_kernel
from knn_core.kernels.products import dot


def directions(rows: np.ndarray, column_weights: np.ndarray, queries: bool) -> np.ndarray:
    """Zero rows point along one extra column and zero queries along another, and so are at distance 1 from all."""
    units = np.empty((len(rows), rows.shape[1] + 2))
    np.multiply(rows, column_weights, out=units[:, :-2])
    _shrink(units, units.view(np.int64), rows.shape[1] + queries)
    return units


@lean_kernel
def _shrink(units: np.ndarray, bits: np.ndarray, spare: int) -> None:
    """By the largest number first, so that no square overflows or vanishes. Sizes are in the order of their bits."""
    for i in range(len(units)):
        row, most = units[i], 0
        row[-2] = row[-1] = 0.0
        for j in range(len(row)):
            most = max(most, bits[i, j] & 0x7FFFFFFFFFFFFFFF)
        if most == 0:
            row[spare] = 1.0
            continue
        largest = np.int64(most).view(np.float64)
        for j in range(len(row)):
            row[j] /= largest
        length = np.sqrt(dot(row, row))
        for j in range(len(row)):
            row[j] /= length
