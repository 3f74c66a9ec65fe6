"""Ways to hold rows out, each as a list of trials: train on these rows, answer those."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from knn_core.checks import choice
from knn_core.errors import InputError
from knn_core.neighbours import Neighbours
from knn_core.settings import Settings
from knn_core.tables import splits
from knn_core.tables.problem import Problem
from knn_core.tables.table_model import TableModel, fit_model

MAX_QUERIES = 5_000  # past this many held-out rows, a sample of them is scored
MIN_ROWS = 4


@dataclass(frozen=True, eq=False)
class Trial:
    """Positions in problem.X. Without `training`, each query is answered by all the other rows."""

    training: np.ndarray | None
    queries: np.ndarray

    def most_k(self, problem: Problem) -> int:
        return len(problem.y) - 1 if self.training is None else len(self.training)

    def fit(self, problem: Problem, settings: Settings) -> TableModel:
        """The model for this trial, with k lowered if it has too few rows."""
        return fit_model(problem, replace(settings, k=min(settings.k, self.most_k(problem))), self.training)

    def search(self, model: TableModel, k: int | None = None) -> Neighbours:
        if self.training is None:
            return model.model.search_left_out(self.queries, k)
        return model.model.search(model.prepare(model.problem.X[self.queries]), k)


@dataclass(frozen=True)
class Scheme:
    """How to hold rows out: a method in METHODS, with the `share` of a holdout or the number of `folds`."""

    method: str = "kfold"
    share: float = 0.2
    folds: int = 5
    seed: int = 0


def _thinned(problem: Problem, rows: np.ndarray, most: int, seed: int) -> np.ndarray:
    return rows[splits.sample(problem.take(rows), most, seed)]


def _holdout(problem: Problem, scheme: Scheme, most: int) -> list[Trial]:
    training, validation = splits.holdout(problem, scheme.share, scheme.seed)
    if not len(validation):
        raise InputError("No row is held out. Raise the validation share, add rows, or choose leave-one-out.")
    return [Trial(training, _thinned(problem, validation, most, scheme.seed))]


def _folds(problem: Problem, scheme: Scheme, most: int) -> list[Trial]:
    """As many of the folds as it takes to reach `most` queries."""
    trials = []
    for training, validation in splits.folds(problem, scheme.folds, scheme.seed):
        trials.append(Trial(training, _thinned(problem, validation, most, scheme.seed)))
        most -= len(trials[-1].queries)
        if not most:
            break
    return trials


def _leave_one_out(problem: Problem, scheme: Scheme, most: int) -> list[Trial]:
    queries = splits.sample(problem, most, scheme.seed)
    if not splits.keeps_copies_together(problem):
        return [Trial(None, queries)]
    copied = splits.copies(problem)[queries] > 1
    alone = [] if copied.all() else [Trial(None, queries[~copied])]
    return alone + without_copies(problem, queries[copied], batches=10 if len(problem.y) <= 20_000 else 1)


def without_copies(problem: Problem, queries: np.ndarray, batches: int) -> list[Trial]:
    """Trials in which no query meets a copy of itself. Batches of rows go out together, to spare a fit for each."""
    groups, group_of = np.unique(problem.keys[queries], return_inverse=True)
    share = np.isin(problem.keys, groups).mean()
    batches = min(len(groups), max(batches, int(np.ceil(share * 5))))  # so that about 80% of the rows always train
    return [
        Trial(np.flatnonzero(~np.isin(problem.keys, groups[batch::batches])), queries[group_of % batches == batch])
        for batch in range(batches)
    ]


@dataclass(frozen=True)
class Method:
    label: str
    help: str
    plan: Callable[[Problem, Scheme, int], list[Trial]]


METHODS = {
    "holdout": Method("Holdout", "Set some rows aside, train on the rest, and score on those set aside.", _holdout),
    "kfold": Method("K-fold", "Deal the rows into folds, and answer each fold from the others.", _folds),
    "loo": Method("Leave-one-out", "Answer each row from all the others, never from a copy of itself.", _leave_one_out),
}


def plan_trials(problem: Problem, scheme: Scheme, most: int = MAX_QUERIES) -> list[Trial]:
    """The scheme's trials, with at most `most` queries in all."""
    method = choice(METHODS, scheme.method, "way to hold rows out")
    if len(problem.y) < MIN_ROWS:
        raise InputError(f"Scoring needs at least {MIN_ROWS} rows with a target, not {len(problem.y)}. Add rows.")
    return method.plan(problem, scheme, most)


def misses(problem: Problem, answers: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """What each answer costs: 1 for the wrong class, or the squared error."""
    return (answers != truth).astype(float) if problem.classify else np.square(answers - truth)
