"""Multiplying rows by a matrix so that equal rows give equal results."""

from functools import partial

import numpy as np

from knn_core.base.jit import lean_kernel, step
from knn_core.base.parallel import map_chunks


@partial(step, fastmath={"reassoc", "contract"})
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@lean_kernel
def _multiply(rows: np.ndarray, matrix: np.ndarray, product: np.ndarray) -> None:
    for start in range(0, len(rows), 16):  # each line of a big matrix serves several rows while it is in the cache
        for j in range(len(matrix)):
            for i in range(start, start + 16 if start + 16 < len(rows) else len(rows)):
                factor, line, sums = rows[i, j], matrix[j], product[i]
                for column in range(len(line)):
                    sums[column] += factor * line[column]


def multiplied(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """rows @ matrix. BLAS rounds a row by its place in the batch, which would part a row from its own copy."""
    product = np.zeros((len(rows), matrix.shape[1]))
    size = 16 + 10_000_000 // matrix.size
    chunks = [slice(start, start + size) for start in range(0, len(rows), size)]
    map_chunks(lambda chunk: _multiply(rows[chunk], matrix, product[chunk]), chunks)
    return product
