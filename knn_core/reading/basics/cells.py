"""Operations on a whole column of cell text at once. Patterns are RE2, which never backtracks."""

from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Cells: TypeAlias = pa.Array | pa.ChunkedArray
Mask: TypeAlias = NDArray[np.bool_]
Positions: TypeAlias = NDArray[np.int64]

TEXT = pa.string()
PADDING = " \t\r\n\v\f\0\x1a\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
SAMPLE = 500


def as_numpy(values: Cells) -> np.ndarray:
    return values.to_numpy(zero_copy_only=False)


def as_series(cells: Cells) -> pd.Series:
    """A pandas `str` column that shares the cells' text."""
    return pd.Series(pd.array(cells, dtype="str"), copy=False)


def as_cells(values: pd.Series) -> Cells:
    return pa.array(values).cast(TEXT).fill_null("")


def one_cell(text: bytes) -> pa.Array:
    """A whole text as a single cell, with no copy."""
    return pa.Array.from_buffers(TEXT, 1, [None, pa.py_buffer(np.array([0, len(text)], np.int32)), pa.py_buffer(text)])


def trimmed(cells: Cells) -> Cells:
    return pc.utf8_trim(cells, PADDING)


def filled(cells: Cells) -> Mask:
    return as_numpy(pc.binary_length(cells)) > 0


def matching(cells: Cells, pattern: str) -> Mask:
    return as_numpy(pc.match_substring_regex(cells, pattern))


def any_match(cells: Cells, pattern: str) -> bool:
    return any(matching(part, pattern).any() for part in (cells[:SAMPLE], cells[SAMPLE:]) if len(part))


def among(cells: Cells, texts: tuple[str, ...]) -> Mask:
    return as_numpy(pc.is_in(cells, pa.array(texts, TEXT)))


def replaced(cells: Cells, pattern: str, replacement: str) -> Cells:
    """Replacing copies every cell, so it is skipped when nothing matches."""
    return pc.replace_substring_regex(cells, pattern, replacement) if any_match(cells, pattern) else cells


def emptied(cells: Cells, where: Mask) -> Cells:
    return pc.if_else(where, pa.scalar("", TEXT), cells) if where.any() else cells


def distinct(cells: Cells) -> tuple[pa.Array, NDArray[np.int32]]:
    """The different texts, and for each cell the position of its text among them."""
    encoded = pc.dictionary_encode(cells)
    encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    return encoded.dictionary, as_numpy(encoded.indices)


def packed(cells: Cells) -> Cells:
    """A long column of few different texts in a byte or two a cell. Casting it to TEXT unpacks it."""
    if len(cells) < 10_000 or len(pc.unique(cells[:5000])) > 1000:
        return cells
    texts, places = distinct(cells)
    return pa.DictionaryArray.from_arrays(places.astype(np.min_scalar_type(-len(texts))), texts, safe=False)
