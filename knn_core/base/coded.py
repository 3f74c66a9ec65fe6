"""A long column in which values repeat, as each value once and a small code for each cell."""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

Values = TypeVar("Values", np.ndarray, pd.Series)

SAMPLE = 5_000


@dataclass(frozen=True, eq=False)
class Coded:
    codes: np.ndarray
    values: Any  # an array or an Index

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Any:
        return self.values.take(self.codes[rows])

    @property
    def dtype(self) -> Any:
        return self.values.dtype

    @property
    def nbytes(self) -> int:
        return int(self.codes.nbytes + self.values.nbytes)

    def only(self, rows: Any) -> "Coded":
        return replace(self, codes=self.codes[rows])


def coded(column: Values) -> Values | Coded:
    """The column as codes, if that saves a third of its memory. A blank is a value like any other."""
    sample = column[:: len(column) // SAMPLE + 1]
    if column.nbytes < 1.5 * len(column) or len(pd.unique(sample)) > 0.8 * len(sample):
        return column
    if column.dtype.kind == "f":  # by their bits, or 0 might come back as -0
        numbers = np.asarray(column)
        codes, bits = pd.factorize(numbers.view(f"i{numbers.itemsize}"))
        values: Any = bits.view(numbers.dtype)
    else:
        codes, values = pd.factorize(column, use_na_sentinel=False)
    made = Coded(codes.astype(np.min_scalar_type(len(values) - 1)), values)
    return made if 1.5 * made.nbytes <= column.nbytes else column


def as_column(stored: pd.Series | Coded) -> pd.Series:
    return pd.Series(stored[:], copy=False) if isinstance(stored, Coded) else stored
