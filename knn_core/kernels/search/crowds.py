"""An index for categories with thousands of values, where most of a table can tie for a query's last place.

A value is rare if few points have it. To a query, all the rare values of a column that are not its own are alike. So
points that differ only in rare values form a crowd, which is searched for and votes as one. The few points that share
a rare value with the query are listed from that value, and are taken out of their crowds.

Those points are no further than their crowds, so the k nearest rows are among them and the k nearest in the crowds.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from knn_core.base.jit import lean_kernel, step
from knn_core.base.matrices import Deferred, Matrix, held
from knn_core.kernels.points import COUNT, SCATTER, VALUE, Ballots, Points, Ranking, collapse, pooled
from knn_core.kernels.search.index import CHUNK_ENTRIES, Plan, TreeIndex
from knn_core.kernels.search.ranking import measure, sort_lists
from knn_core.rules.metrics import Ruler

FEWEST_POINTS = 1_000
SAMPLE, MANY_VALUES = 1_000, 64  # a column is looked at if so many points have so many values
MOST_COLUMNS = 12
RARE, OTHER = -1, -2  # in a crowd, any rare value; in a query, a value that no crowd has


class Holders(NamedTuple):
    """Which points have each rare value. The values of all columns are numbered in one run."""

    codes: np.ndarray  # (points, columns) int32: the value's number, or RARE if it is common
    starts: np.ndarray  # value i is held by points[starts[i]:starts[i + 1]]
    points: np.ndarray
    crowd_of: np.ndarray  # for each point
    crowd_starts: np.ndarray  # crowd i is members[crowd_starts[i]:crowd_starts[i + 1]], in rising order
    members: np.ndarray


@dataclass(frozen=True)
class CrowdPlan:
    queries: np.ndarray
    codes: np.ndarray  # (queries, columns): the number of the query's own rare value, or OTHER
    among_crowds: Plan


@dataclass(frozen=True)
class CrowdIndex:
    points: Points
    ruler: Ruler
    columns: np.ndarray  # those with rare values
    values: list[pd.Index]  # of each of them
    common: list[np.ndarray]  # whether each value is
    holders: Holders
    crowds: TreeIndex

    def under(self, ruler: Ruler) -> Self:
        return replace(self, ruler=ruler, crowds=self.crowds.under(ruler))

    def plan(self, queries: np.ndarray, k: int) -> tuple[CrowdPlan, list[np.ndarray]]:
        coarse, codes, first = queries.copy(), np.empty((len(queries), len(self.columns)), np.int32), 0
        for place, (j, values, common) in enumerate(zip(self.columns, self.values, self.common, strict=True)):
            found = values.get_indexer(pd.Index(queries[:, j]))
            is_common = (found >= 0) & common[found]
            coarse[:, j] = np.where(is_common, found, OTHER)
            codes[:, place] = np.where(is_common | (found < 0), OTHER, found + first)
            first += len(values)
        among_crowds, chunks = self.crowds.plan(coarse, k)
        return CrowdPlan(queries, codes, among_crowds), chunks

    def find(self, plan: CrowdPlan, chunk: np.ndarray, k: int, listed: int) -> Iterator[tuple[np.ndarray, Ranking]]:
        """`listed` members of each crowd get entries, and the last of those votes for the others too."""
        holders, sums = self.holders, np.zeros((len(self.holders.crowd_starts), 4))
        for at, near in self.crowds.find(plan.among_crowds, chunk, k, 1):
            codes = plan.codes[at]
            sharing = np.where(codes >= 0, holders.starts[codes + 1] - holders.starts[codes], 0).sum(axis=1)
            sizes = sharing + np.minimum((near.ends - near.starts) * listed, len(holders.members))
            cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // CHUNK_ENTRIES, prepend=-1, append=-1))
            for run in map(slice, cuts[:-1], cuts[1:]):
                edges, entries = np.empty((2, run.stop - run.start), np.int64), np.empty(sizes[run].sum(), np.int32)
                found = Ranking(edges[0], edges[1], entries, np.empty(0))
                _shortlist(
                    holders, codes[run], near._replace(starts=near.starts[run], ends=near.ends[run]), listed, found
                )
                size = found.ends[-1]
                found = Ranking(edges[0], edges[1], entries[:size], np.empty(size), np.empty((size, 3)))
                measure(found, plan.queries.take(at[run], axis=0), self.points, self.ruler)
                sort_lists(found)
                _enter_ballots(holders, codes[run], self.points.ballots, self.crowds.points.ballots, sums, found)
                yield at[run], found


def crowd_index(points: Points, ruler: Ruler) -> CrowdIndex | None:
    """The index, if these points have rare values and would be searched more quickly with it."""
    n, width = points.coordinates.shape
    if n < FEWEST_POINTS or not ruler.categorical.any():
        return None
    sample = np.sort(points.coordinates[:SAMPLE], axis=0)
    columns = np.flatnonzero(ruler.categorical & ((sample[1:] != sample[:-1]).sum(axis=0) >= MANY_VALUES))
    if not 0 < len(columns) <= MOST_COLUMNS:
        return None
    found, values = zip(*map(pd.factorize, points.coordinates[:, columns].T + 0.0), strict=True)
    counts = [np.bincount(each) for each in found]
    common = [each > 2 * np.sqrt(n) for each in counts]
    sizes = np.concatenate(counts) * ~np.concatenate(common)
    sharing = np.square(sizes).sum() / n  # points that share a rare value with the usual query
    if not 0 < sharing <= n / 8:
        return None
    own = np.column_stack(found).astype(np.int32)
    is_common = np.column_stack([flags[each] for flags, each in zip(common, found, strict=True)])
    coarse = Deferred(partial(_recoded, points.coordinates, columns, np.where(is_common, own, RARE)), (n, width))
    crowds = pooled(collapse(held(coarse), points.ballots.labels, np.arange(float(n))), points.ballots)
    if 4 * len(crowds.coordinates) > n and (sharing > 64 or width - len(columns) > 6):
        return None  # few points tie, and the tree does as well
    codes = np.where(is_common, RARE, own + np.cumsum([0, *map(len, counts[:-1])])).astype(np.int32)
    rare = np.flatnonzero(~is_common)
    by_value = np.sort(codes.ravel()[rare].astype(np.int64) << 32 | rare // len(columns)).astype(np.int32)
    holders = Holders(codes, np.append(0, sizes.cumsum()), by_value, crowds.owners(), crowds.starts, crowds.rows)
    return CrowdIndex(points, ruler, columns, list(map(pd.Index, values)), common, holders, TreeIndex(crowds, ruler))


def _recoded(coordinates: Matrix, columns: np.ndarray, codes: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
    block = coordinates[rows].copy()
    block[:, columns] = codes[rows]
    return block


@step
def _shares_a_value(holders: Holders, point: int, codes: np.ndarray, columns: int) -> bool:
    """In one of the first `columns` that have rare values."""
    shares = False
    for j in range(columns):
        shares |= holders.codes[np.uint64(point), j] == codes[j]
    return shares


@lean_kernel
def _shortlist(holders: Holders, codes: np.ndarray, near: Ranking, listed: int, found: Ranking) -> None:
    size, columns = 0, codes.shape[1]
    for query in range(len(codes)):
        own, found.starts[query] = codes[query], size
        for j in range(columns):
            for i in range(holders.starts[own[j]], holders.starts[own[j] + 1] if own[j] >= 0 else 0):
                if not _shares_a_value(holders, holders.points[i], own, j):
                    found.points[size] = holders.points[i]
                    size += 1
        for entry in range(near.starts[query], near.ends[query]):
            crowd, full = near.points[entry], size + listed
            for i in range(holders.crowd_starts[crowd], holders.crowd_starts[crowd + 1]):
                if size == full:
                    break
                if not _shares_a_value(holders, holders.members[i], own, columns):
                    found.points[size] = holders.members[i]
                    size += 1
        found.ends[query] = size


@lean_kernel
def _enter_ballots(
    holders: Holders, codes: np.ndarray, ballots: Ballots, crowds: Ballots, sums: np.ndarray, found: Ranking
) -> None:
    """Give each entry its point's ballot; but a crowd's last gets the crowd's, less those of its other entries.

    `sums` has a line of zeros for each crowd: the rows, deviations and squares of those others, and the last entry.
    """
    for query in range(len(codes)):
        start, end = found.starts[query], found.ends[query]
        for entry in range(end - 1, start - 1, -1):
            point = np.uint64(found.points[entry])
            crowd = np.uint64(holders.crowd_of[point])
            count, value, scatter = ballots.counts[point], ballots.values[point], ballots.scatter[point]
            found.ballots[entry, COUNT], found.ballots[entry, VALUE], found.ballots[entry, SCATTER] = (
                count,
                value,
                scatter,
            )
            if sums[crowd, 3] == 0 and not _shares_a_value(holders, found.points[entry], codes[query], codes.shape[1]):
                sums[crowd, 3] = entry + 1
                continue
            apart = value - crowds.values[crowd]
            sums[crowd, 0] += count
            sums[crowd, 1] += count * apart
            sums[crowd, 2] += scatter + count * apart * apart
        for entry in range(start, end):
            crowd = np.uint64(holders.crowd_of[np.uint64(found.points[entry])])
            last, count = int(sums[crowd, 3]) - 1, crowds.counts[crowd] - sums[crowd, 0]
            if last >= 0 and count > found.ballots[last, COUNT]:
                shift = sums[crowd, 1] / count
                found.ballots[last, COUNT], found.ballots[last, VALUE] = count, crowds.values[crowd] - shift
                found.ballots[last, SCATTER] = crowds.scatter[crowd] - sums[crowd, 2] - shift * sums[crowd, 1]
            sums[crowd, 0] = sums[crowd, 1] = sums[crowd, 2] = sums[crowd, 3] = 0.0
