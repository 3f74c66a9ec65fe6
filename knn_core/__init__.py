"""Exact k-nearest neighbours, from arrays or from tables as people have them."""

from knn_core.errors import InputError

__all__ = ["InputError"]
