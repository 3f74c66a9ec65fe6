"""A Table from a DataFrame, whose columns already have types."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from knn_core.base.coded import coded
from knn_core.base.errors import InputError
from knn_core.base.limits import LARGE_CELLS
from knn_core.reading.basics.choices import check_choices
from knn_core.reading.basics.grid import check_size
from knn_core.reading.basics.wording import listed, quoted
from knn_core.reading.table import Table
from knn_core.reading.values.kinds import kind_of_labels, kind_of_numbers
from knn_core.table import Options, name_key, unique_names

Choice = TypeVar("Choice")


def table_from_frame(frame: pd.DataFrame, kinds: Mapping[str, str] | None = None, has_header: bool = True) -> Table:
    """A table from columns that are already typed. `kinds` overrides the guess at a column's kind."""
    columns = (values for _, values in frame.reset_index(drop=True).items())
    return table_from_columns(unique_names(frame.columns), columns, len(frame), kinds or {}, has_header)


def table_from_columns(
    names: list[str], columns: Iterable[pd.Series], height: int, kinds: Mapping[str, str], has_header: bool
) -> Table:
    """The same from one column at a time, so that a large table is never spelled out whole."""
    check_size(height, len(names))
    check_choices(Options(), kinds)
    chosen = by_name(kinds, names)
    stored, guessed = {}, {}
    for position, (name, given) in enumerate(zip(names, columns, strict=True)):
        values = _plain(name, given, chosen.get(name))
        stored[name] = coded(values) if height * len(names) > LARGE_CELLS else values
        guessed[name] = chosen.get(name) or _kind(name, values, first=position == 0, spare=len(names) > 2)
    return Table(stored, guessed, np.arange(height) + 1 + has_header, has_header)


def by_name(choices: Mapping[str, Choice], names: list[str]) -> dict[str, Choice]:
    """The user's choice for each column, under the table's own spelling of each name."""
    spellings = {name_key(name): name for name in names} | {name: name for name in names}
    chosen = {}
    for given, choice in choices.items():
        name = spellings.get(given) or spellings.get(name_key(given))
        if name is None:
            raise InputError(f"No column is named {quoted(given)}. The columns are {listed(names)}.")
        chosen[name] = choice
    return chosen


def _plain(name: str, values: pd.Series, kind: str | None) -> pd.Series:
    """The column as NumPy numbers, dates without a zone, or text."""
    if values.dtype == object:
        values = values.where(values.notna(), np.nan).infer_objects()
    if kind in ("number", "date") and values.dtype.kind not in ("iuf" if kind == "number" else "M"):
        try:
            values = values.astype(float) if kind == "number" else pd.to_datetime(values, format="ISO8601", utc=True)
        except (ValueError, TypeError, OverflowError) as error:
            raise InputError(f"{quoted(name)} cannot be read as {kind}s.") from error
    if values.dtype.kind == "M":
        return pd.to_datetime(values, utc=True).dt.tz_localize(None).astype("datetime64[us]")
    if values.dtype.kind in "iu" and not values.hasnans:
        return values.astype(np.int64) if values.dtype != np.uint64 else values
    if values.dtype.kind in "iuf":
        numbers = values.to_numpy(float, na_value=np.nan)
        return pd.Series(np.where(np.isinf(numbers), np.nan, numbers), copy=False)
    if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.categories.dtype == "str":
        return values
    if values.dtype == object and pd.api.types.infer_dtype(values) == "date":
        return _plain(name, values, "date")
    return values.astype("str")


def _kind(name: str, values: pd.Series, first: bool, spare: bool) -> str:
    if values.dtype.kind in "iuf":
        return kind_of_numbers(name, values.to_numpy(), first, spare)
    if values.dtype.kind == "M":
        return "date"
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "category"
    return kind_of_labels(name, pa.array(values.dropna().unique()), int(values.count()))
