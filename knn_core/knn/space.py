"""The coordinates in which a metric is a plain norm of gaps."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from knn_core.base.errors import InputError
from knn_core.base.lazy import lazy
from knn_core.base.matrices import Matrix, each_block, held, mapped, picked
from knn_core.kernels.bags import TextPart, Wording
from knn_core.kernels.directions import directions
from knn_core.kernels.points import row_hashes
from knn_core.kernels.products import multiplied
from knn_core.rules.metrics import Metric, Ruler
from knn_core.rules.scaling import is_constant

RANK_CUTOFF = 1e-12  # a direction with less than this share of the largest variance has none


@dataclass(frozen=True)
class Space:
    """A metric fitted to training rows."""

    column_weights: np.ndarray  # for each original column
    categorical: np.ndarray  # for each original column; all true under Hamming
    kept: np.ndarray  # the original columns that have a say
    ruler: Ruler  # measures between embedded rows
    centre: np.ndarray | None = None  # Mahalanobis embeds a row as (row - centre) @ whitening
    whitening: np.ndarray | None = None
    wordings: Mapping[int, Wording] = field(default_factory=dict)  # by column, for text. The ruler leaves it out.

    @lazy
    def texts(self) -> TextPart | None:
        columns = [j for j in self.wordings if j in self.kept]
        places, wordings = np.searchsorted(self.kept, columns), [self.wordings[j] for j in columns]
        return TextPart(places, self.column_weights[columns], wordings) if columns else None

    def gaps(self, rows: np.ndarray, query: np.ndarray) -> np.ndarray:
        """From a query to training rows, in each original column."""
        gaps = self.column_weights * np.where(self.categorical, rows != query, np.abs(rows - query))
        if self.texts:
            columns = self.kept[self.texts.places]
            gaps[:, columns] = self.texts.gaps_to(query[columns], rows[:, columns])
        return gaps

    @property
    def keeps_columns(self) -> bool:
        """Whether the embedded columns are simply the kept ones."""
        return len(self.kept) > 0 and self.whitening is None and not self.ruler.cosine

    def embed(self, X: np.ndarray, queries: bool) -> np.ndarray:
        if len(self.kept) == 0 and not self.ruler.cosine:
            return np.zeros((len(X), 1))
        rows = X if len(self.kept) == X.shape[1] else X.take(self.kept, axis=1)
        if self.ruler.cosine:
            return directions(rows, self.column_weights[self.kept], queries)
        if self.whitening is None:
            return rows
        whitened = multiplied(rows - self.centre, self.whitening)
        if not (np.abs(whitened) < 1e300).all():
            raise InputError("A row is too far from the training rows to measure its Mahalanobis distance.")
        return whitened

    def embed_training(self, X: Matrix) -> Matrix:
        if self.keeps_columns and len(self.kept) == X.shape[1]:
            return held(X)
        return held(mapped(X, partial(self.embed, queries=False), len(self.ruler.column_weights)))


def fit_space(
    metric: Metric,
    p: float,
    X: Matrix,
    column_weights: np.ndarray,
    categorical: np.ndarray,
    wordings: Mapping[int, Wording],
) -> Space:
    has_say = column_weights > 0
    if metric.needs == "numbers" and (categorical & has_say).any():
        raise InputError(f"{metric.label} distance needs numbers. Leave out the category columns, or change metric.")
    if metric.view == "whitened":
        X = held(X)
        lows, highs = zip(*each_block(X, lambda _, block: (block.min(axis=0), block.max(axis=0))), strict=True)
        low, high = np.min(lows, axis=0), np.max(highs, axis=0)
        has_say &= ~is_constant(low, high)
    kept = np.flatnonzero(has_say)
    if metric.view == "directions":
        return Space(column_weights, categorical, kept, _euclidean(len(kept) + 2, cosine=True))
    if len(kept) == 0:
        return Space(column_weights, categorical, kept, _euclidean(1))
    if metric.view == "whitened":
        rows = mapped(X, partial(np.take, indices=kept, axis=1), len(kept))
        shuffled = held(picked(rows, np.argsort(row_hashes(rows))))  # so that no sum depends on the order of the rows
        centre, whitening = _fit_whitening(shuffled, low[kept], high[kept], column_weights[kept])
        return Space(column_weights, categorical, kept, _euclidean(whitening.shape[1]), centre, whitening)
    measured = ~np.isin(kept, list(wordings))
    ruler = Ruler(column_weights[kept] * measured, categorical[kept] & measured, metric.p or p, False)
    return Space(column_weights, categorical, kept, ruler, wordings=wordings)


def _euclidean(columns: int, cosine: bool = False) -> Ruler:
    return Ruler(np.ones(columns), np.zeros(columns, bool), 2.0, cosine)


def _fit_whitening(
    rows: Matrix, low: np.ndarray, high: np.ndarray, column_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and W such that W Wᵀ is the pseudo-inverse of the covariance.

    The rank comes from the correlations, so that a column in tiny units is not mistaken for a constant one.
    """
    n, size = len(rows), 2_000_000 // rows.shape[1]
    centre = np.sum(each_block(rows, lambda _, block: block.sum(axis=0)), axis=0) / n
    spread = np.maximum(high - centre, centre - low)
    products, offset = np.zeros((len(centre), len(centre))), np.zeros(len(centre))
    for start in range(0, n, size):
        block = (rows[start : start + size] - centre) / spread
        products += block.T @ block
        offset += block.sum(axis=0) / n  # what rounding left of a large centre
    covariance = (products - n * np.outer(offset, offset)) / (n - 1)
    deviation = np.sqrt(covariance.diagonal())
    variances, axes = np.linalg.eigh(covariance / np.outer(deviation, deviation))
    spanned = variances > RANK_CUTOFF * variances[-1]
    spread = (spread * deviation * column_weights)[:, None]
    whitening = axes[:, spanned] / np.sqrt(variances[spanned]) / spread
    if not spanned.all():  # a pseudo-inverse ignores what is at right angles to the data, in the columns' own units
        flat = axes[:, ~spanned]
        ignored = np.linalg.qr(np.where(np.abs(flat) > RANK_CUTOFF, flat, 0) * (spread.min() / spread)).Q
        whitening -= ignored @ (ignored.T @ whitening)
    return centre, np.ascontiguousarray(whitening * column_weights[:, None])
