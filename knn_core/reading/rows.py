"""Which rows of a grid are data, and why each of the others is not."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.errors import InputError
from knn_core.reading.cells import TEXT, Mask, Positions, as_numpy, filled, matching, trimmed
from knn_core.reading.grid import Grid, pick
from knn_core.reading.header import COMMENT, RULE, Head
from knn_core.reading.numbers import is_blank, read_numbers
from knn_core.reading.shapes import TYPED, fits_and_misfits, shapes_of_rows
from knn_core.table import LeftOut

MOST_ODD_CELLS = 200_000  # rows that hold more than this between them are no oddity: they are what the data is like
NOTE = re.compile(
    r"(sources?|notes?|legend|exported|generated|printed|total)\b.*[: ]|(copyright|©|page \d|end of|\*+ ?\w)"
    r"|\(?\d[\d,]* (rows?|records?)\b|total$",
    re.IGNORECASE,
)
UNIT = re.compile(r"[(\[].*[)\]]|%|°.?|units?|[kmcµ]?[gms]|km/h|m/s|ml|years?|days?|usd|eur|[$€£]", re.IGNORECASE)
TOTAL = r"(?:(?:grand |sub-? ?)?total(?:s|e|es)?|summe|gesamt|totaal|итого|合计|合計)"
SUMMARY = rf"(?i)^\s*(?:{TOTAL}|sum|average|avg|mean|median|count|min|max|std)\s*(?:\(.*\))?:?\s*$"


@dataclass
class Body:
    rows: Positions  # the grid's rows that are data
    damaged: Mask  # for each of them, whether its cells do not line up with the columns
    short: Mask  # whether it stops early, with cells that fit their columns
    left_out: list[LeftOut]


def find_body(grid: Grid, head: Head, counts: Positions, keep_notes: bool, keep_empty: bool) -> Body:
    """`counts` are the grid's `filled_counts`. With `keep_empty`, a row of empty cells amid the data is a row."""
    kept, left_out = np.ones(len(grid), bool), []

    def leave_out(reason: str, positions: Positions) -> None:
        if len(positions := positions[kept[positions]]):
            kept[positions] = False
            left_out.append(LeftOut(reason, grid.lines[positions]))

    if head.header is not None:
        kept[head.header] = False
    leave_out("above the table", np.flatnonzero(counts[: head.start]))
    repeats = _repeated_headers(grid, head, np.flatnonzero(kept & (counts > 0)))
    leave_out("the header again", repeats)
    if not keep_notes:
        leave_out("units or a ruled line below the header", _below_header(grid, head, kept & (counts > 0)))
        leave_out("a note or a title", _notes(grid, head, kept & (counts == 1), counts, repeats))
        leave_out("below the table", _footer(grid, head, kept & (counts > 0), counts))
        leave_out("a total or summary", _summaries(grid, head, np.flatnonzero(kept & (counts > 0))))
    leave_out("empty", _empty_rows(grid, head, kept, counts, keep_empty))
    rows = np.flatnonzero(kept)
    if not len(rows):
        raise InputError("This file has column names but no rows of data below them.")
    damaged, short = _misaligned(grid, head, rows)
    return Body(rows, damaged, short, left_out)


def _few(grid: Grid, positions: Positions) -> Positions:
    return positions if len(positions) * len(grid.columns) <= MOST_ODD_CELLS else positions[-20:]


def _repeated_headers(grid: Grid, head: Head, positions: Positions) -> Positions:
    names = [] if head.header is None else grid.rows(np.array([head.header]))[0]
    if not any(re.search(r"[^\W\d]", name) for name in names) or (head.width == 1 and head.usual[0] not in TYPED):
        return positions[:0]
    for column, name in zip(grid.columns, names, strict=True):
        if name and len(positions):
            cells = trimmed(pick(column, positions))
            alike = as_numpy(pc.binary_length(cells)) == len(name.encode())
            positions = positions[alike][as_numpy(pc.equal(pc.ascii_lower(cells.filter(alike)), pc.ascii_lower(name)))]
    return positions


