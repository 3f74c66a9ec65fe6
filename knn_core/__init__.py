"""Exact k-nearest neighbours, from arrays or from tables as people have them."""

from knn_core.errors import InputError
from knn_core.explain import Explanation, explain
from knn_core.metrics import METRICS
from knn_core.models import KNNClassifier, KNNRegressor, Votes
from knn_core.neighbours import Neighbours
from knn_core.pictures.curve import predict_curve
from knn_core.pictures.grid import nearest_grid, predict_grid, share_grid
from knn_core.pictures.outline import outline
from knn_core.reading import read_table
from knn_core.scaling import SCALINGS, Scaler, fit_scaler
from knn_core.scoring.evaluation import column_say, evaluate, metric_map
from knn_core.scoring.trials import METHODS, Scheme
from knn_core.settings import Settings
from knn_core.sweep import Sweep, k_stops, sweep_k
from knn_core.table import Table, table_from_frame
from knn_core.tables.export import to_csv, to_xlsx
from knn_core.tables.matching import MissingColumnsError
from knn_core.tables.predictor import Predictor, find_best, fit_table, make_predictor
from knn_core.tables.problem import Problem, make_problem, suggest_target, suggest_task
from knn_core.tables.snippet import python_snippet
from knn_core.vote import WEIGHTINGS
from knn_core.warmup import warm_up

__all__ = [
    "METHODS",
    "METRICS",
    "SCALINGS",
    "WEIGHTINGS",
    "Explanation",
    "InputError",
    "KNNClassifier",
    "KNNRegressor",
    "MissingColumnsError",
    "Neighbours",
    "Predictor",
    "Problem",
    "Scaler",
    "Scheme",
    "Settings",
    "Sweep",
    "Table",
    "Votes",
    "column_say",
    "evaluate",
    "explain",
    "find_best",
    "fit_scaler",
    "fit_table",
    "k_stops",
    "make_predictor",
    "make_problem",
    "metric_map",
    "nearest_grid",
    "outline",
    "predict_curve",
    "predict_grid",
    "python_snippet",
    "read_table",
    "share_grid",
    "suggest_target",
    "suggest_task",
    "sweep_k",
    "table_from_frame",
    "to_csv",
    "to_xlsx",
    "warm_up",
]
