"""A fitted table model's score at every k, quickly enough to follow a slider."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from knn_core.base.checks import read_ks
from knn_core.base.parallel import portion
from knn_core.knn.sweep import Sweep, sweep_k, sweep_of
from knn_core.rules.ties import TIED, unmarked
from knn_core.tables.polls import TablePoll
from knn_core.tables.problem import Problem
from knn_core.tables.splits import spread
from knn_core.tables.table_model import TableModel
from knn_core.tables.usable import largest_k
from knn_core.trend.model import WHOLE
from knn_core.validation.linear import affordable_rows, fit_linear

NEIGHBOUR_BUDGET = 2_000_000  # rows scored times the largest k; past it, a sample of the rows is scored
FEWEST_SCORED, WIDELY_TIED_SCORED = 1_000, 250
LARGE_TABLE_CELLS = 200_000


def live_sweep(model: TableModel, ks: Sequence[int], validation: np.ndarray) -> Sweep:
    """`validation` are positions in the problem of rows that the model was not fitted on."""
    problem = model.problem
    affordable = 0 if problem.X.size > LARGE_TABLE_CELLS else NEIGHBOUR_BUDGET // largest_k(len(model.rows))
    scored = WIDELY_TIED_SCORED if _ties_widely(model) else max(affordable, FEWEST_SCORED)
    if model.learning:
        return _learned_sweep(replace(model, engine=model.engine.marking_ties()), ks, validation, scored)
    if len(validation) > 20 * scored:  # only a sample will be scored, so most need not be prepared
        validation = validation[spread(problem, validation, scored)]
    held = (model.prepare(problem.X[validation]), problem.y[validation]) if len(validation) else None
    return sweep_k(model.engine, ks, held, scored)


def _ties_widely(model: TableModel) -> bool:
    """Whether thousands of rows tie for most last places. Under Chebyshev, one category can hide all gaps."""
    problem, p = model.problem, model.engine.fitted.space.ruler.p
    return p == np.inf and len(problem.y) > 50_000 and 0 < problem.categorical.sum() < len(problem.columns)


def _learned_sweep(model: TableModel, ks: Sequence[int], validation: np.ndarray, most: int) -> Sweep:
    """The trend has seen the training rows. Leave-one-out asks a member that has not, and so needs its own search."""
    assert model.learning
    problem, (rising, order) = model.problem, read_ks(ks, len(model.rows))
    outside = np.flatnonzero(model.learning.folds == WHOLE)  # where there are enough of these, one member serves
    pool = outside if len(outside) >= 10 * most else np.arange(len(model.rows))
    own = pool[spread(problem, model.rows[pool], most)]
    rows, fewer = model.rows[own], rising[rising < len(model.rows)]

    held_out, without_own = None, np.full((2, len(rising)), np.nan)
    with portion(0, 0.2):
        if len(validation):
            held = validation[spread(problem, validation, most)]
            held_out = scores_by_k(model, model.poll(problem.X[held], rising[-1]), held, rising)
    with portion(0.2, 0.6):
        training = scores_by_k(model, model.poll(problem.X[rows], rising[-1]), rows, rising)
    with portion(0.6, 1):
        if len(fewer):
            without_own[:, : len(fewer)] = scores_by_k(model, model.poll_own(own, fewer[-1]), rows, fewer)
    return sweep_of(rising, order, (training, without_own, held_out), len(rows), problem.classify)


def scores_by_k(model: TableModel, poll: TablePoll, rows: np.ndarray, ks: np.ndarray) -> np.ndarray:
    """The score on these rows of the problem at each k, and the share of their votes that are marked as tied."""
    answers = poll.answers_by_k(ks)
    if not model.problem.classify:
        return np.array([score_of(model.problem, answers, rows), np.zeros(len(ks))])
    return np.array([score_of(model.problem, model.decode(unmarked(answers)), rows), (answers >= TIED).mean(axis=0)])


def linear_score(problem: Problem, training: np.ndarray, validation: np.ndarray, say: np.ndarray | None) -> float:
    """A linear model's score on the validation rows or, if there are none, on each fifth of the training rows."""
    splits = [(training, validation)]
    if not len(validation):
        dealt = training[spread(problem, training, affordable_rows(problem))]
        splits = [(np.delete(dealt, np.s_[i::5]), dealt[i::5]) for i in range(min(5, len(dealt)))]
    held = [rows[spread(problem, rows, 20 * FEWEST_SCORED)] for _, rows in splits]
    answers = [
        fit_linear(problem, seen).answers(np.asarray(problem.X[rows]), say)
        for (seen, _), rows in zip(splits, held, strict=True)
    ]
    return float(score_of(problem, np.concatenate(answers)[:, None], np.concatenate(held))[0])


def score_of(problem: Problem, answers: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The accuracy, or the RMSE, of each column of answers for these rows."""
    truth = problem.y[rows, None]
    if problem.classify:
        return (answers == truth).mean(axis=0)
    unit = np.abs(problem.y).max() or 1.0  # so that squares neither overflow nor vanish
    return unit * np.sqrt(np.square((answers - truth) / unit).mean(axis=0))
