"""A Problem and Settings as a fitted model: fill blanks, scale, weigh the columns, then KNN.

A learned model also has a trend. For classes, what the trend expects of a row is a few more of its coordinates. For
numbers, a neighbour's value is adjusted by how much more the trend expects of the query than of that neighbour. So the
engine averages what is left of the values without the trend, and the query's own trend is added to that mean.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, ref

import numpy as np

from knn_core.base.checks import MAX_COLUMN_WEIGHT
from knn_core.base.errors import InputError
from knn_core.base.limits import VAST_CELLS
from knn_core.base.matrices import Deferred, Matrix, mapped, picked
from knn_core.base.parallel import portion
from knn_core.knn.explain import Explanation, explain
from knn_core.knn.fitted import Fitted
from knn_core.knn.models import KNNClassifier, KNNRegressor
from knn_core.knn.spacing import far_limit
from knn_core.reading.table import Schema
from knn_core.rules.metrics import METRICS
from knn_core.rules.scaling import SCALINGS
from knn_core.rules.settings import Settings
from knn_core.tables.learning import Learning, fold_order, learn
from knn_core.tables.polls import TablePoll, natural_bounds
from knn_core.tables.preparation import Preparation, fit_preparation
from knn_core.tables.problem import Problem
from knn_core.trend.model import WHOLE

Value = TypeVar("Value")

_vast: WeakKeyDictionary[Schema, list[ref[Fitted]]] = WeakKeyDictionary()  # the models of each vast table


@dataclass(frozen=True)
class AdjustedExplanation(Explanation):
    adjusted: np.ndarray  # the value of each of `rows`, after its adjustment
    mean: float  # of all the voters' adjusted values, by their weights. It is the answer, within the model's bounds


@dataclass(frozen=True, eq=False)
class TableModel:
    """The engine's model, with the steps that lead to it from raw rows. Ask this for answers, and not its engine."""

    problem: Problem
    settings: Settings
    rows: np.ndarray  # the training rows' positions in problem.X
    preparation: Preparation
    learning: Learning | None  # None where the trend plays no part
    column_weights: np.ndarray  # for each coordinate, with the trend's last
    engine: KNNClassifier | KNNRegressor  # fitted on class indices
    _lazy: dict[str, Any] = field(default_factory=dict, repr=False)  # shared by every vote on these rows

    @property
    def adjusts(self) -> bool:
        """Whether the neighbours' values are adjusted."""
        return self.learning is not None and not self.problem.classify

    def filled(self, raw: np.ndarray) -> np.ndarray:
        """Raw rows with each blank number replaced by the training median."""
        return self.preparation.filled(raw)

    def prepare(self, raw: np.ndarray) -> np.ndarray:
        """Raw rows in the engine's units."""
        own = self.preparation.apply(raw)
        return (
            np.hstack((own, trend_coordinates(self.learning.expect(raw))))
            if self.learning and not self.adjusts
            else own
        )

    @property
    def adjustment(self) -> float:
        return self.settings.learned.adjustment if self.settings.learned and self.adjusts else 0.0

    def lifts(self, raw: Matrix) -> np.ndarray:
        """The part of each raw row's value that the adjustments account for."""
        assert self.learning
        return self.adjustment * self.learning.expect(raw)[:, 0]

    def with_vote(self, k: int | None = None, weights: str | None = None) -> "TableModel":
        """The same rows and index with another k or weighting."""
        settings = replace(
            self.settings, k=self.settings.k if k is None else k, weights=weights or self.settings.weights
        )
        return replace(self, settings=settings, engine=self.engine.with_vote(k=k, weights=weights))

    def with_settings(self, settings: Settings) -> "TableModel":
        """The same as `fit_model` on these rows, but quicker where the scaling or the trend can stay."""
        ours, theirs = self.settings.learned, settings.learned
        same = settings.scale == self.settings.scale and (ours and ours.seed) == (theirs and theirs.seed)
        if not same:
            return _fit(self.problem, settings, self.rows)
        return _fit(self.problem, settings, self.rows, self.preparation, self.learning)

    def with_norm(self, metric: str, p: float) -> "TableModel":
        """The same as `fit_model` with this metric, where `shares_points` holds for both. They share an index."""
        if (metric, p) == (self.settings.metric, self.settings.p):
            return self
        settings = replace(self.settings, metric=metric, p=p)
        return self.remembered(
            metric, p, lambda: replace(self, settings=settings, engine=self.engine.with_norm(metric, p), _lazy={})
        )

    def without(self, position: int) -> "TableModel":
        """The model by which `poll_own` answers the training row at this position."""
        learning = self.learning and self.learning.without(position)
        return _fit(self.problem, self.settings, np.delete(self.rows, position), self.preparation, learning)

    def poll(self, raw: np.ndarray, k: int | None = None) -> TablePoll:
        """The neighbours of raw rows, for a vote with this k or a smaller one."""
        polls = [self.engine.weigh(self.engine.plan_search(self.prepare(raw), k))]
        return TablePoll(polls, None, self.lifts(raw), self.bounds) if self.adjusts else TablePoll(polls)

    def poll_own(self, positions: np.ndarray, k: int | None = None) -> TablePoll:
        """The same for training rows, each without its own vote, and by a member of the trend that has not seen it."""
        if not (self.adjusts and self.learning):
            return TablePoll([self.engine.weigh(self.engine.plan_leave_one_out(positions, k))])
        folds, polls, lifts = self.learning.folds[positions], [], np.empty(len(positions))
        for fold in np.unique(folds).tolist():
            own, model = positions[folds == fold], self
            if fold != WHOLE:
                model = _fit(self.problem, self.settings, self.rows, self.preparation, self.learning.by_member[fold])
            polls.append(model.engine.weigh(model.engine.plan_leave_one_out(own, k)))
            lifts[folds == fold] = self.problem.y[self.rows[own]] - model.engine.fitted.truth[own]
        return TablePoll(polls, fold_order(folds), lifts, self.bounds)

    def explain(self, raw: np.ndarray, limit: int | None = None) -> Explanation:
        """Why one raw row gets its answer. The explanation's rows index `rows` here.

        Where the trend is part of the distance, its share follows those of the columns.
        """
        raw = np.reshape(raw, (1, -1))
        found = explain(self.engine, self.prepare(raw)[0], limit)
        if self.adjusts:
            lift = float(self.lifts(raw)[0])
            mean, adjusted = found.answer + lift, self.engine.fitted.truth[found.rows] + lift
            found = AdjustedExplanation(**vars(found), adjusted=adjusted, mean=mean)
            found = replace(found, answer=float(np.clip(mean, *self.bounds)))
        if found.column_shares is None:
            return found
        owners = np.full(len(self.column_weights), len(self.problem.columns))
        owners[: len(self.preparation.owners)] = self.preparation.owners
        return replace(found, column_shares=np.bincount(owners, found.column_shares))

    def remembered(self, kind: str, key: Hashable, make: Callable[[], Value]) -> Value:
        """Something that follows from the rows and the distance, whatever the vote. The last of each kind is kept."""
        if (kept := self._lazy.get(kind)) is None or kept[0] != key:
            kept = self._lazy[kind] = key, make()
        return kept[1]

    def misclassified(self, rows: np.ndarray) -> np.ndarray:
        """Those of these rows of the problem that get the wrong class."""
        return rows[self.engine.predict(self.prepare(self.problem.X[rows])) != self.problem.y[rows]]

    @property
    def bounds(self) -> tuple[float, float]:
        """What an adjusted answer stays within."""
        return self.remembered("bounds", None, lambda: natural_bounds(self.problem.y[self.rows]))

    def decode(self, answers: np.ndarray) -> np.ndarray:
        """The engine's answers as indices into problem.classes, which may hold classes with no training row."""
        if isinstance(self.engine, KNNClassifier) and len(self.engine.classes_) < len(self.problem.classes):
            return self.engine.classes_[answers]
        return answers

    def encode(self, truth: np.ndarray) -> np.ndarray:
        """Indices into problem.classes as the engine numbers them: -1 for a class with no training row."""
        numbers = np.full(len(self.problem.classes), -1)
        present = self.decode(np.arange(self.engine.fitted.classes))
        numbers[present] = np.arange(len(present))
        return numbers[truth]

    @property
    def surveys(self) -> list[np.ndarray]:
        """Each column's `survey` of the training rows."""
        X, columns = self.problem.X, enumerate(self.problem.columns)
        return self.remembered("surveys", None, lambda: [column.survey(X[self.rows, j]) for j, column in columns])

    @property
    def far_limit(self) -> float:
        """The distance to the nearest row beyond which a query is far from all training rows."""
        return self.remembered("far", None, lambda: far_limit(self.engine))


