"""Painting a picture tile by tile, so that most cells never need a search.

A tile is cut into 4 × 4 parts. Each point has a least and a greatest key to each part. The k-th of the greatest
keys bounds the radius of every cell in the part from above, and the k-th of the least keys bounds it from below.
So some points vote nowhere in the part, some are sure to vote everywhere, and only the others stay listed. A part
is filled at once if those cannot change its colour. Otherwise it is cut again, down to single cells.
"""

from typing import Any, NamedTuple

import numpy as np

from knn_core.jit import lean_kernel, step
from knn_core.lanes import bits, fill, greater, lesser, load, lowest_bit, store, where
from knn_core.parallel import map_chunks, portion
from knn_core.sheet import Sheet
from knn_core.tile_keys import FAR, NEAR, PARTS, bracket, frame, measure, to_distance
from knn_core.tile_vote import (
    ANSWERS,
    HIGH,
    LOW,
    NUMBER,
    SHARES,
    VALUES,
    WINNER,
    Bench,
    Picture,
    leaders,
    vote_in_cells,
)
from knn_core.tree import aligned
from knn_core.vote import is_below, is_within

TOP = 256  # cells along the largest tile
LEVELS = 4  # tiles of 256, 64, 16 and 4
LIGHT_WORK = 4_000  # up to this many points, plus 20 for each of k, a top tile takes only a few milliseconds
X, Y, LISTED, SURE, WAITING = range(5)  # columns of `Trail.tiles`


class Trail(NamedTuple):
    """The tiles from the top one down to the one in hand: one entry for each level."""

    tiles: np.ndarray  # its first cell, how many points are listed and sure, and a bit for each unpainted part
    listed: np.ndarray  # uint32 points
    verdicts: np.ndarray  # uint32 for each of those: a bit for each part where it stays listed, then where it is sure
    sure: np.ndarray  # one list for all levels, as each adds to its parent's
    totals: np.ndarray  # (levels, classes, parts) of the sure points, before this level's cut
    places: np.ndarray  # (levels, parts) that those leave open


