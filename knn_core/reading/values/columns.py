"""One column of cell text as numbers, dates or labels."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from knn_core.base.coded import coded
from knn_core.reading.basics.cells import SAMPLE, Cells, Mask, among, as_series, emptied, matching, packed
from knn_core.reading.basics.choices import UNSURE_MARKS
from knn_core.reading.values.centuries import in_their_century
from knn_core.reading.values.dates import NOT_A_DATE, dates_from_numbers, looks_like_date, read_dates
from knn_core.reading.values.kinds import (
    CODE_NAME,
    DATE_NAME,
    ID_NAME,
    is_code,
    kind_of_labels,
    kind_of_numbers,
    words_of,
)
from knn_core.reading.values.labels import read_labels, unquoted
from knn_core.reading.values.missing import (
    blank_labels,
    code_text,
    code_values,
    is_blank,
    is_letter_code,
    label_codes,
    number_codes,
)
from knn_core.reading.values.numbers import PERCENT, Numbers, quick_numbers, read_numbers
from knn_core.reading.values.records import RawColumn, Reading, Texts
from knn_core.reading.values.spelling import in_training_terms
from knn_core.reading.values.times import LAP, NOTATIONS, looks_like_time, read_times
from knn_core.table import Options

NEVER = np.datetime64("9999-01-01")  # databases write 9999-12-31 for an end that has not come


def read_column(source: RawColumn, asked: Options, assumed: Options) -> Reading:
    """`asked` holds the user's choices, and `assumed` what to go by where the column itself is ambiguous."""
    reading = _read(source, asked, assumed)
    return replace(reading, stored=coded(reading.values)) if source.narrow else reading


def _read(source: RawColumn, asked: Options, assumed: Options) -> Reading:
    if source.kind in (None, "number") and not asked.missing and (reading := _quickly(source, asked, assumed)):
        spelled_by_values = reading.numbers and reading.numbers.bare and reading.kind != "date"
        return reading if spelled_by_values else replace(reading, cells=packed(source.cells))
    column = Texts.of(cells := packed(source.cells))
    reading = _as_times(source, column, asked) if source.kind == "number" else None
    if reading is None and source.kind not in ("date", "text"):
        reading = _as_numbers(source, column, asked, assumed)
    if reading is None and source.kind in (None, "date"):
        reading = _as_dates(source, column, asked, assumed)
    if reading is None and source.kind is None:
        reading = _as_times(source, column, asked)
    return replace(reading or _as_labels(source, column, asked, assumed), cells=cells)


def _quickly(source: RawColumn, asked: Options, assumed: Options) -> Reading | None:
    """The column as numbers, if it is so plain that there is nothing to weigh up."""
    if source.training and source.training.unit in (PERCENT, *NOTATIONS):
        return None
    numbers, marks = quick_numbers(source.cells) or (None, ())
    if numbers is None or np.isnan(numbers.values).all() or "None" in marks:
        return None
    if numbers.shown and asked.decimal not in (None, numbers.shown):
        return None
    if numbers.ambiguous and (asked.decimal or assumed.decimal) != ".":
        return None
    if not (source.kind or numbers.shown or numbers.bare or numbers.ambiguous):
        return None  # it may hold codes such as 007
    return _numeric(source, numbers, marks=marks)


def number_series(values: NDArray[np.float64], narrow: bool) -> pd.Series:
    """Integers, if every cell holds one. A narrow type still holds the product of any two of them exactly."""
    if not all(np.array_equal(part, np.floor(part), equal_nan=narrow) for part in (values[:9], values)):
        return pd.Series(values, copy=False)
    largest = max(-np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan))
    if np.isnan(values).any():
        return pd.Series(values.astype(np.float32) if largest <= 2**12 else values, copy=False)
    fitting = (each for each in (np.int8, np.int16, np.int32) if narrow and largest <= np.iinfo(each).max ** 0.5)
    return pd.Series(values.astype(next(fitting, np.int64)) if largest < 2**53 else values, copy=False)


def _numeric(
    source: RawColumn,
    numbers: Numbers,
    bad: Mask | None = None,
    marks: tuple[str, ...] = (),
    codes: tuple[str, ...] = (),
) -> Reading:
    """Numbers without their codes for missing, and the kind of column that they make."""
    values, words, training = numbers.values, words_of(source.name or ""), source.training
    if not (ID_NAME.search(words) or CODE_NAME.search(words) or source.kind == "identifier"):
        known = code_values(training.codes) if training else []
        found = {*number_codes(values, source.span), *(code for code in known if code in values)}
        codes = (*map(code_text, sorted(found)), *codes)
        values = np.where(np.isin(values, list(found)), np.nan, values) if found and source.blank_codes else values
    # What the reading showed is kept, but not a second copy of its values.
    numbers = replace(numbers, values=values[:0].copy(), bare=numbers.bare and not (codes or marks))
    reading = Reading(number_series(values, source.narrow), "number", bad, numbers, marks=marks, codes=codes)
    if source.kind:
        return replace(reading, kind=source.kind)
    if DATE_NAME.search(words) and np.fmin.reduce(values, initial=np.nan) >= 10_000:
        dates = dates_from_numbers(values)
        if np.array_equal(np.isnat(dates), np.isnan(values)):
            return replace(reading, stored=pd.Series(dates), kind="date")
    return replace(reading, kind=kind_of_numbers(source.name, values, source.first, source.spare))


