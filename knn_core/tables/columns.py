"""One class for each kind of column.

A column turns its cells into raw values, one float a row: a number as it is, a date in days, a label or text as a code.
That value, scaled, is the column's own coordinate in the distance. A kind may derive more coordinates from it.
"""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from knn_core.base.coded import Coded
from knn_core.base.errors import InputError
from knn_core.base.lazy import lazy
from knn_core.reading import typed_number
from knn_core.table import LabelFinder
from knn_core.tables.words import Corpus, tidy

UNSEEN = -1.0  # the code of a label that no training row has; it differs from every other code
UNSEEN_BLANK = -2.0  # likewise, for an empty cell where no training row has one
BLANK = ""  # the level of a category's empty cells
SHOWN_BLANK = "(blank)"
_EPOCH = np.datetime64(0, "s")
_MAX_DAYS = 3e6
_CYCLES = (1, 7, 365.2425)
_MOST_TICKS = 24
_WHOLE_DAYS = 30  # in a view of more days than this, a click picks a day and no time of day

Cell = float | str | None  # a number, a date as days since 1970, a label, or None for a blank


def label_text(label: Any) -> str:
    """A label as people write it: 3.0 is "3"."""
    return str(plain_label(label))


def plain_label(label: Any) -> Any:
    """A label as a Python int, float or str."""
    label = label.item() if isinstance(label, np.number | np.bool_) else label
    if isinstance(label, float):
        return int(label) if label.is_integer() and abs(label) < 2**53 else label
    return label if type(label) is int else str(label).removesuffix(" 00:00:00")


def sorted_labels(labels: Iterable[Hashable]) -> tuple[Any, ...]:
    """Numbers by value, then text whatever its case, so that re-casing a file changes no order."""
    distinct = {plain_label(label) for label in labels}
    return tuple(sorted(distinct, key=lambda x: (1, x.casefold(), x) if isinstance(x, str) else (0, x, "")))


def is_numeric(values: pd.Series | Coded) -> bool:
    return values.dtype.kind in "iuf"


