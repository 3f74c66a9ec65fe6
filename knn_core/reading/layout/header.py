"""Where a grid's table begins: its header, if it has one, and how many columns it spans."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

import numpy as np

from knn_core.base.errors import InputError
from knn_core.reading.basics.cells import Positions
from knn_core.reading.basics.grid import Grid, pick
from knn_core.reading.table import Table
from knn_core.reading.text.separator import OPENING_LINES, long_comment
from knn_core.reading.values.shapes import TYPED, fits_and_misfits, shapes_of_rows, usual_shapes
from knn_core.table import Doubt, name_key

SAMPLE_ROWS = 300
SAMPLE_CELLS = 10_000
COMMENT = re.compile(r"#[ #]|// |% |```|sep=|@(relation|attribute|data|inputs|outputs)\b", re.IGNORECASE)
RULE = re.compile(r":?[-=_+]{2,}:?|:-+:?|-+:")


@dataclass
class Head:
    header: int | None  # the header's position in the grid
    start: int  # the position of the first row that may be data
    width: int
    usual: list[str]  # the usual shape of each column of the grid
    doubts: list[Doubt] = field(default_factory=list)

    @property
    def first_column(self) -> int:
        """A table in a sheet may stand to the right of empty columns."""
        return next((at for at, shape in enumerate(self.usual) if shape != "blank"), 0)


class Sample:
    """The first rows of a grid that are not empty, with the shapes of their cells."""

    def __init__(self, grid: Grid, positions: Positions) -> None:
        self.positions = positions[: max(min(SAMPLE_ROWS, SAMPLE_CELLS // len(grid.columns)), 20)]
        self.lines = grid.lines[self.positions].tolist()
        self.counts = grid.counts[self.positions].tolist()
        self.rows = grid.rows(self.positions)
        self.shapes = shapes_of_rows(self.rows)
        self.filled = [sum(map(bool, row)) for row in self.rows]
        # Titles, comments and the header come first, so the later rows show best what data looks like.
        later = [i for i in range(len(self.rows)) if self.filled[i] > 1] or list(range(len(self.rows)))
        later = self._main_block(later)
        votes = Counter({self.counts[later[0]]: self.counts[later[0]]})
        later = later[max((len(later) + 1) // 3, self._wordy_start(later)) :]
        for i in later:
            votes[self.counts[i]] += self.counts[i]
        self.width = max((self.counts[i] for i in later), key=lambda count: (votes[count], count))
        self.body = [i for i in later if self.counts[i] == self.width]
        self.typical = float(np.median([self.filled[i] for i in self.body]))
        self.usual = usual_shapes([self.shapes[i] for i in self.body])

    def _wordy_start(self, rows: list[int]) -> int:
        """How many rows of names and captions come before the first with several numbers or dates, if just a few do."""
        typed = [sum(shape in TYPED for shape in self.shapes[i]) for i in rows[:4]]
        first = next((at for at, count in enumerate(typed) if count), 0)
        return first if typed[first] > 1 else 0

    def _main_block(self, rows: list[int]) -> list[int]:
        """The rows of the run between empty lines that holds most of them, if one does."""
        block_of = (self.positions - np.arange(len(self.positions))).tolist()
        block, size = Counter(block_of[i] for i in rows).most_common(1)[0]
        return [i for i in rows if block_of[i] == block] if size > max(len(rows) / 2, 3) else rows

    def follows_gap(self, i: int) -> bool:
        return bool(self.positions[i] > self.positions[i - 1] + 1)

    def is_full(self, i: int) -> bool:
        """Whether a row is wide enough to be the header or data, and is no comment or ruled line."""
        row = self.rows[i]
        if all(RULE.fullmatch(cell) for cell in row if cell) or row[0].startswith("```"):
            return False
        if COMMENT.match(row[0]):  # but NumPy writes its header as "# x,y", and "# of rooms" is a name
            fitting = self.counts[i] == self.width and self.filled[i] >= self.typical
            return fitting and row[0].startswith(("#", "%")) and ":" not in row[0]
        return self.filled[i] > self.typical / 2 or (self.width == 2 == self.counts[i] and not row[0])

    def fit(self, i: int) -> tuple[int, int]:
        return fits_and_misfits(self.shapes[i], self.usual)

    def is_data(self, i: int) -> bool:
        fits, misfits = self.fit(i)
        return fits > misfits and self.counts[i] >= self.width - 1 and not self.is_detail(i)

    def is_sparse_header(self, i: int) -> bool:
        """Names for only some columns. A title has just one cell."""
        fits, misfits = self.fit(i)
        adjacent = not self.follows_gap(i + 1) and self.counts[i] >= self.width
        return bool(adjacent and self.filled[i] > 1 and misfits and not fits and not self.is_detail(i))

    def is_detail(self, i: int) -> bool:
        """Such as "Exported:, 2024-01-31" above a narrow table."""
        return self.filled[i] <= 2 and self.rows[i][0].endswith(":")


def find_head(grid: Grid, positions: Positions, line: int | None, like: Table | None) -> Head:
    """`positions` are the grid's rows that are not empty, and `line` is the header's, if the user gave it."""
    if line:
        if line not in grid.lines[positions]:
            raise InputError(f"Line {line} cannot be the header: it is empty, or no row starts there.")
        positions = positions[grid.lines[positions] >= line]
    else:
        positions = positions[long_comment(pick(grid.columns[0], positions[:OPENING_LINES]).to_pylist()) :]
    sample = Sample(grid, positions)
    doubts: list[Doubt] = []
    header = 0 if line else None
    if line is None:
        header = _named_like(sample, like)
        if header is None:
            header, doubts = _guess(sample, like)
    if header is None:
        first = _first_data_row(sample, line is None)
        width = sample.counts[first] if sample.counts.count(sample.counts[first]) > 1 else 0
        return Head(None, int(sample.positions[first]), max(sample.width, width), sample.usual, doubts)
    position = int(sample.positions[header])
    width = max(column for column, name in enumerate(sample.rows[header], 1) if name)
    return Head(position, position + 1, max(sample.width, width), sample.usual, doubts)


def _named_like(sample: Sample, like: Table | None) -> int | None:
    """The row that holds most of the training table's names."""
    if like is None or not like.has_header:
        return None
    names = {name_key(name) for name in like.kinds}
    hits = [len(names & {name_key(cell) for cell in row}) for row in sample.rows[:30]]
    best = hits.index(max(hits))
    return best if hits[best] > min(sample.filled[best], len(names)) / 2 else None


