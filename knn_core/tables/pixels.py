"""Columns that are the pixels of a square image: finding them, and rows as images."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knn_core.base.matrices import Matrix
from knn_core.reading.table import Table
from knn_core.tables.columns import Column, NumberColumn

SMALLEST_SIDE = 8
_SAMPLE = 2_000
_SMOOTH = 0.8  # 1 − correlation between pixels that touch, at most, beside that of pixels half a row apart
_BARE = 0.25  # images with this share of their pixels at one end of the range are ink on paper


@dataclass(frozen=True)
class PixelColumn(NumberColumn):
    place: int = 0  # in the image, along its rows from the top left
    side: int = SMALLEST_SIDE

    note = "Pixels share one scale, which runs from the least of them to the greatest."


def find_pixels(table: Table, target: str) -> dict[str, PixelColumn]:
    """The columns of the table's image, if it has one. Numbers in their names give their order, or else the file."""
    numeric = [name for name, kind in table.kinds.items() if kind == "number" and name != target]
    if len(numeric) < SMALLEST_SIDE**2:
        return {}
    families = defaultdict(list)
    for name in numeric:
        families[re.sub(r"\d+", "", name.casefold())].append(name)
    family = max(families.values(), key=len)
    numbered = sorted(family, key=lambda name: [*map(int, re.findall(r"\d{1,9}", name))])
    for names in (numbered, numeric):
        side = math.isqrt(len(names))
        if side >= SMALLEST_SIDE and side**2 == len(names):
            some = table.rows(np.s_[:: table.height // _SAMPLE + 1], names)
            if _is_smooth(np.nan_to_num(some.to_numpy(float, na_value=np.nan), posinf=0, neginf=0), side):
                return {name: PixelColumn(name, place=place, side=side) for place, name in enumerate(names)}
    return {}


def likely_pixels(table: Table) -> dict[str, PixelColumn]:
    """The same before a target is chosen. Among unnamed columns, that is the end which is least like a pixel."""
    numeric = [name for name, kind in table.kinds.items() if kind == "number"]
    if (found := find_pixels(table, "")) or len(numeric) <= SMALLEST_SIDE**2:
        return found

    def like_a_pixel(end: str, beside: str) -> float:
        pair = table.rows(np.s_[:: table.height // _SAMPLE + 1], [end, beside]).astype(float)
        return float(np.fmax(pair[end].value_counts(normalize=True).max(), abs(pair.corr().to_numpy()[0, 1])))

    first = like_a_pixel(numeric[0], numeric[1]) < like_a_pixel(numeric[-1], numeric[-2])
    return find_pixels(table, numeric[0] if first else numeric[-1])


def _is_smooth(values: np.ndarray, side: int) -> bool:
    """Whether each value is like the next and like the one a row further on. A spectrum has only the first."""
    values = values / (np.abs(values).max(initial=0) or 1)
    values -= values.sum(axis=0) / max(len(values), 1)

    def unlike(step: int) -> float:
        a, b = values[:, step:], values[:, :-step]
        return float(1 - (a * b).sum() / (np.sqrt(np.square(a).sum() * np.square(b).sum()) or 1))

    return max(unlike(1), unlike(side)) < _SMOOTH * unlike(side // 2)


@dataclass(frozen=True, eq=False)
class Pixels:
    """Where a problem's pixels are, and what their values mean."""

    columns: np.ndarray  # their positions among the features
    places: np.ndarray
    side: int
    paper: float  # the value that is drawn white
    ink: float  # and black
    whole: bool  # every value is a whole number

    def images(self, raw: np.ndarray) -> np.ndarray:
        """Raw rows as (rows, side, side) of ink, from 0 to 1. A pixel that is blank, or no feature, has none."""
        images = np.zeros((len(raw), self.side**2))
        images[:, self.places] = np.nan_to_num((raw[:, self.columns] - self.paper) / (self.ink - self.paper)).clip(0, 1)
        return images.reshape(-1, self.side, self.side)

    def values(self, image: np.ndarray) -> np.ndarray:
        """One image as the raw values of `columns`."""
        values = self.paper + image.ravel()[self.places] * (self.ink - self.paper)
        return values.round(0 if self.whole else 3 - math.floor(math.log10(abs(self.ink - self.paper))))


def pixels_of(columns: Sequence[Column], X: Matrix) -> Pixels | None:
    """The image in these raw rows, if most of it is among the columns."""
    found = {j: column for j, column in enumerate(columns) if isinstance(column, PixelColumn)}
    side = next((column.side for column in found.values()), SMALLEST_SIDE)
    if 2 * len(found) < side**2:
        return None
    values = X[:: len(X) // _SAMPLE + 1][:, list(found)]
    values = values[~np.isnan(values)]
    if not len(values) or (low := float(values.min())) == (high := float(values.max())):
        return None
    ends = (low, high) if (values == low).mean() > max(_BARE, (values == high).mean()) else (high, low)
    places = np.array([column.place for column in found.values()])
    return Pixels(np.array(list(found)), places, side, *ends, not (values % 1).any())
