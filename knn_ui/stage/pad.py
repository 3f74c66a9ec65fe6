"""The pad, which stands in for the picture where rows are images: draw one, and see the nearest and their vote."""

from dataclasses import replace
from typing import Any

import numpy as np

from knn_core import InputError
from knn_core.pictures.sketch import Hand, fit_hand
from knn_core.tables.editing import cells_of, merged
from knn_core.tables.pixels import Pixels
from knn_core.tables.splits import spread
from knn_ui.html import glyphs, why
from knn_ui.html.markup import Html, join, tag
from knn_ui.html.widgets import button
from knn_ui.records.messages import DrawOnPad, PenStrokes, SetValue
from knn_ui.stage import asking, events, parts
from knn_ui.stage.shot import Shot
from knn_ui.stage.tools import whole_query
from knn_ui.state.scene import Scene, Scribble
from knn_ui.state.study import Study
from knn_ui.state.workspace import Workspace

SHOWN = 20
HAND_PIXELS = 1_500_000  # in the training images that a sketch is made to look like
SEEN = "Your strokes are centred, sized and straightened to be like the training images."


def _pixels(study: Study) -> Pixels:
    if study.problem.pixels is None:
        raise InputError("These rows are not images, so there is nothing to draw.")
    return study.problem.pixels


def _hand(study: Study) -> Hand:
    def fit() -> Hand:
        problem, pixels, training = study.problem, _pixels(study), study.split[0]
        rows = training[spread(problem, training, max(HAND_PIXELS // pixels.side**2, 1))]
        return fit_hand(pixels.images(problem.X[rows]))

    return study.cache.get("hand", study.split_key, fit, lambda hand: hand.examples.nbytes)


def _strokes(scene: Scene) -> PenStrokes:
    return scene.sketch.strokes if scene.sketch and scene.query and scene.sketch.letter == scene.selected else ()


@events.handle.register
def draw_on_pad(event: DrawOnPad, workspace: Workspace) -> None:
    shot = events.shot_of(workspace)
    scene, pixels = shot.scene, _pixels(shot.study)
    if not event.strokes:
        workspace.scene = replace(scene.without_query(scene.selected or ""), selected=None, sketch=None)
        return
    image = _hand(shot.study).image([np.array([each[:-1:2], each[1::2]], float).T for each in event.strokes])
    drawn = cells_of([shot.study.problem.columns[j] for j in pixels.columns], pixels.values(image).tolist())
    scene = scene.with_query(merged(whole_query(shot), drawn), scene.selected)
    workspace.scene = replace(scene, sketch=Scribble(scene.selected, event.strokes))


def _nearest_images(shot: Shot, near: asking.Nearest) -> Html:
    return why.nearest_images(shot.problem, shot.through, *near)


def pad(shot: Shot) -> dict[str, Any]:
    """The script draws the strokes on the canvas. A query that has none is shown under it as it is."""
    scene, strokes, pixels = shot.scene, _strokes(shot.scene), _pixels(shot.study)
    what = "a digit" if scene.recipe else "here"
    seen = scene.query and glyphs.source(pixels.images(shot.through[None])[0])
    sheet = tag(
        "div.knn-sheet",
        tag("canvas", role="img", aria_label="The drawing pad. Without a pointer, press Example."),
        seen and not strokes and tag("img", src=seen, alt="The query"),
        not strokes and tag("p", f"Draw {what}"),
    )
    actions = (
        button("Clear", DrawOnPad(), "ink_eraser", "Wipe the pad", disabled=not scene.query),
        button("", DrawOnPad(strokes[:-1]), "undo", "Undo", disabled=not strokes),
        asking.example_button(shot),
        shot.shows("view") and button("Plot", SetValue("alone", value=True), "scatter_plot", "Plot two of the pixels"),
    )
    preview = strokes and tag(
        "div.knn-seen", tag("img", src=seen, alt="Your drawing, as KNN sees it"), "KNN sees", title=SEEN
    )
    if scene.query and not shot.covered:
        answer = asking.sides(shot, SHOWN, _nearest_images)
    else:
        waiting = "Which training images are most like it?" if scene.query else "The nearest images appear as you draw."
        answer = tag("p.knn-waiting", waiting)
    left = tag("div.knn-easel", sheet, preview or tag("div.knn-seen"), tag("div.knn-group", actions))
    return {"html": tag("div.knn-pad", left, tag("div.knn-sides", answer)), "strokes": strokes}


def way_back(_: Shot) -> Html:
    return join(button("Back to the pad", SetValue("alone", value=False), "draw"))


def has_images(shot: Shot) -> bool:
    return shot.study.problem.pixels is not None


parts.add(
    parts.Part(
        "pad",
        pad,
        lambda shot: has_images(shot) and not shot.scene.alone,
        follows_k=True,
        place="instead",
        script="pad.js",
    )
)
parts.add(
    parts.Part("to_pad", way_back, lambda shot: has_images(shot) and shot.axes and shot.shows("view"), place="side")
)
