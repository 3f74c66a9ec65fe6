"""A column of rows to predict, read as the training table's was."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
import pyarrow as pa

from knn_core.reading.cells import SAMPLE, TEXT, Mask, as_cells, emptied, matching
from knn_core.reading.choices import SURE_MARKS
from knn_core.reading.columns import HOURS, Source, Texts, read_column
from knn_core.reading.labels import label_key, unquoted
from knn_core.reading.numbers import read_numbers
from knn_core.table import Options, Table, name_key


def read_like(table: Table, name: str, training: Table, training_name: str) -> tuple[pd.Series, Mask]:
    """The values, and which cells were unreadable. What a file proves about itself outranks the training file's way."""
    known, own = training.frame[training_name], table.frame[name]
    damaged = np.zeros(len(own), bool)
    damaged[list(table.damaged)] = True
    kind = "number" if known.dtype.kind in "iuf" else "date" if known.dtype.kind == "M" else "label"
    if table.original is None and own.dtype.kind in {"number": "iuf", "date": "M", "label": ""}[kind]:
        return own, damaged
    text = own.astype("str") if table.original is None else table.original[name]
    cells = emptied(as_cells(text), damaged)
    marks = (*(training.options.missing or SURE_MARKS), *(table.options.missing or ()))
    if kind == "label":
        return _labels(Texts.of(cells), known, marks).rename(name), damaged
    unsure = any(doubt.column == name and doubt.option == "decimal" for doubt in table.doubts)
    assumed = Options(
        decimal=(None if unsure else table.settled.decimal) or training.options.decimal or table.options.decimal or ".",
        date_order=table.settled.date_order or training.options.date_order,
    )
    # A mark such as -999 that the user declared blank is blank here too.
    declared = Options(missing=tuple(mark for mark in marks if any(map(str.isdigit, mark)) and mark not in SURE_MARKS))
    reading = read_column(Source(cells, name, kind), declared, assumed)
    unreadable = damaged if reading.unreadable is None else damaged | reading.unreadable
    if reading.numbers and _in_another_unit(reading.numbers.unit, training, training_name):
        unreadable = unreadable | (reading.values.notna().to_numpy() & matching(cells, r"[^-+\d.,\s]"))
    return reading.values.mask(unreadable).rename(name), unreadable


def _in_another_unit(unit: str, training: Table, name: str) -> bool:
    """150 lb cannot stand in for kilograms, nor 12:30 for a plain number."""
    if not unit or training.original is None:
        return False
    sample = as_cells(training.original[name][training.frame[name].notna()][:SAMPLE])
    numbers = read_column(Source(sample, name, "number"), Options(), training.options).numbers
    known = numbers.unit if numbers else ""
    return name_key(unit).removesuffix("s") != name_key(known).removesuffix("s") and (bool(known) or unit == HOURS)


def _labels(column: Texts, known: pd.Series, marks: tuple[str, ...]) -> pd.Series:
    """Each label in the training spelling. A spreadsheet may have made 1 of the code "01", or 1.0 of 1."""
    labels, texts = [str(label) for label in known.dropna().unique()], unquoted(column.texts).to_pylist()
    exact = {name_key(label): label for label in labels} | {label: label for label in labels}
    loose: dict[Hashable, str | None] = {}
    for label, key in zip(labels, _loose_keys(labels), strict=True):
        loose[key] = None if key in loose else label
    spelled = [
        exact.get(text) or (None if not text or text in marks else exact.get(name_key(text)) or loose.get(key) or text)
        for text, key in zip(texts, _loose_keys(texts), strict=True)
    ]
    return pd.Series(pd.array(spelled, dtype="str").take(column.codes))


def _loose_keys(labels: list[str]) -> list[Hashable]:
    numbers = read_numbers(pa.array(labels, TEXT), ".")
    plain = [abs(number) < 1e15 and not numbers.symbols for number in numbers.values]
    return [
        number if is_plain else label_key(label)
        for label, number, is_plain in zip(labels, numbers.values.tolist(), plain, strict=True)
    ]
