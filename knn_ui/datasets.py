"""Streamlit controls that choose the data: a built-in dataset and its options, or a file and its target."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from knn_core import InputError
from knn_core.datasets import DATASETS, Recipe
from knn_ui import scene_files
from knn_ui.markup import literal
from knn_ui.shell import progress
from knn_ui.study import Study
from knn_ui.workspace import Workspace

UPLOADED = "upload"
TASKS = {"classification": "A class", "regression": "A number"}


def bound(key: str, value: Any, change: Callable[[Any], None]) -> dict[str, Any]:
    """Keywords for a widget that shows `value` and reports to `change`. The workspace stays the one truth.

    If the change is refused, nothing is lost: the widget goes back, and `show_refusal` says why.
    """

    def on_change() -> None:
        try:
            change(st.session_state[key])
        except InputError as error:
            st.session_state.refusal = str(error)

    st.session_state[key] = value
    return {"key": key, "on_change": on_change}


def show_refusal() -> None:
    if refusal := st.session_state.pop("refusal", None):
        st.error(literal(refusal), icon=":material/error:")


def dataset_picker(workspace: Workspace) -> None:
    recipe, upload = workspace.scene.recipe, workspace.upload
    labels = ({UPLOADED: f"Your file: {upload.name}"} if upload else {}) | {n: d.label for n, d in DATASETS.items()}

    def choose(name: str) -> None:
        workspace.open_dataset(None if name == UPLOADED else Recipe(name))

    chosen = bound("dataset", recipe.name if recipe else UPLOADED, choose)
    st.selectbox(
        "Dataset", list(labels), format_func=labels.__getitem__, label_visibility="collapsed", width=220, **chosen
    )


def recipe_options(workspace: Workspace) -> None:
    """Size, noise, seed and so on. The settings and queries stay; edits belonged to the old rows, and go."""
    recipe = workspace.scene.recipe
    for name, option in recipe.dataset.options.items() if recipe else ():

        def change(value: float, name: str = name) -> None:
            scene = workspace.scene
            assert scene.recipe
            changed = scene.recipe.with_option(name, value)
            if changed.features != scene.recipe.features:
                scene = scene.with_columns(None, None, None).naming_only(changed.features)
            workspace.open(replace(scene, recipe=changed, edits=()))

        assert recipe
        number = type(option.step)
        widget: Any = st.number_input if option.high > 1_000 else st.slider
        value = bound(f"option_{recipe.name}_{name}", number(recipe.get(name)), change)
        widget(option.label, number(option.low), number(option.high), step=option.step, help=option.help, **value)


def open_file(workspace: Workspace, name: str, content: bytes, **overrides: Any) -> None:
    """Open a table or a saved scene. If that fails, what was open stays open."""
    workspace.open(*scene_files.read_file(name, content, **overrides))


def uploader(workspace: Workspace, label: str = "A table (CSV, TSV, text or xlsx) or a saved scene") -> None:
    """Opens each file once, as it arrives, and then lets Streamlit's copy of it go."""
    turn = st.session_state.setdefault("uploads", 0)
    if file := st.file_uploader(label, key=f"upload_{turn}"):
        try:
            with progress("Reading the file…"):
                open_file(workspace, file.name, file.getvalue())
        except InputError as error:
            st.session_state.refusal = f"{file.name}: {error}"
        st.session_state.uploads = turn + 1
        st.rerun()


def choose_columns(
    workspace: Workspace, target: str | None, task: str | None, features: tuple[str, ...] | None
) -> None:
    scene = workspace.scene.with_columns(target, task, features)
    Study(scene, workspace.upload).check()
    workspace.scene = scene


def target_picker(workspace: Workspace, **look: Any) -> None:
    study = workspace.study
    chosen = bound("target", study.problem.target, lambda target: choose_columns(workspace, target, None, None))
    about = "The column to predict from the others."
    st.selectbox("Target", list(study.table.frame.columns), help=about, **look, **chosen)


def task_picker(workspace: Workspace, **look: Any) -> None:
    problem = workspace.study.problem
    chosen = bound(
        "task", problem.task, lambda task: choose_columns(workspace, problem.target, task, workspace.scene.features)
    )
    about = "Classification picks one of the target's values by a vote. Regression averages the neighbours' numbers."
    st.segmented_control(
        "Predict", list(TASKS), format_func=TASKS.__getitem__, required=True, help=about, **look, **chosen
    )
