"""The rows of controls: the settings above the stage, and the tools above the picture."""

import math
from collections.abc import Mapping
from typing import Any

from knn_core.rules.metrics import METRICS
from knn_core.rules.scaling import SCALINGS
from knn_core.rules.settings import Settings
from knn_core.rules.weightings import WEIGHTINGS
from knn_core.tables.columns import label_text
from knn_core.tables.editing import MAX_EDITABLE_ROWS
from knn_ui.html.markup import Html, help_mark, join, tag
from knn_ui.html.palette import class_mark
from knn_ui.html.widgets import button, checkbox, field, menu, select, text_box, whole_box
from knn_ui.records.messages import (
    ChooseAxis,
    ChoosePaint,
    ChooseTool,
    PresentControl,
    Redo,
    SetValue,
    ShowControls,
    ToggleCompare,
    Undo,
)
from knn_ui.stage.shot import Shot
from knn_ui.stage.thumbnails import suggestions
from knn_ui.stage.tools import TOOLS
from knn_ui.state.scene import CONTROLS, MAX_VALIDATION

K_HELP = "k is how many of the nearest training rows get a say. A small k follows every point; a large k smooths."
P_HELP = "The power in Minkowski distance, from 0.1 up. 1 is Manhattan, 2 is Euclidean, and inf is Chebyshev."
LINEAR_HELP = "Logistic regression for classes, or least squares for values, fitted on the same training rows."
CHOICES: dict[str, tuple[Mapping[str, Any], str]] = {
    "metric": (METRICS, "How far apart two rows are."),
    "weights": (WEIGHTINGS, "How much say each neighbour has."),
    "scale": (SCALINGS, "How columns in different units are made comparable."),
}
POWERS = (0.5, 1.0, 1.5, 2.0, 3.0, math.inf)  # the values of p that are suggested
CLASS_BUTTONS = 4  # with more classes, a list


def offered_weightings(classify: bool, settings: Settings) -> list[str]:
    """Fading votes come with the learned model."""
    suits = {name: classify or not each.classes_only for name, each in WEIGHTINGS.items()}
    suits |= {"fading": settings.learned is not None, settings.weights: True}
    return [name for name in WEIGHTINGS if suits[name]]


def choices(shot: Shot, rival: bool) -> list[Html]:
    """The distance, weighting and scaling of one side."""
    settings, prefix, fields = shot.settings, "Compared " if rival else "", []
    for name, (records, about) in CHOICES.items():
        if not shot.shows(name):
            continue
        chosen, labels = getattr(settings, name), {key: record.label for key, record in records.items()}
        if name == "weights":
            labels = {key: labels[key] for key in offered_weightings(shot.problem.classify, settings)}
        unsuited = set(METRICS) - set(shot.problem.metrics) if name == "metric" else set()
        labels |= {
            key: f"{labels[key]} (needs {METRICS[key].needs.replace('discrete', 'few values')})" for key in unsuited
        }
        control = select(prefix + CONTROLS[name], SetValue(name, rival=rival), labels, chosen, unsuited)
        fields.append(field(CONTROLS[name], control, f"{about} {records[chosen].label}: {records[chosen].help}"))
        if chosen == "minkowski":
            p = f"{settings.p:g}"
            fields.append(field("p", text_box(prefix + "p", SetValue("p", rival=rival), p, list="knn-p"), P_HELP))
    return fields


def k_control(shot: Shot) -> Html:
    """The browser fills in k, which may be ahead of the server's while it is dragged."""
    stops, own = {"min": 0, "max": len(shot.stops) - 1}, {"data_own": True}
    slider = tag("input.knn-k-slider", type="range", **stops, **own, aria_label="k, on a slider")
    box = tag("input.knn-k-number", **own, type="text", inputmode="numeric", data_event=SetValue("k"), aria_label="k")
    play = button("", "play", "play_arrow", "Play through every k")
    name = tag("span", tag("b", "k"), not shot.introducing and help_mark(K_HELP))
    return tag("div.knn-k.knn-group", name, slider, box, play)


def controls(shot: Shot) -> Html:
    scene, actions = shot.scene, []
    if shot.shows("compare"):
        about = "Show two settings side by side"
        actions.append(button("Compare", ToggleCompare(), "compare", about, pressed=scene.rival is not None))
    if shot.introducing:
        actions.append(button("More controls", ShowControls(), "tune", "Distance, scaling, drawing and the rest"))
    if not shot.lesson:
        actions.append(button("Share", "share", "share", "A link, a QR code or a file"))
        actions += [presenter_menu(shot)] * (not shot.introducing)
    if scene.presenting and not shot.lesson:
        actions.append(button("Exit", SetValue("presenting", value=False), "close", "Leave the presenter view"))
    powers = tag("datalist", (tag("option", value=f"{p:g}") for p in POWERS), id="knn-p")
    first = (
        shot.shows("k") and k_control(shot),
        choices(shot, False),
        tag("div.knn-group.knn-end", actions, data_key="end"),
    )
    rows = [tag("div.knn-row", first, powers)]
    if shot.rival and shot.shows("compare"):
        box = whole_box("Compared k", SetValue("k", rival=True), shot.rival.settings.k)
        rows.append(tag("div.knn-row", tag("b", "Compared with"), field("k", box), choices(shot.rival, True)))
    return join(rows)


def presenter_menu(shot: Shot) -> Html:
    scene = shot.scene
    return menu(
        "Show" if scene.presenting else "Present",
        "tune" if scene.presenting else "co_present",
        tag("p.knn-quiet", "Large type, and only what you tick. It travels in the link."),
        (
            checkbox(label, PresentControl(name), name in scene.presented, aria_label=f"Show {label}")
            for name, label in CONTROLS.items()
        ),
        checkbox("Hide the answer until it is revealed", SetValue("quiz"), scene.quiz),
        not scene.presenting
        and button("Start presenting", SetValue("presenting", value=True), pressed=True, data_closes=True),
    )


