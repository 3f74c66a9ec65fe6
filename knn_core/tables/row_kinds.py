"""Kinds of new rows, and the marks that tell a row's kind: whose it is, and when it was."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from knn_core.base.errors import InputError
from knn_core.reading.table import Table
from knn_core.table import label_key
from knn_core.tables.columns import UNSEEN, column_of, label_text

GAP_STEPS = 5  # a time is deep in a gap if it is so many of the longer steps from any other


@dataclass(frozen=True)
class RowKind:
    """How new rows differ from the training rows. With no field set they do not: they are like these."""

    group: str | None = None  # they come from subjects that this column has not named yet
    time: str | None = None  # they come later in this column
    hold_out: tuple[str, str] | None = None  # they are like the rows with this value in this column

    def __post_init__(self) -> None:
        if self.hold_out and (self.group or self.time):
            raise InputError("Rows are held out by a value, or by subject and time, but not by both.")

    def __bool__(self) -> bool:
        return bool(self.columns)

    @property
    def columns(self) -> tuple[str, ...]:
        named = (self.group, self.time, self.hold_out and self.hold_out[0])
        return tuple(name for name in named if name is not None)

    @property
    def keywords(self) -> dict[str, Any]:
        """What asks `make_problem` or `fit_table` for this kind."""
        if self.hold_out:
            return {"hold_out": self.hold_out}
        return {"group": self.group or False, "time": self.time or False}

    @property
    def words(self) -> str:
        """Such rows, to follow "on" or "for" in a sentence. It holds the table's own text."""
        if self.hold_out:
            return "rows whose {} is {}".format(*self.hold_out)
        parts = [f"a new {self.group}"] * bool(self.group) + [f"a later {self.time}"] * bool(self.time)
        return f"rows with {' and '.join(parts)}" if parts else "rows like these"


LIKE_THESE = RowKind()


@dataclass(frozen=True, eq=False)
class Marks:
    """By column, one value for each row. NaN is a blank."""

    subjects: dict[str, np.ndarray]  # a digest of the cell, so that no name is kept
    times: dict[str, np.ndarray]
    held: np.ndarray | None  # whether the row has the value that is held out
    evident: RowKind  # the subject and the time column that the user named, or that the table leaves in no doubt

    def take(self, rows: np.ndarray) -> "Marks":
        subjects, times = ({name: marks[rows] for name, marks in each.items()} for each in (self.subjects, self.times))
        return Marks(subjects, times, None if self.held is None else self.held[rows], self.evident)


def subject_marks(values: pd.Series) -> np.ndarray:
    """A number for each cell, the same in any file and however a spreadsheet has respelled it: 007 is 7."""
    codes, labels = pd.factorize(values)
    keys = np.array([label_key(label_text(label)).lstrip("0") for label in labels.tolist()], dtype=object)
    return np.append((pd.util.hash_array(keys, categorize=False) >> np.uint64(11)).astype(float), np.nan)[codes]


def time_marks(values: pd.Series) -> np.ndarray:
    if values.dtype.kind not in "iufM":
        raise InputError(f"{values.name!r} holds neither dates nor numbers, so it cannot say which rows are later.")
    return column_of(str(values.name), values).encode(values)


def value_marks(table: Table, name: str, value: str) -> np.ndarray:
    """Which rows have this value, as it would be typed. In a column of dates it may be a year."""
    values = table.column(name)
    if values.dtype.kind == "M" and value.strip().isdigit():
        return (values.dt.year == int(value)).to_numpy()
    column = column_of(name, values, table.kinds[name].replace("text", "category"))
    wanted = column.parse(value)
    return (column.encode(values) == wanted) & (wanted != UNSEEN)


def distance_ahead(training: np.ndarray, times: np.ndarray) -> np.ndarray:
    """How far each time lies from the `training` times, as a share of their range: 0 among them, and for a blank.

    A time before them, or deep in a gap between them, is as hard to answer as one after them.
    """
    known = np.unique(training[~np.isnan(training)])
    if len(known) < 2:
        return np.zeros(len(times))
    after = np.searchsorted(known, times).clip(1, len(known) - 1)
    away = np.minimum(np.abs(times - known[after - 1]), np.abs(times - known[after]))
    outside = (times < known[0]) | (times > known[-1]) | (away > GAP_STEPS * np.quantile(np.diff(known), 0.95))
    return np.where(outside, away, 0) / (known[-1] - known[0])
