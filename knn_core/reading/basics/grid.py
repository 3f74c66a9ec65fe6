"""A file as a rectangle of cell text, before anything is known about its rows."""

from array import array
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from knn_core.base.errors import InputError
from knn_core.base.lazy import lazy
from knn_core.base.limits import MAX_COLUMNS, MAX_ROWS
from knn_core.base.parallel import map_chunks
from knn_core.reading.basics.cells import TEXT, Cells, Positions, as_numpy, filled, trimmed
from knn_core.table import Doubt, LeftOut, Options

MAX_LINES = 2 * MAX_ROWS + 1000  # room for titles, and for a blank line after every row
MAX_CELLS = 110_000_000  # more than a file within the size limit can spell out


@dataclass(frozen=True)
class Declared:
    """What a file says of its own columns, by position. The grid's first row is then the header."""

    kinds: dict[int, str]
    target: int | None = None
    left_out: LeftOut | None = None  # the lines that say it
    names: list[str] | None = None  # where they are only part of the header's cells


@dataclass
class Grid:
    columns: list[Cells]  # a short row is padded with ""
    counts: Positions  # how many cells each row really had
    lines: Positions
    decimal: str | None = None  # the decimal mark, where the kind of file settles it
    doubts: list[Doubt] = field(default_factory=list)
    formats: dict[int, str] = field(default_factory=dict)  # a workbook's number format for each column that has one
    declared: Declared | None = None
    found: Options = field(default_factory=Options)  # its encoding and separator, its sheet, or a declared date order
    sheets: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def rows(self, positions: Positions) -> list[list[str]]:
        """A few rows as lists of trimmed text."""
        if not len(positions):
            return []
        taken = [trimmed(pick(column, positions)).to_pylist() for column in self.columns]
        return [list(row) for row in zip(*taken, strict=True)]

    def few(self, positions: Positions) -> Positions:
        """Rows to look at one by one. Very many odd rows are no oddity but what the data is like: keep the last."""
        return positions if len(positions) * len(self.columns) <= 200_000 else positions[-20:]

    @lazy
    def filled_counts(self) -> NDArray[np.int8]:
        """For each row 0, 1, or 2 for two or more filled cells. Most rows are decided by the first two columns."""
        counts = np.zeros(len(self), np.int8)
        for present in map_chunks(lambda column: filled(trimmed(column)), self.columns[:2]):
            counts += present
        undecided = np.flatnonzero(counts < 2)
        for position, column in enumerate(self.columns[2:], 2):
            undecided = undecided[(counts[undecided] < 2) & (self.counts[undecided] > position)]
            if not len(undecided):
                break
            counts[undecided] += filled(trimmed(pick(column, undecided)))
        return counts


def pick(column: Cells, positions: Positions) -> Cells:
    """The cells at sorted positions, without a copy if they are all in one run."""
    if not len(positions):
        return pa.array([], TEXT)
    span = column[positions[0] : positions[-1] + 1]
    if len(span) == len(positions):
        return span
    wanted = np.zeros(len(span), bool)
    wanted[positions - positions[0]] = True
    return span.filter(wanted)


def check_size(rows: int, columns: int, most_rows: int = MAX_ROWS) -> None:
    if rows > most_rows:
        raise InputError(f"This table has more than {MAX_ROWS:,} rows, which is the limit. Use a sample of it.")
    if columns > MAX_COLUMNS:
        raise InputError(f"This table has more than {MAX_COLUMNS:,} columns, which is the limit. Leave some out.")


class GridBuilder:
    """Collects rows of any length, moving them out of Python objects in batches."""

    def __init__(self) -> None:
        self._batches: list[pa.ListArray] = []
        self._rows: list[list[str]] = []
        self._lines = array("q")
        self._waiting = 0

    def add(self, line: int, row: list[str]) -> None:
        self._rows.append(row)
        self._lines.append(line)
        self._waiting += len(row) + 1
        if self._waiting > 100_000:
            self._flush()

    def _flush(self) -> None:
        check_size(len(self._lines), max(map(len, self._rows), default=0), MAX_LINES)
        self._batches.append(pa.array(self._rows, pa.list_(TEXT)))
        self._rows, self._waiting = [], 0

    def grid(self) -> Grid:
        self._flush()
        counts = np.concatenate([as_numpy(pc.list_value_length(batch)) for batch in self._batches], dtype=np.int64)
        width = max(int(counts.max(initial=0)), 1)
        if len(counts) * width > min(MAX_CELLS, 10 * counts.sum() + 5_000_000):
            raise InputError(
                f"Line {self._lines[counts.argmax()]} has {width:,} cells, far more than the other lines. "
                "Correct or remove it."
            )
        chunks: list[list[pa.Array]] = [[] for _ in range(width)]
        while self._batches:
            batch = self._batches.pop(0)
            offsets = as_numpy(batch.offsets)
            for position, column in enumerate(chunks):
                places = offsets[:-1] + position
                column.append(batch.values.take(pa.array(places, mask=places >= offsets[1:])).fill_null(""))
        return Grid([pa.chunked_array(column, TEXT) for column in chunks], counts, np.array(self._lines, np.int64))
