"""The usual index: a k-d tree that blocks of queries walk together."""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from knn_core.base.jit import lean_kernel, step
from knn_core.base.parallel import CORES
from knn_core.kernels.lanes import aligned
from knn_core.kernels.points import Points, Ranking, row_hashes
from knn_core.kernels.search.ordering import place_by_keys
from knn_core.kernels.search.ranking import cut_lists, measure, sort_lists
from knn_core.kernels.search.shortlist import (
    DUE,
    HOME_END,
    HOME_START,
    LIMIT,
    QUERY,
    ROUNDING,
    SIZE,
    SLACK,
    TEXT_LINE,
    UNDERFLOW,
    Block,
    Gauge,
    is_plain,
    limit_for,
    margin_of,
    tighten,
    walk,
)
from knn_core.kernels.search.tails import Tails
from knn_core.kernels.search.tree import FIRST, LEAF, LEAVES, POINTS, Tree, build_tree, find_homes, fit_sketcher
from knn_core.kernels.search.wide import is_wide, widened
from knn_core.rules.metrics import COSINE_ZERO, Ruler

BLOCK_ENTRIES = 2_000_000  # the shortlists of one block hold no more than this, unless it is a single query
CHUNK_ENTRIES = 100_000  # queries times k, in a chunk
CHUNK_GAPS = 400_000_000  # about 20 ms of scanning


class Index(Protocol):
    """Points arranged for searching."""

    @property
    def points(self) -> Points: ...

    def under(self, ruler: Ruler) -> Self:
        """The same arrangement, for a ruler that differs only in p and agrees on `is_wide`."""

    def plan(self, queries: np.ndarray, k: int) -> tuple[Any, list[np.ndarray]]:
        """The queries made ready to search for, and their positions in chunks that each take a short time."""

    def find(self, plan: Any, chunk: np.ndarray, k: int, listed: int) -> Iterator[tuple[np.ndarray, Ranking]]:
        """The neighbours of one chunk's queries, in pieces. At least the first `listed` are entries of their own."""


class Plan(NamedTuple):
    """Queries made ready to search for."""

    queries: np.ndarray
    sketch: np.ndarray
    faithful: np.ndarray  # whether the sketch bounds this query's distances from above as well as from below
    homes: np.ndarray
    tails: Tails


