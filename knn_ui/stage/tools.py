"""The drawing tools: what each does to the rows along a stroke."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from knn_core.tables.columns import label_text
from knn_core.tables.editing import Cells, Edit, cells_of, merged, sprayed, touched
from knn_ui.stage.shot import Shot
from knn_ui.state.workspace import Stroke

PIN_ROOM = 36  # pixels between two queries that can both be seen

Draw = Callable[[Shot, Stroke, np.ndarray, np.ndarray], list[Edit]]  # given the stroke's new points, and its reach


def position(shot: Shot, point: np.ndarray, with_target: bool = True) -> Cells:
    """The cells that a place on the picture decides."""
    plane, values = shot.plane, shot.plane.snap(point)
    cells = cells_of([shot.problem.columns[j] for j in plane.axes], values[: len(plane.axes)])
    return (*cells, (shot.problem.target, values[1])) if plane.shows_curve and with_target else cells


def free_position(shot: Shot) -> Cells:
    """The nearest place to the selected query at which a new one covers no other, if there is such a place."""
    plane, (low, high) = shot.plane, np.reshape(shot.plane.bounds, (2, 2)).T
    sides = len(plane.axes)

    def on_screen(points: Any) -> np.ndarray:
        return (
            np.nan_to_num(np.array(points)[..., :sides] - low[:sides]) / (high - low)[:sides] * shot.desk.size[:sides]
        )

    across = np.linspace(0.06, 0.94, 23)
    places = np.array([plane.snap(low + (high - low) * at) for at in itertools.product(across, across)])
    pins = on_screen([shot.raw(query.cells)[list(plane.axes)] for query in shot.scene.queries])
    room = np.linalg.norm(on_screen(places)[:, None] - pins, axis=2).min(axis=1).clip(max=PIN_ROOM)
    away = np.linalg.norm(on_screen(places) - on_screen(shot.through[list(plane.axes)]), axis=1)
    return position(shot, places[np.lexsort((away, -room))[0]], with_target=False)


def painted(shot: Shot) -> Cells:
    problem = shot.problem
    return ((problem.target, label_text(problem.classes[int(shot.paint)]) if problem.classify else shot.paint),)


def whole_query(shot: Shot) -> Cells:
    """The selected query in every feature: the slice that a new row or query is put on."""
    query = shot.scene.query
    return merged(cells_of(shot.study.problem.columns, shot.study.raw(())), query.cells if query else ())


def new_rows(shot: Shot, points: np.ndarray) -> list[Edit]:
    first = max([shot.study.table.height, *(edit.row + 1 for edit in shot.scene.edits)])
    rest = merged(whole_query(shot), painted(shot))
    return [Edit(first + i, merged(rest, position(shot, point))) for i, point in enumerate(points)]


def under(shot: Shot, points: np.ndarray, reach: np.ndarray) -> list[int]:
    rows = np.concatenate(shot.drawn)
    return list(shot.study.row_numbers[rows[touched(shot.place(rows), points, reach)]].tolist())


def add(shot: Shot, stroke: Stroke, points: np.ndarray, _: np.ndarray) -> list[Edit]:
    return [] if stroke.begun else new_rows(shot, points[:1])


def brush(shot: Shot, stroke: Stroke, points: np.ndarray, reach: np.ndarray) -> list[Edit]:
    dabs, stroke.dab = sprayed(points, reach, stroke.dab, seed=len(shot.scene.edits))
    bounds = shot.plane.bounds
    return new_rows(shot, dabs.clip(bounds[::2], bounds[1::2]))


def move(shot: Shot, stroke: Stroke, points: np.ndarray, reach: np.ndarray) -> list[Edit]:
    if not stroke.begun:
        stroke.row = next(iter(under(shot, points[:1], reach)), None)
    return [] if stroke.row is None or not stroke.begun else [Edit(stroke.row, position(shot, points[-1]))]


def relabel(shot: Shot, stroke: Stroke, points: np.ndarray, reach: np.ndarray) -> list[Edit]:
    return [Edit(row, painted(shot)) for row in under(shot, points, reach)[: None if stroke.begun else 1]]


def erase(shot: Shot, stroke: Stroke, points: np.ndarray, reach: np.ndarray) -> list[Edit]:
    return [Edit(row, None) for row in under(shot, points, reach)[: None if stroke.begun else 1]]


@dataclass(frozen=True)
class Tool:
    label: str
    icon: str
    hint: str
    draw: Draw | None = None
    paints: bool = False  # it uses the chosen class or value


TOOLS = {
    "query": Tool("Query", "ads_click", "Click anywhere to ask what KNN says there."),
    "add": Tool("Add", "add_circle", "Click to add one training row.", add, paints=True),
    "brush": Tool("Brush", "brush", "Drag to spray training rows.", brush, paints=True),
    "move": Tool("Move", "open_with", "Drag a row to move it.", move),
    "relabel": Tool("Relabel", "format_paint", "Click a row, or drag over several, to relabel.", relabel, paints=True),
    "erase": Tool("Erase", "ink_eraser", "Click a row, or drag over several, to erase.", erase),
}
