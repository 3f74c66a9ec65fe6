"""Cosine pictures of a plane through the origin, where a cell's answer depends only on its angle.

Every tile along a ray would list the same thin wedge of points. So the cells are sorted by angle and dealt out to
the tiles of a stand-in picture, each of which then covers one short arc.
"""

import numpy as np

from knn_core.kernels.sheet import Sheet
from knn_core.kernels.tile_vote import Picture
from knn_core.kernels.tiles import TOP, paint

WORTH_SORTING = 5_000  # points


def paint_by_angle(sheet: Sheet, picture: Picture, classes: int) -> None:
    """Like `tiles.paint`. The cell at the origin has no angle, and is painted as if it were 0."""
    angles = np.arctan2(sheet.ys[:, None] + 0.0, sheet.xs + 0.0).ravel()  # adding 0.0 turns -0.0 into it
    order = np.argsort(angles)
    rows, columns = np.divmod(order.astype(np.int32), np.int32(len(sheet.xs)))
    xs, ys = sheet.xs.take(columns), sheet.ys.take(rows)
    lengths = np.sqrt(xs * xs + ys * ys)
    origin = lengths == 0
    xs[origin] = lengths[origin] = 1
    arc = sheet._replace(xs=xs / lengths, ys=ys / lengths, shifts=angles.take(order), height=0.0, by_angle=True)
    shape = (-(-len(order) // TOP**2) * TOP, TOP)
    numbers = np.empty(shape) if picture.numbers.size else picture.numbers
    stand_in = picture._replace(winners=np.empty(shape, np.int16), numbers=numbers)
    paint(arc, stand_in, classes)
    for real, dealt in ((picture.winners, stand_in.winners), (picture.numbers, stand_in.numbers)):
        if real.size:  # interleave the base-4 digits of y and x, as `frame_arcs` does
            in_order = dealt.reshape(-1, *[4] * 8).transpose(0, 1, 5, 2, 6, 3, 7, 4, 8).ravel()
            real.ravel()[order] = in_order[: len(order)]
