"""The vote: from ranked neighbours to an answer.

There are k places. Rows nearer than the k-th distance, the radius, take one each, and rows at the radius share the
rest. A row's weight is its place, times 1/d under distance weights. The class with the most weight wins.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from knn_core.jit import lean_kernel, step
from knn_core.points import Ballots

TOLERANCE = 1e-9  # distances, or totals, within this share of each other are equal
CLEAR, BY_NEAREST, BY_LABEL = range(3)  # what decided a vote

# What `tally` can record about each vote, in order. Asking for only the first few is quicker.
ANSWER, LOSS, SHARE, TIE, DEVIATION, RADIUS, NEAREST, PLACE = range(8)


@dataclass(frozen=True)
class Weighting:
    label: str
    help: str
    by_distance: bool


WEIGHTINGS = {
    "uniform": Weighting("Equal", "Each of the k neighbours has one vote.", False),
    "distance": Weighting("By distance", "Nearer neighbours count for more: each vote is 1 / distance.", True),
}


class Ranking(NamedTuple):
    """The neighbours of some queries, nearest first. Query i has the points from `starts[i]` up to `ends[i]`."""

    starts: np.ndarray
    ends: np.ndarray
    points: np.ndarray
    distances: np.ndarray


class Askers(NamedTuple):
    """What is known about those queries."""

    own_points: np.ndarray  # the point that holds the query's own row, which may not vote; or -1
    own_values: np.ndarray  # that row's value
    truth: np.ndarray  # the class index or value that LOSS is measured against


@step
def is_below(a: Any, b: Any, power: float = 1.0) -> Any:
    """Whether `a` is less than `b` and not equal to it. Both may have been raised to a `power`."""
    return a < b * (1 - power * TOLERANCE)


@step
def is_within(a: Any, b: Any, power: float = 1.0) -> Any:
    """Whether `a` is less than `b` or equal to it."""
    return a <= b * (1 + power * TOLERANCE)


@step
def shared_place(k: Any, inside: Any, within: Any) -> Any:
    """What each row at the radius gets, when `inside` rows are nearer and `within` are no further."""
    return (k - inside) / (within - inside)


@step
def closeness(distance: float, nearest: float) -> float:
    """1/d, relative to the nearest row's so that it cannot overflow. Rows at distance 0 take all the weight."""
    return 1.0 if distance == 0 else nearest / distance


@step
def elect(totals: np.ndarray, nearest: np.ndarray, labels: np.ndarray, size: int) -> tuple[int, int]:
    """The position of the winner among `size` classes, and what decided.

    A level vote goes to the class with the nearest voter, and then to the lowest label.
    """
    winner, most, second = 0, 0.0, 0.0
    for i in range(size):
        total = totals[i]
        lesser = total if total < most else most
        second = lesser if lesser > second else second
        winner = i if total > most else winner
        most = total if total > most else most
    if is_below(second, most):
        return winner, CLEAR
    least = np.inf
    for i in range(size):
        if not is_below(totals[i], most) and nearest[i] < least:
            winner, least = i, nearest[i]
    level = 0
    for i in range(size):
        if not is_below(totals[i], most) and is_within(nearest[i], least):
            winner = i if labels[i] < labels[winner] else winner
            level += 1
    return winner, BY_NEAREST if level == 1 else BY_LABEL


INNER, EDGE, MIXED = range(3)


@step
def _add(sums: np.ndarray, line: int, voters: np.ndarray, voter: int, regression: bool) -> int:
    amount, offset = voters[2, voter], voters[3, voter]
    slot = 0 if regression else int(offset)
    sums[line, np.uint64(slot)] += amount
    if regression:
        sums[line, 1] += amount * offset
        sums[line, 2] += voters[4, voter]
    return slot