def _below_header(grid: Grid, head: Head, candidates: Mask) -> Positions:
    """Ruled lines, and up to three rows without one number where the numbers go: units, types or second names."""
    positions, found = np.flatnonzero(candidates)[:4], []
    rows = grid.rows(positions)
    for position, row, shapes in zip(positions[:-1], rows, shapes_of_rows(rows), strict=False):
        fits, misfits = fits_and_misfits(shapes, head.usual)
        units = [cell for cell, usual in zip(row, head.usual, strict=True) if usual in TYPED and UNIT.fullmatch(cell)]
        ruled = all(RULE.fullmatch(cell) for cell in row if cell)
        if head.header is None or not (ruled or (not fits and (misfits > 1 or units))):
            break
        found.append(position)
    return np.array(found, np.int64)


def _notes(grid: Grid, head: Head, lone: Mask, counts: Positions, repeats: Positions) -> Positions:
    """Rows of one cell that is plainly no value of its column."""
    positions, found = _few(grid, np.flatnonzero(lone)), []
    filled_rows = np.flatnonzero(counts)
    titles = set(filled_rows[np.searchsorted(filled_rows, repeats) - 1].tolist())
    if head.width == 1:
        positions = positions[-3:]
    rows = grid.rows(positions)
    for position, row, shapes in zip(positions, rows, shapes_of_rows(rows), strict=True):
        column = next(index for index, cell in enumerate(row) if cell)
        cell, typed, alone = row[column], head.usual[column] in TYPED, grid.counts[position] < head.width
        marked = COMMENT.match(cell) or NOTE.match(cell) or RULE.fullmatch(cell)
        if head.width == 1:
            is_note = cell.startswith("```") or (typed and NOTE.match(cell))
        elif shapes[column] != "word":
            is_note = alone and marked
        else:
            words = len(cell.split())
            is_note = position in titles or marked or (typed and (alone or words > 2)) or (alone and words > 3)
        if is_note:
            found.append(position)
    return np.array(found, np.int64)


def _footer(grid: Grid, head: Head, candidates: Mask, counts: Positions) -> Positions:
    """The last few rows, if an empty line sets them off and none of them looks like data."""
    positions = np.flatnonzero(candidates)
    gaps = np.flatnonzero(np.diff(np.cumsum(counts == 0)[positions])) + 1
    start = len(positions)
    for gap in gaps[::-1]:
        block = positions[gap:start]
        if len(positions) - gap > min(30, gap) or head.width == 1:
            break
        rows = grid.rows(block)
        if not all(map(_is_remark, rows, shapes_of_rows(rows), grid.counts[block], [head] * len(rows))):
            break
        start = gap
    return positions[start:]


def _is_remark(row: list[str], shapes: list[str], count: int, head: Head) -> bool:
    fits, misfits = fits_and_misfits(shapes, head.usual)
    cells = [cell for cell in row if cell]
    sparse = len(cells) <= head.width / 2 or count < head.width
    if "word" not in shapes:
        return False
    return cells[0].endswith(":") or (
        sparse and (misfits > fits or count < head.width / 2 or (not fits and " " in cells[0]))
    )


