"""Ordering a long sheet so that its first points are near every part of the picture.

A tile bounds its radius from the start of its list. In shuffled order that has few points where rows are sparse, and
few that lie close to the plane, so the bound is loose and long lists reach the smallest tiles.
"""

import numpy as np

from knn_core.kernels.sheet import ACROSS, DOWN, REST, Sheet

BINS = 16  # along each axis
SHARES = 0.5 ** np.arange(12, 0, -1)  # of the points, that lie closer to the plane than each step of closeness
FEWEST_POINTS = 10_000


def seeded(sheet: Sheet) -> Sheet:
    """The point closest to the plane from each bin of the picture, then the next two from each, and so on."""
    points = sheet.points
    if len(points) < FEWEST_POINTS or sheet.height:
        return sheet
    bins = _bins(points[:, ACROSS], sheet.xs) * BINS + _bins(points[:, DOWN], sheet.ys)
    steps = np.quantile(points[:FEWEST_POINTS, REST], SHARES, method="lower")
    closeness = (points[:, REST].copy() >= steps[:, None]).sum(axis=0, dtype=np.uint16)
    by_bin, sizes = np.argsort(bins * (len(steps) + 1) + closeness, kind="stable"), np.bincount(bins)
    turns = np.empty(len(points), np.uint8)
    turns[by_bin] = np.frexp(np.arange(1, len(points) + 1) - (sizes.cumsum() - sizes).repeat(sizes))[1]
    return sheet._replace(points=points.take(np.argsort(turns, kind="stable"), axis=0))


def _bins(values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    edges = np.linspace(cells[0], cells[-1], BINS + 1)[1:-1]
    return (values.copy() > edges[:, None]).sum(axis=0, dtype=np.uint16)
