"""A column on its way through the reader: what is given, its different texts, and what comes of it."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from knn_core.base.coded import Coded, as_column
from knn_core.reading.basics.cells import Cells, Mask, distinct, trimmed
from knn_core.reading.basics.grid import pick
from knn_core.reading.values.dates import Dates
from knn_core.reading.values.labels import Labels
from knn_core.reading.values.missing import Span
from knn_core.reading.values.numbers import Numbers
from knn_core.reading.values.spelling import Spelling


@dataclass(frozen=True)
class RawColumn:
    """A column to be read."""

    cells: Cells
    name: str | None  # "" if the header leaves it unnamed, and None without a header
    kind: str | None = None  # the user's choice, or the file's
    first: bool = False
    spare: bool = True  # whether the table has two other columns
    blank_codes: bool = True
    merge_labels: bool | None = None
    training: Spelling | None = None  # of the column that it stands for, in a second file
    narrow: bool = False  # whether the table is so large that its values should take the least room

    @property
    def span(self) -> Span | None:
        return self.training.span if self.training else None


@dataclass(frozen=True)
class Reading:
    stored: pd.Series | Coded
    kind: str
    unreadable: Mask | None = None
    numbers: Numbers | None = None  # what reading it as numbers showed
    dates: Dates | None = None
    labels: Labels = field(default_factory=Labels)
    marks: tuple[str, ...] = ()  # the texts, such as "NA", that were read as blank
    kept_marks: tuple[str, ...] = ()  # such texts that were read as labels
    codes: tuple[str, ...] = ()  # the values, such as -999, that look like codes for missing
    cells: Cells | None = None  # its text, packed; None for whole numbers that their values spell exactly

    @property
    def values(self) -> pd.Series:
        return as_column(self.stored)


@dataclass(frozen=True)
class Texts:
    """A column's different texts, trimmed. Reading those is far less work than reading every cell."""

    texts: Cells
    places: NDArray[np.int32]  # for each cell, its text

    @classmethod
    def of(cls, cells: Cells) -> "Texts":
        texts, places = (cells, np.arange(len(cells), dtype=np.int32)) if _hardly_repeat(cells) else distinct(cells)
        return cls(trimmed(texts), places)

    def spread(self, per_text: Cells) -> Cells:
        """From one value for each text to one for each cell."""
        return per_text if len(per_text) == len(self.places) else per_text.take(self.places)

    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.places, minlength=len(self.texts))

    def marks(self, where: Mask) -> tuple[str, ...]:
        return tuple(filter(None, pc.unique(self.texts.filter(where)).to_pylist()))


def _hardly_repeat(cells: Cells) -> bool:
    """Whether a sample of a long column shows that finding its different texts would save nothing."""
    if len(cells) < 100_000 or pa.types.is_dictionary(cells.type):
        return False
    sample = pick(cells, np.unique(np.random.default_rng(0).integers(len(cells), size=20_000)))
    repeats_if_all_twice = len(sample) ** 2 / (2 * len(cells))
    return len(sample) - len(pc.unique(sample)) < repeats_if_all_twice / 5
