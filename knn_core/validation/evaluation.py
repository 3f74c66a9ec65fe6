"""How given settings fare on held-out rows, and how other values of k and other metrics would."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from knn_core.base.parallel import map_in_turn
from knn_core.knn.sweep import k_stops
from knn_core.rules.settings import Settings
from knn_core.tables.cutoff import Cutoff, with_cutoff
from knn_core.tables.problem import Problem
from knn_core.tables.table_model import TableModel
from knn_core.validation.held_out import HeldOut, answer_trials
from knn_core.validation.scores import standard_error
from knn_core.validation.trials import MAX_QUERIES, USUAL_SCHEME, Scheme, Trial, misses, plan_trials, run_trials

MAX_K = 200
MAP_QUERIES = 2_000
MAP_P = 3.0  # Minkowski's p on the map, where 1, 2 and infinity are there by name


@dataclass(frozen=True, eq=False)
class KCurve:
    """Accuracy, or RMSE, at each k. The band from `low` to `high` is one standard error each way."""

    ks: np.ndarray
    score: np.ndarray
    low: np.ndarray
    high: np.ndarray
    best_k: int
    good_ks: tuple[int, int]  # the unbroken range around the best k whose scores lie within its band


@dataclass(frozen=True, eq=False)
class Evaluation:
    held_out: HeldOut
    curve: KCurve
    notes: tuple[str, ...]  # what a reader of these figures must know; they hold no text from the table


@dataclass(frozen=True, eq=False)
class MetricMap:
    """Accuracy, or RMSE, with a row for each of `settings` and a column for each k."""

    settings: tuple[Settings, ...]  # the same but for the metric, each with its own best k
    ks: np.ndarray
    score: np.ndarray
    best: Settings
    clear: bool  # whether the best leads the metric in use by more than a standard error
    queries: int


def evaluate(problem: Problem, settings: Settings, scheme: Scheme = USUAL_SCHEME, tuned: bool = False) -> Evaluation:
    """Score the settings. Say that they were `tuned` on these rows, and the notes warn that the figures flatter."""
    trials = plan_trials(problem, scheme)
    held_out = answer_trials(problem, trials, [settings] * len(trials))
    return Evaluation(held_out, k_curve(held_out, settings.k), _notes(held_out, settings, tuned))


def k_curve(held_out: HeldOut, k: int, balanced: bool = False) -> KCurve:
    """The score of the same held-out rows at other values of k than the one in use.

    With `balanced` each class counts the same. Under a cut-off, a miss and a false alarm count as that has them.
    """
    problem, ks = held_out.problem, _ks(held_out.problem, held_out.trials, k)
    missed = _missed(problem, list(zip(held_out.trials, held_out.settings, strict=True)), ks, balanced, held_out.cutoff)
    return _curve(problem, ks, missed, held_out.scores.groups)


def metric_map(problem: Problem, settings: Settings, scheme: Scheme = USUAL_SCHEME) -> MetricMap:
    """Every metric that means something here, at each k, with the other settings as they are."""
    trials = plan_trials(problem, scheme, MAP_QUERIES)
    return _map(problem, [(trial, settings) for trial in trials], settings, False, None)


def held_out_map(held_out: HeldOut, settings: Settings, balanced: bool = False) -> MetricMap:
    """The same for the trials of a score, each with its own settings, measured as in `k_curve`."""
    share = MAP_QUERIES / len(held_out.rows)
    trials = [
        replace(trial, queries=trial.queries[: math.ceil(share * len(trial.queries))]) for trial in held_out.trials
    ]
    return _map(
        held_out.problem, list(zip(trials, held_out.settings, strict=True)), settings, balanced, held_out.cutoff
    )


def _map(
    problem: Problem, runs: list[tuple[Trial, Settings]], settings: Settings, balanced: bool, cutoff: Cutoff | None
) -> MetricMap:
    ks = _ks(problem, [trial for trial, _ in runs], settings.k)

    def under(base: Settings, metric: str) -> Settings:
        p = settings.p if metric == settings.metric else MAP_P if metric == "minkowski" else 2.0
        return replace(base, metric=metric, p=p)

    def missed_under(metric: str) -> np.ndarray:
        return _missed(problem, [(trial, under(own, metric)) for trial, own in runs], ks, balanced, cutoff)

    metrics = list(dict.fromkeys([*problem.metrics, settings.metric]))
    missed = map_in_turn(missed_under, metrics)
    losses, queries = np.mean(missed, axis=1), len(missed[0])
    bests = tuple(
        replace(under(settings, name), k=int(ks[loss.argmin()])) for name, loss in zip(metrics, losses, strict=True)
    )
    best, ours = losses.min(axis=1).argmin(), metrics.index(settings.metric)
    noise = standard_error(missed[best][:, losses[best].argmin()], np.arange(queries))
    clear = losses[ours].min() > (losses[best].min() + noise) * (1 + 1e-9)
    return MetricMap(bests, ks, _as_score(problem, losses), bests[best], bool(clear), queries)


def column_say(problem: Problem, settings: Settings) -> pd.DataFrame:
    """Which columns matter: `column`, its `weight`, and its `share` of all the weight, largest first."""
    given = dict(settings.column_weights)
    weights = np.array([given.get(name, 1.0) for name in problem.features])
    table = pd.DataFrame({"column": problem.features, "weight": weights, "share": weights / (weights.sum() or 1.0)})
    return table.sort_values("weight", ascending=False, kind="stable", ignore_index=True)


def _ks(problem: Problem, trials: list[Trial], k: int) -> np.ndarray:
    room = min(trial.most_k(problem) for trial in trials)
    return np.array(sorted({*k_stops(room, MAX_K), min(k, room)}))


def _missed(
    problem: Problem, runs: list[tuple[Trial, Settings]], ks: np.ndarray, balanced: bool, cutoff: Cutoff | None
) -> np.ndarray:
    """What each query's answer costs at each k."""
    missed = np.concatenate(
        run_trials(problem, runs, lambda trial, model: _misses_by_k(ks, trial, with_cutoff(model, cutoff)))
    )
    truth = np.concatenate([problem.y[trial.queries] for trial, _ in runs])
    say = class_say(problem, truth, balanced, cutoff)
    return missed if say is None else missed * (say[truth] / say[truth].mean())[:, None]


