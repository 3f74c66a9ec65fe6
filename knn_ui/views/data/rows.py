"""The rows as they were read, and the lines that were not."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from knn_core import InputError
from knn_core.reading.table import Table
from knn_core.tables.columns import label_text
from knn_core.tables.overview import left_out_lines
from knn_core.tables.problem import Problem
from knn_ui.html import glyphs, tables
from knn_ui.html.markup import Html, join, tag
from knn_ui.state.workspace import Workspace
from knn_ui.views import blocks
from knn_ui.views.paging import place_in
from knn_ui.views.panel import panel

PAGE = 50
BLANK = tag("span.knn-blank", "blank")


def shown(value: Any) -> str:
    return BLANK if pd.isna(value) else f"{value:.12g}" if isinstance(value, float) else label_text(value)


def images(problem: Problem | None, frame: pd.DataFrame) -> list[Html]:
    """For each of these rows of the table, with a target or not, a cell with its image or nothing."""
    if problem is None or problem.pixels is None:
        return [join()] * len(frame)
    raw = np.zeros((len(frame), len(problem.columns)))
    raw[:, problem.pixels.columns] = frame[list(problem.pixel_names)].to_numpy(float, na_value=np.nan)
    return glyphs.cells(problem.pixels, raw)


def grid(table: Table, problem: Problem | None, window: range) -> Html:
    """Pixels come last, as the image shows them all."""
    rows, pixels = table.rows(slice(window.start, window.stop)), set(problem.pixel_names if problem else ())
    frame = rows[sorted(rows.columns, key=pixels.__contains__)[: tables.MOST_COLUMNS]]
    numeric, heads = [dtype.kind in "iuf" for dtype in frame.dtypes], ["Line", *["Image"] * bool(pixels)]
    cells = zip(table.lines[window].tolist(), images(problem, rows), frame.itertuples(False, None), strict=True)
    lines = (
        tag("tr", tag("td.knn-quiet", line), image, map(tables.cell, map(shown, values), numeric))
        for line, image, values in cells
    )
    right = (j for j, is_number in enumerate(numeric, len(heads)) if is_number)
    return tables.table("The rows", [*heads, *frame.columns], lines, window.start, right=right)


def preview(workspace: Workspace) -> None:
    table, problem = workspace.study.edited_table, None
    with suppress(InputError):  # the rows can be read even if nothing can be learned from them
        problem = workspace.study.problem
    place, total = place_in("preview", id(table)), table.height
    window = place.window(total, PAGE)
    foot = tag("div.knn-foot", tables.more_columns(len(table.kinds)), tables.pager(window, total, PAGE, "rows"))
    panel("preview", join(grid(table, problem, window), foot), place.handlers)


def left_out(workspace: Workspace) -> None:
    problem = workspace.study.base
    runs, place = left_out_lines(workspace.study.table, problem), place_in("left_out", id(problem))
    if runs.empty:
        blocks.write(blocks.note("good", "No line was left out. Rows with blanks are kept."))
        return
    window = place.window(len(runs), PAGE)
    lines = (
        tag(
            "tr", tag("td", f"{first}–{last}" if last > first else first), tag("td.wide", f"{why[0].upper()}{why[1:]}.")
        )
        for first, last, why in runs.iloc[window.start : window.stop].itertuples(index=False, name=None)
    )
    table = tables.table("Left-out lines", ["Line", "Why it was left out"], lines, window.start)
    panel("left_out", join(table, tables.pager(window, len(runs), PAGE, "entries")), place.handlers)
