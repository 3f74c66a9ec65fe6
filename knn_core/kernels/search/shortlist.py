"""Walking the tree with a block of queries, to list every point that could be among each one's k nearest.

A key is a distance in the sketch, squared under p = 2. Each query has a limit, and a box or point whose key is
above it is skipped. The limit is the k-th distance so far plus all that float32 can be wrong by, so nothing that
the float64 distance would keep is lost. docs/exactness.md derives the margin.
"""

from typing import Any, NamedTuple

import numpy as np

from knn_core.base.jit import shared_step, step
from knn_core.kernels.lanes import (
    STRIP,
    bits,
    count_bits,
    fill,
    fill_strip,
    first_bits,
    greater,
    largest,
    load,
    load_strip,
    lowest_bit,
    pack,
    power,
    prefetch,
    store,
    where,
)
from knn_core.kernels.search.tails import Tails, fine_gap, least_gaps
from knn_core.kernels.search.tree import COLUMN, FIRST, LEAF, LEAVES, POINTS, RIGHT, Tree
from knn_core.kernels.search.wide import LONG_HEAD

ROUNDING = 2.0**-22  # four times the relative error of one float32 operation
UNDERFLOW = 1e-15  # more than can be lost by squares too small for float32
LIMIT, HOME_START, HOME_END, SLACK, FIXED, SCANNED = range(6)  # lines of `Block.state`; SCANNED is the first of 4
SIZE, DUE, TEXT_LINE, QUERY, STACK = range(5)  # lines of `Block.counters`


class Block(NamedTuple):
    """Working memory for up to 64 queries, each of which has a lane."""

    sketch: np.ndarray  # (columns, lanes) float32
    state: np.ndarray  # (9, lanes) float32
    counters: np.ndarray  # (5, lanes) int64
    keys: np.ndarray  # (queries, capacity) float32
    points: np.ndarray  # (queries, capacity) int32
    varying: np.ndarray  # (2, columns) uint32: the number and the category columns that vary in the leaf in hand
    tails: Tails  # of all the queries, in which each lane has the line QUERY
    text_gaps: np.ndarray  # (lines, leaves × LEAF) float32; no columns without text


class Gauge(NamedTuple):
    """What it takes to set a limit."""

    p: float
    margin: float  # a distance in the sketch is wrong by less than this factor, after the query's slack
    k: int  # more than there are points, if the limits are given and stay as they are


def margin_of(columns: int, p: float, coarseness: float) -> float:
    error = (columns + 8) * ROUNDING + 2 * coarseness
    # The series for a general power, and a root that can be the tenth power, err by more.
    return 1 + error if is_plain.py_func(p) else 1.001 + 12 * error


@step
def limit_for(reach: float, slack: float, gauge: Gauge) -> np.float32:
    """A key that no point within the true distance `reach`, in the sketch's units, can pass."""
    reach = (reach + slack) * gauge.margin
    return np.float32(reach * reach if gauge.p == 2 else reach)


@step
def is_plain(p: float) -> bool:
    """Whether the norm needs no general power."""
    return (p == 2) | (p == 1) | (p == np.inf)


@step
def _mismatches(gaps: Any, cost: float) -> Any:
    return where(abs(gaps) > 0, cost, 0)


@step
def _add_gaps(keys: Any, gaps: Any, p: float) -> Any:
    return keys + gaps * gaps if p == 2 else keys + abs(gaps) if p == 1 else greater(keys, abs(gaps))


@step
def _fix_constants(tree: Tree, node: int, p: float, block: Block) -> tuple[int, int]:
    """Add up the columns that are constant in a leaf, for all queries. Returns how many of each kind are not."""
    box, costs, keys, numbers, categories = tree.boxes[node], tree.costs, fill(np.float32(0)), 0, 0
    for j in range(len(costs)):
        if box[j, 0] == box[j, 1]:
            gaps = load(block.sketch, j * LEAF) - box[j, 0]
            keys = _add_gaps(keys, _mismatches(gaps, costs[j]) if costs[j] > 0 else gaps, p)
        elif costs[j] > 0:
            block.varying[1, categories], categories = j, categories + 1
        else:
            block.varying[0, numbers], numbers = j, numbers + 1
    store(block.state, FIXED * LEAF, keys)
    return numbers, categories


