"""The plane that a picture shows: two columns vary, and the others keep the values of one row."""

from typing import Any

import numpy as np
import pandas as pd

from knn_core.checks import numbers, positions
from knn_core.errors import InputError
from knn_core.models import KNNModel
from knn_core.parallel import portion


def read_plane(model: KNNModel, axes: Any, through: Any, count: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """The `count` columns that vary, and the full row that the slice passes through."""
    columns = model.fitted.X.shape[1]
    varied = positions(axes, columns, "The axes")
    if len(varied) != count or len(set(varied)) != count:
        raise InputError(f"Choose {count} different columns as the axes, not {varied.tolist()}.")
    if through is not None:
        return varied, read_row(model, through)
    if columns > count:
        raise InputError(f"The model has {columns} columns, so the picture is a slice. Give a row as `through`.")
    return varied, np.zeros(columns)


def read_row(model: KNNModel, row: Any) -> np.ndarray:
    """One query as a flat array. A Series or a one-row DataFrame is matched to the training columns by name."""
    if isinstance(row, pd.Series) and set(model.fitted.names or [None]) <= set(row.index):
        row = row.to_frame().T
    if isinstance(row, pd.DataFrame) and len(row) == 1:
        return model.read_queries(row)[0]
    return model.read_queries(numbers(row, "The query", 1)[None])[0]


def vote_on_plane(model: KNNModel, axes: np.ndarray, through: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The answer, the winning share and the nearest distance, of shape (3, cells), for `cells` of (cells, axes)."""
    results = np.empty((3, len(cells)))
    size = 1 + 2_000_000 // len(through)
    for start in range(0, len(cells), size):
        batch = slice(start, start + size)
        queries = np.tile(through, (len(cells[batch]), 1))
        queries[:, axes] = cells[batch]
        with portion(start / len(cells), (start + len(queries)) / len(cells)):
            votes = model.vote(model.plan_search(queries), with_shares=False)
        results[:, batch] = votes.answer, votes.share, votes.nearest
    return results