def class_say(problem: Problem, truth: np.ndarray, balanced: bool, cutoff: Cutoff | None) -> np.ndarray | None:
    """What a row of each class counts for, unless all count the same."""
    if cutoff:
        return cutoff.say(problem)
    return 1 / np.bincount(truth, minlength=len(problem.classes)).clip(1) if balanced else None


def _misses_by_k(ks: np.ndarray, trial: Trial, model: TableModel) -> np.ndarray:
    answers = model.decode(trial.poll(model, int(ks[-1])).answers_by_k(ks))
    return misses(model.problem, answers, model.problem.y[trial.queries, None])


def _as_score(problem: Problem, loss: np.ndarray) -> np.ndarray:
    return np.clip(1 - loss, 0, 1) if problem.classify else np.sqrt(np.maximum(loss, 0))


def _curve(problem: Problem, ks: np.ndarray, missed: np.ndarray, groups: np.ndarray) -> KCurve:
    loss, noise = missed.mean(axis=0), standard_error(missed, groups)
    best = int(loss.argmin())
    worse = np.flatnonzero(loss > (loss[best] + noise[best]) * (1 + 1e-9))
    first, last = worse[worse < best].max(initial=-1) + 1, worse[worse > best].min(initial=len(ks)) - 1
    low, high = np.sort([_as_score(problem, loss - noise), _as_score(problem, loss + noise)], axis=0)
    return KCurve(ks, _as_score(problem, loss), low, high, int(ks[best]), (int(ks[first]), int(ks[last])))


def _notes(held_out: HeldOut, settings: Settings, tuned: bool) -> tuple[str, ...]:
    problem, scored = held_out.problem, len(held_out.rows)
    room = min(trial.most_k(problem) for trial in held_out.trials)
    notes = (
        (
            tuned,
            "These settings were tuned on these same rows, so the figures here flatter them. Quote the honest score.",
        ),
        (scored == MAX_QUERIES < len(problem.y), f"Scored on a sample of {scored:,} of the {len(problem.y):,} rows."),
        (
            not held_out.kind and held_out.scores.groups.max() + 1 < scored,
            "Copies of a row were held out together, so none answered another.",
        ),
        (settings.k > room, f"k was lowered to as few as {room:,}, the rows left to train on."),
        (room > MAX_K, f"The curve covers k up to {max(MAX_K, min(settings.k, room)):,}."),
    )
    return tuple(text for applies, text in notes if applies)
