"""The named facts of a scene. They are read from the stage's own model, explanation and k chart."""

from collections.abc import Callable
from typing import Any

import numpy as np

from knn_core import InputError
from knn_core.base.checks import choice
from knn_core.datasets import Recipe, simulations
from knn_core.knn.explain import Explanation
from knn_core.rules.metrics import METRICS
from knn_core.tables.columns import label_text
from knn_core.tables.problem import Problem
from knn_core.validation.held_out import answer_trials, best_guess
from knn_core.validation.scores import Scores
from knn_core.validation.trials import Scheme, plan_trials
from knn_ui.html import why
from knn_ui.stage import kchart
from knn_ui.stage.shot import Shot
from knn_ui.state.cache import SHARED


def recipe(shot: Shot) -> Recipe:
    if shot.scene.recipe is None:
        raise InputError("It asks for something that only built-in data has.")
    return shot.scene.recipe


def needs(shot: Shot, task: str) -> Shot:
    if shot.problem.task != task:
        raise InputError(f"It asks for something that only {task} has.")
    return shot


def column(shot: Shot, name: str) -> int:
    return choice({feature: j for j, feature in enumerate(shot.problem.features)}, name, "column")


def class_index(shot: Shot, label: str) -> int:
    labels = [label_text(each) for each in needs(shot, "classification").problem.classes]
    return choice({text: index for index, text in enumerate(labels)}, label, "class")


def outcome(shot: Shot, y: float) -> str | float:
    return label_text(shot.problem.classes[int(y)]) if shot.problem.classify else float(y)


def training(shot: Shot) -> tuple[np.ndarray, np.ndarray]:
    return shot.problem.X[shot.model.rows], shot.problem.y[shot.model.rows]


# The selected query


def ranking(shot: Shot) -> Explanation:
    """Every training row, nearest first."""
    return shot.model.with_vote(k=len(shot.model.rows)).explain(shot.through)


def voters(shot: Shot) -> np.ndarray:
    """The neighbours, as rows of the problem."""
    return shot.model.rows[shot.model.explain(shot.through).rows]


def rank_of(shot: Shot, label: str) -> int:
    """The place of a class's nearest row."""
    ranks = np.flatnonzero(training(shot)[1][ranking(shot).rows] == class_index(shot, label))
    if not len(ranks):
        raise InputError(f"No training row is of the class {label!r}.")
    return int(ranks[0]) + 1


def distance_to(shot: Shot, label: str) -> float:
    return float(ranking(shot).distances[rank_of(shot, label) - 1])


def gaps_to(shot: Shot, label: str) -> str:
    gaps = ranking(shot).gaps[rank_of(shot, label) - 1]
    return " and ".join(why.figure(gap, 3) for gap in gaps)


def votes_for(shot: Shot, label: str) -> float:
    wanted, totals = class_index(shot, label), shot.explanation.totals
    assert totals is not None
    return float(totals[shot.model.decode(np.arange(len(totals))) == wanted].sum())


def column_share(shot: Shot, name: str) -> float:
    if (shares := shot.explanation.column_shares) is None:
        raise InputError("This distance cannot be shared out between the columns.")
    return float(shares[column(shot, name)])


def value_of(shot: Shot, name: str) -> str | float:
    j = column(shot, name)
    return shot.problem.columns[j].describe(shot.through[j]) if shot.problem.categorical[j] else float(shot.through[j])


def nearest_row(shot: Shot) -> str:
    raw = shot.problem.X[voters(shot)[0]]
    return f"({', '.join(map(why.cell, shot.problem.columns, raw))})"


def shared_with(shot: Shot, scene: Shot) -> int:
    return len(np.intersect1d(voters(shot), voters(scene)))


# The data


def rows_of(shot: Shot, label: str) -> int:
    return int(np.count_nonzero(training(shot)[1] == class_index(shot, label)))


def spread(shot: Shot, name: str) -> float:
    return simulations.spread(training(shot)[0][:, column(shot, name)])


def largest(shot: Shot, name: str) -> float:
    return float(np.nanmax(training(shot)[0][:, column(shot, name)]))


def weight_of(shot: Shot, name: str) -> float:
    return float(shot.model.column_weights[column(shot, name)])


