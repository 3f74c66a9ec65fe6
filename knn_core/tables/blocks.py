"""A frame that is made a run of rows at a time, as the whole of it may take gigabytes."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass

import pandas as pd

from knn_core.base.lazy import lazy
from knn_core.base.parallel import report
from knn_core.reading.table import Table

BLOCK_CELLS = 5_000_000


@dataclass(frozen=True)
class Blocks:
    read: Callable[[slice], pd.DataFrame]
    height: int

    @staticmethod
    def of(frame: "pd.DataFrame | Blocks") -> "Blocks":
        return frame if isinstance(frame, Blocks) else Blocks(frame.iloc.__getitem__, len(frame))

    @staticmethod
    def typed(table: Table) -> "Blocks":
        """The table's `frame`. Blocks may outlive their table, so they hold a shallow copy."""
        return Blocks(copy(table).rows, table.height)

    @lazy
    def head(self) -> pd.DataFrame:
        """The columns, with no row."""
        return self.read(slice(0))

    @property
    def size(self) -> int:
        return self.height * self.head.shape[1]

    def whole(self) -> pd.DataFrame:
        return self.read(slice(None))

    def __iter__(self) -> Iterator[pd.DataFrame]:
        rows = BLOCK_CELLS // max(self.head.shape[1], 20)
        for start in range(0, self.height if self.size else 0, rows):
            report(start / self.height)
            yield self.read(slice(start, start + rows))