def trend_coordinates(chances: np.ndarray) -> np.ndarray:
    """Roots, so that a gap between two small chances counts. Two classes need just the difference of theirs."""
    roots = np.sqrt(chances)
    return np.diff(roots) if roots.shape[1] == 2 else roots


def column_costs(settings: Settings, preparation: Preparation) -> np.ndarray:
    """Each coordinate's weight for the engine. A category's is times the cost of a mismatch.

    A constant has no spread to be scaled by, and so no say, unless nothing is scaled.
    """
    given = dict(settings.column_weights)
    weights = np.array([given.get(column.name, 1.0) for column in preparation.columns])[preparation.owners]
    if settings.scale != "none":
        weights *= ~preparation.constant
    if METRICS[settings.metric].needs != "discrete":  # Hamming counts differing columns of every kind alike
        weights[preparation.categorical] *= SCALINGS[settings.scale].mismatch
    return weights


def uses_trend(problem: Problem, settings: Settings) -> bool:
    """Whether these settings give the trend a part. It can join only a distance that takes gaps column by column."""
    if (learned := settings.learned) is None:
        return False
    return bool(
        learned.weight and METRICS[settings.metric].view == "columns" if problem.classify else learned.adjustment
    )


def shares_points(settings: Settings) -> bool:
    """Whether the model has the same points as it would under Euclidean distance."""
    return METRICS[settings.metric].view == "columns" and settings.learned is None