def _guess(sample: Sample, like: Table | None) -> tuple[int | None, list[Doubt]]:
    full = [i for i in range(len(sample.rows)) if sample.is_full(i)] or [0]
    full = _past_preamble(sample, full)
    first = full[0]
    if like is not None and _holds_known_labels(sample.rows[first], like):
        return None, []
    if not any(shape in TYPED for shape in sample.usual):
        return _guess_among_words(sample, full)
    if sample.filled[first] <= sample.width + 1 and _is_ladder(sample, first):
        return first, [] if "word" in sample.shapes[first] else _unsure(sample, first, "the header")
    data = next((i for i in full if sample.is_data(i)), full[-1] + 1)
    above = [i for i in full if i < data and sample.fit(i)[1]]
    if not above and 0 < data < len(sample.rows) and sample.is_sparse_header(data - 1):
        return data - 1, []
    if above:
        # Group names above the header, and units below it, have gaps or repeat themselves.
        # Between spaces a sentence has many cells, so a row with just one name for each column comes first.
        names = {i: len({cell for cell in sample.rows[i] if cell}) for i in above}
        header = max(above, key=lambda i: (names[i] == sample.counts[i] == sample.width, names[i]))
        return header, _unsure(sample, header, "the header") if sample.fit(header)[0] else []
    if sample.fit(first)[1]:
        return None, _unsure(sample, first, "data")
    return None, []


def _unsure(sample: Sample, i: int, reading: str) -> list[Doubt]:
    text = f"Line {sample.lines[i]} is ambiguous: it could be column names or data. It was read as {reading}."
    return [Doubt(text, "header_line")]


def _past_preamble(sample: Sample, full: list[int]) -> list[int]:
    """Skip details of the export: a few rows above a row of names that is wider, or that an empty line sets off."""
    typed = sum(shape in TYPED for shape in sample.usual)
    for place, i in enumerate(full[1:-1][:50], 1):
        above, below = full[:place], full[place + 1 :]
        if not set(sample.shapes[i]) <= {"word", "blank"} or sample.rows[i] in (sample.rows[j] for j in above):
            continue
        wider = max(sample.filled[j] for j in above) <= min(2, sample.filled[i] - 1, sample.typical - 1)
        apart = sample.follows_gap(i) and len(above) < len(below)
        if typed:
            # A header, an empty line and a row of units are not a preamble, and neither is a first table.
            data = sum(sample.is_data(j) and sample.filled[j] > 2 for j in above)
            apart &= data < 2 and (sample.filled[above[0]] <= 2 or sample.fit(above[0])[1] < typed or place > 1)
            names = sample.fit(i)[1] == typed and sample.filled[i] >= sample.typical
        else:
            columns = zip(*(sample.rows[j] for j in [i, *below]), strict=True)
            unlike = all(name not in cells and len(set(cells)) < len(cells) for name, *cells in columns)
            names, apart = place <= 10 and sample.filled[i] >= sample.typical, apart and unlike
        if names and (wider or apart):
            return full[place:]
    return [i for i in full if not sample.is_detail(i)] or full


