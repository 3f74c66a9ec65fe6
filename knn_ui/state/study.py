"""From a scene to its data and its model: table, problem, split, fit. Each step is computed once and cached."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from knn_core import InputError, datasets
from knn_core.base.lazy import lazy
from knn_core.base.matrices import LONG_COLUMN
from knn_core.pictures.framing import typical_row
from knn_core.pictures.pairs import slice_shows_rows, telling_pairs
from knn_core.reading.table import Table
from knn_core.rules.scaling import SCALINGS
from knn_core.rules.settings import Settings
from knn_core.tables.columns import label_text
from knn_core.tables.cutoff import Cutoff, with_cutoff
from knn_core.tables.editing import Cells, apply_edits, split_after_edits
from knn_core.tables.preparation import Preparation, fit_preparations
from knn_core.tables.problem import Problem, make_problem
from knn_core.tables.row_kinds import RowKind
from knn_core.tables.table_model import TableModel, fit_model, shares_points
from knn_core.tables.targets import guess_target, suggest_target
from knn_core.tables.usable import usable_settings
from knn_core.validation.trials import USUAL_SCHEME, Scheme, one_split
from knn_ui.state.cache import SHARED
from knn_ui.state.files import Upload
from knn_ui.state.scene import Scene
from knn_ui.state.strokes import without_past


def model_bytes(model: TableModel) -> int:
    """About what it holds once it has an index."""
    return 4 * max(model.problem.X.nbytes, model.problem.X.size)


class Study:
    """What follows from one scene. Any property may raise an InputError that says what to do."""

    def __init__(self, scene: Scene, upload: Upload | None = None) -> None:
        self.scene, self.upload = scene, None if scene.recipe else upload
        self.cache = self.upload.cache if self.upload else SHARED
        self.base_key: tuple = (
            scene.recipe,
            scene.target,
            scene.task,
            scene.features,
            scene.row_kind,
            scene.plain_pixels,
        )
        self.base_key += scene.ticked if scene.features is None else ()
        self.problem_key = (self.base_key, scene.edits)
        self.split_key = (self.problem_key, scene.validation, scene.seed, scene.fold)

    @property
    def name(self) -> str:
        return self.upload.name if self.upload else self.scene.recipe.dataset.label if self.scene.recipe else ""

    @lazy
    def table(self) -> Table:
        """The dataset before any edits. `edited_table` has them."""
        if recipe := self.scene.recipe:
            return SHARED.get("table", recipe, lambda: datasets.load(recipe), lambda table: 8 * table.size)
        if self.upload is None:
            raise InputError("This scene's file is no longer on the server. Open it again.")
        return self.upload.table

    @property
    def doubted_targets(self) -> tuple[str, ...]:
        """The likeliest targets of an upload, while the visitor has chosen none and the guess is weak."""
        if self.upload is None or self.scene.target:
            return ()
        guess = self.cache.get("target", None, lambda: guess_target(self.table))
        return () if guess.sure else guess.choices

    @lazy
    def base(self) -> Problem:
        """The problem before any edits."""
        return self.cache.get("problem", self.base_key, self._make_base, lambda problem: 2 * problem.X.nbytes)

    def _make_base(self) -> Problem:
        scene, recipe = self.scene, self.scene.recipe
        kind = RowKind(recipe.dataset.subject) if recipe and scene.row_kind is None else scene.row_kind
        make: Any = partial(
            make_problem, self.table, pixels=not scene.plain_pixels, **({} if kind is None else kind.keywords)
        )
        if recipe and scene.target in (None, recipe.dataset.target):
            dataset = recipe.dataset
            features = self._as_ticked(recipe.features, dataset.target) if scene.features is None else scene.features
            return make(dataset.target, scene.task or dataset.task, features, dataset.classes)
        target = scene.target or suggest_target(self.table)
        if scene.features is None and scene.ticked:
            return make(target, scene.task, self._as_ticked(make(target, scene.task).features, target))
        return make(target, scene.task, scene.features)

    def _as_ticked(self, suggested: tuple[str, ...], target: str) -> tuple[str, ...]:
        used = dict.fromkeys(suggested, True) | dict(self.scene.ticked)
        return tuple(name for name, use in used.items() if use and name in self.table.kinds and name != target)

    @lazy
    def _edited(self) -> tuple[Table, Problem, np.ndarray]:
        if not self.scene.edits:
            return self.table, self.base, self.base.rows
        size = 4 * self.base.X.nbytes + 300 * len(self.scene.edits)
        return self.cache.get(
            "edited", self.problem_key, lambda: apply_edits(self.table, self.base, self.scene.edits), lambda _: size
        )

    @property
    def edited_table(self) -> Table:
        return self._edited[0]

    @property
    def source(self) -> Table | None:
        """The table by which rows are named. A drawn row is on no line, and a generated one has no name."""
        return self.table if self.upload and not self.scene.edits else None

    @property
    def problem(self) -> Problem:
        return self._edited[1]

    @property
    def row_numbers(self) -> np.ndarray:
        """For each row of the problem, the number by which an Edit names it."""
        return self._edited[2]

    @lazy
    def split(self) -> tuple[np.ndarray, np.ndarray]:
        """The training and the validation rows, as positions in the problem."""
        scene, size = self.scene, self.problem.y.nbytes
        if scene.fold is not None:
            fold = partial(one_split, self.problem, USUAL_SCHEME, scene.fold)
            return self.cache.get("split", self.split_key, fold, lambda _: size)
        scheme = Scheme("holdout", scene.validation, seed=scene.seed)
        split = self.cache.get("split", (self.base_key, scheme), partial(one_split, self.base, scheme), lambda _: size)
        return split_after_edits(self.base, split[1], self.row_numbers) if scene.edits else split

    @lazy
    def axes(self) -> tuple[str, ...]:
        scene, problem = self.scene, self.problem
        if scene.axes and set(scene.axes) <= {column.name for column in problem.columns if column.drawable}:
            return tuple(dict.fromkeys(scene.axes))
        own = scene.recipe.dataset if scene.recipe and scene.recipe.dataset.target == problem.target else None
        return own.axes if own and set(own.axes) <= set(problem.features) else self.pairs[0]

    @property
    def pairs(self) -> list[tuple[str, ...]]:
        """Good choices of axes, the best first."""
        return self.cache.get("pairs", self.base_key, lambda: telling_pairs(self.base))

    @lazy
    def alone(self) -> bool:
        """Left to itself, the picture is a slice of the real model, unless that is plain and hides the pattern."""
        scene, base = self.scene, self.base
        if scene.alone is not None or base.texts or scene.settings.column_weights or scene.settings.learned:
            return bool(scene.alone)
        return len(self.axes) < len(base.columns) and not self.cache.get(
            "slice", (self.base_key, self.axes), lambda: slice_shows_rows(base, self.axes, typical_row(base))
        )

    @property
    def pinned(self) -> Scene:
        """The scene with every guess written out, so that no later release can open it another way."""
        base, origin = self.base, replace(self.scene.origin, automatic=False)
        columns = {"target": base.target, "task": base.task, "features": base.features, "axes": self.axes}
        kind = self.scene.row_kind if self.scene.recipe else base.row_kind
        scene = replace(without_past(self.scene), alone=self.alone)
        return replace(scene, **columns, row_kind=kind, origin=origin)  # type: ignore[arg-type]

    @lazy
    def cutoff(self) -> Cutoff | None:
        """The scene's cut-off, while its class is one of two."""
        cutoff, labels = self.scene.cutoff, [label_text(label) for label in self.problem.classes]
        return cutoff if cutoff and len(labels) == 2 and cutoff.label in labels else None

    def narrowed(self, features: tuple[str, ...] | None) -> Problem:
        """The problem on some of its features, or on all."""
        if features is None:
            return self.problem
        key = (self.problem_key, features)
        return self.cache.get("narrowed", key, lambda: self.problem.only(features), lambda problem: problem.X.nbytes)

    def usable(self, settings: Settings, rows: int, features: tuple[str, ...] | None = None) -> tuple[Settings, str]:
        """The nearest settings that this data allows, and a sentence about any difference."""
        return usable_settings(self.narrowed(features), settings, rows)

    def model_key(self, settings: Settings, features: tuple[str, ...] | None = None) -> Hashable:
        """What decides the index. k and the weighting do not."""
        rows = self.split_key if self.scene.validation or self.scene.fold is not None else self.problem_key
        p = settings.p if settings.metric == "minkowski" else 2.0
        return rows, features, replace(settings, k=1, p=p, weights="uniform")

    def model(self, settings: Settings, features: tuple[str, ...] | None = None) -> TableModel:
        """A model of the training rows, with the nearest usable settings."""
        rows = self.split[0]
        settings, _ = self.usable(settings, len(rows), features)
        usual = replace(settings, metric="euclidean", p=2.0) if shares_points(settings) else settings

        def fit() -> TableModel:
            return fit_model(self.narrowed(features), replace(usual, k=1), rows, self._preparation(usual, features))

        fitted = self.cache.get("model", self.model_key(usual, features), fit, model_bytes)
        if shares_points(settings):
            fitted = fitted.with_norm(settings.metric, settings.p if settings.metric == "minkowski" else 2.0)
        return with_cutoff(fitted.with_vote(settings.k, settings.weights), self.cutoff)

    def _preparation(self, settings: Settings, features: tuple[str, ...] | None) -> Preparation | None:
        """Long columns are slow to sort, so one sort serves every scaling. What texts need is too large to keep."""
        problem, rows, tame = self.narrowed(features), self.split[0], bool(settings.learned)
        if len(rows) < LONG_COLUMN or problem.texts:
            return None
        make = partial(fit_preparations, problem.X, problem.columns, list(SCALINGS), rows, tame)
        return self.cache.get("preparations", (self.split_key, features, tame), make)[settings.scale]

    def raw(self, cells: Cells) -> np.ndarray:
        """A query's cells as a raw row of the problem."""
        given, columns = dict(cells), self.problem.columns
        if all(column.name in given for column in columns):
            return np.array([column.parse(given[column.name]) for column in columns])
        typical = self.cache.get("typical", self.split_key if self.problem.texts else self.problem_key, self._typical)
        return np.array(
            [c.parse(given[c.name]) if c.name in given else v for c, v in zip(columns, typical, strict=True)]
        )

    def _typical(self) -> np.ndarray:
        """No text is typical, so that of a validation row stands in. One from training would only find itself."""
        row, texts = typical_row(self.problem), [self.problem.features.index(name) for name in self.problem.texts]
        if texts and len(held := self.split[1]):
            row[texts] = self.problem.X[held[0]][texts]
        return row

    def check(self) -> None:
        """Raise unless everything that the scene names is in its data."""
        scene = self.scene
        named = [name for query in scene.queries for name, _ in query.cells]
        named += [name for settings in (scene.settings, scene.rival) if settings for name, _ in settings.column_weights]
        if unknown := sorted({*named, *scene.axes} - self.table.kinds.keys()):
            raise InputError(f"It names a column, {unknown[0][:40]!r}, that its dataset does not have.")
        for cells in ((), *(query.cells for query in scene.queries)):
            self.raw(cells)