def junk(shot: Shot) -> tuple[str, ...]:
    return recipe(shot).features[len(recipe(shot).dataset.features) :]


def drawn_columns(shot: Shot) -> tuple[np.ndarray, np.ndarray]:
    """The training rows' places on the picture, across and up."""
    across, up = shot.place(shot.model.rows).T
    return across, up


def straight_line(shot: Shot) -> np.polynomial.Polynomial:
    if not shot.plane.shows_curve:
        raise InputError("A straight line needs a regression with one column on the axes.")
    return simulations.straight_line(*drawn_columns(shot))


def cost(shot: Shot) -> simulations.Cost:
    return simulations.brute_force_cost(len(shot.model.rows), len(shot.problem.features))


# Scores and simulations


def score(shot: Shot, curve: str) -> float:
    """Accuracy, or RMSE, as the k chart reads it."""
    if (scores := getattr(kchart.sweep(shot), curve)) is None:
        raise InputError("This scene holds no rows back for validation.")
    return float(scores[kchart.ks(shot).index(shot.settings.k)])


def cross_validated(shot: Shot) -> float:
    trials = plan_trials(shot.problem, Scheme(seed=shot.scene.seed))
    return answer_trials(shot.problem, trials, [shot.settings] * len(trials)).scores.score


def held_back(shot: Shot) -> np.ndarray:
    if not len(rows := shot.study.split[1]):
        raise InputError("This scene holds no rows back for validation.")
    return rows


def marked(shot: Shot, change: Callable[[np.ndarray], np.ndarray] = lambda raw: raw) -> Scores:
    """The classes that the validation rows are given, after any change to those rows."""
    rows, model, problem = held_back(shot), shot.model, needs(shot, "classification").problem
    answers = model.engine.predict(model.prepare(change(problem.X[rows])))
    return Scores(problem.y[rows], answers, best_guess(problem, model.rows), problem.classes, np.arange(len(rows)))


def outcomes(scores: Scores, index: int) -> tuple[int, int, int]:
    """For one class: its rows that were caught, those that were missed, and the false alarms."""
    caught = int(scores.confusion[index, index])
    return caught, int(scores.confusion[index].sum()) - caught, int(scores.confusion[:, index].sum()) - caught


def count_for_class(which: int) -> Callable[[Shot, str], int]:
    def count(shot: Shot, label: str) -> int:
        return outcomes(marked(shot), class_index(shot, label))[which]

    return count


def share_for_class(measure: str) -> Callable[[Shot, str], float]:
    def share(shot: Shot, label: str) -> float:
        if np.isnan(found := marked(shot).by_class[measure][class_index(shot, label)]):
            raise InputError(f"There are no rows from which to work out the {measure} of {label!r}.")
        return float(found)

    return share


def same_as_nearest(shot: Shot, name: str) -> float:
    """The share of the validation rows that have the same value in a column as their nearest training row."""
    table, model, rows = shot.study.edited_table, shot.model, held_back(shot)
    choice(table.kinds, name, "column")
    values = table.column(name).to_numpy()[shot.problem.rows]
    nearest = model.rows[model.engine.kneighbors(model.prepare(shot.problem.X[rows]), 1)[1][:, 0]]
    return float(np.mean(values[rows] == values[nearest]))


def shifted(problem: Problem, raw: np.ndarray, pixels: int) -> np.ndarray:
    if problem.pixels is None:
        raise InputError("Only images can be shifted.")
    return simulations.shifted(problem.pixels, raw, pixels)


def shifted_score(shot: Shot, pixels: int) -> float:
    return marked(shot, lambda raw: shifted(shot.problem, raw, pixels)).score


def bunching(shot: Shot) -> simulations.Bunching:
    return simulations.bunching(ranking(shot).distances)


def resampled(shot: Shot, ks: tuple[int, ...] | None = None) -> simulations.BiasVariance:
    """The scene's model fitted to many fresh datasets: at `ks`, or at the stops of the k slider."""
    if shot.scene.validation or shot.scene.edits:
        raise InputError("Resampling needs a scene with validation = 0 and no edits.")
    key = (recipe(shot), ks or tuple(shot.stops), shot.settings.weights)
    return SHARED.get("resampled", key, lambda: simulations.bias_variance(*key), lambda made: made.fits.nbytes)