def _holds_known_labels(row: list[str], like: Table) -> bool:
    """Whether the row's cells are, by position, labels of a training table that has no header."""
    pairs = [(cell, values) for cell, (_, values) in zip(row, like.rows(slice(0)).items(), strict=False) if cell]
    known = [
        name_key(cell) in map(name_key, values.cat.categories) for cell, values in pairs if values.dtype == "category"
    ]
    return not like.has_header and sum(known) > len(known) / 2


def _guess_among_words(sample: Sample, full: list[int]) -> tuple[int | None, list[Doubt]]:
    """Without numbers to go by: a label comes again further down its column, and a name does not."""
    first = full[0]
    names = sample.rows[first]
    below = [sample.rows[i] for i in full[1:] if sample.rows[i] != names or i == first + 1 or sample.width < 3]
    columns = [(name, cells) for name, *cells in zip(names, *below, strict=True) if name]
    recurring = sum(name in cells for name, cells in columns)
    repeating = sum(len(set(cells)) < len(cells) for _, cells in columns)
    copies = len(full) - 1 - len(below)  # a header comes again once a page, and its names in no other row
    if copies > 1 and (recurring or copies > len(full) / 5):
        return None, []
    is_header = recurring == 0 or recurring < repeating / 2
    if (repeating and not recurring) or recurring > 2 or not below:
        return first if is_header else None, []
    return (first, _unsure(sample, first, "the header")) if is_header else (None, _unsure(sample, first, "data"))


def _is_ladder(sample: Sample, i: int) -> bool:
    """Whether a row's numbers are names: 0, 1, 2, or years, or wavelengths, unlike the rows below."""
    rungs = _numbers(sample, i)
    if len(rungs) < 2 or not _in_order(rungs):
        return False
    rungs.sort()
    others = [_numbers(sample, j) for j in sample.body if j != i]
    if not others:
        return False
    if all(_is_year(rung) for rung in rungs):
        return fmean([_is_year(number) for row in others for number in row] or [True]) < 0.2
    evenly_spaced = np.allclose(np.diff(rungs), rungs[1] - rungs[0]) and (len(rungs) > 2 or rungs[1] - rungs[0] == 1)
    if sample.fit(i)[1] and (evenly_spaced or len(rungs) > 4):
        return True
    if rungs[0] in (0, 1) and len(rungs) > 2 and all(b - a == 1 for a, b in pairwise(_numbers(sample, i))):
        whole = all(number.is_integer() for row in others for number in row)
        return (len(rungs) > 4 or not whole) and not all(
            _rising(row) and row[1:2] == [row[0] + 1] for row in others if row
        )
    if len(rungs) > 2 and rungs[0] > 10 * max((abs(number) for row in others for number in row), default=np.inf):
        return True
    return len(rungs) >= 8 and fmean([_in_order(row) for row in others]) < 0.1


def _numbers(sample: Sample, i: int) -> list[float]:
    plain = re.compile(r"-?[0-9]{1,20}([.,][0-9]+)?")
    return [float(cell.replace(",", ".")) for cell in sample.rows[i] if plain.fullmatch(cell)]


def _in_order(numbers: list[float]) -> bool:
    return _rising(numbers) or _rising(numbers[::-1])


def _rising(numbers: list[float]) -> bool:
    return all(a < b for a, b in pairwise(numbers))


def _is_year(number: float) -> bool:
    return number.is_integer() and 1800 <= number <= 2100


def _first_data_row(sample: Sample, guessing: bool) -> int:
    """In a table with no header, the first row that is no title."""
    for i, shapes in enumerate(sample.shapes):
        fits, misfits = sample.fit(i)
        if sample.is_full(i) or (sample.counts[i] == sample.width and fits > misfits and not sample.is_detail(i)):
            return i
        names = 1 < sample.counts[i] == shapes.count("word") and not COMMENT.match(sample.rows[i][0])
        if guessing and names and sample.positions[i] + 1 in sample.positions and sample.is_data(i + 1):
            raise header_too_short(sample.lines[i], sample.counts[i], sample.width)
    return 0


def header_too_short(line: int, names: int, width: int) -> InputError:
    return InputError(
        f"Line {line} names {names} column{'s' * (names > 1)}, but the rows below it have {width} cells. "
        "Put quotes around cells that hold the separator, such as a decimal comma, or add the missing names."
    )