@lean_kernel
def _tally(
    ranking: Ranking,
    askers: Askers,
    ballots: Ballots,
    ks: np.ndarray,
    by_distance: bool,
    records: np.ndarray,
    shares: np.ndarray,
    voters: np.ndarray,
    sums: np.ndarray,
    slots: np.ndarray,
) -> None:
    """One pass along each query's neighbours holds the vote for every k, in rising order.

    Each class gets a slot when it first appears, so absent classes cost nothing. Regression uses three slots, for
    the weighted sums of 1, the value and its square, with values taken relative to the nearest.
    """
    starts, ends, points, distances = ranking
    counts, labels, values, scatter = ballots
    own_points, own_values, truth = askers
    regression, wanted = slots.shape[1] == 0, len(records)
    away, rows, amount, offset, square = voters[0], voters[1], voters[2], voters[3], voters[4]
    nearest = sums[3]
    slot_of, label_of = slots[0], slots[1]
    for query in range(len(starts)):
        # List the voters: their distance, the rows so far, and their weight if they get a whole place.
        size, used, so_far, base = 0, 3 if regression else 0, 0.0, 0.0
        for entry in range(starts[query], ends[query]):
            point = points[entry]
            own = point == own_points[query]
            count = counts[point] - own
            if count == 0:
                continue
            away[size] = distances[entry]
            weight = closeness(away[size], away[0]) if by_distance else 1.0
            so_far += count
            rows[size], amount[size] = so_far, weight * count
            if regression:
                value, spread = values[point], scatter[point]
                if own:
                    apart = own_values[query] - value
                    value -= apart / count
                    spread -= apart * apart * (count + 1) / count
                base = value if size == 0 else base
                offset[size] = value - base
                square[size] = weight * (spread + count * (value - base) * (value - base))
            else:
                label = labels[point]
                if slot_of[label] < 0:
                    slot_of[label], label_of[used], nearest[used] = used, label, away[size]
                    used += 1
                offset[size] = slot_of[label]
            size += 1
        for slot in range(used):
            sums[INNER, slot] = 0.0

        away[size] = np.inf
        # Voters before `low` have a whole place and are summed in `inner`. Those from there to `high` are in `edge`.
        kth = low = high = leader = 0
        most = second = 0.0  # the two highest totals in `inner`
        for column in range(len(ks)):
            k = ks[column]
            while rows[kth] < k:
                kth += 1
            radius, place, line = away[kth], 1.0, INNER
            whole = (rows[kth] == k) & is_below(radius, away[kth + 1])  # exactly k rows are within the radius
            while (low <= kth) if whole else is_below(away[low], radius):
                slot = _add(sums, INNER, voters, low, regression)
                total = sums[INNER, slot]
                if slot != leader and total > second:
                    second, leader = (most, slot) if total > most else (total, leader)
                most = total if total > most else most
                low, high = low + 1, 0
            if not whole:
                for slot in range(used if high == 0 else 0):
                    sums[EDGE, slot] = 0.0
                high = high or low
                while is_within(away[high], radius):
                    _add(sums, EDGE, voters, high, regression)
                    high += 1
                place, line = shared_place(k, rows[low - 1] if low else 0.0, rows[high - 1]), MIXED
                for slot in range(used):
                    sums[MIXED, slot] = sums[INNER, slot] + place * sums[EDGE, slot]

            totals, winner, tie = sums[line], leader, CLEAR
            if regression:
                answer = base + totals[1] / totals[0]
            else:
                if not (whole and is_below(second, most)):
                    winner, tie = elect(totals, nearest, label_of, used)
                answer = label_of[np.uint64(winner)]
            records[ANSWER, query, column] = answer
            if wanted == 1:
                continue
            total = squares = right = 0.0
            for slot in range(0 if regression else used):
                total, squares = total + totals[slot], squares + totals[slot] * totals[slot]
                right = totals[slot] if label_of[slot] == truth[query] else right
            error = answer - truth[query]
            loss = error * error if regression else 1 + (squares - 2 * right * total) / (total * total)
            records[LOSS, query, column] = loss if loss > 0 else 0.0
            if wanted > SHARE:
                mean = totals[1] / totals[0]
                variance = totals[2] / totals[0] - mean * mean if regression else 0.0
                records[SHARE, query, column] = 1.0 if regression else totals[winner] / total
                records[TIE, query, column] = tie
                records[DEVIATION, query, column] = np.sqrt(variance) if variance > 0 else 0.0
                records[RADIUS, query, column] = radius
                records[NEAREST, query, column] = away[0]
                records[PLACE, query, column] = place
                for slot in range(used if shares.size else 0):
                    shares[query, label_of[slot]] = totals[slot] / total
        for slot in range(0 if regression else used):
            slot_of[label_of[slot]] = -1


def tally(
    ranking: Ranking,
    askers: Askers,
    ballots: Ballots,
    classes: int,
    ks: np.ndarray,
    by_distance: bool,
    last: int = PLACE,
    with_shares: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Hold the votes for the rising `ks`. `classes` is 0 for regression.

    Returns the records up to `last`, of shape (records, queries, ks), and on request each class's share of the
    vote at the largest k, of shape (queries, classes).
    """
    queries = len(ranking.starts)
    records = np.empty((last + 1 if last < SHARE else PLACE + 1, queries, len(ks)))
    shares = np.zeros((queries, classes if with_shares else 0))
    voters = np.empty((5, (ranking.ends - ranking.starts).max(initial=0) + 1))
    sums, slots = np.zeros((4, classes + 3)), np.full((2, classes), -1, np.int64)
    _tally(ranking, askers, ballots, ks, by_distance, records, shares, voters, sums, slots)
    return records, shares
