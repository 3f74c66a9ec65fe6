"""A Problem and Settings as a fitted model: fill blanks, scale, weigh the columns, then plain KNN (rule 8)."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from knn_core.checks import MAX_NUMBER
from knn_core.errors import InputError
from knn_core.explain import Explanation, explain
from knn_core.metrics import METRICS
from knn_core.models import KNNClassifier, KNNRegressor
from knn_core.scaling import fit_scaler
from knn_core.settings import Settings
from knn_core.tables.canonical import fingerprints
from knn_core.tables.problem import Problem

# What a differing category costs: about the gap between two typical rows in a number scaled that way.
MISMATCH = {"none": 1.0, "standard": 1.2, "minmax": 0.3, "robust": 1.0}
_SPACING_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class Preparation:
    """What the training rows say about each column. A category passes through unchanged."""

    medians: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    constant: np.ndarray

    def filled(self, raw: np.ndarray) -> np.ndarray:
        raw = np.asarray(raw, dtype=float)
        return np.where(np.isnan(raw), self.medians, raw)

    def apply(self, raw: np.ndarray) -> np.ndarray:
        prepared = self.filled(raw)
        with np.errstate(over="ignore"):
            prepared -= self.centre
            prepared /= self.spread
        return np.clip(prepared, -MAX_NUMBER, MAX_NUMBER, out=prepared)


def fit_preparation(X: np.ndarray, categorical: np.ndarray, scale: str) -> Preparation:
    """Learn how to fill and scale from these raw rows alone."""
    blank = np.isnan(X)
    medians = np.array([_median(X[:, j]) for j in range(X.shape[1])])
    scaler = fit_scaler(scale, np.where(blank, medians, X) if blank.any() else X)
    centre, spread = np.where(categorical, 0.0, scaler.centre), np.where(categorical, 1.0, scaler.spread)
    return Preparation(medians, centre, spread, np.asarray(scaler.constant))


def _median(values: np.ndarray) -> float:
    known = np.sort(values[~np.isnan(values)])
    return float(known[len(known) // 2] / 2 + known[(len(known) - 1) // 2] / 2) if len(known) else 0.0


@dataclass(frozen=True, eq=False)
class TableModel:
    """The engine's model, with the steps that lead to it from raw rows."""

    problem: Problem
    settings: Settings
    rows: np.ndarray  # the training rows' positions in problem.X
    preparation: Preparation
    column_weights: np.ndarray  # as the engine has them: 0 for a constant, times the mismatch cost for a category
    model: KNNClassifier | KNNRegressor  # fitted on class indices
    _lazy: dict[str, Any] = field(default_factory=dict, repr=False)  # shared by every vote on these rows

    def filled(self, raw: np.ndarray) -> np.ndarray:
        """Raw rows with each blank number replaced by the training median."""
        return self.preparation.filled(raw)

    def prepare(self, raw: np.ndarray) -> np.ndarray:
        """Raw rows in the engine's units."""
        return self.preparation.apply(raw)

    def prepare_column(self, j: int, raw: np.ndarray) -> np.ndarray:
        steps = self.preparation
        return Preparation(steps.medians[j], steps.centre[j], steps.spread[j], steps.constant[j]).apply(raw)

    def restore_column(self, j: int, prepared: np.ndarray) -> np.ndarray:
        return np.asarray(prepared, dtype=float) * self.preparation.spread[j] + self.preparation.centre[j]

    def with_vote(self, k: int | None = None, weights: str | None = None) -> "TableModel":
        """The same rows and index with another k or weighting."""
        settings = replace(
            self.settings, k=self.settings.k if k is None else k, weights=weights or self.settings.weights
        )
        return replace(self, settings=settings, model=self.model.with_vote(k=k, weights=weights))

    def explain(self, raw: np.ndarray, limit: int | None = None) -> Explanation:
        """Why one raw row gets its answer. The explanation's rows index `rows` here."""
        return explain(self.model, self.prepare(np.reshape(raw, (1, -1)))[0], limit)

    def decode(self, answers: np.ndarray) -> np.ndarray:
        """The engine's answers as indices into problem.classes, which may hold classes with no training row."""
        return self.model.classes_[answers] if isinstance(self.model, KNNClassifier) else answers

    def encode(self, truth: np.ndarray) -> np.ndarray:
        """Indices into problem.classes as the engine numbers them: -1 for a class with no training row."""
        numbers = np.full(len(self.problem.classes), -1)
        present = self.decode(np.arange(self.model.fitted.classes))
        numbers[present] = np.arange(len(present))
        return numbers[truth]

    @property
    def known_values(self) -> list[np.ndarray]:
        """A number's least and greatest training value, or how many rows have each code of a category."""
        if "known" not in self._lazy:
            columns = ((column, self.problem.X[self.rows, j]) for j, column in enumerate(self.problem.columns))
            self._lazy["known"] = [
                np.bincount(raw.astype(np.int64), minlength=len(column.levels) + 2)
                if column.kind == "category"
                else np.array([np.fmin.reduce(raw), np.fmax.reduce(raw)])
                for column, raw in columns
            ]
        return self._lazy["known"]

    @property
    def far_limit(self) -> float:
        """The distance to the nearest row beyond which a query is far from all training rows."""
        if "far" not in self._lazy:
            self._lazy["far"] = _far_limit(self.model)
        return self._lazy["far"]


