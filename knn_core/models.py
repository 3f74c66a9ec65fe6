"""The classifier and the regressor: search for the neighbours, then let them vote."""

import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from knn_core.checks import (
    MAX_TARGET,
    choice,
    column_weight,
    k_within,
    minkowski_p,
    numbers,
    one_per_row,
    per_column,
    positions,
    read_ks,
    whole_number,
)
from knn_core.errors import InputError
from knn_core.fitted import Fitted
from knn_core.kernels.points import collapse
from knn_core.limits import MAX_CLASSES, MAX_COLUMNS, MAX_ROWS
from knn_core.metrics import METRICS
from knn_core.neighbours import Neighbours, list_rows
from knn_core.space import fit_space
from knn_core.vote import (
    ANSWER,
    CLEAR,
    DEVIATION,
    LOSS,
    NEAREST,
    PLACE,
    RADIUS,
    SHARE,
    TIE,
    WEIGHTINGS,
    Askers,
    Ranking,
    tally,
)


@dataclass(frozen=True)
class Votes:
    """One entry for each query."""

    answer: np.ndarray  # index into classes_, or the value
    share: np.ndarray  # the winner's share of the vote; 1 in regression
    shares: np.ndarray | None  # (queries, classes)
    tied: np.ndarray  # whether the vote was level
    deviation: np.ndarray | None  # weighted standard deviation of the neighbours' values
    radius: np.ndarray  # distance to the k-th row
    nearest: np.ndarray  # distance to the first


