"""The strip at the top of Evaluate and Predict: which model this is, and the ways to change it."""

from functools import partial
from typing import Any

import streamlit as st

from knn_core.rules.metrics import METRICS
from knn_core.rules.scaling import SCALINGS
from knn_core.rules.settings import Settings
from knn_core.rules.weightings import WEIGHTINGS
from knn_core.tables.problem import Problem
from knn_core.tables.table_model import uses_trend
from knn_core.validation.trials import MIN_ROWS
from knn_ui.html.adjusted import ADJUSTED_HELP
from knn_ui.html.distance import TREND_HELP
from knn_ui.html.markup import Html, tag
from knn_ui.stage.controls import CHOICES, K_HELP, P_HELP, POWERS, offered_weightings
from knn_ui.state.scene import CONTROLS
from knn_ui.state.study import Study
from knn_ui.state.workspace import Workspace
from knn_ui.views import blocks, datasets, modelling, question
from knn_ui.views.sharing import save_button
from knn_ui.views.shell import progress

FIND_HELP = "Learns what each column does, and searches k and the distance. The result applies on every page."
PLAIN_HELP = "The opening settings, with nothing learned and the same say for every column."


def chips(problem: Problem, settings: Settings) -> list[Html]:
    said = [
        (f"k = {settings.k:,}", K_HELP),
        (settings.metric_caption, METRICS[settings.metric].help),
        (f"Votes: {WEIGHTINGS[settings.weights].label.lower()}", WEIGHTINGS[settings.weights].help),
        (f"Scaling: {SCALINGS[settings.scale].label.lower()}", SCALINGS[settings.scale].help),
    ]
    if uses_trend(problem, settings):
        said += [("Trend in the distance", TREND_HELP) if problem.classify else ("Adjusted neighbours", ADJUSTED_HELP)]
    elif settings.column_weights:
        said += [("Learned column weights", "Columns that help to predict count for more.")]
    return [tag("span.knn-chip", words, title=about) for words, about in said]


def cutoff_chip(study: Study) -> Html | None:
    if (cutoff := study.cutoff) is None:
        return None
    about = "The cut-off applies on every page. Evaluate changes it."
    return tag("span.knn-chip", f"{cutoff.label} from {cutoff.share:.0%} of the vote", title=about)


def whose(study: Study) -> str:
    origin = study.scene.origin
    if not origin.automatic:
        return "Plain KNN" if study.scene.settings == modelling.plain_settings(study.scene) else "Your settings"
    if len(study.problem.y) < MIN_ROWS:
        return "Too few rows to tune"
    rare = origin.rare_classes and study.problem.classify
    return "Tuning…" if not origin.searched else "Tuned for rare classes" if rare else "Tuned for this table"


def plain_button(workspace: Workspace) -> None:
    st.button(
        "Back to plain KNN", help=PLAIN_HELP, icon=":material/undo:", on_click=modelling.use_plain, args=(workspace,)
    )


def settings_form(workspace: Workspace, settings: Settings) -> None:
    def change(name: str, value: Any) -> None:
        workspace.scene = workspace.scene.with_settings(**{name: value})
        workspace.say("")

    def bound(name: str) -> dict[str, Any]:
        return datasets.bound(f"setting_{name}", getattr(settings, name), partial(change, name))

    datasets.whole_number_box("k", K_HELP, "setting_k", settings.k, partial(change, "k"))
    problem = workspace.study.problem
    weightings = offered_weightings(problem.classify, settings)
    offered = {"metric": problem.metrics, "weights": weightings, "scale": list(SCALINGS)}
    for name, (records, about) in CHOICES.items():
        labels = {key: record.label for key, record in records.items()}
        st.selectbox(CONTROLS[name], offered[name], format_func=labels.__getitem__, help=about, **bound(name))
        if name == "metric" and settings.metric == "minkowski":
            powers = sorted({*POWERS, settings.p})
            st.selectbox("p", powers, format_func="{:g}".format, help=P_HELP, **bound("p"))


def show(workspace: Workspace) -> bool:
    """Draw the strip. False if there are no rows to make a model from, or the target is still in question."""
    study = workspace.study
    with progress("Preparing the data…"):
        problem = study.problem
    if not len(problem.y):
        blocks.write(blocks.note("info", "There are no rows to learn from yet. Draw some on Explore, or choose data."))
        with blocks.toolbar():
            st.page_link("pages/explore.py", label="Draw on Explore", icon=":material/brush:")
            st.page_link("pages/data.py", label="Choose data", icon=":material/table:")
        return False
    if question.ask_for_target(workspace):
        return False
    scene = study.scene
    settings, caveat = study.usable(scene.settings, len(problem.y))
    waiting = scene.origin.automatic and not scene.origin.searched
    with blocks.card("model", horizontal=True, vertical_alignment="center"):
        blocks.write(
            tag("p", "Predicting ", tag("b", problem.target), " from ", tag("b", study.name)),
            tag(
                "div.knn-chips",
                tag("span.knn-chip.whose", whose(study)),
                not waiting and chips(problem, settings),
                cutoff_chip(study),
            ),
        )
        with blocks.toolbar(width="content"):
            if not scene.origin.automatic:
                search: dict[str, Any] = {"on_click": modelling.ask_for_search, "args": (workspace,)}
                st.button(
                    "Find the best settings", help=FIND_HELP, icon=":material/wand_stars:", type="primary", **search
                )
            if scene.origin.automatic or scene.settings != modelling.plain_settings(scene):
                plain_button(workspace)
            with st.popover("Change", icon=":material/tune:", key="change_settings"):
                settings_form(workspace, settings)
            if study.upload:
                save_button(workspace)
    with st.container(key="remarks_model"):
        datasets.show_refusal()
        question.ask_for_task(workspace)
        if caveat:
            blocks.write(blocks.note("caution", caveat))
    return True
