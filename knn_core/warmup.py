"""Compiling every kernel ahead of its first use."""

import numpy as np

from knn_core.explain import explain
from knn_core.grid import predict_grid
from knn_core.models import KNNClassifier


def warm_up() -> None:
    """Compile the kernels, or load them from the cache: first those that the opening picture needs."""
    X, y = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]), [0, 1, 1]
    model = KNNClassifier(k=1).fit(X, y)
    explain(model, X[0])
    predict_grid(model, [0, 1], [0, 1])
    predict_grid(KNNClassifier(k=1, metric="mahalanobis").fit(X, y), [0, 1], [0, 1])