def _without_blanks(source: RawColumn, column: Texts, asked: Options) -> tuple[Cells, Mask, dict[str, tuple[str, ...]]]:
    """The texts with the blank ones emptied, which those are, and the `marks` and `codes` among them."""
    marked = is_blank(column.texts) | among(column.texts, asked.missing or ())
    lettered = is_letter_code(column.texts) & ~marked & source.blank_codes
    return (
        emptied(column.texts, marked | lettered),
        marked | lettered,
        {
            "marks": column.marks(marked),
            "codes": tuple(sorted(column.marks(lettered))),
        },
    )


def _as_numbers(source: RawColumn, column: Texts, asked: Options, assumed: Options) -> Reading | None:
    forced, decimal, training = source.kind == "number", asked.decimal or assumed.decimal or ".", source.training
    units = forced or len(column.texts) > 12
    head = column.texts[:SAMPLE]
    if len(head) == SAMPLE and not forced and np.isnan(read_numbers(head, decimal, units=True).values).mean() > 0.5:
        return None
    texts, blank, blanks = _without_blanks(source, column, asked)
    numbers = read_numbers(texts, decimal, asked.decimal is not None, (training and training.unit) or units)
    numbers = in_training_terms(numbers, texts, training) if training else numbers
    bad = np.isnan(numbers.values) & ~blank
    if not forced:
        whole = emptied(texts, bad)
        if not _mostly_readable(column, bad, blank) or is_code(source.name or "", unquoted(whole)):
            return None
        if source.kind and (bad.any() or not matching(whole, r"^(-?[1-9]\d{0,14}|0|)$").all()):
            return None  # as labels, only plain whole numbers lose nothing by staying numeric
        if matching(texts.filter(bad), LAP).any() and (times := _as_times(source, column, asked)):
            return times
    reading = _numeric(source, replace(numbers, values=numbers.values[column.places]), bad[column.places], **blanks)
    return None if bad.any() and reading.kind in ("identifier", "category") else reading


def _mostly_readable(column: Texts, bad: Mask, blank: Mask) -> bool:
    """Whether the cells that are no numbers are slips in a numeric column, and not labels such as 0, 1, 2, "3+"."""
    counts, good = column.counts(), ~bad & ~blank
    good_cells, bad_cells = counts[good].sum(), counts[bad].sum()
    if good.sum() <= 10 and counts[among(column.texts, ("None", "none"))].sum() >= max(good_cells / 2, 3):
        return False  # one of a few answers
    if not bad_cells:
        return bool(good_cells)
    if good.sum() <= 10:
        return bool(good_cells >= 3 and (bad_cells == 1 or (counts[bad].max() <= 2 and bad_cells <= good_cells / 20)))
    return bool(bad_cells <= good_cells / 9 or (bad.sum() <= 3 and bad_cells <= good_cells))


def _as_dates(source: RawColumn, column: Texts, asked: Options, assumed: Options) -> Reading | None:
    if not source.kind and not looks_like_date(column.texts[:SAMPLE]).any():
        return None
    texts, blank, blanks = _without_blanks(source, column, asked)
    dates = read_dates(texts, asked.date_order or assumed.date_order, strict=asked.date_order is not None)
    dates = in_their_century(dates, texts, source.name or "", source.span)
    values, counts = dates.values, column.counts()
    if source.kind and np.isnat(values[~blank]).any():
        values = np.where(np.isnat(values), dates_from_numbers(read_numbers(texts, ".").values), values)
    bad = np.isnat(values) & ~blank
    good_cells, bad_cells = counts[~bad & ~blank].sum(), counts[bad].sum()
    if not source.kind and (good_cells <= bad_cells or bad_cells > max(good_cells / 9, 1)):
        return None
    if (never := values >= NEVER).any():
        blanks["codes"] += column.marks(never)
        values = np.where(never & source.blank_codes, NOT_A_DATE, values)
    series, dates = pd.Series(values[column.places], copy=False), replace(dates, values=values[:0].copy())
    return Reading(series, "date", bad[column.places], dates=dates, marks=blanks["marks"], codes=blanks["codes"])


def _as_times(source: RawColumn, column: Texts, asked: Options) -> Reading | None:
    expected = source.training is not None and source.training.unit in NOTATIONS
    if source.training and source.training.unit is not None and not expected:
        return None
    if not any(looks_like_time(part).any() for part in (column.texts[:SAMPLE], column.texts[-SAMPLE:])):
        return None
    texts, blank, blanks = _without_blanks(source, column, asked)
    times = read_times(texts, source.training)
    values = times.values[column.places]
    bad = np.isnan(values) & ~blank[column.places]
    if bad.sum() > np.isfinite(values).sum() / 9 and not expected:
        return None
    series, times = pd.Series(values, copy=False), replace(times, values=values[:0].copy())
    return Reading(series, "number", bad, times, marks=blanks["marks"], codes=blanks["codes"])


def _as_labels(source: RawColumn, column: Texts, asked: Options, assumed: Options) -> Reading:
    texts, guessed = unquoted(column.texts), asked.missing is None
    blank = blank_labels(texts, (assumed.missing if guessed else asked.missing) or (), guessed)
    present = texts.filter(~blank) if blank.any() else texts
    different = pc.unique(present) if len(present) < 100_000 else present  # padding cannot sway so large a count
    kind = source.kind or kind_of_labels(source.name, different, column.counts()[~blank].sum())
    marks = column.marks(blank)
    if kind != "category":
        return Reading(
            as_series(column.spread(pc.if_else(blank, None, texts) if blank.any() else texts)), kind, marks=marks
        )
    codes = label_codes(texts, blank)
    values, labels = read_labels(texts, column.places, blank | (codes & source.blank_codes), source.merge_labels)
    kept = column.marks(~blank & among(column.texts, UNSURE_MARKS))
    return Reading(pd.Series(values), kind, labels=labels, marks=marks, kept_marks=kept, codes=column.marks(codes))