@step
def _first_four(waiting: int) -> tuple[int, int, int, int]:
    """The lanes of the first four waiting queries, with lane 0 for any that are lacking."""
    second = waiting & waiting - 1
    third = second & second - 1
    return (
        lowest_bit(waiting),
        lowest_bit(second) % LEAF,
        lowest_bit(third) % LEAF,
        lowest_bit(third & third - 1) % LEAF,
    )


@step
def _sift_by_tails(tree: Tree, leaf: int, block: Block, waiting: int) -> None:
    """In the four lines of keys from a scan of the heads, rule out the points whose rough tails are too far."""
    lanes, state, asked = _first_four(waiting), block.state, block.counters[QUERY]
    queries = asked[lanes[0]], asked[lanes[1]], asked[lanes[2]], asked[lanes[3]]
    for start in range(0, LEAF, STRIP):
        gaps = least_gaps(tree.tails, leaf, start, block.tails, queries)
        lengths = load_strip(tree.leaves[leaf], (len(tree.costs) - 1) * LEAF + start)
        for i in range(4):
            at, lane = (SCANNED + i) * LEAF + start, lanes[i]
            heads = load_strip(state, at)
            least = heads + lengths * block.sketch[-1, lane] * gaps[i]
            store(state, at, heads + where(least <= state[LIMIT, lane], 0, np.inf))


@step
def _add_tails(tree: Tree, leaf: int, block: Block, lane: int, keys: np.ndarray, hits: int) -> int:
    """Complete one query's keys to the points that are left. Returns those that are still within its limit."""
    waiting, query, length = hits, block.counters[QUERY, lane], block.sketch[-1, lane]
    while waiting:
        at, waiting = lowest_bit(waiting), waiting & waiting - 1
        gap = fine_gap(tree.tails, tree.members[leaf * LEAF + at], block.tails, query)
        keys[at] += length * tree.leaves[leaf, -1, at] * gap
    return hits & bits(load(keys, 0) <= block.state[LIMIT, lane])


@step
def _scan(tree: Tree, leaf: int, varying: tuple[int, int], p: float, block: Block, waiting: int) -> None:
    """The keys from the first four waiting queries to every point of a leaf. Four share each load."""
    lanes = _first_four(waiting)
    a, b, c, d = np.uint64(lanes[0]), np.uint64(lanes[1]), np.uint64(lanes[2]), np.uint64(lanes[3])  # no sign to test
    sketch, fixed, costs, points = block.sketch, block.state[FIXED], tree.costs, tree.leaves[leaf]
    for start in range(0, LEAF, STRIP):
        to_a, to_b, to_c, to_d = fill_strip(fixed[a]), fill_strip(fixed[b]), fill_strip(fixed[c]), fill_strip(fixed[d])
        for i in range(varying[0]):  # apart from the categories, or the sums would not fit in registers
            j = np.uint32(block.varying[0, i])
            values = load_strip(points, j * LEAF + start)
            to_a, to_b = _add_gaps(to_a, values - sketch[j, a], p), _add_gaps(to_b, values - sketch[j, b], p)
            to_c, to_d = _add_gaps(to_c, values - sketch[j, c], p), _add_gaps(to_d, values - sketch[j, d], p)
        for i in range(varying[1]):
            j = np.uint32(block.varying[1, i])
            values = load_strip(points, j * LEAF + start)
            to_a = _add_gaps(to_a, _mismatches(values - sketch[j, a], costs[j]), p)
            to_b = _add_gaps(to_b, _mismatches(values - sketch[j, b], costs[j]), p)
            to_c = _add_gaps(to_c, _mismatches(values - sketch[j, c], costs[j]), p)
            to_d = _add_gaps(to_d, _mismatches(values - sketch[j, d], costs[j]), p)
        store(block.state, SCANNED * LEAF + start, to_a)
        store(block.state, (SCANNED + 1) * LEAF + start, to_b)
        store(block.state, (SCANNED + 2) * LEAF + start, to_c)
        store(block.state, (SCANNED + 3) * LEAF + start, to_d)