def _far_limit(model: KNNClassifier | KNNRegressor) -> float:
    """Well beyond how far nearly every training row is from the next one, and no mere gap in a dense crowd."""
    fitted = model.fitted
    places = fitted.points.rows[fitted.points.starts[:-1]]  # distinct rows, in an order that ignores the file's
    if len(places) < 2:
        return np.inf
    spread = places[:: -(-len(places) // _SPACING_ROWS)]
    spacing = _nearest_other(model, spread)
    if 2 * np.count_nonzero(spacing) < len(spacing):  # most rows have a copy, so measure between distinct rows
        keys = fingerprints(fitted.X[places], np.flatnonzero(fitted.space.weights).tolist(), exact=True)
        places = places[np.sort(np.unique(keys, return_index=True)[1])]
        if len(places) < 2:
            return np.inf
        spacing = _nearest_other(_refit(model, places), np.arange(0, len(places), -(-len(places) // _SPACING_ROWS)))
    few = spread[:: -(-len(spread) // 64)]
    usual = np.median(_refit(model, few).kneighbors(fitted.X[few], len(few))[0])
    return float(max(1.5 * np.quantile(spacing, 0.99), 0.15 * usual))


def _nearest_other(model: KNNClassifier | KNNRegressor, rows: np.ndarray) -> np.ndarray:
    return model.vote(model.plan_left_out(rows, 1), 1, with_shares=False).nearest


def _refit(model: KNNClassifier | KNNRegressor, rows: np.ndarray) -> KNNRegressor:
    """A model with the same distance on some of the rows."""
    ruler = KNNRegressor(1, model.metric, model.p, column_weights=model.column_weights, categorical=model.categorical)
    return ruler.fit(model.fitted.X[rows], np.zeros(len(rows)))


def column_costs(problem: Problem, settings: Settings, preparation: Preparation) -> np.ndarray:
    """Each column's weight for the engine: 0 for a constant, and times the cost of a mismatch for a category."""
    given = dict(settings.column_weights)
    weights = np.array([given.get(name, 1.0) for name in problem.features]) * ~preparation.constant
    if METRICS[settings.metric].needs != "discrete":  # Hamming counts differing columns of every kind alike
        weights[problem.categorical] *= MISMATCH[settings.scale]
    return weights


def fit_model(
    problem: Problem, settings: Settings, rows: np.ndarray | None = None, preparation: Preparation | None = None
) -> TableModel:
    """Fit on `rows` (positions in problem.X), or on all. Filling and scaling learn from those rows, unless given."""
    X, y = (problem.X, problem.y) if rows is None else (problem.X[rows], problem.y[rows])
    if not len(y):
        raise InputError("There are no training rows yet. Add some, or hold fewer out for validation.")
    if METRICS[settings.metric].needs == "numbers" and problem.categorical.any():
        category = problem.features[int(problem.categorical.argmax())]
        raise InputError(
            f"{METRICS[settings.metric].label} distance needs numbers, and {category!r} is a category. "
            "Choose another metric, or leave that column out."
        )
    preparation = preparation or fit_preparation(X, problem.categorical, settings.scale)
    weights = column_costs(problem, settings, preparation)
    model = (KNNClassifier if problem.classify else KNNRegressor)(
        settings.k,
        settings.metric,
        settings.p,
        settings.weights,
        column_weights=weights,
        categorical=problem.categorical,
    )
    X = preparation.apply(X)  # lets go of the raw copy, which in a big table is worth doing
    model.fit(X, y)
    return TableModel(problem, settings, np.arange(len(y)) if rows is None else rows, preparation, weights, model)
