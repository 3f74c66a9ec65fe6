"""Tables as files that open safely and correctly in a spreadsheet, written as the file that they came from was."""

import codecs
import io
from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.base.errors import InputError
from knn_core.base.parallel import report
from knn_core.reading.basics.cells import TEXT, Cells, as_cells, as_numpy, matching
from knn_core.reading.basics.style import Style
from knn_core.reading.text.formulas import guarded
from knn_core.reading.values.numbers import decimal_shown
from knn_core.tables.blocks import Blocks
from knn_core.tables.stored import Stored, stored_cells

MAX_XLSX_CELLS = 2_000_000  # a workbook is built in memory, at a few hundred bytes a cell
LONGEST_XLSX_CELL = 32_767


def to_csv(frame: pd.DataFrame | Blocks) -> bytes:
    """UTF-8 with the byte-order mark that Excel needs. Text that would run as a formula gets an apostrophe first."""
    blocks, file = Blocks.of(frame), io.BytesIO()
    style, width = Style.of(blocks.head), blocks.head.shape[1]
    separator = _separator(style)
    file.write(codecs.BOM_UTF8)
    file.write(separator.join(_field(_headings(blocks.head, style), separator, width).to_pylist()).encode() + b"\n")
    for block in blocks:
        columns = [_column(values, style, width) for _, values in block.items()]
        lines = pc.binary_join_element_wise(*columns, separator).to_pylist()
        file.write("\n".join(lines).encode() + b"\n")
    return file.getvalue()


def guarded_cells(frame: pd.DataFrame | Blocks) -> int:
    """How many cells, headings included, get an apostrophe from `to_csv`."""
    blocks = Blocks.of(frame)
    style = Style.of(blocks.head)
    texts = (as_cells(each.astype("str")) for block in blocks for _, each in block.items() if not _is_numeric(each))
    return sum(
        int(as_numpy(pc.not_equal(cells, guarded(cells, _separator(style)))).sum())
        for cells in chain([_headings(blocks.head, style)], texts)
    )


def _separator(style: Style) -> str:
    """The file's own, if a spreadsheet knows it."""
    if style.separator in (",", ";", "\t", "|"):
        return str(style.separator)
    return ";" if style.decimal == "," else ","


def _headings(frame: pd.DataFrame, style: Style) -> Cells:
    return pa.array([style.headings.get(str(name), str(name)) for name in frame.columns], TEXT)


def _is_numeric(values: pd.Series) -> bool:
    return values.infer_objects().dtype.kind in "iuf"


def _column(values: pd.Series, style: Style, width: int) -> Cells:
    if not _is_numeric(values):
        return _field(as_cells(values.astype("str")), _separator(style), width)
    cells = pa.array(values.infer_objects(), from_pandas=True).cast(TEXT).fill_null("")
    return _quoted(pc.replace_substring(cells, ".", ",") if style.decimal == "," else cells, _separator(style), width)


def _field(cells: Cells, separator: str, width: int) -> Cells:
    return _quoted(guarded(cells, separator), separator, width)


def _quoted(cells: Cells, separator: str, width: int) -> Cells:
    """Quotes only where they are needed. In a single column, any separator or an empty line would be misread."""
    needy = matching(cells, rf'[{separator}"\r\n]' + (r"|[,;|\t ]|^$" if width == 1 else ""))
    if not needy.any():
        return cells
    return pc.if_else(needy, pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', ""), cells)


def to_xlsx(frame: pd.DataFrame, decimal: str | None = None, sheets: Mapping[str, pd.DataFrame] | None = None) -> bytes:
    """A workbook made in memory: the frame as the sheet "Data", then any further `sheets` by name.

    Numbers, percents, dates, times and TRUE are stored as such. Other text is stored as text, which never runs.
    `decimal` is the decimal mark of text, by default the file's. With neither, a cell such as 1,234 stays text.
    """
    import xlsxwriter  # slow to import, and most downloads are CSV

    if frame.size + sum(each.size for each in (sheets or {}).values()) > MAX_XLSX_CELLS:
        raise InputError(f"An xlsx download holds at most {MAX_XLSX_CELLS:,} cells. Download CSV instead.")
    file = io.BytesIO()
    book = xlsxwriter.Workbook(file, {"in_memory": True, "remove_timezone": True})
    for name, each, mark in [("Data", frame, decimal), *((name, each, None) for name, each in (sheets or {}).items())]:
        try:
            sheet = book.add_worksheet(name)
        except xlsxwriter.exceptions.XlsxWriterException as error:
            raise InputError(f"A sheet cannot be named {name!r}. {error}") from error
        _fill(book, sheet, each, mark)
    book.close()
    return file.getvalue()


def _fill(book: Any, sheet: Any, frame: pd.DataFrame, decimal: str | None) -> None:
    style, bold = Style.of(frame), book.add_format({"bold": True})
    decimal = decimal or style.decimal or _decimal_mark(frame)
    for column, (heading, (_, values)) in enumerate(
        zip(_headings(frame, style).to_pylist(), frame.items(), strict=True)
    ):
        report(column / frame.shape[1])
        cells = stored_cells(values, style, decimal)
        looks = {each: book.add_format({"num_format": each}) if each else None for each in {each for _, each in cells}}
        _write(sheet, 0, column, heading, bold)
        for row, (value, number_format) in enumerate(cells, 1):
            _write(sheet, row, column, value, looks[number_format])
        sheet.set_column(column, column, _width(heading, cells))
    sheet.freeze_panes(1, 0)


def _decimal_mark(frame: pd.DataFrame) -> str | None:
    shown = [decimal_shown(as_cells(values.astype("str"))) for _, values in frame.items() if values.dtype.kind == "O"]
    return max(".,", key=shown.count) if any(shown) else None


def _width(heading: str, cells: list[Stored]) -> int:
    """Too narrow a column shows a date as ####."""
    texts = [value if isinstance(value, str) else shown.partition(";")[0] + "  " for value, shown in cells[:100]]
    return int(np.clip(max(map(len, [heading, *texts])) + 2, 11, 60))


class _EveryDigit(float):
    """XlsxWriter rounds to 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0")


def _write(sheet: Any, row: int, column: int, value: float | bool | str, look: Any) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, float):
        sheet.write_number(row, column, _EveryDigit(value), look)
    elif len(value) > LONGEST_XLSX_CELL:
        raise InputError(f"Row {row + 1} has a cell too long for a workbook. Download CSV instead.")
    elif value.startswith("<r>") and value.endswith("</r>"):  # XlsxWriter would take this for its own markup
        sheet.write_rich_string(row, column, value[:1], value[1:2], value[2:], *filter(None, [look]))
    elif value:
        sheet.write_string(row, column, value, look)
