"""One sheet of an xlsx workbook as a grid of cells, spelled as the spreadsheet would show them, unrounded."""

import datetime
import io
import re
import warnings
import zipfile
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import pyarrow.compute as pc

from knn_core.errors import InputError
from knn_core.parallel import report
from knn_core.reading.cells import Cells, as_numpy, emptied
from knn_core.reading.grid import MAX_LINES, Grid, GridBuilder, check_size
from knn_core.reading.numbers import decimal_shown
from knn_core.reading.wording import listed, quoted
from knn_core.table import Doubt

MAX_WORKBOOK_BYTES = 200 * 1024 * 1024  # unpacked
MAX_WORKBOOK_CELLS = 20_000_000  # counting the empty ones to the left of each row's last

_NUMBER = "\x01"  # marks the text of a number cell until the decimal mark is known; XML cannot hold this character
_STREAMED = re.compile(r"xl/(worksheets/[^/]*|sharedStrings)\.xml")
_UNREAD = re.compile(r"xl/(media/|embeddings/|pivotCache/|calcChain)")
_UNCALCULATED = re.compile(rb"</f>(<v ?/>|<v></v>)?</c>")
_NOT_A_WORKBOOK = "This file is a zip archive or a damaged workbook. Save the table as CSV or xlsx."

warnings.filterwarnings("ignore", module="openpyxl")  # they quote cells, and nothing of an upload may reach a log


def read_workbook(data: bytes, sheet: str | None, decimal: str | None) -> tuple[Grid, str, tuple[str, ...]]:
    """The grid, the name of its sheet, and the names of all sheets."""
    import openpyxl  # slow to import, and most files are text

    try:
        doubts = _inspect(data)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        sheets = {each.title: each for each in book.worksheets}
        if sheet is not None and sheet not in sheets:
            raise InputError(f"This workbook has no sheet {quoted(sheet)}. Its sheets are {listed(list(sheets))}.")
        heights = {name: each.max_row or MAX_LINES for name, each in sheets.items()}
        for each in sheets.values():
            each.reset_dimensions()  # the size that a sheet declares is often wrong, and would cut rows off
        sheet = _likeliest(sheets) if sheet is None else sheet
        rows = sheets[sheet].iter_rows()
    except InputError:
        raise
    except Exception as error:  # openpyxl raises whatever a damaged file trips over
        raise InputError(_NOT_A_WORKBOOK) from error
    grid = _collect(rows, heights[sheet])
    grid.doubts += doubts
    _spell_numbers(grid, decimal)
    return grid, sheet, tuple(sheets)


def _inspect(data: bytes) -> list[Doubt]:
    """Refuse a workbook that unpacks to too much. Parts that are loaded whole cost many times their size."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    parts = [part for part in archive.infolist() if not _UNREAD.match(part.filename)]
    loaded = sum(part.file_size for part in parts if not _STREAMED.fullmatch(part.filename))
    if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES or loaded > MAX_WORKBOOK_BYTES // 20:
        raise InputError(
            f"This workbook unpacks to more than the limit: {MAX_WORKBOOK_BYTES >> 20} MB, of which "
            f"{MAX_WORKBOOK_BYTES // 20 >> 20} MB may be formatting. Save the sheet as CSV."
        )
    if any(_UNCALCULATED.search(archive.open(part).read(1 << 20)) for part in parts if "sheets/" in part.filename):
        return [Doubt("Some formulas in this workbook have no saved result and read as blank. Open it and save it.")]
    return []


def _likeliest(sheets: dict[str, Any]) -> str:
    """The first visible sheet that holds a fair share of cells, and so is no cover page."""
    visible = [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"] or list(sheets)
    sizes = {}
    for name in visible[:50]:
        counts = [len(row) - row.count(None) for row in islice(sheets[name].iter_rows(values_only=True), 100)]
        sizes[name] = sum(count if count > 1 else count / 4 for count in counts)
    return next(name for name, size in sizes.items() if size >= max(sizes.values()) / 3)


def _collect(rows: Any, height: int) -> Grid:
    builder, line, seen, last_filled = GridBuilder(), 0, 0, 0
    while batch := _next_rows(rows):
        for length, row in batch:
            line, seen = line + 1, seen + length
            if row:
                for skipped in range(last_filled + 1, line):
                    builder.add(skipped, [])
                builder.add(last_filled := line, row)
        check_size(line, 0, MAX_LINES)
        if seen > MAX_WORKBOOK_CELLS:
            raise InputError(f"This sheet spans more than the limit of {MAX_WORKBOOK_CELLS:,} cells. Save it as CSV.")
        report(min(line / height, 1))
    grid = builder.grid()
    grid.counts[:] = len(grid.columns)
    return grid


def _next_rows(rows: Any) -> list[tuple[int, list[str]]]:
    """The next few rows: how many cells each spans, and their text up to the last filled one."""
    batch = []
    try:
        for cells in islice(rows, 100):
            row = ["" if cell.value is None else _text(cell) for cell in cells]
            while row and not row[-1]:
                row.pop()
            batch.append((len(cells), row))
    except Exception as error:  # as in read_workbook
        raise InputError(_NOT_A_WORKBOOK) from error
    return batch


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return re.sub(r"_x(00[01][0-9A-F])_", _control_character, value) if "_x00" in value else value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if not isinstance(value, int | float):
        return str(value)
    percent, digits = _format_of(cell.number_format)
    if percent:
        return f"{_NUMBER}{value * 100:.15g}%"
    return _NUMBER + repr(value).removesuffix(".0").zfill(digits)


def _control_character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)).replace(_NUMBER, "")


@lru_cache(256)
def _format_of(number_format: str) -> tuple[bool, int]:
    """Whether a format shows a percentage, and how many digits it pads a code such as 007 to."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format), len(number_format) * (set(number_format) == {"0"})


def _spell_numbers(grid: Grid, asked: str | None) -> None:
    """Give number cells the decimal mark of the numbers typed as text around them, so that one rule reads both."""
    stored = [as_numpy(pc.starts_with(column, _NUMBER)) for column in grid.columns]
    shown = [decimal_shown(emptied(column, mask)) for column, mask in zip(grid.columns, stored, strict=True)]
    grid.decimal = asked or ("," if shown.count(",") > shown.count(".") else ".")
    grid.columns = [
        _respelled(column, mask, asked or mark or grid.decimal)
        for column, mask, mark in zip(grid.columns, stored, shown, strict=True)
    ]


def _respelled(column: Cells, stored: np.ndarray, decimal: str) -> Cells:
    return pc.if_else(stored, pc.replace_substring(pc.utf8_ltrim(column, _NUMBER), ".", decimal), column)
