"""A table's column as raw floats: numbers as they are, dates in days, categories as codes."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from knn_core.errors import InputError
from knn_core.lazy import lazy

UNSEEN = -1.0  # the code of a label that no training row has; it differs from every other code
UNSEEN_BLANK = -2.0  # likewise, for an empty cell where no training row has one
BLANK = ""  # the level of a category's empty cells
_EPOCH = np.datetime64(0, "s")


def label_text(label: Any) -> str:
    """A label as people write it: 3.0 is "3"."""
    return str(plain_label(label))


def plain_label(label: Any) -> Any:
    """A label as a Python int, float or str."""
    label = label.item() if isinstance(label, np.number | np.bool_) else label
    if isinstance(label, float):
        return int(label) if label.is_integer() and abs(label) < 2**53 else label
    return label if type(label) is int else str(label).removesuffix(" 00:00:00")


def label_key(label: Any) -> str:
    """What two spellings of one label share."""
    return " ".join(label_text(label).split()).casefold()


def sorted_labels(labels: Iterable[Hashable]) -> tuple[Any, ...]:
    """Numbers by value, then text whatever its case, so that re-casing a file changes no order."""
    distinct = {plain_label(label) for label in labels}
    return tuple(sorted(distinct, key=lambda x: (1, x.casefold(), x) if isinstance(x, str) else (0, x, "")))


def is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf"


@dataclass(frozen=True)
class Column:
    """How one feature's cells and raw floats turn into each other."""

    name: str
    kind: str  # "number", "category" or "date"
    levels: tuple[str, ...] = ()  # a category's labels, by code

    @lazy
    def _codes(self) -> dict[str, int]:
        loose = {BLANK: int(UNSEEN_BLANK)} | {label_key(level): code for code, level in enumerate(self.levels)}
        return loose | {level: code for code, level in enumerate(self.levels)}

    def _code(self, label: Any) -> float:
        code = self._codes.get(label_text(label))
        return self._codes.get(label_key(label), UNSEEN) if code is None else code

    def encode(self, values: pd.Series) -> np.ndarray:
        """Typed cells as raw floats. A blank number or date is NaN."""
        if self.kind == "category":
            codes, labels = pd.factorize(values)
            return np.array([*map(self._code, labels.tolist()), self._code(BLANK)], dtype=float)[codes]
        if values.dtype.kind == "M":
            moments = values.dt.tz_convert(None) if isinstance(values.dtype, pd.DatetimeTZDtype) else values
            return (moments.to_numpy().astype("datetime64[us]") - _EPOCH) / np.timedelta64(1, "D")
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.isinf(numbers), np.nan, numbers)

    def describe(self, raw: float) -> str:
        """A raw value in its original units."""
        if math.isnan(raw) or (self.kind == "category" and raw == UNSEEN_BLANK):
            return "(blank)"
        if self.kind == "category":
            code = round(raw)
            return (self.levels[code] or "(blank)") if 0 <= code < len(self.levels) else "(unseen)"
        if self.kind == "date" and abs(raw) < 1e9:
            return str(_EPOCH + np.timedelta64(round(raw * 86_400), "s")).replace("T", " ").removesuffix(" 00:00:00")
        return f"{raw + 0.0:.0f}" if 1e5 <= abs(raw) < 1e15 else f"{raw + 0.0:.6g}"

    def parse(self, typed: Any) -> float:
        """What someone typed, as a raw value. A date may also be given as its number of days."""
        if pd.isna(typed) or not str(typed).strip():
            return float(self._code(BLANK)) if self.kind == "category" else math.nan
        if self.kind == "category":
            return float(self._code(BLANK if typed == "(blank)" and typed not in self.levels else typed))
        try:
            if self.kind == "date" and not isinstance(typed, int | float):
                raw = float(self.encode(pd.Series([pd.to_datetime(str(typed).strip(), format="ISO8601")]))[0])
            else:
                raw = float(typed)
        except (ValueError, TypeError, OverflowError):
            raw = math.nan
        if not math.isfinite(raw):
            example = "a date, such as 2024-03-31" if self.kind == "date" else "a number, such as 12.5"
            raise InputError(f"{str(typed)!r} cannot be read for {self.name!r}. Type {example}.")
        return raw


def column_of(name: str, values: pd.Series, kind: str) -> Column:
    """The Column for typed cells. Text, and an identifier that is no number, can only be same or different."""
    if kind != "category" and values.dtype.kind == "M":
        return Column(name, "date")
    if kind != "category" and is_numeric(values):
        return Column(name, "number")
    codes, labels = pd.factorize(values)
    levels = dict.fromkeys(map(str, sorted_labels(labels.tolist())))
    return Column(name, "category", tuple(levels | ({BLANK: None} if (codes < 0).any() else {})))