def fit_model(
    problem: Problem, settings: Settings, rows: np.ndarray | None = None, preparation: Preparation | None = None
) -> TableModel:
    """Fit on `rows` (positions in problem.X), or on all. Filling, scaling and the trend learn from those rows alone.

    A `preparation` saves time, and must be the one of those rows under these settings.
    """
    return _fit(problem, settings, np.arange(len(problem.y)) if rows is None else rows, preparation)


def _fit(
    problem: Problem,
    settings: Settings,
    rows: np.ndarray,
    preparation: Preparation | None = None,
    learning: Learning | None = None,
) -> TableModel:
    if not len(rows):
        raise InputError("There are no training rows yet. Add some, or hold fewer out for validation.")
    if METRICS[settings.metric].needs == "numbers" and problem.categorical.any():
        category = problem.features[int(problem.categorical.argmax())]
        raise InputError(
            f"{METRICS[settings.metric].label} distance needs numbers, and {category!r} holds none. "
            "Choose another metric, or leave that column out."
        )
    learned = settings.learned
    with portion(0, 0.1):
        preparation = preparation or fit_preparation(problem.X, problem.columns, settings.scale, rows, bool(learned))
    with portion(0.1, 0.6):
        learning = (learning or learn(problem, learned, rows)) if uses_trend(problem, settings) else None
    weights, categorical = column_costs(settings, preparation), preparation.categorical
    X, y = mapped(picked(problem.X, rows), preparation.apply, len(weights)), problem.y[rows]
    with portion(0.6, 0.9):
        if learned and learning and problem.classify:
            carried = trend_coordinates(learning.unseen)
            X = Deferred(partial(_read_beside, X, carried), (len(X), len(weights) + carried.shape[1]))
            weights = np.append(weights, [_trend_weight(settings, weights, preparation)] * carried.shape[1])
            categorical = np.append(categorical, [False] * carried.shape[1])
        elif learned and learning:
            y = y - learned.adjustment * learning.of_training[:, 0]
    with portion(0.9, 1):
        kind = KNNClassifier if problem.classify else KNNRegressor
        vote = (settings.k, settings.metric, settings.p, settings.weights)
        engine = kind(*vote, column_weights=weights, categorical=categorical).fit(X, y, wordings=preparation.wordings)
    if problem.X.size > VAST_CELLS:
        _make_room(problem.schema, engine.fitted)
    return TableModel(problem, settings, rows, preparation, learning, weights, engine)


def _make_room(schema: Schema, latest: Fitted) -> None:
    """An index takes four bytes a cell, so a vast table's earlier models give theirs up to the latest."""
    earlier = [fitted for each in _vast.get(schema, ()) if (fitted := each())]
    for fitted in earlier:
        fitted.drop_index()
    _vast[schema] = [*map(ref, (*earlier, latest))]


def _trend_weight(settings: Settings, weights: np.ndarray, preparation: Preparation) -> float:
    assert settings.learned
    p = max(METRICS[settings.metric].p or settings.p, 1)
    return min(settings.learned.weight * (float(np.linalg.norm(weights, p)) or 1.0), MAX_COLUMN_WEIGHT)


def _read_beside(left: Deferred, right: np.ndarray, rows: Any) -> np.ndarray:
    return np.hstack((left[rows], right[rows]))
