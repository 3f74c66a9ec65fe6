"""Finding a model's columns in a second table, and reading them as the training table's were read."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import starmap

import numpy as np
import pandas as pd

from knn_core.base.errors import InputError
from knn_core.base.matrices import Matrix, of_columns
from knn_core.reading.table import Schema, Table
from knn_core.table import name_key
from knn_core.tables.columns import Column
from knn_core.tables.problem import Problem
from knn_core.tables.row_kinds import subject_marks, time_marks
from knn_core.tables.screening import find_column, listed


class MissingColumnsError(InputError):
    """Some features have no column in the new table. A `mapping` can say which columns they are."""

    def __init__(self, missing: list[str], available: list[str]) -> None:
        others = f" Its other columns are {listed(available)}." if available else ""
        super().__init__(
            f"The new rows lack {listed(missing)}, which the model needs.{others} Add, rename or map them."
        )
        self.missing, self.available = tuple(missing), tuple(available)

    def __reduce__(self) -> tuple[type, tuple[list[str], list[str]]]:
        return type(self), (list(self.missing), list(self.available))


@dataclass(frozen=True, eq=False)
class Matched:
    names: dict[str, str]  # training column: column of the new table; the target is here if the new table has it
    raw: Matrix  # (rows, features)
    unreadable: np.ndarray  # (rows, features) bool; such a cell counts as blank
    subjects: dict[str, np.ndarray]  # this and the next: the marks of those marked columns that the new table has
    times: dict[str, np.ndarray]


def match_columns(problem: Problem, table: Table, mapping: Mapping[str, str] | None = None) -> Matched:
    """Match by `mapping` (training name: new name), then by name or, when neither table has a header, by position."""
    training = problem.schema
    maybe_split = table.options.separator == "," and any(doubt.option == "separator" for doubt in table.doubts)
    if maybe_split and training.options.decimal == ",":
        raise InputError(
            "The new rows may be one column with decimal commas, or two columns. Choose the separator, "
            "or read them with like= set to the training table."
        )
    chosen = {find_column(training, ours): find_column(table, theirs) for ours, theirs in (mapping or {}).items()}
    found = _by_name(training, table) if training.has_header or table.has_header else _by_position(problem, table)
    names = {ours: theirs for ours, theirs in found.items() if theirs not in chosen.values()} | chosen
    marks = problem.marks
    names = {
        name: names[name]
        for name in (*problem.features, problem.target, *marks.subjects, *marks.times)
        if name in names
    }
    if missing := [name for name in problem.features if name not in names]:
        raise MissingColumnsError(missing, [name for name in table.kinds if name not in names.values()])

    unreadable = np.empty((table.height, len(problem.features)), dtype=bool)

    def encoded(j: int, column: Column) -> np.ndarray:
        values, unreadable[:, j] = table.read_as(names[column.name], training.spellings[column.name])
        return column.encode(values)

    raw = of_columns(starmap(encoded, enumerate(problem.columns)), (table.height, len(problem.features)))

    def typed(name: str) -> pd.Series:
        spelling = training.spellings.get(name)  # of an unused column of names, none is kept
        return table.read_as(names[name], spelling)[0] if spelling else table.column(names[name])

    subjects = {name: subject_marks(typed(name)) for name in marks.subjects if name in names}
    times = {name: time_marks(typed(name)) for name in marks.times if name in names}
    return Matched(names, raw, unreadable, subjects, times)


def _by_name(training: Schema, table: Table) -> dict[str, str]:
    """The very same name first; then a name that differs only in case or padding, if there is just one."""
    found = {name: name for name in training.kinds if name in table.kinds}
    spare: dict[str, list[str]] = {}
    for name in table.kinds:
        if name not in found:
            spare.setdefault(name_key(name), []).append(name)
    for name in training.kinds:
        if name not in found and len(spare.get(name_key(name), ())) == 1:
            found[name] = spare.pop(name_key(name))[0]
    return found


def _by_position(problem: Problem, table: Table) -> dict[str, str]:
    """The new table has all the training columns, or all but the target, or just the features."""
    columns = list(problem.schema.kinds)
    features = [name for name in columns if name in problem.features]
    for layout in (columns, [name for name in columns if name != problem.target], features):
        if len(layout) == len(table.kinds):
            return dict(zip(layout, table.kinds, strict=True))
    return {}
