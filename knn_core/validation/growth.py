"""KNN and a linear model on a score's own held-out rows: with all the training rows, and with fewer."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from knn_core.base.errors import InputError
from knn_core.base.parallel import map_in_turn, portion
from knn_core.tables.cutoff import with_cutoff
from knn_core.tables.splits import spread
from knn_core.validation.evaluation import class_say
from knn_core.validation.held_out import HeldOut
from knn_core.validation.linear import fit_linear
from knn_core.validation.scores import Z, standard_error
from knn_core.validation.trials import Trial, run_trials

SIZES, FEWEST_ROWS = 7, 8
EARLY_SHARE = 1 / 8  # of the rows, by which the curve starts however large k is
COSTLY_CELLS, COSTLY_SIZES, COSTLY_SHARE = 200_000, 4, 1 / 54  # a large table, or a learned model, gets fewer fits
DRAWS = 4  # of training rows for each size, over all the trials, as far as they can share no row


@dataclass(frozen=True)
class Rivalry:
    """Errors: the share of wrong answers, weighted as in `k_curve`, or the RMSE."""

    knn: float
    linear: float
    lead: int  # 1 if KNN leads by more than luck would give, -1 if the linear model does, and otherwise 0


@dataclass(frozen=True, eq=False)
class Growth:
    """The same errors for rising numbers of training rows, which end at half of them and at all."""

    sizes: np.ndarray
    knn: np.ndarray
    linear: np.ndarray


def linear_rival(held_out: HeldOut, balanced: bool = False) -> Rivalry:
    """A linear model in the place of KNN, in each of the score's trials."""
    ours = _losses(held_out, held_out.answers.answer, balanced)
    theirs = _losses(held_out, _linear_answers(held_out, held_out.trials, balanced), balanced)
    gain, noise = (theirs - ours).mean(), standard_error(theirs - ours, held_out.scores.groups)
    lead = int(np.sign(gain)) if abs(gain) > Z * noise + 1e-6 * ours.mean() + 1e-12 else 0
    return Rivalry(_error(held_out, ours), _error(held_out, theirs), lead)


def growth(held_out: HeldOut, balanced: bool = False, rivalry: Rivalry | None = None) -> Growth:
    """Each trial keeps its settings and its held-out rows. `rivalry` is the `linear_rival`, if that is at hand."""
    problem, trainings = held_out.problem, [_training(trial) for trial in held_out.trials]
    shuffled = [rows[spread(problem, rows, len(rows))] for rows in trainings]
    height, k = min(map(len, shuffled)), max(settings.k for settings in held_out.settings)
    fewest = max(FEWEST_ROWS / height, min(2 * k / height, EARLY_SHARE))
    costly = problem.X.size > COSTLY_CELLS or any(settings.learned for settings in held_out.settings)
    fewest, most = (max(fewest, COSTLY_SHARE), COSTLY_SIZES) if costly else (fewest, SIZES)
    shares = [*np.geomspace(fewest, 0.5, min(most, ceil(1.5 * np.log2(1 / fewest))))] if fewest < 0.4 else [0.5]
    errors = []
    for done, share in enumerate(shares):
        draws = 1 if costly else min(ceil(DRAWS / len(shuffled)), int(1 / share))
        losses = []
        for draw in range(draws):
            trials = [
                replace(trial, training=np.sort(np.roll(rows, draw * len(rows) // draws)[: ceil(share * len(rows))]))
                for trial, rows in zip(held_out.trials, shuffled, strict=True)
            ]
            with portion(*(np.array([draw, draw + 1]) / draws + done) / (len(shares) + 1)):
                losses.append([_losses(held_out, each, balanced) for each in _both_answers(held_out, trials, balanced)])
        errors.append([_error(held_out, each) for each in np.mean(losses, axis=0)])
    with portion(len(shares) / (len(shares) + 1), 1):
        rivalry = rivalry or linear_rival(held_out, balanced)
    sizes = [np.mean([ceil(share * len(rows)) for rows in shuffled]) for share in (*shares, 1)]
    return Growth(np.rint(sizes).astype(int), *np.transpose([*errors, [rivalry.knn, rivalry.linear]]))


def _training(trial: Trial) -> np.ndarray:
    if trial.training is None:
        raise InputError("Leave-one-out has no fixed training rows for a linear model. Use folds or a holdout.")
    return trial.training


def _both_answers(held_out: HeldOut, trials: list[Trial], balanced: bool) -> tuple[np.ndarray, np.ndarray]:
    with portion(0, 0.6):
        votes = run_trials(
            held_out.problem,
            list(zip(trials, held_out.settings, strict=True)),
            lambda trial, model: model.decode(trial.poll(with_cutoff(model, held_out.cutoff)).vote(False).answer),
        )
    with portion(0.6, 1):
        return np.concatenate(votes), _linear_answers(held_out, trials, balanced)


def _linear_answers(held_out: HeldOut, trials: list[Trial], balanced: bool) -> np.ndarray:
    problem = held_out.problem
    say = class_say(problem, problem.y[held_out.rows], balanced, held_out.cutoff)
    return np.concatenate(
        map_in_turn(lambda trial: fit_linear(problem, _training(trial)).answers(problem.X[trial.queries], say), trials)
    )


def _unit(held_out: HeldOut) -> float:
    """A size to measure errors in, so that their squares neither overflow nor vanish."""
    return float(np.ptp(held_out.scores.truth)) or 1.0


def _losses(held_out: HeldOut, answers: np.ndarray, balanced: bool) -> np.ndarray:
    problem, truth = held_out.problem, held_out.scores.truth
    if not problem.classify:
        return np.square((answers - truth) / _unit(held_out))
    say = class_say(problem, truth, balanced, held_out.cutoff)
    return (answers != truth) * (1.0 if say is None else say[truth] / say[truth].mean())


def _error(held_out: HeldOut, losses: np.ndarray) -> float:
    return float(losses.mean() if held_out.problem.classify else _unit(held_out) * np.sqrt(losses.mean()))
