"""The server's memory budget, so that no visitor's file can take the server from the others.

A table claims, for as long as it lives, the most that any page will need for it. So once a file is open, no work on it
is ever refused. Receiving and reading claim memory only meanwhile, and queue for it.
"""

import ctypes
import gc
import io
import os
import platform
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from threading import RLock
from weakref import WeakKeyDictionary

import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from knn_core import InputError
from knn_core.base.parallel import report
from knn_core.kernels.boosting import MAX_ROWS
from knn_core.reading.table import Table
from knn_core.tables.learning import MAX_CELLS
from knn_core.trend.scales import MOST_BENDS, MOST_LEVELS, SHAPES
from knn_ui.environment import MEMORY
from knn_ui.state.files import File

MB = 1_000_000
SHARE = 0.8  # of the machine or container
OWN_BYTES = 450 * MB  # the server with no file open
SMALL_BYTES, KEPT_FOR_SMALL = 50 * MB, 0.1  # larger claims leave this share of the budget free
# Measured by benchmarks/memory.py, and rounded up.
READING_A_BYTE, MOST_READING = 10, 1_000 * MB
A_CELL, A_LATER_CELL, FIRST_CELLS = 24, 8, 20_000_000  # a large table is never held as float64
LEARNING_A_ROW, LEARNING_A_SHAPE = 600, 16
LEARNING_AT_LEAST = 10 * MB
ANSWERING_A_ROW = 400
WAITING_SECONDS = 0.1
GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
FULL = "Other open files fill this server's memory just now. Try again in a few minutes, or use fewer rows."


def container_limits(root: Path = Path("/")) -> Iterator[int]:
    """Those of this process's control group and of each group around it, in either version of Linux's layout."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            name = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller)
            for folder in (Path(group), *Path(group).parents) if name else ():
                with suppress(OSError, ValueError):  # the second: "max"
                    yield int(Path(f"{root}/sys/fs/cgroup/{controller}/{folder}/{name}").read_text())


def allowed_bytes() -> float:
    if given := os.environ.get(MEMORY):
        return SHARE * float(given) * 1000 * MB
    return SHARE * min([psutil.virtual_memory().total, *container_limits()])


def unpacked_bytes(content: bytes) -> int:
    """About the size of the file as plain text. Its reader says what is wrong with a damaged one."""

    def parquet(file: object) -> int:
        shape = pq.read_metadata(file)
        stored = sum(shape.row_group(group).total_byte_size for group in range(shape.num_row_groups))
        return int(stored + 2 * shape.num_rows * shape.num_columns)

    with suppress(Exception):
        if content.startswith(b"PAR1"):
            return parquet(io.BytesIO(content))
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            return sum(parquet(archive.open(m)) if m.filename.endswith(".parquet") else m.file_size for m in members)
    return len(content)


def for_cells(table: Table) -> int:
    return A_CELL * min(table.size, FIRST_CELLS) + A_LATER_CELL * max(table.size - FIRST_CELLS, 0)


def to_learn_from(table: Table) -> int:
    rows = table.height
    types = (each.dtype for each in table.stored.values())
    levels = (len(each.categories) if isinstance(each, pd.CategoricalDtype) else 0 for each in types)
    shapes = min(sum(min(count, MOST_LEVELS) or MOST_BENDS for count in levels), 3 * SHAPES)
    trend = LEARNING_A_SHAPE * shapes * min(rows, MAX_ROWS, MAX_CELLS // len(table.kinds))
    working = LEARNING_AT_LEAST + for_cells(table) + LEARNING_A_ROW * rows + trend
    return table.nbytes + working


def to_answer(table: Table) -> int:
    return table.nbytes + for_cells(table) + ANSWERING_A_ROW * table.height


def collect_and_freeze() -> None:
    """Streamlit collects garbage after every run, which takes 100 ms unless what is long-lived is frozen."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
    release_freed()


def release_freed() -> None:
    """The allocators keep what is freed for later use, and after work on a large table that is up to a gigabyte."""
    pa.default_memory_pool().release_unused()
    if GLIBC:
        GLIBC.malloc_trim(0)


def resident_bytes() -> int:
    return int(psutil.Process().memory_info().rss)


class NoRoomError(InputError):
    """Reading the file another way would not help, and it must not be kept."""


class Budget:
    """`instead_of`, in any method, is a table that the new one replaces, and whose claim it may therefore use."""

    def __init__(self) -> None:
        self._held: WeakKeyDictionary[File | Table, int] = WeakKeyDictionary()
        self._passing: list[int] = []
        self._lock = RLock()

    @cached_property
    def total(self) -> float:
        return allowed_bytes()

    def _room(self, need: int) -> float:
        return self.total * (1 if need <= SMALL_BYTES else 1 - KEPT_FOR_SMALL) - OWN_BYTES

    def _fits(self, need: int, instead_of: Table | None, beside: int = 0) -> bool:
        freed = self._held.get(instead_of, 0) if instead_of else 0
        claimed = sum(self._held.values()) - freed + beside
        return claimed + need <= self._room(need) and resident_bytes() - freed <= self.total

    def _require(self, need: int, instead_of: Table | None, own: int = 0) -> None:
        """`own` is what the same file has claimed already."""
        if own + need > self._room(need):
            raise NoRoomError(
                f"It needs about {(own + need) / MB:,.0f} MB of memory, and the playground has "
                f"{max(self._room(need), 0) / MB:,.0f} MB for files. Use fewer rows or columns, or a larger computer."
            )
        if not self._fits(need, instead_of):
            collect_and_freeze()  # a table that nobody has any more may still be counted
        if not self._fits(need, instead_of):
            raise NoRoomError(FULL)

    def hold(self, file: File, table: Table, need: int, instead_of: Table | None = None) -> None:
        """Claim memory for as long as the file's table lives, or refuse it."""
        with self._lock:
            self._require(need, instead_of, len(file.content))
            self._held[table] = need

    @contextmanager
    def turn(self, need: int, instead_of: Table | None = None) -> Iterator[bool]:
        """Whether there is room for brief work now. It is claimed meanwhile. Work that is alone need not wait."""
        with self._lock:
            if granted := not self._passing or self._fits(need, instead_of, sum(self._passing)):
                self._passing.append(need)
        try:
            yield granted
        finally:
            if granted:
                self._passing.remove(need)

    @contextmanager
    def reading(self, file: File, instead_of: Table | None = None) -> Iterator[None]:
        """Wait for room to read the file inside, or refuse it if waiting would bring none."""
        need = min(READING_A_BYTE * unpacked_bytes(file.content), MOST_READING)
        with self._lock:
            self._held[file] = len(file.content)
        while True:
            with self._lock:
                self._require(need, instead_of, len(file.content))
            with self.turn(need, instead_of) as granted:
                if granted:
                    yield
                    return
            report(0)  # a waiter can be abandoned too
            time.sleep(WAITING_SECONDS)


BUDGET = Budget()