@step
def _box_keys(rows: np.ndarray, low: np.ndarray, high: np.ndarray, costs: np.ndarray, p: float) -> Any:
    """The least key from each of 64 rows, stored column by column, to a box."""
    keys = sums = fill(np.float32(0))
    plain = is_plain(p)
    for second in range(1 if plain else 2):  # a general power takes the largest gap first, and the rest relative to it
        for j in range(len(costs)):
            values = load(rows, j * LEAF)
            gaps = greater(greater(low[j] - values, values - high[j]), 0)
            if costs[j] > 0:
                gaps = _mismatches(gaps, costs[j])
            if not plain:  # below p = 1 there is no triangle inequality, so rounding comes off each gap instead
                gaps = greater(gaps - abs(values) * (0 if costs[j] > 0 else ROUNDING) - UNDERFLOW, 0)
            if second:
                sums += power(gaps / greater(keys, UNDERFLOW * ROUNDING), p)
            else:
                keys = _add_gaps(keys, gaps, p)
    return keys if plain else keys * power(sums, 1 / p)


@shared_step
def tighten(block: Block, lane: int, gauge: Gauge) -> None:
    """Lower one query's limit to about its k-th key, and drop the points above it.

    Any k points bound the k-th distance, so a few steps of bisection are enough.
    """
    state, counters, k = block.state, block.counters, gauge.k
    keys, points, size = block.keys[lane], block.points[lane], counters[SIZE, lane]
    if size < k:
        return
    store(keys, size, np.nan)  # which fails every comparison
    most = fill(np.float32(0))
    for start in range(0, size, LEAF):
        most = greater(load(keys, start), most)
    low, high, within = np.float32(0), largest(most), size
    nearly = np.float32(1 / gauge.margin**4)  # the margin would undo a fall to no lower than this share
    for attempt in range(24):
        if within <= k + k // 8 or low >= high * nearly:
            break
        tied = attempt == 0 and size > 4 * k + 2 * LEAF  # so many are left only by a tie, which one step can show
        middle, below = high * nearly if tied else (low + high) * np.float32(0.5), 0
        for start in range(0, size, LEAF):
            below += count_bits(bits(load(keys, start) <= middle))
        low, high, within = (low, middle, below) if below >= k else (middle, high, within)

    slack = state[SLACK, lane]
    limit = limit_for(((np.sqrt(high) if gauge.p == 2 else high) + 2 * slack) * gauge.margin, slack, gauge)
    limit = limit if limit < state[LIMIT, lane] else state[LIMIT, lane]
    kept = 0
    for start in range(0, size, LEAF):
        found = load(keys, start)
        pack(points, kept, load(points, start), bits(found <= limit))
        kept += pack(keys, kept, found, bits(found <= limit))
    state[LIMIT, lane], counters[SIZE, lane], counters[DUE, lane] = limit, kept, kept + kept // 2 + 2


