"""Reading all columns together: what one column proves about the file settles another that is ambiguous."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from knn_core.base.parallel import map_chunks
from knn_core.reading.basics.choices import SURE_MARKS, UNSURE_MARKS
from knn_core.reading.values.columns import read_column
from knn_core.reading.values.labels import told_apart
from knn_core.reading.values.numbers import look_grouped
from knn_core.reading.values.records import RawColumn, Reading
from knn_core.table import Options


@dataclass(frozen=True)
class Conventions:
    used: Options  # the decimal mark, date order and missing marks that ambiguous cells were read by
    settled: Options  # those that the user chose, or that the file shows
    trusted: str  # the marks whose meaning in a cell such as 1.234 or 1,234 is beyond doubt


def read_columns(
    sources: list[RawColumn], asked: Options, implied: str | None, habit: Options
) -> tuple[list[Reading], Conventions]:
    """`implied` is the decimal mark that the kind of file implies, and `habit` is the training file's way."""
    start = Options(decimal=".", missing=SURE_MARKS)
    readings = map_chunks(lambda source: read_column(source, asked, start), sources)
    conventions = _conventions(readings, asked, implied, habit, _likelier_decimal(sources, readings, asked.separator))
    again = [at for at, reading in enumerate(readings) if _would_differ(reading, asked, conventions.used)]
    second = map_chunks(lambda at: read_column(sources[at], asked, conventions.used), again)
    for at, reading in zip(again, second, strict=True):
        readings[at] = reading
    for at, reading in enumerate(readings):
        measures = (each.values for each in readings if each.kind == "number")
        if reading.labels.unproven and not told_apart(reading.values, reading.labels.apart, measures):
            readings[at] = read_column(replace(sources[at], merge_labels=True), asked, conventions.used)
    return readings, conventions


def _conventions(
    readings: list[Reading], asked: Options, implied: str | None, habit: Options, likely: str
) -> Conventions:
    numbers = [reading.numbers for reading in readings if reading.numbers]
    dates = [reading.dates for reading in readings if reading.dates]
    shown = [mark for each in numbers for mark in each.shown]
    proven = asked.decimal or _only(shown)
    if asked.separator == "," == habit.decimal and any("," in each.ambiguous for each in numbers):
        implied = None  # the training file's numbers, saved again with commas between cells
    settled = Options(
        decimal=proven or implied, date_order=asked.date_order or _only(order for each in dates for order in each.shown)
    )
    marks = {mark for reading in readings if reading.numbers or reading.dates for mark in reading.marks}
    errors = sorted({mark for reading in readings if not (reading.numbers or reading.dates) for mark in reading.marks})
    missing = dict.fromkeys(
        [*(habit.missing or SURE_MARKS), *(mark for mark in UNSURE_MARKS if mark in marks), *errors]
    )
    used = Options(
        decimal=settled.decimal or habit.decimal or _commonest(shown) or likely,
        date_order=settled.date_order or habit.date_order or _commonest(each.order for each in dates),
        missing=tuple(missing) if asked.missing is None else asked.missing,
    )
    return Conventions(used, settled, ".," if proven else "" if shown else implied or "")


def _likelier_decimal(sources: list[RawColumn], readings: list[Reading], separator: str | None) -> str:
    """For a file in which no cell proves either. Semicolons between cells are the sign of a decimal comma."""
    likely = "."
    for source, reading in zip(sources, readings, strict=True):
        if reading.numbers and (example := reading.numbers.ambiguous):
            if look_grouped(source.cells):
                return "." if "," in example else ","
            if separator == ";" and "," in example:
                likely = ","
    return likely


def _only(choices: Iterable[str]) -> str | None:
    different = set(choices)
    return different.pop() if len(different) == 1 else None


def _commonest(choices: Iterable[str | None]) -> str | None:
    return next((choice for choice, _ in Counter(filter(None, choices)).most_common(1)), None)


def _would_differ(reading: Reading, asked: Options, used: Options) -> bool:
    if reading.numbers:
        return bool(reading.numbers.ambiguous) and used.decimal != "." and not asked.decimal
    if reading.dates:
        open_to_it = not reading.dates.shown or used.date_order == "ymd"
        return open_to_it and reading.dates.order not in (None, used.date_order)
    return asked.missing is None and not set(reading.kept_marks).isdisjoint(used.missing or ())
