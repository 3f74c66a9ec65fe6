"""From raw rows to the engine's coordinates: fill the blanks, add what the columns derive, and scale.

Column j's own coordinate is number j. The derived ones follow after all of those, column by column.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from knn_core.base.checks import MAX_NUMBER, numbers
from knn_core.base.lazy import lazy
from knn_core.base.matrices import Matrix, each_column
from knn_core.rules.scaling import SCALINGS, Scaler, scaler_from, tame_range
from knn_core.tables.columns import Column, TextColumn
from knn_core.tables.pixels import PixelColumn
from knn_core.tables.words import Rarity


@dataclass(frozen=True, eq=False)
class Preparation:
    """What the training rows say. A category or a text passes through unchanged."""

    columns: Sequence[Column]
    medians: np.ndarray  # for each column
    centre: np.ndarray  # this and the next two for each coordinate
    spread: np.ndarray
    constant: np.ndarray
    wordings: dict[int, Rarity]  # for each text column

    @lazy
    def owners(self) -> np.ndarray:
        """The column that each coordinate comes from."""
        own = np.arange(len(self.columns))
        return np.append(own, own.repeat([column.derived for column in self.columns]))

    @lazy
    def categorical(self) -> np.ndarray:
        derived = len(self.owners) - len(self.columns)
        return np.array([column.categorical for column in self.columns] + [False] * derived, dtype=bool)

    def filled(self, raw: Matrix) -> np.ndarray:
        raw = np.asarray(raw, dtype=float)
        return np.where(np.isnan(raw), self.medians, raw)

    def apply(self, raw: Matrix) -> np.ndarray:
        """Raw rows, of shape (rows, columns), as coordinates."""
        return self._scaled(_with_derived(self.columns, self.filled(raw)), slice(None))

    def apply_column(self, j: int, raw: np.ndarray) -> np.ndarray:
        """Raw values of one column as its own coordinate."""
        return self._scaled(np.where(np.isnan(raw), self.medians[j], raw), j)

    def restore_column(self, j: int, coordinates: np.ndarray) -> np.ndarray:
        return np.asarray(coordinates, dtype=float) * self.spread[j] + self.centre[j]

    def _scaled(self, values: np.ndarray, coordinates: int | slice) -> np.ndarray:
        with np.errstate(over="ignore"):
            values -= self.centre[coordinates]
            values /= self.spread[coordinates]
        return np.clip(values, -MAX_NUMBER, MAX_NUMBER, out=values)


def fit_preparation(
    X: Matrix, columns: Sequence[Column], scale: str, rows: Any = slice(None), tame: bool = False
) -> Preparation:
    """Learn how to fill and scale from these raw rows alone. To `tame` is to leave wild values out of the scaling."""
    return fit_preparations(X, columns, [scale], rows, tame)[scale]


def fit_preparations(
    X: Matrix, columns: Sequence[Column], scales: Sequence[str], rows: Any = slice(None), tame: bool = False
) -> dict[str, Preparation]:
    """The same for several scalings, in about the time of one."""

    def learn(j: int, raw: np.ndarray) -> tuple[float, list[list[Sequence[float]]]]:
        column, ordered = columns[j], np.sort(raw)  # with the blanks last
        known = ordered[: np.searchsorted(ordered, np.nan)]
        middle = _middle(known)
        if len(known) < len(ordered):
            at = np.searchsorted(known, middle)
            ordered = np.concatenate((known[:at], np.full(len(ordered) - len(known), middle), known[at:]))
        numbers(ordered[[0, -1]], repr(column.name), 1)
        if tame and not (column.categorical or isinstance(column, PixelColumn)):
            low, high = tame_range(ordered)
            ordered = ordered[np.searchsorted(ordered, low) : np.searchsorted(ordered, high, side="right")]
        coordinates = ordered, *np.sort(column.derive(ordered).T)
        scalings = (SCALINGS["none" if column.categorical else scale] for scale in scales)
        return middle, [list(map(scaling.summary, coordinates)) for scaling in scalings]

    middles, summaries = zip(*each_column(X, learn, rows), strict=True)
    wordings = {j: Rarity.of(each.corpus, X[rows, j]) for j, each in enumerate(columns) if isinstance(each, TextColumn)}
    scalers = (_scaler(columns, scale, [each[at] for each in summaries]) for at, scale in enumerate(scales))
    return {
        scale: Preparation(columns, np.array(middles), scaler.centre, scaler.spread, scaler.constant, wordings)
        for scale, scaler in zip(scales, scalers, strict=True)
    }


def _scaler(columns: Sequence[Column], scale: str, summaries: list[list[Sequence[float]]]) -> Scaler:
    """From a summary of each coordinate of each column."""
    measured = np.array([each[0] for each in summaries] + [more for each in summaries for more in each[1:]], float)
    if scale != "none" and (pixels := [j for j, each in enumerate(columns) if isinstance(each, PixelColumn)]):
        # They share one scale: with its own, a pixel that is seldom inked would rule.
        low, high = measured[pixels, 2].min(), measured[pixels, 3].max()
        measured[pixels] = low, high - low, low, high
    return scaler_from(measured.tolist())


def median(values: np.ndarray) -> float:
    """Of the values that are not blank, or 0 if all are."""
    return _middle(np.sort(values[~np.isnan(values)]))


def _middle(ordered: np.ndarray) -> float:
    return float(ordered[len(ordered) // 2] / 2 + ordered[(len(ordered) - 1) // 2] / 2) if len(ordered) else 0.0


def _with_derived(columns: Sequence[Column], filled: np.ndarray) -> np.ndarray:
    more = [column.derive(filled[:, j]) for j, column in enumerate(columns) if column.derived]
    return np.hstack([filled, *more]) if more else filled
