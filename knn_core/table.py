"""A table after reading: typed columns, the original cells, and an account of what was assumed."""

import hashlib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from knn_core.lazy import lazy

KINDS = ("number", "category", "date", "text", "identifier")


def name_key(name: object) -> str:
    """What two column names must share to match: case, spacing and the spelling of accents do not count."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def unique_names(given: Iterable[object]) -> list[str]:
    """Tidy column names. An empty one is named after its position, and a repeated one is numbered."""
    names = [unicodedata.normalize("NFC", " ".join(str(name).replace("\0", "").split())) for name in given]
    reserved, taken = {name_key(name) for name in names}, set()
    copies: dict[str, int] = {}
    for position, name in enumerate(names):
        if not name or name in taken:
            stem = name = name or f"Column {position + 1}"
            while name in taken or name_key(name) in reserved:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem} ({copies[stem]})"
        names[position] = name
        taken.add(name)
    return names


@dataclass(frozen=True)
class Options:
    """How a file was read. Each field is a keyword of `read_table`; None means that the question did not arise."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_line: int | None = None  # 0: the file has no header
    decimal: str | None = None
    date_order: str | None = None
    missing: tuple[str, ...] | None = None  # the marks, such as "NA", that count as blank among labels
    keep_notes: bool = False  # whether rows that look like notes, units or totals stay in the table


@dataclass(frozen=True)
class Doubt:
    """A reading that the file itself cannot settle, or a cell that could not be read."""

    text: str
    option: str | None = None  # the keyword of `read_table` that settles it
    column: str | None = None


@dataclass(frozen=True, eq=False)
class LeftOut:
    """Lines of the file that are not rows of the table."""

    reason: str
    lines: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Table:
    """Rows and columns, ready to learn from. Treat every part as read-only."""

    frame: pd.DataFrame  # numbers are numeric, dates datetime64, the rest category or str
    kinds: dict[str, str]
    lines: NDArray[np.int64]  # where each row starts in the file, or its row number in the sheet
    has_header: bool = True
    remarks: Sequence[str] = ()  # what was assumed with confidence
    doubts: Sequence[Doubt] = ()
    left_out: Sequence[LeftOut] = ()
    damaged: Sequence[int] = ()  # positions of rows whose cells do not line up with the columns; blank in `frame`
    options: Options = Options()
    settled: Options = Options()  # the decimal mark and date order, where the user or the file leaves no doubt
    sheets: tuple[str, ...] = ()
    original: pd.DataFrame | None = field(default=None, repr=False)  # the cells' text, if they came from a file

    @property
    def notes(self) -> list[str]:
        """Everything that there is to say about the reading, doubts first."""
        return [doubt.text for doubt in self.doubts] + list(self.remarks)

    @lazy
    def cells(self) -> pd.DataFrame:
        """The text of every cell as it stood in the file. An empty cell is ""."""
        return self.frame.astype("str").fillna("") if self.original is None else self.original

    @lazy
    def digest(self) -> str:
        """A hash of every cell and of how it was read."""
        how = (self.kinds, self.has_header, self.options, self.settled, self.frame.shape, self.original is None)
        digest = hashlib.sha256(ascii(how).encode() + self.lines.tobytes())
        for frame in (self.frame, self.original):
            for _, values in () if frame is None else frame.items():
                for part in _buffers(values):
                    digest.update(part)
        return digest.hexdigest()

    def read_like(self, name: str, training: "Table", training_name: str) -> tuple[pd.Series, NDArray[np.bool_]]:
        """This table's column, read as the training table's was, and which of its cells were unreadable."""
        from knn_core.reading.second_file import read_like  # the reading package builds on this module

        return read_like(self, name, training, training_name)


def _buffers(values: pd.Series) -> list[bytes]:
    """Bytes that differ whenever two columns do."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return _buffers(values.cat.codes) + _buffers(values.cat.categories.to_series())
    if values.dtype.kind in "iufM":
        return [str(values.dtype).encode(), values.to_numpy().tobytes()]
    text = pa.table({"text": values})["text"]
    lengths = pc.binary_length(text).fill_null(-1).to_numpy()
    whole = pa.LargeListArray.from_arrays([0, len(text)], text.fill_null("").combine_chunks())
    return [lengths.tobytes(), pc.binary_join(whole, pa.scalar("", text.type))[0].as_buffer()]


def table_from_frame(frame: pd.DataFrame, kinds: Mapping[str, str] | None = None, has_header: bool = True) -> Table:
    """A table from columns that are already typed. `kinds` overrides the guess at a column's kind."""
    from knn_core.reading.frames import read_frame  # the reading package builds on this module

    return read_frame(frame, kinds or {}, has_header)
