"""All that a model learns, which is the rows themselves."""

from dataclasses import dataclass, field

import numpy as np

from knn_core.base.lazy import lazy
from knn_core.base.matrices import Matrix
from knn_core.kernels.points import Points
from knn_core.kernels.search.crowds import CrowdIndex, crowd_index
from knn_core.kernels.search.index import Index, TreeIndex
from knn_core.kernels.search.texts import TextIndex
from knn_core.kernels.search.wide import is_wide
from knn_core.knn.inputs import Inputs
from knn_core.knn.space import Space


@dataclass(frozen=True, eq=False)
class Fitted:
    """It does not depend on k or on the weighting, so models that differ in those share it."""

    X: Matrix
    truth: np.ndarray  # each row's class index or value, as float64
    classes: int  # 0 in regression
    inputs: Inputs
    space: Space
    points: Points
    _indexes: dict[bool, Index] = field(default_factory=dict)  # by `is_wide`; shared by every norm on these points

    @lazy
    def crowds(self) -> CrowdIndex | None:
        return None if self.space.texts else crowd_index(self.points, self.space.ruler)

    @property
    def index(self) -> Index:
        points, ruler, texts = self.points, self.space.ruler, self.space.texts
        if (index := self._indexes.get(self._is_wide)) is None:
            index = TextIndex(points, ruler, texts) if texts else self.crowds or TreeIndex(points, ruler)
            self._indexes[self._is_wide] = index
        return index.under(ruler)

    @lazy
    def _is_wide(self) -> bool:
        return is_wide(self.points.coordinates, self.space.ruler)

    def drop_index(self) -> None:
        """Free its memory. The next search builds it again."""
        self._indexes.clear()

    @lazy
    def balance(self) -> np.ndarray:
        """For each class, the mean size of a class over its own size."""
        sizes = np.bincount(self.points.ballots.labels, self.points.ballots.counts)
        return (sizes.mean() / sizes)[: self.classes]

    @lazy
    def point_of_row(self) -> np.ndarray:
        return self.points.owners()
