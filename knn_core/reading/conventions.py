"""Reading all columns together: what one column proves about the file settles another that is ambiguous."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from knn_core.parallel import map_chunks
from knn_core.reading.choices import SURE_MARKS
from knn_core.reading.columns import Reading, Source, read_column
from knn_core.table import Options


@dataclass(frozen=True)
class Conventions:
    used: Options  # the decimal mark, date order and missing marks that ambiguous cells were read by
    settled: Options  # those that the user chose, or that the file proves


def read_columns(
    sources: list[Source], asked: Options, implied: Options, habit: Options
) -> tuple[list[Reading], Conventions]:
    """`implied` is what the kind of file says, and `habit` is the last resort: the training file's way."""
    start = Options(decimal=".", missing=SURE_MARKS)
    readings = map_chunks(lambda source: read_column(source, asked, start), sources)
    decimals = {mark for reading in readings if reading.numbers for mark in reading.numbers.shown}
    orders = {order for reading in readings if reading.dates for order in reading.dates.shown}
    settled = Options(
        decimal=asked.decimal or _only(decimals) or (None if decimals else implied.decimal),
        date_order=asked.date_order or _only(orders),
    )
    marks = {mark for reading in readings if reading.numbers or reading.dates for mark in reading.marks}
    used = Options(
        decimal=settled.decimal or implied.decimal or habit.decimal or _commonest(_shown(readings)) or ".",
        date_order=settled.date_order or habit.date_order or _commonest(r.dates.order for r in readings if r.dates),
        missing=tuple(dict.fromkeys([*(habit.missing or SURE_MARKS), *sorted(marks)])),
    )
    again = [position for position, reading in enumerate(readings) if _would_differ(reading, asked, used)]
    for position, reading in zip(
        again, map_chunks(lambda at: read_column(sources[at], asked, used), again), strict=True
    ):
        readings[position] = reading
    return readings, Conventions(used if asked.missing is None else replace(used, missing=asked.missing), settled)


def _only(choices: set[str]) -> str | None:
    return next(iter(choices)) if len(choices) == 1 else None


def _commonest(choices: Iterable[str | None]) -> str | None:
    return next((choice for choice, _ in Counter(filter(None, choices)).most_common(1)), None)


def _shown(readings: list[Reading]) -> list[str]:
    return [reading.numbers.shown[:1] for reading in readings if reading.numbers]


def _would_differ(reading: Reading, asked: Options, used: Options) -> bool:
    if reading.numbers:
        return bool(reading.numbers.ambiguous) and used.decimal != "." and not asked.decimal
    if reading.dates:
        return reading.dates.order not in (None, used.date_order) and (
            not reading.dates.shown or used.date_order == "ymd"
        )
    return asked.missing is None and not set(reading.kept_marks).isdisjoint(used.missing or ())
