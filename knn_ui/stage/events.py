"""What each event from the browser does to the workspace. Values pass the same checks as those in a link."""

import math
from dataclasses import replace
from functools import singledispatch
from typing import Any

import numpy as np

from knn_core import InputError
from knn_core.base.checks import choice
from knn_core.reading import typed_number
from knn_core.tables.columns import Column
from knn_core.tables.editing import cells_of, check_editable, merged, with_edits
from knn_ui.records import messages
from knn_ui.records.checking import Number, checked
from knn_ui.stage.shot import Shot, Stage
from knn_ui.stage.tools import TOOLS, free_position, position, whole_query
from knn_ui.state import strokes
from knn_ui.state.scene import CONTROLS, Scene
from knn_ui.state.scene_format import changed_settings, with_values
from knn_ui.state.workspace import Stroke, Workspace

SWITCHES = ("alone", "shaded", "faded", "truth", "linear", "errors", "presenting", "quiz")
SETTABLE = ("validation", "seed", "view", *SWITCHES)


@singledispatch
def handle(event: messages.Event, workspace: Workspace) -> None:
    """Each kind of event registers its handler. One that has none, such as Refresh, changes nothing."""


def apply(workspace: Workspace, event: messages.Event) -> None:
    """Apply one event. One that cannot be applied changes nothing, and leaves a notice that says why."""
    if event.prompted:
        workspace.say("")
        if not workspace.scene.is_first:  # or else going back to its settings would take the controls away
            show_controls(event, workspace)
    try:
        handle(event, workspace)
    except InputError as error:
        workspace.say(str(error))


def typed(value: Any) -> Any:
    """A field's text, spelled as JSON would."""
    if not isinstance(value, str):
        return value
    number = typed_number(value.replace("∞", "inf"))
    return value.strip().lower() if math.isnan(number) else repr(number).removesuffix(".0")


def shot_of(workspace: Workspace) -> Shot:
    return Stage(workspace).shot


def nth(columns: tuple[Column, ...], place: int) -> Column:
    if place >= len(columns):
        raise InputError("That column is no longer in use.")
    return columns[place]


def held_still(shot: Shot) -> Scene:
    """The scene, with a view that was stretched to show a far query or row kept as it is under the user's hand."""
    return shot.scene if shot.plane.bounds == shot.home.bounds else replace(shot.scene, view=shot.plane.bounds)


def in_view(workspace: Workspace, scene: Scene) -> Scene:
    """The scene, zoomed out if its selected query would be out of sight."""
    shot = shot_of(workspace).of(scene)
    if not shot.axes:
        return scene
    at, edges = shot.through[list(shot.plane.axes)], np.reshape(shot.plane.bounds, (2, 2))[: len(shot.axes)]
    return replace(scene, view=None) if ((at < edges[:, 0]) | (at > edges[:, 1])).any() else scene


@handle.register
def resize(event: messages.Resize, workspace: Workspace) -> None:
    workspace.desk = replace(workspace.desk, size=event.pixels)


@handle.register
def set_value(event: messages.SetValue, workspace: Workspace) -> None:
    scene, values = workspace.scene, {event.name: typed(event.value)}
    if event.name in SETTABLE:
        workspace.scene = with_values(scene, values | ({"fold": None} if event.name in ("validation", "seed") else {}))
    elif event.rival and scene.rival:
        workspace.scene = replace(scene, rival=changed_settings(scene.rival, values))
    else:
        workspace.scene = scene.with_settings(**vars(changed_settings(scene.settings, values)))


@handle.register
def place(event: messages.PlaceQuery, workspace: Workspace) -> None:
    shot = shot_of(workspace)
    cells = merged(whole_query(shot), position(shot, np.array(event.at), with_target=False))
    workspace.scene = held_still(shot).with_query(cells)


@handle.register
def add_query(_: messages.AddQuery, workspace: Workspace) -> None:
    shot = shot_of(workspace)
    cells = merged(whole_query(shot), free_position(shot)) if shot.axes and shot.scene.query else whole_query(shot)
    workspace.scene = shot.scene.with_query(cells)
    workspace.desk = replace(workspace.desk, typing=True)


@handle.register
def drag(event: messages.DragQuery, workspace: Workspace) -> None:
    scene = held_still(shot_of(workspace))
    shot = shot_of(workspace).of(replace(scene, selected=event.letter))
    cells = merged(whole_query(shot), position(shot, np.array(event.at), with_target=False))
    workspace.scene = scene.with_query(cells, event.letter)