def resampled_at_k(shot: Shot, quantity: str) -> Any:
    k = shot.settings.k
    runs = resampled(shot, None if k in shot.stops else (k,))
    return getattr(runs, quantity)[runs.ks.index(k)]


def error_scale(shot: Shot) -> float:
    """The top of a scale for errors. Those at the largest k would dwarf the trade-off at the small ones."""
    return 2 * float(resampled(shot).expected_error[0]) or 1.0


FACTS: dict[str, Callable[..., Any]] = {
    "k": lambda shot: shot.settings.k,
    "asked_k": lambda shot: shot.scene.settings.k,
    "p": lambda shot: "∞" if np.isinf(shot.settings.p) else float(shot.settings.p),
    "formula": lambda shot: METRICS[shot.settings.metric].formula,
    "training_rows": lambda shot: len(shot.study.split[0]),
    "validation_rows": lambda shot: len(shot.study.split[1]),
    "edited_rows": lambda shot: len(shot.scene.edits),
    "columns": lambda shot: len(shot.problem.features),
    "junk_columns": lambda shot: len(junk(shot)),
    "heaviest_junk": lambda shot: max((weight_of(shot, name) for name in junk(shot)), default=0.0),
    "rows_of": rows_of,
    "spread": spread,
    "largest": largest,
    "weight_of": weight_of,
    "correlation": lambda shot: simulations.correlation(*drawn_columns(shot)),
    "query": lambda shot: f"({', '.join(map(why.cell, shot.problem.columns, shot.through))})",
    "value_of": value_of,
    "prediction": lambda shot: outcome(shot, shot.model.decode(np.array([shot.explanation.answer]))[0]),
    "share": lambda shot: shot.explanation.share,
    "votes_for": votes_for,
    "tie": lambda shot: shot.explanation.tie or "none",
    "voters": lambda shot: shot.explanation.voters,
    "radius": lambda shot: shot.explanation.radius,
    "nearest": lambda shot: outcome(shot, shot.problem.y[voters(shot)[0]]),
    "nearest_row": nearest_row,
    "nearest_distance": lambda shot: float(shot.explanation.distances[0]),
    "farthest_distance": lambda shot: float(ranking(shot).distances[-1]),
    "nearest_over_farthest": lambda shot: bunching(shot).nearest_over_farthest,
    "rank_of": rank_of,
    "distance_to": distance_to,
    "gaps_to": gaps_to,
    "column_share": column_share,
    "shared_with": shared_with,
    "neighbour_values": lambda shot: ", ".join(
        why.figure(y) for y in needs(shot, "regression").problem.y[voters(shot)]
    ),
    "highest_neighbour": lambda shot: float(needs(shot, "regression").problem.y[voters(shot)].max()),
    "line_prediction": lambda shot: float(straight_line(shot)(shot.through[shot.plane.axes[0]])),
    "training_score": lambda shot: score(shot, "training"),
    "validation_score": lambda shot: score(shot, "validation"),
    "left_out_score": lambda shot: score(shot, "leave_one_out"),
    "cross_validated": cross_validated,
    "baseline": lambda shot: marked(shot).baseline,
    "caught": count_for_class(0),
    "missed": count_for_class(1),
    "false_alarms": count_for_class(2),
    "precision": share_for_class("precision"),
    "recall": share_for_class("recall"),
    "cutoff": lambda shot: shot.study.cutoff.share if shot.study.cutoff else 0.5,
    "same_as_nearest": same_as_nearest,
    "shifted_score": shifted_score,
    "best_k": lambda shot: int(kchart.sweep(shot).best_k),
    "resamples": lambda shot: len(resampled(shot).training),
    "bias_squared": lambda shot: float(resampled_at_k(shot, "bias_squared")),
    "variance": lambda shot: float(resampled_at_k(shot, "variance")),
    "noise": lambda shot: float(resampled(shot).noise),
    "expected_error": lambda shot: float(resampled_at_k(shot, "expected_error")),
    "measured_error": lambda shot: float(resampled_at_k(shot, "test_error")),
    "least_error_k": lambda shot: resampled(shot).best_k,
    "kilobytes": lambda shot: cost(shot).bytes_kept / 1000,
    "differences": lambda shot: cost(shot).differences,
}
