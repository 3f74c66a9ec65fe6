"""A table after reading: typed columns, the original cells, and an account of what was assumed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from knn_core.base.coded import Coded
from knn_core.base.lazy import lazy
from knn_core.base.parallel import map_in_turn
from knn_core.reading.basics.cells import TEXT, Cells, as_series
from knn_core.reading.basics.style import Style
from knn_core.reading.values.second_file import NewColumn, read_as, spelling_of
from knn_core.reading.values.spelling import Spelling
from knn_core.table import Change, Doubt, LeftOut, Options


@dataclass(frozen=True, eq=False)
class Original:
    """A column as its file had it."""

    cells: Cells | None  # perhaps dictionary-encoded; None for whole numbers that their values spell exactly
    unit: str
    codes: tuple[str, ...] | None  # those for missing that were blanked; None if such codes are values


@dataclass(frozen=True, eq=False)
class Table:
    """Rows and columns, ready to learn from. Treat every part as read-only.

    `frame` and `cells` spell out the whole table. `column`, `rows` and `text` spare a large one that memory.
    """

    stored: Mapping[str, pd.Series | Coded] = field(repr=False)
    kinds: dict[str, str]
    lines: NDArray[np.int64]  # where each row starts in the file, or its row number in the sheet
    has_header: bool = True
    remarks: Sequence[str] = ()  # what was assumed with confidence
    changes: Sequence[Change] = ()  # the first of the remarks: those that one keyword undoes
    doubts: Sequence[Doubt] = ()
    left_out: Sequence[LeftOut] = ()
    damaged: Sequence[int] = ()  # positions of rows whose cells do not line up with the columns; blank in `frame`
    options: Options = field(default_factory=Options)
    settled: Options = field(default_factory=Options)  # what the user or the file leaves in no doubt
    sheets: tuple[str, ...] = ()
    target: str | None = None  # the column that the file itself names as its class
    originals: Mapping[str, Original] = field(default_factory=dict, repr=False)  # empty if it came from no file
    style: Style = field(default_factory=Style, repr=False)

    @property
    def notes(self) -> list[str]:
        """Everything that there is to say about the reading, doubts first."""
        return [doubt.text for doubt in self.doubts] + list(self.remarks)

    @property
    def height(self) -> int:
        return len(self.lines)

    @property
    def size(self) -> int:
        """The number of cells."""
        return self.height * len(self.kinds)

    @lazy
    def frame(self) -> pd.DataFrame:
        """The typed columns: numbers are numeric, dates datetime64, the rest category or str."""
        return pd.DataFrame({name: self.column(name) for name in self.kinds}, copy=False)

    def column(self, name: str, rows: np.ndarray | slice | None = None) -> pd.Series:
        """One column of `frame`, or some rows of it, with their positions as the index."""
        stored = self.stored[name]
        if isinstance(stored, Coded):
            at = slice(None) if rows is None else rows
            return pd.Series(stored[at], self._positions[at], name=name, copy=False)
        return pd.Series(stored if rows is None else stored.iloc[rows], name=name, copy=False)

    def rows(self, rows: np.ndarray | slice, names: Iterable[str] | None = None) -> pd.DataFrame:
        """Some rows of `frame`, in all columns or in those named."""
        index, names = self._positions[rows], self.kinds if names is None else names
        return pd.DataFrame({name: self.column(name, rows).array for name in names}, index, copy=False)

    @property
    def _positions(self) -> pd.Index:
        return pd.RangeIndex(self.height)

    @lazy
    def cells(self) -> pd.DataFrame:
        """The text of every cell as it stood in the file. An empty cell is "". Its `attrs` hold the file's style."""
        return self.cells_in(slice(None))

    def cells_in(self, rows: slice) -> pd.DataFrame:
        """Some rows of `cells`."""
        cells = pd.DataFrame({name: self.text(name, rows) for name in self.kinds}, copy=False)
        return self.style.put_on(cells) if self.originals else cells

    def text(self, name: str, rows: np.ndarray | slice = slice(None)) -> pd.Series:
        """Some of one column of `cells`, without spelling out the rest."""
        if not self.originals:
            return self.column(name, rows).astype("str").fillna("")
        return as_series(self._text(name, rows))

    def take(self, rows: np.ndarray) -> "Table":
        """Some rows, none of them damaged, without what was said of the others."""
        originals = {
            name: replace(each, cells=None if each.cells is None else each.cells.take(rows))
            for name, each in self.originals.items()
        }
        stored = {
            name: each.only(rows) if isinstance(each, Coded) else each.iloc[rows].reset_index(drop=True)
            for name, each in self.stored.items()
        }
        lines = np.asarray(self.lines)[rows]
        return replace(self, stored=stored, originals=originals, lines=lines, damaged=(), left_out=(), doubts=())

    @property
    def nbytes(self) -> int:
        """The memory that it holds, until `frame` or `cells` is asked for."""
        texts = sum(each.cells.nbytes for each in self.originals.values() if each.cells is not None)
        return sum(each.nbytes for each in self.stored.values()) + self.lines.nbytes + texts

    def read_like(self, name: str, training: "Table", training_name: str) -> tuple[pd.Series, NDArray[np.bool_]]:
        """This table's column, read as the training table's was, and which of its cells were unreadable."""
        return self.read_as(name, training.spelling(training_name))

    def read_as(self, name: str, spelling: Spelling) -> tuple[pd.Series, NDArray[np.bool_]]:
        damaged = np.zeros(self.height, bool)
        damaged[list(self.damaged)] = True
        unsure = any(doubt.column == name and doubt.option == "decimal" for doubt in self.doubts)
        settled = replace(self.settled, decimal=None) if unsure else self.settled
        original = self.originals.get(name)
        cells, blank_codes = (self._text(name), original.codes is not None) if original else (None, True)
        return read_as(NewColumn(name, self.column(name), cells, damaged, self.options, settled, blank_codes), spelling)

    def spelling(self, name: str) -> Spelling:
        original = self.originals.get(name)
        unit, codes = (original.unit, original.codes or ()) if original else (None, ())
        return spelling_of(self.column(name), self.options, unit, codes)

    def schema(self, used: Sequence[str]) -> "Schema":
        spellings = dict(zip(used, map_in_turn(self.spelling, used), strict=True))
        return Schema(self.kinds, self.has_header, self.options, spellings)

    def _text(self, name: str, rows: np.ndarray | slice = slice(None)) -> Cells:
        cells = self.originals[name].cells
        if cells is None:
            return pa.array(self.column(name, rows), from_pandas=True).cast(pa.int64()).cast(TEXT).fill_null("")
        return (cells[rows] if isinstance(rows, slice) else cells.take(rows)).cast(TEXT)


@dataclass(frozen=True, eq=False)
class Schema:
    """What a model keeps of its table: enough to find and read its columns in another, and no row."""

    kinds: dict[str, str]
    has_header: bool
    options: Options
    spellings: dict[str, Spelling]  # of the columns in use