def _summaries(grid: Grid, head: Head, positions: Positions) -> Positions:
    """Rows such as "Total" or "Average". Those words can be labels too, so the rest of the row must agree."""
    found: set[int] = set()
    if len(positions) < 3 or head.width == 1:
        return positions[:0]
    words = [index for index, usual in enumerate(head.usual) if usual == "word"]
    last = grid.rows(positions[-1:])[0]
    for index in sorted({0, 1, *words[:1], next(index for index, cell in enumerate(last) if cell)}):
        searched = positions if index in (0, *words[:1]) else positions[-20:]
        hits = _few(grid, searched[matching(pick(grid.columns[index], searched), SUMMARY)])
        rows = grid.rows(hits)
        labels = [row[index].lower() for row in rows]
        for position, row, label, shapes in zip(hits, rows, labels, shapes_of_rows(rows), strict=True):
            total = re.match(TOTAL, label) is not None
            closing = position >= positions[-min(6, len(positions) - 2)] and labels.count(label) == 1
            others = [row[other] for other in words if other != index]
            unlabelled = bool(others) and is_blank(pa.array(others, TEXT)).all()
            if "number" in shapes and (
                (head.usual[index] in TYPED and (total or closing))
                or (unlabelled and (total or (closing and len(others) > 1)))
                or (total and position == positions[-1] and closing and not any(others))
                or (closing and _adds_up(grid, head, positions[positions < position], row))
            ):
                found.add(position)
    if words and not any(last[index] for index in words) and _adds_up(grid, head, positions[:-1], last, least=2):
        found.add(positions[-1])
    return np.array(sorted(found), np.int64)


def _adds_up(grid: Grid, head: Head, above: Positions, row: list[str], least: int = 1) -> bool:
    """Whether most of a row's numbers, and at least `least`, are the sums of the columns above."""
    agreements = []
    for column, usual, cell in list(zip(grid.columns, head.usual, row, strict=True))[:20]:
        if usual == "number" and cell:
            cells = trimmed(pa.chunked_array([pa.array([cell], TEXT), *pa.chunked_array(pick(column, above)).chunks]))
            values = read_numbers(cells, ".").values / len(cells)  # so that their sum cannot overflow
            agreements.append(np.count_nonzero(values) > 2 and np.isclose(np.nansum(values[1:]), values[0], 1e-4, 0))
    return bool(sum(agreements) >= max(least, len(agreements) / 2))


def _empty_rows(grid: Grid, head: Head, kept: Mask, counts: Positions, keep_empty: bool) -> Positions:
    empty, data = counts == 0, np.flatnonzero(kept & (counts > 0))
    amid = np.zeros(len(grid), bool)
    if len(data):
        amid[head.start : data[-1]] = True
    if head.width == 1:
        # In one column an empty line is an empty cell, unless every row has one after it.
        spaced = len(data) > 2 and np.diff(data).min() > 1
        below = np.arange(len(grid)) >= head.start
        return np.flatnonzero(empty & ~(amid & ~spaced) & ~(below & _quoted_empty(grid)))
    return np.flatnonzero(empty & ~(amid & keep_empty & (grid.counts >= head.width)))


def _quoted_empty(grid: Grid) -> Mask:
    """A line of just "" is how programs write the empty cell of a single column."""
    return (grid.counts == 1) & ~filled(grid.columns[0])


def _misaligned(grid: Grid, head: Head, rows: Positions) -> tuple[Mask, Mask]:
    """Rows with a cell too many, or too few and out of place; and rows that merely stop early."""
    damaged = np.zeros(len(rows), bool)
    long = np.flatnonzero(grid.counts[rows] > head.width)
    for column in grid.columns[head.width :]:
        damaged[long] |= filled(trimmed(pick(column, rows[long])))
    short = (grid.counts[rows] < head.width) & (head.width > 1)
    suspects = np.flatnonzero(short)[: MOST_ODD_CELLS // len(grid.columns)]
    words = [index for index, usual in enumerate(head.usual) if usual == "word"]
    labelled = rows[~short][:300]
    labels = {index: set(trimmed(pick(grid.columns[index], labelled)).to_pylist()) for index in words if len(suspects)}
    cells = grid.rows(rows[suspects])
    for suspect, row, shapes in zip(suspects, cells, shapes_of_rows(cells), strict=True):
        end = max(grid.counts[rows[suspect]] - 1, 0)
        shifted = row[end] and row[end] in labels.get(head.width - 1, ()) and row[end] not in labels.get(end, ())
        damaged[suspect] = shifted or fits_and_misfits(shapes, head.usual)[1] > 0
    return damaged, short & ~damaged
