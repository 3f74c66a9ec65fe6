"""Small summaries of a problem and of its answers, for looking them over."""

import numpy as np
import pandas as pd

from knn_core.reading.table import Table
from knn_core.tables.problem import Problem
from knn_core.tables.screening import find_column

NO_TARGET = "it has no target, so it is not used for training"


def left_out_lines(table: Table, problem: Problem) -> pd.DataFrame:
    """Every line of the file that the model does not learn from, in runs: `first`, `last` and `reason`."""
    groups = [(each.lines, each.reason) for each in table.left_out] + [(problem.unlabelled_lines, NO_TARGET)]
    runs = []
    for lines, reason in groups:
        first, last = lines[np.diff(lines, prepend=-1) != 1], lines[np.diff(lines, append=-1) != 1]
        runs.append(pd.DataFrame({"first": first, "last": last, "reason": reason}))
    return pd.concat(runs).sort_values("first", ignore_index=True)


def rows_without_target(table: Table, target: str) -> Table:
    """The rows whose target is blank, as a table of new rows. A damaged row is blank for another reason."""
    blank = table.column(find_column(table, target)).isna().to_numpy()
    return table.take(np.setdiff1d(np.flatnonzero(blank), table.damaged))


def commonest(labels: np.ndarray, most: int) -> list[tuple[int, int]]:
    """The class indices that occur most among `labels`, each with its count."""
    counts = np.bincount(labels)
    return [
        (label, int(counts[label])) for label in np.argsort(-counts, kind="stable")[:most].tolist() if counts[label]
    ]


def unit_points(problem: Problem, axes: tuple[str, str], most: int) -> tuple[np.ndarray, np.ndarray]:
    """A few rows on two columns, of which the second may be the target, and their `y`. Values run from 0 to 1."""
    rows = np.random.RandomState(0).permutation(len(problem.y))[:most]
    columns = [problem.y if name == problem.target else problem.X[:, problem.features.index(name)] for name in axes]
    values = np.column_stack([*columns, problem.y])[rows].astype(float)
    values = values[~np.isnan(values).any(axis=1)]
    if not len(values):
        return values[:, :2], values[:, 2]
    unit = (values - values.min(axis=0)) / np.maximum(np.ptp(values, axis=0), 1e-300)
    return unit[:, :2], (values if problem.classify else unit)[:, 2]
