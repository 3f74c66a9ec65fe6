"""Exact k-nearest neighbours, from arrays or from tables as people have them."""

from knn_core.curve import predict_curve
from knn_core.errors import InputError
from knn_core.explain import Explanation, explain
from knn_core.grid import nearest_grid, predict_grid, share_grid
from knn_core.metrics import METRICS
from knn_core.models import KNNClassifier, KNNRegressor, Votes
from knn_core.neighbours import Neighbours
from knn_core.outline import outline
from knn_core.reading import read_table
from knn_core.scaling import SCALINGS, Scaler, fit_scaler
from knn_core.settings import Settings
from knn_core.sweep import Sweep, k_stops, sweep_k
from knn_core.table import Table, table_from_frame
from knn_core.vote import WEIGHTINGS
from knn_core.warmup import warm_up

__all__ = [
    "METRICS",
    "SCALINGS",
    "WEIGHTINGS",
    "Explanation",
    "InputError",
    "KNNClassifier",
    "KNNRegressor",
    "Neighbours",
    "Scaler",
    "Settings",
    "Sweep",
    "Table",
    "Votes",
    "explain",
    "fit_scaler",
    "k_stops",
    "nearest_grid",
    "outline",
    "predict_curve",
    "predict_grid",
    "read_table",
    "share_grid",
    "sweep_k",
    "table_from_frame",
    "warm_up",
]
