"""A Parquet file as a grid. Its values are spelled out, so that they are read by the same rules as any others."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.base.errors import InputError
from knn_core.base.parallel import report
from knn_core.reading.basics.cells import TEXT, Cells, as_numpy, replaced
from knn_core.reading.basics.grid import Declared, Grid, check_size
from knn_core.reading.basics.wording import listed
from knn_core.reading.formats.damage import refusing
from knn_core.table import Doubt

MAX_PARQUET_BYTES = 300 * 1024 * 1024  # unpacked, and again as the text of its cells
DAMAGED = "a damaged Parquet file"
BATCH_CELLS = 1_000_000


def parquet_grid(data: bytes) -> Grid:
    with refusing(DAMAGED):
        file, fields, size = _open(data)
        height = file.metadata.num_rows
        batches = file.iter_batches(size, columns=[each.name for each in fields], use_threads=False)
    columns = [[pa.array([re.sub(r"^__index_level_\d+__$", "", each.name)], TEXT)] for each in fields]
    rows = spelled = 0
    while True:
        with refusing(DAMAGED):
            if (batch := next(batches, None)) is None:
                break
            check_size(rows := rows + len(batch), 0)
            for chunks, values in zip(columns, batch.columns, strict=True):
                chunks.append(_spelled(values, room=MAX_PARQUET_BYTES - spelled))
                _check_unpacked(spelled := spelled + chunks[-1].nbytes - 2 * len(batch))
        report(min(rows / height, 1))
    grid = Grid(
        [pa.chunked_array(chunks) for chunks in columns], np.full(rows + 1, len(columns)), np.arange(rows + 1) + 1, "."
    )
    grid.declared = Declared(
        dict.fromkeys((at for at, each in enumerate(fields) if pa.types.is_dictionary(each.type)), "category")
    )
    if others := [name for name in file.schema_arrow.names if name not in {each.name for each in fields}]:
        grid.doubts.append(Doubt(f"Left out {listed(others)}: a cell there holds a list, a record or raw bytes."))
    return grid


def _open(data: bytes) -> tuple[Any, list[pa.Field], int]:
    """The file, its columns of single values, and how many rows are safe to unpack at a time."""
    import pyarrow.parquet  # slow to import, and most files are text

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    about = file.metadata
    check_size(about.num_rows, len(file.schema_arrow))
    fields = [each for each in file.schema_arrow if _is_single(each.type)]
    if not fields or not about.num_rows:
        raise InputError("This Parquet file has no rows, or no column of single values.")
    _check_unpacked(2 * about.num_rows * len(fields))
    parts = [
        about.row_group(group).column(at) for group in range(about.num_row_groups) for at in range(about.num_columns)
    ]
    _check_unpacked(sum(part.total_uncompressed_size for part in parts))
    # A text that is stored once may fill every row. Read as a dictionary, its size is known before it is spelled out.
    prefixed = [part for part in parts if any(name.startswith("DELTA") for name in part.encodings)]
    texts = {part.path_in_schema for part in parts} - {part.path_in_schema for part in prefixed}
    file = pyarrow.parquet.ParquetFile(
        pa.BufferReader(data), metadata=about, read_dictionary=texts & {each.name for each in fields}
    )
    longest = max(
        (part.total_uncompressed_size for part in prefixed if "DELTA_BYTE_ARRAY" in part.encodings), default=1
    )
    return file, fields, max(min(BATCH_CELLS // len(fields), 3 * MAX_PARQUET_BYTES // longest), 1)


def _is_single(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return not (pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType))


def _check_unpacked(size: int) -> None:
    if size > MAX_PARQUET_BYTES:
        raise InputError(
            f"This Parquet file unpacks to more than the limit of {MAX_PARQUET_BYTES >> 20} MB. Use a sample of it."
        )


def _spelled(values: pa.Array, room: int) -> Cells:
    if pa.types.is_dictionary(values.type):
        texts = _spelled(values.dictionary, room)
        _check_unpacked(MAX_PARQUET_BYTES - room + (pc.sum(pc.binary_length(texts).take(values.indices)).as_py() or 0))
        return texts.take(values.indices).fill_null("")
    if pa.types.is_duration(values.type):
        seconds = as_numpy(values) / np.timedelta64(1, "s")
        return pa.array([_duration(each) for each in seconds.tolist()], TEXT)
    texts = values.cast(TEXT).fill_null("")
    texts.validate(full=True)
    if pa.types.is_temporal(values.type):
        return replaced(replaced(texts, r"\.0+($|[-+Z])", r"\1"), " 00:00:00$", "")
    return pc.ascii_upper(texts) if pa.types.is_boolean(values.type) else texts


def _duration(seconds: float) -> str:
    if np.isnan(seconds):
        return ""
    minutes, rest = divmod(abs(seconds), 60)
    return f"{'-' * (seconds < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:09.6f}".rstrip("0").rstrip(".")
