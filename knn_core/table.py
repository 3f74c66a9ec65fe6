"""A table after reading: typed columns, the original cells, and an account of what was assumed."""

import hashlib
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

KINDS = ("number", "category", "date", "text", "identifier")


def name_key(name: object) -> str:
    """What two column names must share to match: case, padding and the spelling of accents do not count."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    kinds: dict[str, str]
    lines: NDArray[np.int64]
    notes: Sequence[str] = ()
    has_header: bool = True
    text: pd.DataFrame | None = field(default=None, repr=False)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The original text of every cell."""
        return self.frame.astype("str").fillna("") if self.text is None else self.text

    @cached_property
    def digest(self) -> str:
        rows = pd.util.hash_pandas_object(self.frame, index=False).to_numpy()
        return hashlib.sha256(repr(self.kinds).encode() + rows.tobytes()).hexdigest()

    def read_like(self, name: str, training: "Table", training_name: str) -> tuple[pd.Series, NDArray[np.bool_]]:
        """This table's column, read as the training table's was, and which of its cells were unreadable."""
        cells, kind = self.cells[name].str.strip(), training.kinds[training_name]
        if kind == self.kinds[name] and kind in ("number", "date"):
            values = self.frame[name]
        elif kind == "number":
            values = pd.to_numeric(cells, errors="coerce")
        elif kind == "date":
            values = pd.to_datetime(cells, errors="coerce")
        else:
            spellings = {name_key(label): label for label in training.frame[training_name].dropna().unique()}
            values = cells.map(lambda cell: spellings.get(name_key(cell), cell or None))
        return values, (values.isna() & self.frame[name].notna()).to_numpy()


def table_from_frame(frame: pd.DataFrame, kinds: Mapping[str, str] | None = None) -> Table:
    """A table from columns that are already typed. `kinds` overrides the kind that a column's dtype implies."""
    frame = frame.reset_index(drop=True).rename(columns=str)
    implied = {
        str(name): "number" if dtype.kind in "iuf" else "date" if dtype.kind == "M" else "category"
        for name, dtype in frame.dtypes.items()
    }
    return Table(frame, implied | dict(kinds or {}), np.arange(len(frame)) + 2)
