"""A k-d tree over a single-precision sketch of the points.

The sketch only ever makes a shortlist. Its numbers are centred, weighted and scaled; its category codes are as given.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from knn_core.base.jit import lean_kernel, step
from knn_core.base.matrices import Matrix, each_block
from knn_core.base.parallel import map_chunks
from knn_core.kernels.lanes import SINGLES, aligned, largest, load, prefetch, smallest
from knn_core.kernels.search.tails import NO_TAILS, Tails
from knn_core.rules.metrics import Ruler

LEAF = SINGLES  # points in a leaf: one for each lane
SKETCH_SIZE = 2.0**30  # about the largest coordinate of a point: its square is far from both ends of float32
SKETCH_LIMIT = 1e16  # a row further out is pulled in to here, which only shortens its distances
SPLIT_SAMPLE = 24
AHEAD = 12  # lines, which memory is asked for while this one is moved
# A node's first leaf, number of leaves, right child, split column, and its number of points and where they start.
FIRST, LEAVES, RIGHT, COLUMN, POINTS, START = range(6)


class Sketch(NamedTuple):
    rows: np.ndarray  # float32
    faithful: np.ndarray  # whether a row was changed by no more than rounding its numbers
    tails: Tails  # empty but in a wide sketch


@dataclass(frozen=True)
class Sketcher:
    centre: np.ndarray
    factors: np.ndarray
    costs: np.ndarray  # float32: what a mismatch costs in a category column; 0 in a number column
    scale: float  # a distance in the sketch is this many times the true one

    @property
    def coarseness(self) -> float:
        """The most that the direction of a tail is wrong by."""
        return 0.0

    def sketch(self, rows: Matrix, sketch: np.ndarray) -> Sketch:
        """`sketch` is filled in, and has a line for each row."""
        faithful = np.empty(len(rows), bool)
        how = self.centre, self.factors, self.costs
        each_block(rows, lambda at, block: _sketch(block, *how, sketch[at], faithful[at]))
        return Sketch(sketch, faithful, NO_TAILS)


class Tree(NamedTuple):
    """Nodes are in depth-first order, so a node's left child is the next node."""

    nodes: np.ndarray  # (nodes, 6)
    splits: np.ndarray  # (nodes,) the value that parts the children
    boxes: np.ndarray  # (nodes, columns, 2) lowest and highest values
    leaves: np.ndarray  # (leaves, columns, LEAF) the sketch; a leaf repeats its last point to fill up
    members: np.ndarray  # (leaves × LEAF,) int32: the point in each lane of each leaf
    costs: np.ndarray
    tails: Tails