@step
def walk(tree: Tree, block: Block, lanes: int, gauge: Gauge) -> bool:
    """Fill the shortlists of the first `lanes` queries. False if one of them outgrows its capacity.

    The first round visits only each query's home node, to get a low limit early. The second visits the rest.
    """
    nodes, splits, boxes, _, _, costs, _ = tree
    sketch, state, counters = block.sketch, block.state, block.counters
    for abroad in range(2):
        counters[STACK, 0], depth, due, visitors = 0, 1, 0, 0
        while depth or visitors:
            node = waiting = 0
            if depth:
                depth -= 1
                node = counters[STACK, depth]
                leaf, right = nodes[node, FIRST], nodes[node, RIGHT]
                prefetch(nodes, right * nodes.shape[1])
                prefetch(boxes, right * 2 * len(costs))
                starts, ends = load(state, HOME_START * LEAF), load(state, HOME_END * LEAF)
                waiting = bits(starts < leaf + nodes[node, LEAVES]) & bits(ends > leaf)
                if abroad:
                    least = _box_keys(sketch, boxes[node, :, 0], boxes[node, :, 1], costs, gauge.p)
                    near = bits(least <= load(state, LIMIT * LEAF))
                    waiting = near if right else near & ~waiting
                waiting &= first_bits(lanes)
                if waiting == 0:
                    continue
                if right:  # go first to the side that most of the queries are on
                    on_left = count_bits(waiting & bits(load(sketch, nodes[node, COLUMN] * LEAF) < splits[node]))
                    left_first = 2 * on_left > count_bits(waiting)
                    counters[STACK, depth + left_first], counters[STACK, depth + 1 - left_first] = node + 1, right
                    depth += 2
                    continue
                _ask_for(tree, node)
            if visitors and not _visit(tree, due, visitors, block, gauge):  # a leaf waits its turn while memory answers
                return False
            due, visitors = node, waiting
    return True


@step
def _ask_for(tree: Tree, node: int) -> None:
    box, points = tree.boxes[node], tree.leaves[tree.nodes[node, FIRST]]
    for j in range(min(len(box), 16)):  # the processor itself sees a longer run coming
        for lane in range(0, LEAF if box[j, 0] < box[j, 1] else 0, 16):
            prefetch(points, j * LEAF + lane)


@step
def _visit(tree: Tree, node: int, waiting: int, block: Block, gauge: Gauge) -> bool:
    """Add a leaf's points to the shortlists of the `waiting` queries. False if one outgrows its capacity."""
    sketch, state, counters, keys, points, _, tails, text_gaps = block
    p, leaf, real, turn = gauge.p, tree.nodes[node, FIRST], first_bits(tree.nodes[node, POINTS]), 0
    varying = _fix_constants(tree, node, p, block)
    sifting, passed = len(tails.fine) > 0 and len(tree.costs) > LONG_HEAD, 0  # such heads alone turn most queries away
    while waiting or passed:
        if not waiting:
            waiting, sifting, passed, turn = passed, False, 0, 0
        lane, line = lowest_bit(waiting), SCANNED + turn % 4
        if not is_plain(p):
            store(state, line * LEAF, _box_keys(tree.leaves[leaf], sketch[:, lane], sketch[:, lane], tree.costs, p))
        elif turn % 4:
            pass  # the last scan served this query too
        elif p == 2:  # with p as a constant, each norm gets a loop of its own
            _scan(tree, leaf, varying, 2.0, block, waiting)
            if len(tails.fine) and not sifting:
                _sift_by_tails(tree, leaf, block, waiting)
        elif p == 1:
            _scan(tree, leaf, varying, 1.0, block, waiting)
        else:
            _scan(tree, leaf, varying, np.inf, block, waiting)
        waiting, turn = waiting & waiting - 1, turn + 1
        if text_gaps.shape[1]:
            gaps = load(text_gaps[counters[TEXT_LINE, lane]], leaf * LEAF)
            store(state, line * LEAF, _add_gaps(load(state, line * LEAF), gaps, p))
        hits = bits(load(state, line * LEAF) <= state[LIMIT, lane]) & real
        if hits and len(tails.fine) and not sifting:
            hits = _add_tails(tree, leaf, block, lane, state[line], hits)
        if hits == 0 or sifting:
            passed |= (hits != 0) << lane
            continue
        size = counters[SIZE, lane]
        pack(keys[lane], size, load(state, line * LEAF), hits)
        counters[SIZE, lane] = size + pack(points[lane], size, load(tree.members, leaf * LEAF), hits)
        if counters[SIZE, lane] >= counters[DUE, lane]:
            tighten(block, lane, gauge)
            if max(counters[DUE, lane], counters[SIZE, lane]) + 2 * LEAF > keys.shape[1]:
                return False
    return True
