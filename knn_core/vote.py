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
    inner, edge, totals, nearest = sums[0], sums[1], sums[2], sums[3]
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
            inner[slot] = edge[slot] = 0.0

        kth = low = high = 0  # voters before `low` are inside the radius, and those up to `high` are on it
        for column in range(len(ks)):
            k = ks[column]
            while rows[kth] < k:
                kth += 1
            radius, moved = away[kth], low
            while is_below(away[low], radius):
                low += 1
            if low > moved:
                for slot in range(used):
                    edge[slot] = 0.0
                high = moved
            while high < size and is_within(away[high], radius):
                into = inner if high < low else edge
                if regression:
                    into[0] += amount[high]
                    into[1] += amount[high] * offset[high]
                    into[2] += square[high]
                else:
                    into[int(offset[high])] += amount[high]
                high += 1
            place = shared_place(k, rows[low - 1] if low else 0.0, rows[high - 1])
            total = 0.0
            for slot in range(used):
                totals[slot] = inner[slot] + place * edge[slot]
                total += totals[slot]

            winner, tie = 0, CLEAR
            if regression:
                records[ANSWER, query, column] = base + totals[1] / totals[0]
            else:
                winner, tie = elect(totals, nearest, label_of, used)
                records[ANSWER, query, column] = label_of[winner]
            if wanted > LOSS:
                error = records[ANSWER, query, column] - truth[query]
                loss = error * error
                if not regression:
                    loss = 1.0
                    for slot in range(used):
                        share = totals[slot] / total
                        loss += share * (share - 2 * (label_of[slot] == truth[query]))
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
    voters = np.empty((5, (ranking.ends - ranking.starts).max(initial=0)))
    sums, slots = np.zeros((4, classes + 3)), np.full((2, classes), -1, np.int64)
    _tally(ranking, askers, ballots, ks, by_distance, records, shares, voters, sums, slots)
    return records, shares
