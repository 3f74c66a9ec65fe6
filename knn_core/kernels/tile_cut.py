"""Cutting a tile into 4 × 4 parts: which points can vote in each, and whether that already settles it.

Each point has a least and a greatest key to a part. The k-th of the greatest keys, `outer`, bounds the radius of
every cell in the part from above, and the k-th of the least keys, `inner`, bounds it from below. A point that is
always beyond `outer` is dropped. One that is always within `inner` is sure to vote. The others stay listed.

A point's verdict has a bit for each part where it stays listed. Its 16 upper bits mark where it is sure, or in a
list much longer than k, where it is close: within the part's `reach`, which is half of `outer`.
"""

from typing import Any, NamedTuple

import numpy as np

from knn_core.base.jit import step
from knn_core.kernels.lanes import bits, fill, greater, lesser, load, store, where
from knn_core.kernels.sheet import COUNT, LABEL, MASS, Sheet
from knn_core.kernels.tile_keys import ALL_PARTS, PARTS, bracket, measure, to_distance
from knn_core.kernels.tile_vote import (
    ANSWERS,
    HIGH,
    LOW,
    NUMBER,
    OPEN,
    OUT_OF_REACH,
    SHARES,
    VALUES,
    WINNER,
    Bench,
    Picture,
    Tile,
    leaders,
    stays_in_reach,
)
from knn_core.rules.ties import is_below, is_within
from knn_core.rules.weightings import FADING, LEVEL, fade


class Parts(NamedTuple):
    """What a cut hands down, with a lane for each part."""

    verdicts: np.ndarray  # uint32, for each listed point
    totals: np.ndarray  # for each class, of the sure points
    places: np.ndarray  # that those leave open
    reach: np.ndarray  # infinite where the upper bits mean sure


@step
def sample_size(places: float) -> int:
    """Points are shuffled or seeded, so the start of a long list bounds the radius nearly as well as all of it."""
    return 256 + 16 * int(places)


@step
def cut(sheet: Sheet, picture: Picture, bench: Bench, tile: Tile, parts: Parts, may_be_sure: bool) -> int:
    """Fill in `parts`. Returns a bit for each part whose outcome is in `bench.results`, or OUT_OF_REACH."""
    listed, places, points, exponent = tile.listed, tile.places, sheet.points, 2 * sheet.power
    near, far, counts, results = bench.near, bench.far, bench.counts, bench.results
    sample = sample_size(places) if sample_size(places) < len(listed) else len(listed)
    slack = places / 8 + sample / 64
    measure(sheet, bench.box, True, listed[:sample], far)
    for i in range(sample):
        counts[i] = points[listed[i], COUNT]
    bracket(far, counts, sample, places, slack, results[LOW:])
    outer, inner = load(results, HIGH * PARTS) + sheet.floor, fill(0.0)
    if not stays_in_reach(outer, tile, sheet):
        return OUT_OF_REACH

    crowded = len(listed) > 16 * places + 32
    reach = outer * 0.5 ** (1 if sheet.p == np.inf else sheet.p) if crowded else fill(np.inf)
    # Distance weights differ from cell to cell, so there a sure point helps to settle a part but stays listed.
    level = picture.falloff == LEVEL
    weighs = not level and picture.shows == ANSWERS and not crowded
    hands_down = may_be_sure and places > 1 and not crowded and level
    tallies = picture.shows < VALUES or (picture.shows == VALUES and not crowded and level)
    for label in range(len(bench.most)):
        store(parts.totals, label * PARTS, tile.totals[label])
        store(bench.most, label * PARTS, tile.totals[label])
    sure_rows = open_rows = fill(0.0)
    for start in range(0, len(listed), sample):
        batch = listed[start : start + sample]
        measure(sheet, bench.box, False, batch, near)
        if weighs or hands_down:
            bracket(near, counts, sample, places, slack, results[LOW:])
            inner = load(results, LOW * PARTS) - sheet.floor
        for i in range(len(batch)):
            key, at, mass = load(near, i * PARTS), int(points[batch[i], LABEL]) * PARTS, points[batch[i], MASS]
            may_vote = is_within(key, outer, exponent)
            verdict = bits(may_vote)
            if crowded:
                verdict |= bits(key <= reach) << PARTS
            elif hands_down:
                sure = is_below(load(far, i * PARTS), inner, exponent)
                verdict ^= bits(sure) << PARTS | bits(sure)
                sure_rows += where(sure, counts[i], 0)
                store(parts.totals, at, load(parts.totals, at) + where(sure, mass, 0))
            parts.verdicts[np.uint64(start + i)] = verdict
            open_rows += where(may_vote, points[batch[i], COUNT], 0)
            if tallies:
                store(bench.most, at, load(bench.most, at) + where(may_vote, mass, 0))
    store(results, OPEN * PARTS, open_rows)
    store(parts.places, 0, places - sure_rows)
    store(parts.reach, 0, reach)

    spare = open_rows - places  # so many of the possible voters will get no place
    if picture.shows >= VALUES:
        store(results, WINNER * PARTS, 0)
        store(results, NUMBER * PARTS, load(bench.most, 0) / picture.k)
        return bits(spare <= 0) if tallies else 0
    if weighs:
        _bound_weights(sheet, picture, bench, listed, inner, outer)
    else:
        _bound_places(picture.factors, bench, parts, spare)
    return _settle(picture, bench, weighs or level)