class TreeIndex:
    def __init__(self, points: Points, ruler: Ruler, other_gaps: float = 0.0) -> None:
        self.points, self.ruler = points, ruler
        sketcher = fit_sketcher(points.coordinates, ruler, other_gaps)
        self._sketcher = widened(sketcher, points.coordinates) if is_wide(points.coordinates, ruler) else sketcher
        self._tree, self._faithful = build_tree(points.coordinates, self._sketcher)

    def under(self, ruler: Ruler) -> Self:
        if ruler is self.ruler:
            return self
        index = copy.copy(self)
        index.ruler = ruler
        return index

    @property
    def _bounds_from_above(self) -> bool:
        return self._faithful and self.ruler.p >= 1

    def plan(self, queries: np.ndarray, k: int) -> tuple[Plan, list[np.ndarray]]:
        """Near queries come together, and equal ones side by side."""
        lines = np.empty((len(queries), len(self._tree.costs)), np.float32)
        sketch, faithful, tails = self._sketcher.sketch(queries, lines)
        homes = np.empty(len(queries), np.int64)
        find_homes(self._tree.nodes, self._tree.splits, sketch, -(-k // LEAF), homes)
        plan = Plan(queries, sketch, faithful & self._bounds_from_above, homes, tails.as_queries())
        if len(queries) == 1:
            return plan, [np.zeros(1, np.int64)]
        order = np.argsort(homes << 40 | (row_hashes(queries) >> 24).view(np.int64))
        size = self._chunk_size(len(queries), k)
        return plan, [order[start : start + size] for start in range(0, len(order), size)]

    def find(self, plan: Plan, chunk: np.ndarray, k: int, listed: int) -> Iterator[tuple[np.ndarray, Ranking]]:
        for at, ranking in self._find(plan, chunk, k, np.full(len(chunk), np.inf)):
            if plan.faithful[at].all():
                yield at, ranking
            else:  # some k rows have been found, and all that can be as near as they are must be looked for
                radii = ranking.distances[ranking.ends - 1]
                yield from self._find(plan, at, k, np.sqrt(2 * radii) if self.ruler.cosine else radii)

    def _find(self, plan: Plan, chunk: np.ndarray, k: int, radii: np.ndarray) -> Iterator[tuple[np.ndarray, Ranking]]:
        """The nearest of the points within `radii` or, where those are infinite, of the k nearest in the sketch."""
        n, ruler, scale = len(self.points.coordinates), self.ruler, self._sketcher.scale
        columns, coarseness = len(self._tree.costs), self._sketcher.coarseness
        gauge = Gauge(ruler.p, margin_of(columns, ruler.p, coarseness), k if radii[0] == np.inf else n + 1)
        queries = plan.queries.take(chunk, axis=0)
        text_gaps, slack = self._text_gaps(queries)
        slack += np.sqrt(2 * COSINE_ZERO) * scale * ruler.cosine + 2 * coarseness * plan.sketch[chunk, -1].astype(float)
        listed = min(k, n)
        with np.errstate(over="ignore"):
            reach = radii * scale
        capacity = 2 * listed + 5 * LEAF + 16
        while len(chunk):
            lanes = min(LEAF, len(chunk), max(1, BLOCK_ENTRIES // capacity))
            room = len(chunk) * (listed + listed // 8) + lanes * capacity
            edges = np.empty((2, len(chunk)), np.int64)
            found = Ranking(edges[0], edges[1], np.empty(room, np.int32), np.empty(room))
            block = _new_block(columns, lanes, capacity, plan.tails, text_gaps)
            done, outgrown = _shortlist(self._tree, gauge, slack, reach, plan, chunk, block, found)
            if done:
                starts, ends = edges[:, :done]
                found = Ranking(starts, ends, found.points[: ends[-1]], found.distances[: ends[-1]])
                self._measure(found, queries[:done])
                sort_lists(found)
                cut_lists(found, self.points.ballots.counts, k)
                yield chunk[:done], found
            chunk, queries, text_gaps, slack, reach = (
                each[done:] for each in (chunk, queries, text_gaps, slack, reach)
            )
            capacity = min(4 * capacity, 2 * n + 3 * LEAF) if outgrown else capacity

    def _text_gaps(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each query, what text adds to its distance to each lane of the leaves, and the most that is wrong by."""
        return np.empty((len(queries), 0), np.float32), np.zeros(len(queries))

    def _measure(self, found: Ranking, queries: np.ndarray) -> None:
        measure(found, queries, self.points, self.ruler)

    def _chunk_size(self, queries: int, k: int) -> int:
        n, columns = self.points.coordinates.shape
        scanned = min(n, (LEAF + 4 * k) << min(columns, 20))  # pruning fades as columns are added
        gaps = scanned * columns * (1 if is_plain.py_func(self.ruler.p) else 20)
        size = min(CHUNK_GAPS // gaps, CHUNK_ENTRIES // k, 4096, max(-(-queries // CORES), 4000 // k))
        return max(size if size < 4 * LEAF else size + -size % LEAF, LEAF if k < 5000 else 1)


def _new_block(columns: int, lanes: int, capacity: int, tails: Tails, text_gaps: np.ndarray) -> Block:
    singles = aligned((columns + 9) * LEAF, np.float32).reshape(-1, LEAF)
    singles.fill(0)
    lists = np.empty((2, lanes, capacity), np.int32)
    counters, varying = np.empty((5, LEAF), np.int64), np.empty((2, columns), np.uint32)
    return Block(singles[9:], singles[:9], counters, lists[0].view(np.float32), lists[1], varying, tails, text_gaps)


@lean_kernel
def _shortlist(
    tree: Tree,
    gauge: Gauge,
    slack: np.ndarray,
    reach: np.ndarray,
    plan: Plan,
    chunk: np.ndarray,
    block: Block,
    found: Ranking,
) -> tuple[int, bool]:
    """Walk block by block while there is room. Returns how many queries are done, and if a shortlist overflowed."""
    starts, ends, points, distances, _ = found
    done = used = 0
    while done < len(chunk) and used + block.keys.size <= len(points):
        lanes, end = 0, done
        while end < len(chunk):  # a query equal to the one before it shares its lane
            if end == done or _differ(plan.queries[chunk[end]], plan.queries[chunk[end - 1]]):
                if lanes == len(block.keys):
                    break
                _seat(tree, plan, chunk[end], slack[end], block, lanes)
                block.state[LIMIT, lanes] = limit_for(reach[end], block.state[SLACK, lanes], gauge)
                block.counters[DUE, lanes] = gauge.k if gauge.k <= tree.nodes[0, POINTS] else 0
                block.counters[TEXT_LINE, lanes] = end
                lanes += 1
            ends[end] = lanes - 1
            end += 1
        if not walk(tree, block, lanes, gauge):
            return done, True
        for lane in range(lanes):
            if block.counters[SIZE, lane] > gauge.k + gauge.k // 8:
                tighten(block, lane, gauge)
            size = block.counters[SIZE, lane]
            place_by_keys(block.keys[lane], block.points[lane], size, points[used:], distances[used:])
            while done < end and ends[done] == lane:
                starts[done], ends[done] = used, used + size
                done += 1
            used += size
    return done, False


@step
def _differ(a: np.ndarray, b: np.ndarray) -> bool:
    j = 0
    while j < len(a) and a[j] == b[j]:
        j += 1
    return j < len(a)


@step
def _seat(tree: Tree, plan: Plan, query: int, slack: float, block: Block, lane: int) -> None:
    """Give a query a lane, with an empty shortlist."""
    sketch, state = block.sketch, block.state
    for j in range(len(sketch)):
        sketch[j, lane] = plan.sketch[query, j]
        slack += UNDERFLOW + (0.0 if tree.costs[j] > 0 else ROUNDING * abs(sketch[j, lane]))
    home = tree.nodes[plan.homes[query]]
    state[HOME_START, lane], state[HOME_END, lane] = home[FIRST], home[FIRST] + home[LEAVES]
    state[SLACK, lane], block.counters[SIZE, lane], block.counters[QUERY, lane] = slack, 0, query