@dataclass(frozen=True)
class Column:
    """What every kind does. The defaults are a number's."""

    name: str
    levels: tuple[str, ...] = ()  # a category's labels, by code

    categorical: ClassVar[bool] = False  # two values are the same or different, never near or far
    drawable: ClassVar[bool] = True  # it can be an axis
    derived: ClassVar[int] = 0  # how many coordinates `derive` gives
    example: ClassVar[str] = "a number, such as 12.5"
    note: ClassVar[str] = ""  # what a reader needs to redo a distance by hand

    @classmethod
    def of(cls, name: str, values: pd.Series) -> Self | None:
        """The column for these typed cells, if they can be of this kind."""
        raise NotImplementedError

    def encode(self, values: pd.Series) -> np.ndarray:
        """Typed cells as raw values."""
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.isinf(numbers), np.nan, numbers)

    def derive(self, raw: np.ndarray) -> np.ndarray:
        """More coordinates for filled raw values, of shape (rows, derived). They are scaled as numbers are."""
        return np.empty((len(raw), 0))

    def facets(self, raw: np.ndarray) -> list[np.ndarray]:
        """What the trend sees of raw values: one array for each of `categorical_facets`. NaN is a blank number."""
        return [raw]

    @property
    def categorical_facets(self) -> list[bool]:
        return [self.categorical]

    def parse(self, typed: Any) -> float:
        """What someone typed, as a raw value."""
        if pd.isna(typed) or not str(typed).strip():
            return math.nan
        try:
            raw = self._read(typed)
        except (ValueError, TypeError, OverflowError):
            raw = math.nan
        if not math.isfinite(raw):
            raise InputError(f"{str(typed)!r} cannot be read for {self.name!r}. Type {self.example}.")
        return raw

    def _read(self, typed: Any) -> float:
        return typed_number(typed) if isinstance(typed, str) else float(typed)

    def describe(self, raw: float, digits: int = 6) -> str:
        """A raw value in its original units. A number keeps so many digits, and all those before the point."""
        if math.isnan(raw):
            return SHOWN_BLANK
        return f"{raw + 0.0:.0f}" if 10 ** (digits - 1) <= abs(raw) < 1e15 else f"{raw + 0.0:.{digits}g}"

    def contrast(self, ours: float, theirs: float) -> str:
        """How one raw value differs from another, to follow "for" in a sentence."""
        if self.categorical or math.isnan(ours - theirs):
            return f"{self.name} {self.describe(ours)} instead of {self.describe(theirs)}"
        return f"{self.name} {self._apart(abs(ours - theirs), ours > theirs)}"

    def _apart(self, gap: float, above: bool) -> str:
        return f"{self.describe(gap, 4)} {'higher' if above else 'lower'}"

    def cell(self, raw: float) -> Cell:
        """A raw value in a form that stays right when a category's codes change."""
        return None if math.isnan(raw) else float(raw)

    def overwritten(self, values: pd.Series, cells: dict[int, Cell]) -> pd.Series:
        """Typed cells, with some of them replaced."""
        raw = pd.Series(self.encode(values), values.index)
        raw.loc[list(cells)] = [self.parse(None if cell == SHOWN_BLANK else cell) for cell in cells.values()]
        return raw

    def is_blank(self, raw: np.ndarray) -> np.ndarray:
        return np.isnan(raw)

    def survey(self, raw: np.ndarray) -> np.ndarray:
        """What `odd_cells` must know of the training values: the least and the greatest."""
        return np.array([np.fmin.reduce(raw), np.fmax.reduce(raw)])

    def odd_cells(self, raw: np.ndarray, survey: np.ndarray, own: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which values are unseen labels, which are blanks, and which are wild. `own` rows are in the survey.

        A number is wild if it lies beyond the training values by more than their whole range.
        """
        low, high = survey
        return np.zeros(len(raw), bool), np.isnan(raw), (raw < low - (high - low)) | (raw > high + (high - low))

    def ticks(self, low: float, high: float) -> np.ndarray | None:
        """Where an axis is labelled with `describe`; None where any chart can number it."""
        return None

    def snap(self, value: float, low: float, high: float) -> float:
        """The value under a pointer on an axis from `low` to `high`, with no more digits than a pixel can tell."""
        digits = self._digits_seen(high - low)
        step = 10.0**-digits
        if low - step <= value <= high + step:  # rounded past the edge, it would make the view jump to follow it
            value = min(max(value, low + step), high - step)
        return round(value, digits) + 0.0

    def _digits_seen(self, width: float) -> int:
        return math.ceil(math.log10(2_000 / width))

    def at(self, places: np.ndarray) -> np.ndarray:
        """The raw values at these places along an axis."""
        return places


@dataclass(frozen=True)
class NumberColumn(Column):
    @classmethod
    def of(cls, name: str, values: pd.Series) -> Self | None:
        return cls(name) if is_numeric(values) else None


@dataclass(frozen=True)
class DateColumn(Column):
    """A date may also be typed as its number of days."""

    cycles: tuple[float, ...] = ()  # those of a day, a week and a year that its cells come round on, in days

    example = "a date, such as 2024-03-31"
    note = "A date counts as its number of days since 1970."

    @classmethod
    def of(cls, name: str, values: pd.Series) -> Self | None:
        if values.dtype.kind != "M":
            return None
        days = cls(name).encode(values.dropna())
        span = np.ptp(days) if len(days) else 0
        cycles = [cycle for cycle in _CYCLES if span >= 1.5 * cycle and (cycle > 1 or (days % 1).any())]
        return cls(name, cycles=tuple(cycles))

    def facets(self, raw: np.ndarray) -> list[np.ndarray]:
        """The date itself, and then its hour, its weekday and its day of the year."""
        return [raw, *(np.floor((raw + 3) % 7) if cycle == 7 else raw % cycle for cycle in self.cycles)]

    @property
    def categorical_facets(self) -> list[bool]:
        return [False] * (1 + len(self.cycles))

    def encode(self, values: pd.Series) -> np.ndarray:
        if values.dtype.kind != "M":
            return super().encode(values)
        moments = values.dt.tz_convert(None) if isinstance(values.dtype, pd.DatetimeTZDtype) else values
        return (moments.to_numpy().astype("datetime64[us]") - _EPOCH) / np.timedelta64(1, "D")

    def _read(self, typed: Any) -> float:
        if isinstance(typed, int | float):
            return float(typed)
        return float(self.encode(pd.Series([pd.to_datetime(str(typed).strip(), format="ISO8601")]))[0])

    def describe(self, raw: float, digits: int = 6) -> str:
        if not abs(raw) < 1e9:
            return super().describe(raw, digits)
        return str(_EPOCH + np.timedelta64(round(raw * 86_400), "s")).replace("T", " ").removesuffix(" 00:00:00")

    def _apart(self, gap: float, above: bool) -> str:
        return f"{super().describe(gap, 3)} day{'s' * (gap != 1)} {'later' if above else 'earlier'}"

    def overwritten(self, values: pd.Series, cells: dict[int, Cell]) -> pd.Series:
        days = super().overwritten(values, cells)
        if days.abs().max() > _MAX_DAYS:
            raise InputError(f"That is too far off to be a date in {self.name!r}.")
        return (days * 86_400).round().astype("datetime64[s]")

    def ticks(self, low: float, high: float) -> np.ndarray:
        ticks = np.linspace(low, high, 11)[1::2]
        return np.unique(ticks.round()) if high - low > 5 else ticks

    def _digits_seen(self, width: float) -> int:
        return 0 if width > _WHOLE_DAYS else super()._digits_seen(width)


@dataclass(frozen=True)
class CategoryColumn(Column):
    """Any cells can be a category. A blank is a value of its own."""

    categorical = True
    note = "A category adds 0 where it is the same, and a fixed cost where it differs."

    @classmethod
    def of(cls, name: str, values: pd.Series) -> Self:
        codes, labels = pd.factorize(values)
        levels = dict.fromkeys(map(str, sorted_labels(labels.tolist())))
        return cls(name, tuple(levels | ({BLANK: None} if (codes < 0).any() else {})))

    @lazy
    def _codes(self) -> dict[str, int]:
        return {BLANK: int(UNSEEN_BLANK)} | {level: code for code, level in enumerate(self.levels)}

    @lazy
    def _finder(self) -> LabelFinder:
        return LabelFinder(self._codes)

    def _code(self, label: Any) -> float:
        text = label_text(label)
        level = text if text in self._codes else self._finder.find(text)
        return UNSEEN if level is None else self._codes[level]

    def encode(self, values: pd.Series) -> np.ndarray:
        codes, labels = pd.factorize(values)
        return np.array([*map(self._code, labels.tolist()), self._code(BLANK)], dtype=float)[codes]

    def parse(self, typed: Any) -> float:
        blank = pd.isna(typed) or not str(typed).strip() or (typed == SHOWN_BLANK and typed not in self.levels)
        return float(self._code(BLANK if blank else typed))

    def describe(self, raw: float, digits: int = 6) -> str:
        if math.isnan(raw) or raw == UNSEEN_BLANK:
            return SHOWN_BLANK
        code = round(raw)
        return (self.levels[code] or SHOWN_BLANK) if 0 <= code < len(self.levels) else "(unseen)"

    def cell(self, raw: float) -> Cell:
        return self.describe(raw)

    def overwritten(self, values: pd.Series, cells: dict[int, Cell]) -> pd.Series:
        values = values.astype(object)
        known = {label_text(label): label for label in values.dropna().unique()} | {SHOWN_BLANK: None}
        labels = [None if cell is None else known.get(label_text(cell), label_text(cell)) for cell in cells.values()]
        values.loc[list(cells)] = np.array(labels, dtype=object)
        return values

    def is_blank(self, raw: np.ndarray) -> np.ndarray:
        return raw == self._code(BLANK)

    def survey(self, raw: np.ndarray) -> np.ndarray:
        """How many training rows have each code, and none for the two unseen ones at the end."""
        return np.bincount(raw.astype(np.int64), minlength=len(self.levels) + 2)

    def odd_cells(self, raw: np.ndarray, survey: np.ndarray, own: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        new, blank = survey[raw.astype(np.int64)] <= own, self.is_blank(raw)
        return new & ~blank, new & blank, np.zeros(len(raw), bool)

    def ticks(self, low: float, high: float) -> np.ndarray:
        codes = np.arange(max(math.ceil(min(low, 1e9)), 0), min(math.floor(max(high, -1)) + 1, len(self.levels)))
        return codes[:: len(codes) // _MOST_TICKS + 1]

    def snap(self, value: float, low: float, high: float) -> float:
        return float(self.at(np.array(value)))

    def at(self, places: np.ndarray) -> np.ndarray:
        return np.clip(np.round(places), 0, max(len(self.levels) - 1, 0))


@dataclass(frozen=True)
class TextColumn(Column):
    """Free text. Its raw value is a code in its corpus, where 0 is a blank. Texts are near if they share rare words."""

    corpus: Corpus = field(kw_only=True)

    categorical = True
    drawable = False
    note = (
        "A text adds a fixed cost times 1 − its likeness. The likeness runs from 0 to 1 with the words, stems and "
        "pairs of words that two texts share, and rare ones count for most."
    )

    @classmethod
    def of(cls, name: str, values: pd.Series) -> Self | None:
        if values.dtype.kind in "iufM":
            return None
        texts = sorted({BLANK, *map(tidy, values.dropna().tolist())})
        return cls(name, corpus=Corpus(sorted(texts, key=str.casefold)))

    def encode(self, values: pd.Series) -> np.ndarray:
        codes, texts = pd.factorize(values)
        return np.array([*map(self.parse, texts.tolist()), 0.0])[codes]

    def parse(self, typed: Any) -> float:
        return 0.0 if pd.isna(typed) or typed == SHOWN_BLANK else float(self.corpus.code(tidy(typed)))

    def describe(self, raw: float, digits: int = 6) -> str:
        return self.corpus.text(raw) if raw > 0 else SHOWN_BLANK

    def cell(self, raw: float) -> Cell:
        return self.describe(raw) if raw > 0 else None

    def contrast(self, ours: float, theirs: float) -> str:
        return f"the wording of {self.name}"

    def facets(self, raw: np.ndarray) -> list[np.ndarray]:
        """Only whether it is blank. What its words do is learned afterwards."""
        return [(raw > 0).astype(float)]

    def overwritten(self, values: pd.Series, cells: dict[int, Cell]) -> pd.Series:
        values = values.astype(object)
        values.loc[list(cells)] = np.array(list(cells.values()), dtype=object)
        return values

    def is_blank(self, raw: np.ndarray) -> np.ndarray:
        return raw == 0

    def odd_cells(self, raw: np.ndarray, survey: np.ndarray, own: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A text is wild if the table has none of its words."""
        wild = np.diff(self.corpus.terms_of(raw)[0].starts) == 0
        return np.zeros(len(raw), bool), (raw == 0) & (survey[0] > 0), wild


COLUMN_KINDS: dict[str, type[Column]] = {
    "number": NumberColumn,
    "date": DateColumn,
    "category": CategoryColumn,
    "text": TextColumn,
}


def column_of(name: str, values: pd.Series, kind: str | None = None) -> Column:
    """A column of the kind that the table gives it or, where the cells do not suit that, of the first that they do."""
    kinds = [COLUMN_KINDS[kind]] if kind in COLUMN_KINDS else []
    return next(filter(None, (each.of(name, values) for each in (*kinds, *COLUMN_KINDS.values()))))
