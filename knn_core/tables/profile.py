"""A summary of each column, for looking a table over."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from knn_core.base.parallel import map_chunks
from knn_core.reading.table import Table

BARS = 16


@dataclass(frozen=True)
class Profile:
    name: str
    kind: str
    missing: int
    distinct: int
    counts: tuple[int, ...]  # a small histogram, in which every filled cell counts once
    labels: tuple[str, ...]  # what each bar stands for
    summary: str  # the range, or the commonest labels


def profile_table(table: Table, names: Iterable[str] | None = None) -> list[Profile]:
    """Of all columns, or of those named."""
    chosen = list(table.kinds if names is None else names)
    return map_chunks(lambda name: profile_column(name, table.kinds[name], table.column(name)), chosen)


def profile_column(name: str, kind: str, values: pd.Series) -> Profile:
    present = values.dropna()
    missing = len(values) - len(present)
    if present.empty:
        return Profile(name, kind, missing, 0, (), (), "")
    ordered = kind != "category" and values.dtype.kind in "iufM"
    return Profile(name, kind, missing, *(_by_range(present.to_numpy()) if ordered else _by_label(present)))


def _by_range(values: np.ndarray) -> tuple[int, tuple[int, ...], tuple[str, ...], str]:
    """Bars of equal width; for whole numbers, each as many of them."""
    ordered = np.sort(values)
    distinct = int(np.count_nonzero(ordered[1:] != ordered[:-1])) + 1
    low, high = ordered[0], ordered[-1]
    summary = _shown(low) if distinct == 1 else f"{_shown(low)} to {_shown(high)}"
    if distinct == 1:
        return 1, (len(ordered),), (summary,), summary
    if values.dtype.kind == "M":
        starts = low + (high - low) // BARS * np.arange(BARS)
        ends = np.append(starts[1:], high)
    elif max(abs(float(low)), abs(float(high))) < 2**53 and np.array_equal(ordered, np.floor(ordered)):
        step = -((low - high - 1) // BARS)
        starts = np.arange(low, high + 1, step)
        ends = np.minimum(starts + step - 1, high)
    else:
        shares = np.arange(BARS) / BARS
        starts = np.maximum.accumulate(low * (1 - shares) + high * shares)  # high - low could overflow
        ends = np.append(starts[1:], high)
    counts = np.diff([0, *np.searchsorted(ordered, starts[1:]), len(ordered)])
    labels = (_shown(a) if a == b else f"{_shown(a)} to {_shown(b)}" for a, b in zip(starts, ends, strict=True))
    return distinct, tuple(counts.tolist()), tuple(labels), summary


def _by_label(values: pd.Series) -> tuple[int, tuple[int, ...], tuple[str, ...], str]:
    """The commonest labels, then all others in one bar."""
    tally = values.value_counts(sort=False)
    tally = tally[tally > 0]
    top = tally.nlargest(BARS if len(tally) <= BARS else BARS - 1)
    counts, labels = top.tolist(), [_shown(label) for label in top.index]
    summary = ", ".join(labels[:3]) + (", …" if len(tally) > 3 else "")
    if others := len(tally) - len(top):
        counts, labels = [*counts, len(values) - sum(counts)], [*labels, f"{others:,} others"]
    return len(tally), tuple(counts), tuple(labels), summary


def _shown(value: object) -> str:
    if isinstance(value, np.datetime64):
        return str(value.astype("datetime64[m]")).replace("T", " ").removesuffix(" 00:00")
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    return str(value)
