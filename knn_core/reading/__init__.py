"""From the bytes of a file to a Table."""

import io
from pathlib import Path

import pandas as pd

from knn_core.errors import InputError
from knn_core.table import Table, table_from_frame


def read_table(source: str | Path | bytes) -> Table:
    data = source if isinstance(source, bytes) else Path(source).read_bytes()
    try:
        frame = pd.read_csv(io.BytesIO(data), keep_default_na=False, na_values=["", "NA", "?"])
    except ValueError as error:
        raise InputError(f"This file is not a table: {error}") from error
    if frame.empty:
        raise InputError("This file has no rows of data.")
    return table_from_frame(frame)