def fit_sketcher(coordinates: Matrix, ruler: Ruler, other_gaps: float) -> Sketcher:
    """`other_gaps` is the greatest gap in any columns that the sketch leaves out."""
    # Rounding grows with the distance from the centre, so the centre is a median, which outliers do not move.
    sample = np.sort(coordinates[:101], axis=0)
    centre = np.where(ruler.categorical, 0.0, sample[len(sample) // 2])
    reach = np.maximum(sample[-1] - centre, centre - sample[0])
    scale = SKETCH_SIZE / max(
        (ruler.column_weights * np.where(ruler.categorical, 1.0, reach)).max(), other_gaps, 1e-280
    )
    weights = ruler.column_weights * scale
    costs = np.where(ruler.categorical, np.maximum(weights, 1e-30), 0.0).astype(np.float32)
    return Sketcher(centre, np.where(ruler.categorical, 1.0, weights), costs, float(scale))


def build_tree(coordinates: Matrix, sketcher: Sketcher) -> tuple[Tree, bool]:
    """The tree, and whether its sketch is faithful. The sketch turns into the leaves in place, to halve the memory."""
    n, columns = len(coordinates), len(sketcher.costs)
    spare = n // (16 * LEAF)  # leaves, which let a split fall between two repeated values
    lines = aligned((-(-n // LEAF) + spare) * LEAF * columns, np.float32).reshape(-1, columns)
    sketch, faithful, tails = sketcher.sketch(coordinates, lines[:n])
    sample = np.sort(sketch[:LEAF], axis=0)
    leaves = -(-n // LEAF) + spare * ((sample[1:] == sample[:-1]).sum(axis=0) > LEAF // 2).any()
    size = 2 * leaves - 1
    tree = Tree(
        np.zeros((size, 6), np.int32),
        np.zeros(size, np.float32),
        np.empty((size, columns, 2), np.float32),
        lines.reshape(-1, columns, LEAF)[:leaves],
        np.empty(leaves * LEAF, np.int32),
        sketcher.costs,
        tails,
    )
    tree.nodes[0, LEAVES], tree.nodes[0, POINTS], order = leaves, n, np.arange(n)

    def grow(nodes: tuple[int, int]) -> None:
        _grow(tree, sketch, sketch.view(np.int32), order, *nodes)

    if leaves < 128:
        grow((0, size))
    else:
        grow((0, 1))
        right = int(tree.nodes[0, RIGHT])
        map_chunks(grow, [(1, right), (right, size)])
    _fill_leaves(tree, sketch, order.astype(np.uint32), np.empty((LEAF, columns), np.float32))
    if tails.fine.size:
        rough, grain = (_by_leaf(each, tree.members) for each in (tails.rough, tails.grain))
        tree = tree._replace(tails=tails._replace(rough=rough, grain=grain))
    return tree, bool(faithful.all())


def _by_leaf(lines: np.ndarray, members: np.ndarray) -> np.ndarray:
    """A line for each leaf, which holds its points' lines on their side."""
    members = members.reshape(-1, LEAF)
    leaves = aligned(members.size * lines.shape[1], lines.dtype.type).reshape(len(members), -1, LEAF)
    runs = [slice(start, start + 32) for start in range(0, len(members), 32)]
    map_chunks(lambda run: np.copyto(leaves[run], lines[members[run]].swapaxes(1, 2)), runs)
    return leaves.reshape(len(members), -1)


@lean_kernel
def _sketch(
    rows: np.ndarray,
    centre: np.ndarray,
    factors: np.ndarray,
    costs: np.ndarray,
    sketch: np.ndarray,
    faithful: np.ndarray,
) -> None:
    for i in range(len(rows)):
        changed = False
        for j in range(len(centre)):
            value = (rows[i, j] - centre[j]) * factors[j]
            held = value if value < SKETCH_LIMIT else SKETCH_LIMIT
            single = np.float32(held if held > -SKETCH_LIMIT else -SKETCH_LIMIT)
            sketch[i, j] = single
            changed |= (abs(value) > SKETCH_LIMIT) | ((costs[j] > 0) & (single != value))
        faithful[i] = not changed


@lean_kernel
def _grow(tree: Tree, sketch: np.ndarray, raw: np.ndarray, order: np.ndarray, first_node: int, end_node: int) -> None:
    """Split each of these nodes near its median."""
    nodes, splits, _, _, members, costs, _ = tree
    for node in range(first_node, end_node):
        first, count = nodes[node, FIRST], nodes[node, LEAVES]
        start, end = nodes[node, START], nodes[node, START] + nodes[node, POINTS]
        if count == 1:
            for lane in range(LEAF):
                members[first * LEAF + lane] = order[start + lane if start + lane < end else end - 1] & 0xFFFFFFFF
            continue
        column = _widest_column(sketch, costs, order, start, end)
        for i in range(np.uint64(start), np.uint64(end)):  # put each point's value, as an ordered integer, above it
            point = order[i] & 0xFFFFFFFF
            value = np.int64(raw[np.uint64(point), np.uint64(column)])
            order[i] = (value ^ (value >> 31 & 0x7FFFFFFF)) << 32 | point
        cut, half = _split(order, start, end, count)
        left, right = node + 1, node + 2 * half
        nodes[node, RIGHT], nodes[node, COLUMN] = right, column
        splits[node] = sketch[order[cut] & 0xFFFFFFFF, column]
        nodes[left, FIRST], nodes[left, LEAVES], nodes[left, START] = first, half, start
        nodes[right, FIRST], nodes[right, LEAVES], nodes[right, START] = first + half, count - half, cut
        nodes[left, POINTS], nodes[right, POINTS] = cut - start, end - cut


@lean_kernel
def _fill_leaves(tree: Tree, sketch: np.ndarray, order: np.ndarray, held: np.ndarray) -> None:
    """Put the sketch's lines in the leaves' order, then turn each leaf's on their side and work out the boxes.

    That goes from the last node back, as a leaf lies no earlier in memory than its lines, and a child after its parent.
    """
    nodes, _, boxes, leaves, _, _, _ = tree
    columns = sketch.shape[1]
    _reorder(sketch, order, held[0])
    for node in range(len(nodes) - 1, -1, -1):
        first, right = nodes[node, FIRST], nodes[node, RIGHT]
        for lane in range(0 if right else LEAF):
            _copy(sketch[nodes[node, START] + min(lane, nodes[node, POINTS] - 1)], held[lane])
        for j in range(columns):
            if right == 0:
                _copy(held[:, j], leaves[first, j])
                values = load(leaves, (first * columns + j) * LEAF)
                low, high = smallest(values), largest(values)
            else:
                low, high = boxes[node + 1, j, 0], boxes[node + 1, j, 1]
                low = boxes[right, j, 0] if boxes[right, j, 0] < low else low
                high = boxes[right, j, 1] if boxes[right, j, 1] > high else high
            boxes[node, j, 0], boxes[node, j, 1] = low, high


@step
def _reorder(lines: np.ndarray, order: np.ndarray, held: np.ndarray) -> None:
    """lines[:] = lines[order], one cycle of the order at a time. The order is used up."""
    for start in range(len(order)):
        if order[start] == start:
            continue
        _copy(lines[start], held)
        place = ahead = np.uint32(start)
        for _ in range(AHEAD):
            ahead = order[ahead]
        while order[place] != start:
            ahead = order[ahead]
            prefetch(lines, ahead * len(held))
            prefetch(lines, ahead * len(held) + len(held) - 1)
            source, order[place] = order[place], place
            _copy(lines[source], lines[place])
            place = source
        order[place] = place
        _copy(held, lines[place])


@step
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for j in range(len(source)):
        target[j] = source[j]


@step
def _widest_column(sketch: np.ndarray, costs: np.ndarray, order: np.ndarray, start: int, end: int) -> int:
    """The column in which a few pairs of the node's points differ most."""
    stride, widest, most = (end - start) // (2 * SPLIT_SAMPLE), 0, -1.0
    for j in range(len(costs)):
        total = 0.0
        for i in range(start, start + SPLIT_SAMPLE * stride, stride):
            a, b = order[i] & 0xFFFFFFFF, order[i + SPLIT_SAMPLE * stride] & 0xFFFFFFFF
            size = abs(sketch[a, j] - sketch[b, j])
            total += 2 * costs[j] * (size > 0) if costs[j] > 0 else size  # a split leaves the whole of such a gap
        if total > most:
            widest, most = j, total
    return widest


@step
def _split(keys: np.ndarray, start: int, end: int, leaves: int) -> tuple[int, int]:
    """Part the keys near their median. Returns where the least of the greater ones is, and the leaves before it.

    Where there is room, equal values stay on one side: a few strays would widen the boxes of all the other side.
    """
    size, half = end - start, leaves // 2
    middle = start + (size * half + leaves - 1) // leaves
    _select(keys, start, end, middle)
    value, low, high = keys[middle] >> 32, middle, middle
    for i in range(np.uint64(start), np.uint64(middle)):
        low -= keys[i] >> 32 == value
    for i in range(np.uint64(middle), np.uint64(end if low < middle else 0)):
        high += keys[i] >> 32 == value
    cut = low if middle - low <= high - middle else high
    least, most = (cut - start + LEAF - 1) // LEAF, leaves - (end - cut + LEAF - 1) // LEAF
    if cut == middle or least > most or 5 * min(cut - start, end - cut) < size or size < leaves * LEAF * 3 // 4:
        return middle, half
    _select(keys, start if cut < middle else middle, middle if cut < middle else end, cut)
    return cut, min(max((leaves * (cut - start) + size // 2) // size, least), most)


@step
def _select(keys: np.ndarray, start: int, end: int, rank: int) -> None:
    """Quickselect: put the key that belongs at `rank` there, with the smaller ones before it. Keys are distinct."""
    shuffle = 1
    while end - start > 1:
        shuffle = shuffle * 48271 % 2147483647
        chosen = start + shuffle % (end - start)
        pivot, keys[chosen] = keys[chosen], keys[end - 1]
        smaller = np.uint64(start)
        for i in range(np.uint64(start), np.uint64(end - 1)):  # no branch depends on the data
            key = keys[i]
            keys[i], keys[smaller] = keys[smaller], key
            smaller += np.uint64(key < pivot)
        at = int(np.int64(smaller))
        keys[end - 1], keys[at] = keys[at], pivot
        if at == rank:
            return
        start, end = (at + 1, end) if at < rank else (start, at)


@lean_kernel
def find_homes(nodes: np.ndarray, splits: np.ndarray, sketch: np.ndarray, least: int, homes: np.ndarray) -> None:
    """For each query, the smallest node around it that has `least` leaves."""
    for i in range(len(sketch)):
        node = 0
        while nodes[node, LEAVES] >= 2 * least:
            node = node + 1 if sketch[i, nodes[node, COLUMN]] < splits[node] else nodes[node, RIGHT]
        homes[i] = node