@handle.register
def type_cell(event: messages.TypeCell, workspace: Workspace) -> None:
    shot = shot_of(workspace)
    column = nth(shot.problem.columns, event.column)
    raw = column.parse(event.value)
    checked(float(np.nan_to_num(raw)), Number, column.name)
    cell = ((column.name, event.value),) if column.categorical else cells_of([column], [raw])
    workspace.scene = in_view(workspace, shot.scene.with_query(merged(whole_query(shot), cell), shot.scene.selected))


@handle.register
def toggle_typing(_: messages.ToggleTyping, workspace: Workspace) -> None:
    workspace.desk = replace(workspace.desk, typing=not workspace.desk.typing)


@handle.register
def select(event: messages.SelectQuery, workspace: Workspace) -> None:
    query = choice({query.letter: query for query in workspace.scene.queries}, event.value, "query")
    workspace.scene = in_view(workspace, replace(workspace.scene, selected=query.letter))


@handle.register
def remove(event: messages.RemoveQuery, workspace: Workspace) -> None:
    workspace.scene = workspace.scene.without_query(event.letter)


@handle.register
def keep_selected(_: messages.KeepSelected, workspace: Workspace) -> None:
    scene = workspace.scene
    workspace.scene = replace(scene, queries=(scene.query,) if scene.query else ())


@handle.register
def reveal(_: messages.RevealAnswer, workspace: Workspace) -> None:
    workspace.desk = replace(workspace.desk, revealed=workspace.scene.query)


@handle.register
def choose_axis(event: messages.ChooseAxis, workspace: Workspace) -> None:
    """Put a feature on one axis. If the other has it, they swap."""
    axes, side = list(workspace.study.axes), event.side
    if event.value is None:
        axes = axes[:1]
    else:
        name = nth(workspace.study.problem.columns, event.value).name
        axes = axes[::-1] if name in axes and axes.index(name) != side else [*axes[:side], name, *axes[side + 1 :]]
    workspace.scene = replace(workspace.scene, axes=tuple(axes), view=None)


@handle.register
def choose_pair(event: messages.ChoosePair, workspace: Workspace) -> None:
    for axes in workspace.study.pairs[event.value :][:1]:
        workspace.scene = replace(workspace.scene, axes=axes, view=None)


@handle.register(messages.ShowControls)
def show_controls(_: messages.Event, workspace: Workspace) -> None:
    workspace.desk = replace(workspace.desk, versed=True)


@handle.register
def compare(_: messages.ToggleCompare, workspace: Workspace) -> None:
    shot = shot_of(workspace)
    other = replace(shot.settings, k=1 if shot.settings.k > 1 else min(15, shot.largest_k))
    workspace.scene = replace(shot.scene, rival=None if shot.scene.rival else other)


@handle.register
def present(event: messages.PresentControl, workspace: Workspace) -> None:
    shown = workspace.scene.presented
    presented = tuple(name for name in CONTROLS if (event.value if name == event.name else name in shown))
    workspace.scene = replace(workspace.scene, presented=presented)


@handle.register
def choose_tool(event: messages.ChooseTool, workspace: Workspace) -> None:
    choice(TOOLS, event.value, "tool")
    workspace.desk = replace(workspace.desk, tool=event.value)


@handle.register
def choose_paint(event: messages.ChoosePaint, workspace: Workspace) -> None:
    workspace.desk = replace(workspace.desk, paint=checked(typed(event.value), Number, "The value to draw"))


@handle.register
def draw(event: messages.DrawStroke, workspace: Workspace) -> None:
    shot, tool = shot_of(workspace), TOOLS[workspace.desk.tool]
    check_editable(shot.study.table)
    if event.begin or workspace.stroke is None:
        workspace.stroke = Stroke(shot.scene)
    stroke, reach = workspace.stroke, np.maximum(event.reach, 1e-150)
    more = tool.draw(shot, stroke, np.array(event.points), reach) if tool.draw else []
    stroke.begun = True
    edits = with_edits(shot.scene.edits, more, shot.study.table.height)
    if edits == shot.scene.edits:
        return
    scene = replace(held_still(shot), edits=edits, strokes=strokes.after(stroke.before, edits), undone=())
    shot.of(scene).study.check()
    workspace.scene = scene


@handle.register(messages.Undo)
@handle.register(messages.Redo)
def step(event: messages.Event, workspace: Workspace) -> None:
    scene = strokes.undo(workspace.scene) if isinstance(event, messages.Undo) else strokes.redo(workspace.scene)
    shot_of(workspace).of(scene).study.check()
    workspace.scene, workspace.stroke = scene, None
