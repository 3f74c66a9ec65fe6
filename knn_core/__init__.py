"""Exact k-nearest neighbours, from arrays or from tables as people have them."""

from knn_core.errors import InputError
from knn_core.reading import read_table
from knn_core.table import Table, table_from_frame

__all__ = ["InputError", "Table", "read_table", "table_from_frame"]
