"""Rows that a user adds, moves, relabels or erases, kept apart from the dataset so that a link can hold them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from knn_core.base.errors import InputError
from knn_core.reading.frames import table_from_frame
from knn_core.reading.table import Table
from knn_core.tables.columns import Cell, Column, column_of
from knn_core.tables.problem import Problem, make_problem

MAX_EDITABLE_ROWS = 2_000
MAX_EDITS = 2_000

Cells = tuple[tuple[str, Cell], ...]  # part of a row, by column name


@dataclass(frozen=True)
class Edit:
    """The cells of one row that differ from the dataset's, or None if it is erased. Rows past the end are new."""

    row: int
    cells: Cells | None


def merged(cells: Cells, changes: Cells) -> Cells:
    return tuple((dict(cells) | dict(changes)).items())


def cells_of(columns: Sequence[Column], raw: Iterable[float]) -> Cells:
    """Raw values as cells, which stay right when a category's codes change."""
    return tuple((column.name, column.cell(value)) for column, value in zip(columns, raw, strict=True))


def one_row(columns: Sequence[Column], cells: Cells) -> pd.DataFrame:
    """Cells for each of these columns, as a table of new rows."""
    given = dict(cells)
    return pd.DataFrame({each.name: each.overwritten(pd.Series([np.nan]), {0: given[each.name]}) for each in columns})


def with_edits(edits: tuple[Edit, ...], more: Iterable[Edit], dataset_rows: int) -> tuple[Edit, ...]:
    """One edit a row: later cells replace earlier ones, and a new row that is erased leaves no trace."""
    rows = {edit.row: edit.cells for edit in edits}
    for edit in more:
        rows[edit.row] = None if edit.cells is None else merged(rows.get(edit.row) or (), edit.cells)
    kept = tuple(Edit(row, cells) for row, cells in sorted(rows.items()) if cells is not None or row < dataset_rows)
    if len(kept) > MAX_EDITS:
        raise InputError(f"A scene holds at most {MAX_EDITS:,} edited rows. Erase some, or undo.")
    return kept


def check_editable(table: Table) -> None:
    if table.height > MAX_EDITABLE_ROWS:
        raise InputError(f"Only tables of up to {MAX_EDITABLE_ROWS:,} rows can be drawn on.")


def apply_edits(table: Table, base: Problem, edits: Sequence[Edit]) -> tuple[Table, Problem, np.ndarray]:
    """The edited table and its problem, and for each row of that the number by which an Edit names it."""
    check_editable(table)
    changed = {edit.row: dict(edit.cells) for edit in edits if edit.cells is not None}
    erased = {edit.row for edit in edits if edit.cells is None}
    numbers = np.array(sorted({*range(table.height), *changed} - erased), dtype=np.int64)
    frame = table.frame.reindex(numbers)
    for name in {name for cells in changed.values() for name in cells}:
        if name not in table.kinds:
            raise InputError(f"An edit names the column {name!r}, which this dataset does not have.")
        cells = {row: values[name] for row, values in changed.items() if name in values and row not in erased}
        frame[name] = column_of(name, frame[name]).overwritten(frame[name], cells)
    edited = table_from_frame(frame, table.kinds)
    choices = {**base.row_kind.keywords, "pixels": not base.plain_pixels}
    problem = make_problem(edited, base.target, base.task, base.features, base.classes or None, **choices)
    return edited, problem, numbers[problem.rows]


def split_after_edits(base: Problem, validation: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The base problem's split, carried over: every row keeps its side, and new rows are training rows."""
    held = np.isin(numbers, base.rows[validation])
    return np.flatnonzero(~held), np.flatnonzero(held)


def touched(at: np.ndarray, points: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """The positions in `at` within `reach` (across, up) of any of the points, nearest first."""
    gaps = np.linalg.norm((at[:, None] - points) / reach, axis=2).min(axis=1)
    near = np.flatnonzero(gaps <= 1)
    return near[np.argsort(gaps[near], kind="stable")]


def sprayed(
    points: np.ndarray, reach: np.ndarray, previous: np.ndarray | None, seed: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """Where a brush leaves rows along its path, one for each reach travelled, and where it last left one."""
    dabs = []
    for point in points:
        if previous is None or np.linalg.norm((point - previous) / reach) >= 1:
            dabs.append(previous := point)
    scatter = np.random.RandomState(seed).normal(size=(len(dabs), 2)) * reach
    return np.reshape(dabs, (-1, 2)) + scatter, previous
