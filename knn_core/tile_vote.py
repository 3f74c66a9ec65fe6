"""The vote in the 16 cells of the smallest tile, one cell in each lane, and the records that all tiles share."""

from typing import Any, NamedTuple

import numpy as np

from knn_core.jit import step
from knn_core.lanes import bits, fill, greater, lesser, load, lowest_bit, store, where
from knn_core.sheet import Sheet
from knn_core.tile_keys import NEAR, PARTS, bracket, measure, to_distance
from knn_core.vote import elect, is_below, is_within, shared_place

ANSWERS, SHARES, VALUES, RADII = range(4)  # what a picture shows: classes, classes with their shares, or numbers
UNSURE = -1  # in place of a class: the cell is left to the ordinary search
WINNER, NUMBER, LOW, HIGH = range(4)  # lines of `Bench.results`


class Picture(NamedTuple):
    shows: int
    k: float
    by_distance: bool
    counts: np.ndarray  # rows in each point
    labels: np.ndarray
    masses: np.ndarray  # what a point adds to its class's total: its count, or in regression the sum of its values
    winners: np.ndarray  # (ys, xs) int16
    numbers: np.ndarray  # (ys, xs) the share, value or radius


class Bench(NamedTuple):
    """Working memory. All float arrays but `counts` and `ballot` are in lines of 16 lanes."""

    box: np.ndarray
    near: np.ndarray  # a line of keys for each listed point
    far: np.ndarray
    counts: np.ndarray  # of the listed points
    least: np.ndarray  # a line of totals for each class
    most: np.ndarray
    results: np.ndarray
    ballot: np.ndarray  # (2, classes) the totals and nearest voters of one cell
    standing: np.ndarray  # the classes on that ballot


@step
def leaders(totals: np.ndarray) -> tuple[Any, Any, Any]:
    """The class with the highest total, that total, and the next highest."""
    winner = best = second = fill(0.0)
    for label in range(len(totals)):
        total = load(totals, label * PARTS)
        winner, second = where(total > best, label, winner), greater(second, lesser(total, best))
        best = greater(total, best)
    return winner, best, second


@step
def vote_in_cells(
    sheet: Sheet, picture: Picture, bench: Bench, listed: np.ndarray, sure: np.ndarray, places: float, base: np.ndarray
) -> None:
    """Give the remaining `places` to the `listed` points, and put each cell's outcome in `bench.results`.

    The `sure` points vote in every cell, and `base` has their totals already.
    """
    keys, counts, totals, results, size = bench.near, bench.counts, bench.most, bench.results, len(listed)
    measure(sheet, bench.box, NEAR, listed, keys)
    bracket(keys, counts, size, places, 0.0, results[LOW:])
    radius = load(results, LOW * PARTS)
    inside = within = fill(0.0)
    nearest = radius
    for i in range(size):
        key = load(keys, i * PARTS)
        inside = where(is_below(key, radius, sheet.power), inside + counts[i], inside)
        within = where(is_within(key, radius, sheet.power), within + counts[i], within)
        nearest = lesser(key, nearest)
    place = shared_place(places, inside, within)
    unsure = bits((nearest if picture.by_distance else radius) < sheet.floor)

    for label in range(len(totals)):
        store(totals, label * PARTS, base[label])
    total, first = fill(picture.k - places), to_distance(nearest, sheet.power)
    for i in range(size):
        key, at = load(keys, i * PARTS), picture.labels[listed[i]] * PARTS
        weight = where(is_below(key, radius, sheet.power), 1, where(is_within(key, radius, sheet.power), place, 0))
        if picture.by_distance:
            weight *= first / to_distance(key, sheet.power)
        total += weight * counts[i]
        store(totals, at, load(totals, at) + weight * picture.masses[listed[i]])

    if picture.shows >= VALUES:
        store(results, WINNER * PARTS, 0)
        number = load(totals, 0) / total if picture.shows == VALUES else first * sheet.unit
        store(results, NUMBER * PARTS, number)
    else:
        winner, best, second = leaders(totals)
        store(results, WINNER * PARTS, winner)
        store(results, NUMBER * PARTS, best / total)
        level = ~bits(is_below(second, best, 1.0)) & ~unsure & 0xFFFF
        if level:
            unsure |= _break_ties(sheet, picture.labels, bench, listed, sure, level)
    while unsure:
        results[WINNER, lowest_bit(unsure)] = UNSURE
        unsure &= unsure - 1


@step
def _break_ties(
    sheet: Sheet, labels: np.ndarray, bench: Bench, listed: np.ndarray, sure: np.ndarray, level: int
) -> int:
    """Settle the `level` cells, by each class's nearest voter. Returns those where one is too near to be exact.

    A class with any weight in a cell has its nearest listed point among the voters, so all of them may be counted.
    """
    totals, nearest, ballot, standing = bench.most, bench.least, bench.ballot, bench.standing
    for label in range(len(totals)):
        store(nearest, label * PARTS, np.inf)
    measure(sheet, bench.box, NEAR, sure, bench.far)
    for i in range(len(listed) + len(sure)):
        other = i - len(listed)
        at = labels[listed[i] if other < 0 else sure[other]] * PARTS
        key = load(bench.near, i * PARTS) if other < 0 else load(bench.far, other * PARTS)
        store(nearest, at, lesser(key, load(nearest, at)))
    size = unsure = 0
    for label in range(len(totals)):
        if bits(load(totals, label * PARTS) > 0) & level:
            key = load(nearest, label * PARTS)
            unsure |= bits(key < sheet.floor) & level
            store(nearest, size * PARTS, to_distance(key, sheet.power))
            standing[size] = label
            size += 1
    while level:
        lane, level = lowest_bit(level), level & level - 1
        for i in range(size):
            ballot[0, i], ballot[1, i] = totals[standing[i], lane], nearest[i, lane]
        bench.results[WINNER, lane] = standing[elect(ballot[0], ballot[1], standing, size)[0]]
    return unsure