@step
def _bound_places(factors: np.ndarray, bench: Bench, parts: Parts, spare: Any) -> None:
    """The least and the most weight that each class can get in each part, from the places that it can get."""
    for label in range(len(bench.most)):
        sure, possible = load(parts.totals, label * PARTS), load(bench.most, label * PARTS)
        store(bench.least, label * PARTS, greater(sure, possible - spare) * factors[label])
        store(bench.most, label * PARTS, lesser(possible, sure + load(parts.places, 0)) * factors[label])


@step
def _bound_weights(sheet: Sheet, picture: Picture, bench: Bench, listed: np.ndarray, inner: Any, outer: Any) -> None:
    """The least and the most distance weight that each class can get in each part."""
    least, most, falloff = bench.least, bench.most, picture.falloff
    narrowest, widest = to_distance(greater(inner, 0), sheet.power), to_distance(outer, sheet.power)  # of the radius
    for label in range(len(most)):
        store(least, label * PARTS, 0)
        store(most, label * PARTS, 0)
    for i in range(len(listed)):
        label = int(sheet.points[listed[i], LABEL])
        at, count = label * PARTS, bench.counts[i] * picture.factors[label]
        low, high = load(bench.near, i * PARTS), load(bench.far, i * PARTS)
        nearest = to_distance(greater(low - sheet.floor, 0), sheet.power)
        furthest = to_distance(high + sheet.floor, sheet.power)
        heaviest = count * fade(lesser(nearest, widest), widest) if falloff == FADING else count / nearest
        lightest = count * fade(furthest, narrowest) if falloff == FADING else count / furthest
        store(most, at, load(most, at) + where(is_within(low, outer, 2 * sheet.power), heaviest, 0))
        store(least, at, load(least, at) + where(is_below(high, inner, 2 * sheet.power), lightest, 0))


@step
def _settle(picture: Picture, bench: Bench, bounds_votes: bool) -> int:
    """The parts where only one class can vote, or where its least beats every other's most."""
    winner, best, second, total = leaders(bench.most)
    assured, fixed = fill(0.0), ALL_PARTS
    for label in range(len(bench.most)):
        least = load(bench.least, label * PARTS)
        assured = where(winner >= label, least, assured)
        fixed &= bits(least >= load(bench.most, label * PARTS))
    store(bench.results, WINNER * PARTS, winner)
    store(bench.results, NUMBER * PARTS, best / total)
    leads = bits(is_below(second, assured, 4.0)) if bounds_votes else 0
    return bits(second <= 0) | (leads & fixed if picture.shows == SHARES else leads)
