"""`read_table`: the steps of reading, in order."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from knn_core.base.errors import InputError
from knn_core.base.limits import LARGE_CELLS, MAX_FILE_BYTES
from knn_core.base.parallel import portion
from knn_core.reading.account import column_changes, column_doubts, column_remarks, file_remarks, row_account
from knn_core.reading.basics.cells import emptied, packed
from knn_core.reading.basics.choices import check_choices
from knn_core.reading.basics.style import Style
from knn_core.reading.basics.wording import quoted
from knn_core.reading.formats.opening import read_grid
from knn_core.reading.frames import by_name
from knn_core.reading.layout.finding import Layout, lay_out
from knn_core.reading.table import Original, Table
from knn_core.reading.values.conventions import read_columns
from knn_core.reading.values.records import RawColumn, Reading
from knn_core.reading.values.times import NOTATIONS
from knn_core.table import Options, name_key

Switch = bool | Mapping[str, bool] | None  # for all columns, or for those that it names


def read_table(
    source: str | os.PathLike[str] | bytes,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    header_line: int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    missing: Iterable[str] | None = None,
    keep_notes: bool = False,
    kinds: Mapping[str, str] | None = None,
    blank_codes: Switch = None,
    merge_labels: Switch = None,
    like: Table | None = None,
) -> Table:
    """Read a table from a path or from bytes: CSV and other text, xlsx, xls, ods, Parquet, ARFF or Orange's tab.

    A keyword left out is guessed, and `table.options` holds the guess. `header_line` counts from 1, and 0 means no
    header. `missing` lists the marks that are blank. `keep_notes` keeps rows that look like notes, units or totals.
    `kinds` sets the kind of the columns that it names. `blank_codes=False` keeps codes such as -999 as values, and
    `merge_labels` says whether spellings that differ by case are one label; each may also map names to True or False.
    For a file of rows to predict, `like` is the training table: it settles what this file leaves open.
    """
    marks = None if missing is None else (missing,) if isinstance(missing, str) else tuple(map(str, missing))
    asked = Options(encoding, separator, sheet, header_line, decimal, date_order, marks, keep_notes)
    check_choices(asked, kinds or {})
    with portion(0, 0.6):
        grid = read_grid(_load(source), asked, like)
    found = grid.found
    asked = replace(
        asked,
        encoding=found.encoding,
        separator=found.separator,
        sheet=found.sheet,
        date_order=date_order or found.date_order,
    )
    with portion(0.6, 0.7):
        layout = lay_out(grid, asked, like)
    implied, sheets = grid.decimal or ("." if asked.separator == "," else None), grid.sheets
    del grid
    sources = _sources(
        layout, kinds or {}, False if marks == () and blank_codes is None else blank_codes, merge_labels, like
    )
    with portion(0.7, 1):
        columns, conventions = read_columns(sources, asked, implied, like.options if like else Options())
    readings = dict(zip(layout.cells, columns, strict=True))
    _check_kinds(readings, sources)
    options = replace(
        asked,
        header_line=layout.header_line,
        decimal=conventions.used.decimal,
        date_order=conventions.used.date_order if date_order or any(each.dates for each in columns) else None,
        missing=conventions.used.missing,
    )
    row_remarks, doubts = row_account(layout.body, layout.lines, len(readings))
    for name, reading in readings.items():
        doubts += column_doubts(name, layout.cells[name], reading, layout.lines, conventions)
    changes = column_changes(readings, sources)
    remarks = (*file_remarks(options, sheets), *row_remarks, *layout.remarks, *column_remarks(readings))
    table = Table(
        stored={name: reading.stored for name, reading in readings.items()},
        kinds={name: reading.kind for name, reading in readings.items()},
        lines=layout.lines,
        has_header=layout.given is not None,
        remarks=(*(change.text for change in changes), *remarks),
        changes=tuple(changes),
        doubts=(*layout.doubts, *doubts),
        left_out=tuple(layout.body.left_out),
        damaged=tuple(np.flatnonzero(layout.body.damaged).tolist()),
        options=options,
        settled=conventions.settled,
        sheets=sheets,
        target=layout.target,
        originals={
            name: _original(layout, name, source, readings[name])
            for name, source in zip(readings, sources, strict=True)
        },
        style=_style(layout, readings, options),
    )
    del layout, sources
    pa.default_memory_pool().release_unused()
    return table


def _load(source: str | os.PathLike[str] | bytes) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        data = bytes(source)
    else:
        try:
            with open(os.fspath(source), "rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
        except (OSError, TypeError, ValueError) as error:
            reason = getattr(error, "strerror", None) or "give the path of a file, or its bytes"
            raise InputError(f"Cannot open {quoted(source)}: {reason}.") from error
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"This file is larger than {MAX_FILE_BYTES >> 20} MB, which is the limit. Use a sample of it.")
    if not data:
        raise InputError("This file is empty.")
    return data


def _sources(
    layout: Layout, kinds: Mapping[str, str], blank_codes: Switch, merge_labels: Switch, like: Table | None
) -> list[RawColumn]:
    names = list(layout.cells)
    chosen = layout.kinds | by_name(kinds, names)
    blank, merge = _switches("blank_codes", blank_codes, names), _switches("merge_labels", merge_labels, names)
    known = (
        {name_key(name): name for name in like.kinds if like.stored[name].dtype.kind in "iufM"}
        if like and layout.given
        else {}
    )
    sources = []
    for position, (name, cells) in enumerate(layout.cells.items()):
        training = like.spelling(known[name_key(name)]) if like and name_key(name) in known else None
        sources.append(
            RawColumn(
                emptied(cells, layout.body.damaged),
                None if layout.given is None else layout.given[position],
                chosen.get(name),
                first=position == 0,
                spare=len(names) > 2,
                blank_codes=blank.get(name, True),
                merge_labels=merge.get(name, False if name in layout.kinds else None),
                training=training,
                narrow=len(names) * len(cells) > LARGE_CELLS,
            )
        )
    return sources


def _switches(keyword: str, given: Switch, names: list[str]) -> dict[str, bool]:
    chosen = (
        {} if given is None else by_name(given, names) if isinstance(given, Mapping) else dict.fromkeys(names, given)
    )
    if not all(isinstance(each, bool) for each in chosen.values()):
        raise InputError(f"{keyword} must be True or False, or map column names to those.")
    return chosen


def _check_kinds(readings: dict[str, Reading], sources: list[RawColumn]) -> None:
    for (name, reading), source in zip(readings.items(), sources, strict=True):
        if source.kind and reading.unreadable is not None and reading.unreadable.any() and reading.values.isna().all():
            example = source.cells[int(reading.unreadable.argmax())].as_py()
            raise InputError(
                f"{quoted(name)} cannot be read as {source.kind}s: it holds cells such as {quoted(example)}."
            )


def _original(layout: Layout, name: str, source: RawColumn, reading: Reading) -> Original:
    cells = packed(layout.cells[name]) if layout.body.damaged.any() else reading.cells  # those rows were read as empty
    return Original(
        cells, reading.numbers.unit if reading.numbers else "", reading.codes if source.blank_codes else None
    )


def _style(layout: Layout, readings: dict[str, Reading], options: Options) -> Style:
    dated = {name: each for name, each in readings.items() if each.dates and each.values.count()}
    return Style(
        options.separator,
        options.decimal,
        headings=layout.headings,
        dates={name: (each.dates.order, each.values.max().year) for name, each in dated.items() if each.dates},
        times={
            name: each.numbers.unit
            for name, each in readings.items()
            if each.numbers and each.numbers.unit in NOTATIONS
        },
        formats=layout.formats,
    )