def paint(sheet: Sheet, picture: Picture, classes: int) -> None:
    """Fill in `picture.winners` and `picture.numbers`."""
    everything = np.arange(len(sheet.points), dtype=np.uint32)
    corners = [(x, y) for y in range(0, len(sheet.ys), TOP) for x in range(0, len(sheet.xs), TOP)]

    def work(x: int, y: int, level: int, listed: np.ndarray, deep: bool) -> Trail:
        trail, bench = _new_memory(listed, classes, int(picture.k), level, deep)
        trail.tiles[level] = x, y, len(listed), 0, 0
        _paint(sheet, picture, trail, bench, level, deep)
        return trail

    def divide(corner: tuple[int, int]) -> list[tuple[int, int, np.ndarray, np.ndarray, int]]:
        trail = work(*corner, 0, everything, deep=False)
        kept = np.flatnonzero(trail.verdicts[0] != 0)
        listed, verdicts, side = kept.astype(np.uint32), trail.verdicts[0, kept], TOP // 4
        parts = [part for part in range(PARTS) if trail.tiles[0, WAITING] >> part & 1]
        return [(corner[0] + part % 4 * side, corner[1] + part // 4 * side, listed, verdicts, part) for part in parts]

    def finish(job: tuple[int, int, np.ndarray, np.ndarray, int]) -> None:
        x, y, listed, verdicts, part = job
        work(x, y, 1, listed.compress(verdicts & 1 << part != 0), deep=True)

    if len(everything) + 20 * picture.k <= LIGHT_WORK:
        map_chunks(lambda corner: work(*corner, 0, everything, deep=True) and None, corners)
        return
    with portion(0, 0.2):
        jobs = [job for parts in map_chunks(divide, corners) for job in parts]
    with portion(0.2, 1):
        map_chunks(finish, jobs)


def _new_memory(listed: np.ndarray, classes: int, k: int, level: int, deep: bool) -> tuple[Trail, Bench]:
    size, levels = len(listed), LEVELS if deep else 1
    lines = size if deep else min(size, _sample_size.py_func(k))
    memory = aligned((10 + LEVELS + (LEVELS + 2) * classes + 2 * lines) * PARTS, np.float64).reshape(-1, PARTS)
    box, results, places, rest = memory[:6], memory[6:10], memory[10 : 10 + LEVELS], memory[10 + LEVELS :]
    totals, keys = rest[: (LEVELS + 2) * classes].reshape(-1, classes, PARTS), rest[(LEVELS + 2) * classes :]
    lists = np.empty((2 * levels + 1, size + 1), np.uint32)
    lists[level, :size], totals[level], places[level] = listed, 0, k
    lists[levels, size] = 0
    trail = Trail(np.empty((LEVELS, 5), np.int64), lists[:levels], lists[levels:-1], lists[-1], totals[:LEVELS], places)
    ballot, standing = np.empty((2, classes)), np.empty(classes, np.int64)
    return trail, Bench(
        box, keys[:lines], keys[lines:], np.empty(size), totals[-2], totals[-1], results, ballot, standing
    )


@step
def _sample_size(places: float) -> int:
    """Points are in shuffled order, so the start of a long list bounds the radius nearly as well as all of it."""
    return 1024 + 16 * int(places)


@lean_kernel
def _paint(sheet: Sheet, picture: Picture, trail: Trail, bench: Bench, top: int, deep: bool) -> None:
    """Paint the tile at level `top`. Unless `deep`, only cut it once, and count no point as sure."""
    tiles, results = trail.tiles, bench.results
    height, width = picture.winners.shape
    level, part = top, 0
    while True:
        x, y, side = tiles[level, X], tiles[level, Y], TOP >> 2 * level + 2
        listed, places = trail.listed[level][: tiles[level, LISTED]], trail.places[level, part]
        base = trail.totals[level, :, part]
        for i in range(len(listed)):
            bench.counts[i] = picture.counts[listed[i]]
        frame(sheet, x, y, side, bench.box)
        settled, waiting = 0xFFFF, 0
        if side == 1:
            vote_in_cells(sheet, picture, bench, listed, trail.sure[: tiles[level, SURE]], places, base)
        else:
            settled = _cut(sheet, picture, trail, bench, level, listed, places, base, deep)
        for part in range(PARTS):
            left, upper = x + part % 4 * side, y + part // 4 * side
            if left < width and upper < height:
                if settled >> part & 1:
                    _fill(picture, left, upper, side, results[WINNER, part], results[NUMBER, part])
                else:
                    waiting |= 1 << part
        tiles[level, WAITING] = waiting

        while level >= top and tiles[level, WAITING] == 0:
            level -= 1
        if level < top or not deep:
            return
        part = lowest_bit(tiles[level, WAITING])
        tiles[level, WAITING] ^= 1 << part
        _descend(trail, level, part)
        level += 1


@step
def _fill(picture: Picture, x: int, y: int, side: int, winner: float, number: float) -> None:
    winners, numbers = picture.winners, picture.numbers
    if side == 1:
        winners[np.uint64(y), np.uint64(x)] = winner
        if picture.shows != ANSWERS:
            numbers[np.uint64(y), np.uint64(x)] = number
        return
    height, width = winners.shape
    for row in range(np.uint64(y), np.uint64(y + side if y + side < height else height)):
        for column in range(np.uint64(x), np.uint64(x + side if x + side < width else width)):
            winners[row, column] = winner
            if picture.shows != ANSWERS:
                numbers[row, column] = number


@step
def _descend(trail: Trail, level: int, part: int) -> None:
    """Make one part of this level's tile the tile of the next level."""
    tiles, side = trail.tiles, TOP >> 2 * level + 2
    points, verdicts, listed, sure = trail.listed[level], trail.verdicts[level], trail.listed[level + 1], trail.sure
    size, sures = np.uint64(0), np.uint64(tiles[level, SURE])
    for i in range(tiles[level, LISTED]):
        listed[size] = sure[sures] = points[i]
        size += np.uint64(np.int64(verdicts[i]) >> part & 1)
        sures += np.uint64(np.int64(verdicts[i]) >> part + PARTS & 1)
    tiles[level + 1, X], tiles[level + 1, Y] = tiles[level, X] + part % 4 * side, tiles[level, Y] + part // 4 * side
    tiles[level + 1, LISTED], tiles[level + 1, SURE] = size, sures


@step
def _cut(
    sheet: Sheet,
    picture: Picture,
    trail: Trail,
    bench: Bench,
    level: int,
    listed: np.ndarray,
    places: float,
    base: np.ndarray,
    deep: bool,
) -> int:
    """Give each listed point its verdicts. Returns a bit for each part that is settled, as `bench.results` says."""
    near, far, counts, least, most, results = (
        bench.near,
        bench.far,
        bench.counts,
        bench.least,
        bench.most,
        bench.results,
    )
    sample = _sample_size(places) if _sample_size(places) < len(listed) else len(listed)
    for label in range(len(least)):
        store(least, label * PARTS, base[label])
        store(most, label * PARTS, 0)
    measure(sheet, bench.box, FAR, listed[:sample], far)
    bracket(far, counts, sample, places, sample / 64, results[LOW:])
    outer, inner = load(results, HIGH * PARTS) + sheet.floor, fill(0.0)
    # Distance weights differ from cell to cell, so there a sure point helps to settle a part but stays listed.
    weighs = picture.by_distance and picture.shows == ANSWERS and sample == len(listed)
    seeks_sure = deep and places > 1 and len(listed) <= 16 * places + 16 and (weighs or not picture.by_distance)
    sure_rows = open_rows = fill(0.0)
    verdicts = trail.verdicts[level]
    for start in range(0, len(listed), sample):
        batch = listed[start : start + sample]
        measure(sheet, bench.box, NEAR, batch, near)
        if seeks_sure:
            bracket(near, counts, sample, places, sample / 64, results[LOW:])
            inner = load(results, LOW * PARTS) - sheet.floor
        for i in range(len(batch)):
            may_vote = is_within(load(near, i * PARTS), outer, 2 * sheet.power)
            verdict, at, mass = bits(may_vote), picture.labels[batch[i]] * PARTS, picture.masses[batch[i]]
            if seeks_sure and not weighs:
                sure = is_below(load(far, i * PARTS), inner, 2 * sheet.power)
                verdict ^= bits(sure) << PARTS | bits(sure)
                sure_rows = where(sure, sure_rows + counts[i], sure_rows)
                store(least, at, load(least, at) + where(sure, mass, 0))
            verdicts[start + i] = verdict
            open_rows = where(may_vote, open_rows + counts[start + i], open_rows)
            store(most, at, load(most, at) + where(may_vote, mass, 0))

    places_left, spare = places - sure_rows, open_rows - places  # `spare` of the possible voters will get no place
    store(trail.places, (level + 1) * PARTS, places_left)
    for label in range(len(least)):
        sure_total, possible = load(least, label * PARTS), load(most, label * PARTS) + base[label]
        store(trail.totals[level + 1], label * PARTS, sure_total)
        store(least, label * PARTS, greater(sure_total, possible - spare))
        store(most, label * PARTS, possible if picture.shows == VALUES else lesser(possible, sure_total + places_left))
    if picture.shows >= VALUES:
        store(results, WINNER * PARTS, 0)
        store(results, NUMBER * PARTS, load(most, 0) / picture.k)
        return bits(spare <= 0) if picture.shows == VALUES and not picture.by_distance else 0
    if weighs:
        _weigh(sheet, picture, bench, listed, inner, outer)
    winner, best, second = leaders(most)
    assured, fixed = fill(0.0), 0xFFFF
    for label in range(len(least)):
        assured = where(winner >= label, load(least, label * PARTS), assured)
        fixed &= bits(load(least, label * PARTS) >= load(most, label * PARTS))
    store(results, WINNER * PARTS, winner)
    store(results, NUMBER * PARTS, best / picture.k)
    leads = bits(is_below(second, assured, 4.0)) if weighs or not picture.by_distance else 0
    return bits(second <= 0) | (leads & fixed if picture.shows == SHARES else leads)


@step
def _weigh(sheet: Sheet, picture: Picture, bench: Bench, listed: np.ndarray, inner: Any, outer: Any) -> None:
    """The least and the most distance weight that each class can have in each part."""
    near, far, least, most = bench.near, bench.far, bench.least, bench.most
    for label in range(len(least)):
        store(least, label * PARTS, 0)
        store(most, label * PARTS, 0)
    for i in range(len(listed)):
        at, count = picture.labels[listed[i]] * PARTS, bench.counts[i]
        low, high = load(near, i * PARTS), load(far, i * PARTS)
        heaviest = count / to_distance(greater(low - sheet.floor, 0), sheet.power)
        lightest = count / to_distance(high + sheet.floor, sheet.power)
        store(most, at, load(most, at) + where(is_within(low, outer, 2 * sheet.power), heaviest, 0))
        store(least, at, load(least, at) + where(is_below(high, inner, 2 * sheet.power), lightest, 0))
