"""One moment of the stage: what a scene shows, worked out as far as it is asked for."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from knn_core import InputError, datasets
from knn_core.base.lazy import lazy
from knn_core.knn.explain import Explanation
from knn_core.knn.sweep import k_stops
from knn_core.pictures.framing import Frame, extent_of, fitting_frame, including, showing, widened
from knn_core.pictures.slices import Plane, Slice
from knn_core.rules.metrics import METRICS
from knn_core.rules.settings import Settings
from knn_core.tables.problem import Problem
from knn_core.tables.table_model import TableModel, uses_trend
from knn_core.tables.usable import largest_k
from knn_ui.records.messages import Event
from knn_ui.state.scene import CONTROLS, Scene
from knn_ui.state.study import Study
from knn_ui.state.workspace import Desk, Workspace

ALL_DRAWN = 4_000  # with more rows than this, a sample is drawn
SAMPLE_DRAWN = 2_000
NEIGHBOURS_DRAWN = 200
SEARCHED_CELLS, SEARCHED_NEIGHBOURS = 40_000, 4_000_000  # in a picture that needs a search for each cell
ASPECT_STEP = 1.04  # windows of nearly the same shape share one picture
FIRST_CONTROLS = ("k", "working", "chart")

# By the name of a part, whether it stands in for the picture. It is asked before `Shot.problem` is known.
STAND_INS: dict[str, Callable[["Shot"], Any]] = {}


@cache
def stops_up_to(largest_k: int) -> list[int]:
    return [int(k) for k in k_stops(largest_k)]


@dataclass(frozen=True)
class Dressing:
    """How a lesson dresses the stage."""

    controls: tuple[str, ...] = ()  # which of the scene's CONTROLS are shown
    covered: bool = False  # the answer is hidden, until the student has guessed
    without: tuple[str, ...] = ()  # parts of the stage to leave out
    tools: tuple[str, ...] = ()  # the drawing tools on offer; () for all
    shapes: Callable[["Shot"], list[dict[str, Any]]] | None = None  # more plotly shapes, each with a name
    keys: tuple[tuple[str, str, str], ...] = ()  # their legend: words, colour, and "solid", "dash" or "dot"
    aside: Callable[["Shot"], str] | None = None  # markup to show above the answer


@dataclass(eq=False)
class Stage:
    """A workspace on show: Explore's as it is, or a lesson's with its dressing."""

    workspace: Workspace
    lesson: Dressing | None = None
    apply: Callable[[Event], None] | None = None  # what takes its events, if not `events.apply`
    page: Callable[[], Any] = lambda: None  # the one part that is this visitor's own, and no function of the shot

    @property
    def shot(self) -> "Shot":
        return Shot(self.workspace.study, self.workspace.desk, self.lesson)


class Shot:
    def __init__(
        self, study: Study, desk: Desk, lesson: Dressing | None = None, settings: Settings | None = None
    ) -> None:
        self.study, self.desk, self.lesson, self.scene = study, desk, lesson, study.scene
        self.asked = settings or study.scene.settings

    def of(self, scene: Scene) -> "Shot":
        return Shot(Study(scene, self.study.upload), self.desk, self.lesson)

    @lazy
    def rival(self) -> "Shot | None":
        """The same data, view and query under the settings being compared."""
        return Shot(self.study, self.desk, self.lesson, self.scene.rival) if self.scene.rival else None

    @lazy
    def besides_queries(self) -> Hashable:
        """All that decides the stage but the queries. A scene's own equality passes over its past and its origin."""
        scene = replace(self.scene, queries=(), selected=None, sketch=None)
        desk = replace(self.desk, notice="", revealed=None)
        unequal = scene.strokes, scene.undone, scene.origin
        return scene, unequal, desk, self.lesson, self.asked, self.introducing, self.covered

    @lazy
    def introducing(self) -> bool:
        """Whether this is a newcomer's first screen, which has few controls and plain words."""
        return not (self.lesson or self.desk.versed) and self.scene.is_first

    def shows(self, control: str) -> bool:
        lesson, scene, usual = self.lesson, self.scene, FIRST_CONTROLS if self.introducing else CONTROLS
        return control in (lesson.controls if lesson else scene.presented if scene.presenting else usual)

    def draws(self, part: str) -> bool:
        return part not in (self.lesson.without if self.lesson else ("mistakes",) * self.introducing)

    @property
    def covered(self) -> bool:
        """Whether everything that would give the answer away is hidden."""
        if self.lesson:
            return self.lesson.covered
        return self.scene.presenting and self.scene.quiz and self.desk.revealed != self.scene.query

    @property
    def magnified(self) -> float:
        """How much larger than usual type and marks are."""
        return min(max(round(self.desk.size[1] / 480, 1), 1.0), 2.6) if self.scene.presenting else 1.0

    @property
    def paint(self) -> float:
        """The class index, or the value, that the drawing tools give to rows."""
        problem, chosen = self.problem, self.desk.paint
        if problem.classify:
            return min(max(int(chosen or 0), 0), len(problem.classes) - 1)
        return float(problem.y.max(initial=0)) if chosen is None else chosen

    # The model

    @lazy
    def stand_in(self) -> str | None:
        return next((name for name, applies in STAND_INS.items() if applies(self)), None)

    @property
    def axes(self) -> tuple[str, ...]:
        """None where there is no picture."""
        return () if self.stand_in else self.study.axes

    @property
    def across(self) -> tuple[int, ...]:
        """The axes, as positions among the model's columns."""
        return tuple(self.problem.features.index(name) for name in self.axes)

    @property
    def has_more_features(self) -> bool:
        return 0 < len(self.axes) < len(self.study.problem.features)

    @lazy
    def features(self) -> tuple[str, ...] | None:
        """The features that the model is narrowed to, if it is."""
        return self.axes if self.has_more_features and self.study.alone else None

    @property
    def sliced(self) -> bool:
        return self.has_more_features and not self.study.alone

    @lazy
    def problem(self) -> Problem:
        return self.study.narrowed(self.features)

    @property
    def largest_k(self) -> int:
        return largest_k(len(self.study.split[0]))

    @lazy
    def stops(self) -> list[int]:
        return stops_up_to(self.largest_k)

    @lazy
    def _usable(self) -> tuple[Settings, str]:
        return self.study.usable(self.asked, len(self.study.split[0]), self.features)

    @property
    def settings(self) -> Settings:
        return self._usable[0]

    @property
    def caveat(self) -> str:
        """How the settings in use differ from those asked for."""
        return self._usable[1]

    @lazy
    def model(self) -> TableModel:
        return self.study.model(self.settings, self.features)

    @lazy
    def index_key(self) -> Hashable:
        return self.study.model_key(self.settings, self.features)

    @property
    def model_key(self) -> Hashable:
        return self.index_key, self.settings.k, self.settings.weights, self.study.cutoff

    # The selected query

    def raw(self, cells: tuple) -> np.ndarray:
        row = self.study.raw(cells)
        return row if self.features is None else row[[self.study.problem.features.index(name) for name in self.axes]]

    @lazy
    def through(self) -> np.ndarray:
        """The raw row that the picture passes through: the selected query, or a typical row."""
        return self.raw(self.scene.query.cells if self.scene.query else ())

    @lazy
    def explanation(self) -> Explanation:
        return self.model.explain(self.through, NEIGHBOURS_DRAWN)

    # The picture

    @property
    def bare(self) -> bool:
        """On a phone, the first screen's map has no room to spare for axes."""
        return self.introducing and self.desk.size[0] < 500

    @lazy
    def margin(self) -> dict[str, int]:
        """Pixels around the plot, for its ticks and titles."""
        if self.bare:
            return dict.fromkeys("lrtb", 2)
        up = self.problem.columns[self.problem.features.index(self.axes[-1])]
        worded = len(self.axes) == 2 and up.ticks(0, 1) is not None
        left = 8 if len(self.axes) == 1 and self.problem.classify else 100 if worded else 54
        return {side: round(size * self.magnified) for side, size in {"l": left, "r": 6, "t": 4, "b": 42}.items()}

    @lazy
    def aspect(self) -> float:
        (width, height), margin = self.desk.size, self.margin
        ratio = max(width - margin["l"] - margin["r"], 50) / max(height - margin["t"] - margin["b"], 50)
        return float(ASPECT_STEP ** round(math.log(min(max(ratio, 0.4), 4), ASPECT_STEP)))

    @lazy
    def home(self) -> Frame:
        """The view of all rows. It ignores edits, so that the picture holds still while someone draws."""
        study, recipe, scale = self.study, self.scene.recipe, self.scene.settings.scale
        if recipe and (fixed := recipe.dataset.bounds):
            flat = len(self.axes) == 2
            return Frame(widened((*fixed[0], *fixed[1]), self.aspect if flat else 1), flat)
        axes = tuple(study.base.features.index(name) for name in self.axes)
        key = (study.base_key, axes, scale, self.aspect)
        roomy = bool(recipe and recipe.dataset.options)
        extent = study.cache.get("extent", key[:2], lambda: extent_of(study.base, axes))
        return study.cache.get("frame", key, lambda: fitting_frame(study.base, axes, scale, self.aspect, roomy, extent))

    @lazy
    def plane(self) -> Plane:
        if not (axes := self.across):
            raise InputError("This table has no picture.")
        home = bounds = self.home.bounds
        if self.scene.edits:  # rows may be drawn outside it: while zoomed out, or on a screen of another shape
            edited = np.isin(self.study.row_numbers, [edit.row for edit in self.scene.edits])
            bounds = showing(home, Plane(self.problem, axes, home).place(None, np.flatnonzero(edited)))
        bounds = self.scene.view or including(bounds, self.through[list(axes)])
        exact = METRICS[self.settings.metric].view == "matches"
        return Plane(self.problem, axes, home if bounds == home else self.home.shaped(bounds), exact)

    @lazy
    def cells(self) -> tuple[int, int]:
        """The height and width of the regions, in cells."""
        width = (
            512 if self.problem.X.size > 50_000 or self.desk.size[0] < 600 else 1024 if self.magnified > 1.3 else 768
        )
        return min(round(width / self.aspect), 768), width

    @lazy
    def slice(self) -> Slice:
        return Slice(self.plane, self.model, self.through, self.searched_cells)

    @lazy
    def searched_cells(self) -> tuple[int, int]:
        """Fewer than `cells` where the trend is part of the distance on either side, as tiles cannot paint that."""
        sides = [side for side in (self.scene.settings, self.scene.rival) if side]
        ks = [side.k for side in sides if uses_trend(self.problem, side)]
        if not (ks and self.problem.classify and len(self.axes) == 2):
            return self.cells
        height = math.sqrt(min(SEARCHED_CELLS, SEARCHED_NEIGHBOURS / min(max(ks), self.largest_k)) / self.aspect)
        return round(height), round(height * self.aspect)

    @lazy
    def picture_key(self) -> Hashable:
        """What decides where the cells are. The query's place on the plane does not."""
        off_plane = np.delete(self.through, self.plane.axes).tobytes()
        return self.axes, self.plane.bounds, self.cells, self.searched_cells, off_plane

    @lazy
    def drawn(self) -> tuple[np.ndarray, np.ndarray]:
        """The training and the validation rows that are drawn."""
        training, validation = self.study.split
        rows = len(self.problem.y)
        step = 1 if rows <= ALL_DRAWN else math.ceil(rows / SAMPLE_DRAWN)

        def thinned(part: np.ndarray) -> np.ndarray:
            return part if step == 1 else part[np.random.default_rng(0).choice(len(part), len(part) // step, False)]

        return thinned(training), thinned(validation)

    def place(self, rows: np.ndarray) -> np.ndarray:
        has_blanks = np.isnan(self.problem.X[rows][:, self.plane.axes]).any()
        return self.plane.place(self.model if has_blanks else None, rows)

    @lazy
    def truth(self) -> datasets.Truth | None:
        """The pattern behind generated data, where this picture can show it."""
        recipe = self.scene.recipe
        if recipe is None or (self.problem.target, self.problem.task) != (recipe.dataset.target, recipe.dataset.task):
            return None
        own = recipe.dataset.features
        return (
            datasets.truth(recipe) if self.problem.features[: len(own)] == own and set(self.axes) == set(own) else None
        )