def tools(shot: Shot) -> Html:
    left = drawing_tools(shot) if shot.shows("edit") else []
    right = [shot.shows("split") and split_menu(shot), shot.shows("view") and view_menu(shot)]
    if shot.shows("view"):
        right += [button("", "zoom-in", "zoom_in", "Zoom in"), button("", "zoom-out", "zoom_out", "Zoom out")]
    if shot.shows("view") or shot.scene.view:
        right.append(
            button("", SetValue("view", value=None), "fit_screen", "Show all rows", disabled=not shot.scene.view)
        )
    bar = bool(left or any(right)) and tag("div.knn-row", left, tag("div.knn-group.knn-end", right, data_key="end"))
    return join(bar, shot.shows("view") and len(shot.study.problem.features) > 2 and axes_row(shot))


def drawing_tools(shot: Shot) -> list[Html]:
    if shot.study.table.height > MAX_EDITABLE_ROWS:
        return [
            tag("span.knn-quiet", f"Click to place a query. Drawing is for tables of up to {MAX_EDITABLE_ROWS:,} rows.")
        ]
    desk, classes, scene = shot.desk, shot.problem.classes, shot.scene
    if desk.tool == "query" and not (shot.lesson or scene.edits or scene.undone):
        return [button("Draw", ChooseTool("brush"), "brush", "Add, move, relabel or erase rows", data_named=True)]
    buttons = [
        button(tool.label, ChooseTool(name), tool.icon, tool.hint, pressed=name == desk.tool)
        for name, tool in TOOLS.items()
        if name != "relabel" or not shot.plane.shows_curve
        if not (shot.lesson and shot.lesson.tools) or name in shot.lesson.tools
    ]
    buttons.append(button("", Undo(), "undo", "Undo", disabled=not shot.scene.strokes))
    buttons += [button("", Redo(), "redo", "Redo")] * bool(shot.scene.undone)
    groups = [tag("div.knn-group", buttons)]
    if not TOOLS[desk.tool].paints or shot.plane.shows_curve:
        return groups
    if not shot.problem.classify:
        chooser: Any = field(shot.problem.target, text_box("Value to draw", ChoosePaint(), f"{shot.paint:g}"))
    elif len(classes) > CLASS_BUTTONS:
        labels = {str(index): label_text(label) for index, label in enumerate(classes)}
        chooser = select("Class to draw", ChoosePaint(), labels, str(int(shot.paint)))
    else:
        chooser = [
            button(
                join(class_mark(index), label_text(label)),
                ChoosePaint(index),
                pressed=index == shot.paint,
            )
            for index, label in enumerate(classes)
        ]
    return [*groups, tag("div.knn-group.knn-paints", chooser)]


def split_menu(shot: Shot) -> Html:
    scene = shot.scene
    percents = sorted({*range(0, round(100 * MAX_VALIDATION) + 1, 10), 100 * scene.validation})
    shares = {f"{p / 100:g}": f"{100 - p:g}% / {p:g}%" if p else "Train on all rows" for p in percents}
    seed = whole_box("Seed of the split", SetValue("seed"), scene.seed)
    return menu(
        "Split",
        "call_split",
        tag("p.knn-quiet", "Validation rows are held back, to see how the model does on rows that it has not met."),
        field(
            "Training / validation",
            select("Training and validation", SetValue("validation"), shares, f"{scene.validation:g}"),
        ),
        field("Seed", seed, "Another seed holds back other rows."),
    )


def view_menu(shot: Shot) -> Html:
    scene, problem = shot.scene, shot.problem
    return menu(
        "View",
        "visibility",
        problem.classify
        and checkbox("Shade by vote share", SetValue("shaded"), scene.shaded, "Paler where the vote is closer."),
        checkbox(
            "Fade far from the data", SetValue("faded"), scene.faded, "KNN answers everywhere, even with no row near."
        ),
        shot.truth is not None
        and checkbox(
            "Show the truth", SetValue("truth"), scene.truth, "The pattern that made this data, and its score."
        ),
        checkbox("Compare with a linear model", SetValue("linear"), scene.linear, LINEAR_HELP),
        saving("Picture", "picture"),
        shot.shows("chart") and saving("k chart", "chart"),
    )


def saving(words: str, what: str) -> Html:
    kinds = (
        button(kind, f"save {what} {kind.lower()}", "download", aria_label=f"Save the {what} as {kind}")
        for kind in ("PNG", "SVG")
    )
    return tag("div.knn-group.knn-saving", tag("span", words), kinds)


def axes_row(shot: Shot) -> Html:
    """The choice of axes, for data with more features than the picture can show."""
    problem = shot.study.problem
    names = {str(j): column.name for j, column in enumerate(problem.columns) if column.drawable}
    across, up = (*(str(problem.features.index(name)) for name in shot.axes), "null")[:2]
    ups = names | {"null": "(nothing)" if problem.classify else f"{problem.target} (as a curve)"}
    models = {"false": f"all {len(problem.columns):,} columns (a slice)", "true": "only the axes"}
    fields = tag(
        "div.knn-row",
        field("Across", select("Across", ChooseAxis(0), names, across)),
        field("Up", select("Up", ChooseAxis(1), ups, up)),
        field("Model of", select("Model of", SetValue("alone"), models, str(shot.study.alone).lower())),
    )
    return tag("div.knn-row.knn-axes", fields, not shot.lesson and suggestions(shot))