class KNNModel:
    """What classification and regression share. Columns are used as given: scale them first.

    `column_weights` multiplies each column's gap (0 for no say). `categorical` marks the columns that hold codes,
    which are only ever the same or different.
    """

    def __init__(
        self,
        k: int = 5,
        metric: str = "euclidean",
        p: float = 2,
        weights: str = "uniform",
        *,
        column_weights: Any = None,
        categorical: Any = None,
    ) -> None:
        choice(METRICS, metric, "metric")
        choice(WEIGHTINGS, weights, "weighting")
        self.k, self.metric, self.p, self.weights = whole_number(k, "k"), metric, minkowski_p(p), weights
        self.column_weights, self.categorical = column_weights, categorical
        self._fitted: Fitted | None = None

    @property
    def fitted(self) -> Fitted:
        if self._fitted is None:
            raise InputError("This model has no training rows yet. Call fit(X, y) first.")
        return self._fitted

    @property
    def by_distance(self) -> bool:
        return choice(WEIGHTINGS, self.weights, "weighting").by_distance

    @property
    def class_factors(self) -> np.ndarray:
        """What each class's votes are multiplied by."""
        return self.fitted.balance if WEIGHTINGS[self.weights].classes_only else np.ones(self.fitted.classes)

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the rows X, of shape (rows, columns), and their answers y."""
        rows = numbers(X, "X", 2)
        n, columns = rows.shape
        if not (0 < n <= MAX_ROWS and 0 < columns <= MAX_COLUMNS):
            raise InputError(
                f"X needs 1 to {MAX_ROWS:,} rows and 1 to {MAX_COLUMNS:,} columns, not {n:,} by {columns:,}."
            )
        k_within(self.k, n)
        weights = per_column(self.column_weights, columns, 1.0, "column_weights")
        for extreme in (weights.min(), weights.max()):
            column_weight(float(extreme))
        categorical = per_column(self.categorical, columns, 0.0, "categorical") != 0
        space = fit_space(METRICS[self.metric], self.p, rows, weights, categorical)
        coordinates = space.embed(rows, queries=False)
        labels, values, classes = self._learn_answers(one_per_row(y, n))
        names = list(X.columns) if isinstance(X, pd.DataFrame) else None
        self._fitted = Fitted(rows, labels + values, classes, names, space, collapse(coordinates, labels, values))
        return self

    def with_vote(self, k: int | None = None, weights: str | None = None) -> Self:
        """The same rows and index, with another k or weighting."""
        model = copy.copy(self)
        model.k = self._k(k, len(self.fitted.X))
        model.weights = self.weights if weights is None else weights
        choice(WEIGHTINGS, model.weights, "weighting")
        return model

    def kneighbors(self, Q: Any, k: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The distances and indices of the k nearest rows, nearest first, each of shape (queries, k)."""
        neighbours, points = self.plan_search(Q, k), self.fitted.points
        distances, rows = np.empty((len(neighbours), neighbours.k)), np.empty((len(neighbours), neighbours.k), np.int64)
        neighbours.map(lambda at, ranking: list_rows(ranking, points.starts, points.rows, at, distances, rows))
        return distances, rows

    def search(self, Q: Any, k: int | None = None) -> Neighbours:
        """The neighbours of each query, for any number of votes with this k or a smaller one."""
        return self.plan_search(Q, k).keep()

    def search_left_out(self, rows: Any, k: int | None = None) -> Neighbours:
        """The same for training rows, given by index, each without itself."""
        return self.plan_left_out(rows, k).keep()

    def plan_search(self, Q: Any, k: int | None = None) -> Neighbours:
        """Like `search`, for neighbours that are used once: each piece is dropped as soon as it has served."""
        queries = self.fitted.space.embed(self.read_queries(Q), queries=True)
        return Neighbours(self.fitted.index, queries, self._k(k, len(self.fitted.X)))

    def plan_left_out(self, rows: Any, k: int | None = None) -> Neighbours:
        fitted = self.fitted
        own = positions(rows, len(fitted.X), "The rows to leave out")
        queries = fitted.space.embed(fitted.X.take(own, axis=0), queries=True)
        return Neighbours(fitted.index, queries, self._k(k, len(fitted.X) - 1), own)

    def vote(self, neighbours: Neighbours, k: int | None = None, with_shares: bool = True) -> Votes:
        """The vote for each query, with the model's k unless another is given."""
        classes = self.fitted.classes
        records, shares = self._hold_votes(neighbours, [self.k if k is None else k], range(PLACE), None, with_shares)
        record = records[:, :, 0]
        return Votes(
            answer=self._answers(record[ANSWER]),
            share=record[SHARE],
            shares=shares if classes and with_shares else None,
            tied=record[TIE] != CLEAR,
            deviation=None if classes else record[DEVIATION],
            radius=record[RADIUS],
            nearest=record[NEAREST],
        )

    def answers_by_k(self, neighbours: Neighbours, ks: Any) -> np.ndarray:
        """Each query's class index or value at each k, of shape (queries, ks)."""
        return self._answers(self._hold_votes(neighbours, ks, range(ANSWER, ANSWER + 1))[0][0])

    def losses_by_k(self, neighbours: Neighbours, ks: Any, truth: Any) -> np.ndarray:
        """The squared error of the vote shares (Brier score) or of the value, of shape (queries, ks)."""
        known = numbers(one_per_row(truth, len(neighbours)), "The truth", 1, MAX_TARGET)
        return self._hold_votes(neighbours, ks, range(LOSS, LOSS + 1), known)[0][0]

    def read_queries(self, Q: Any) -> np.ndarray:
        """Q as an array with the training columns. A DataFrame's are matched by name."""
        names, columns = self.fitted.names, self.fitted.X.shape[1]
        if names is not None and isinstance(Q, pd.DataFrame) and list(Q.columns) != names:
            if missing := [name for name in names if name not in Q.columns]:
                raise InputError(f"The queries lack the training column {missing[0]!r}. Add or rename it.")
            Q = Q[names]
        queries = numbers(Q, "The query", 2)
        if queries.shape[1] != columns:
            raise InputError(f"The model was fitted on {columns} columns, but the query has {queries.shape[1]}.")
        return queries

    def tally(
        self,
        ranking: Ranking,
        ks: np.ndarray,
        last: int = PLACE,
        left_out: np.ndarray | None = None,
        truth: np.ndarray | None = None,
        with_shares: bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        """`vote.tally` for one piece of a search."""
        fitted, blank = self.fitted, np.zeros(len(ranking.starts))
        own_points = np.full(len(blank), -1) if left_out is None else fitted.point_of_row[left_out]
        own_values = blank if left_out is None else fitted.truth[left_out]
        askers, ballots = Askers(own_points, own_values, blank if truth is None else truth), fitted.points.ballots
        return tally(ranking, askers, ballots, ks, self.by_distance, self.class_factors, last, with_shares)

    def _hold_votes(
        self, neighbours: Neighbours, ks: Any, wanted: range, truth: np.ndarray | None = None, with_shares: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        if not isinstance(neighbours, Neighbours) or neighbours.index.points is not self.fitted.points:
            raise InputError("These neighbours did not come from this model. Use the result of its own search.")
        rising, order = read_ks(ks, neighbours.k)
        records = np.empty((len(wanted), len(neighbours), len(rising)))
        shares = np.empty((len(neighbours), self.fitted.classes if with_shares else 0))

        def hold(at: np.ndarray, ranking: Ranking) -> None:
            own, known = (None if given is None else given[at] for given in (neighbours.left_out, truth))
            found, shares[at] = self.tally(ranking, rising, wanted[-1], own, known, with_shares)
            records[:, at] = found[wanted.start : wanted.stop]

        neighbours.map(hold)
        return records[:, :, order], shares

    def _k(self, k: int | None, rows: int) -> int:
        return k_within(self.k if k is None else k, rows)

    def _answers(self, answers: np.ndarray) -> np.ndarray:
        return answers.astype(np.int64) if self.fitted.classes else answers

    def _learn_answers(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
        """Each row's class index and value, and the number of classes."""
        raise NotImplementedError


class KNNClassifier(KNNModel):
    """Answers with the class that has the most votes among the k nearest rows."""

    classes_: np.ndarray

    def predict(self, Q: Any) -> np.ndarray:
        answers = self.answers_by_k(self.plan_search(Q), [self.k])
        return self.classes_[answers[:, 0]]

    def predict_proba(self, Q: Any) -> np.ndarray:
        """Each class's share of the vote, of shape (queries, classes)."""
        return self._hold_votes(self.plan_search(Q), [self.k], range(SHARE, SHARE + 1), with_shares=True)[1]

    def _learn_answers(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
        try:
            labels, classes = pd.factorize(y, sort=True)
        except (TypeError, ValueError, NotImplementedError) as error:
            raise InputError(f"The labels in y must be numbers or text that can be sorted ({error}).") from None
        if labels.min() < 0:
            raise InputError(f"y has no label at position {labels.argmin()}. Fill it or remove that row.")
        if len(classes) > MAX_CLASSES:
            raise InputError(f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}. Is it a regression?")
        self.classes_ = np.asarray(classes)
        return labels.astype(np.int64, copy=False), np.zeros(len(y)), len(classes)


class KNNRegressor(KNNModel):
    """Answers with the mean value of the k nearest rows."""

    def predict(self, Q: Any) -> np.ndarray:
        return self.answers_by_k(self.plan_search(Q), [self.k])[:, 0]

    def _learn_answers(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
        return np.zeros(len(y), np.int64), numbers(y, "y", 1, MAX_TARGET), 0
