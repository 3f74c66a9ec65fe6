"""Streamlit controls that choose the data: a built-in dataset and its options, or a file and its target."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from knn_core import datasets
from knn_core.datasets import DATASETS
from knn_ui.html.markup import literal
from knn_ui.records.checking import typed_whole_number
from knn_ui.state import opening
from knn_ui.state.files import File
from knn_ui.state.second_file import SecondFile
from knn_ui.state.workspace import Workspace
from knn_ui.views import files
from knn_ui.views.shell import change_soon, tab

UPLOADED, PREVIOUS = "upload", "previous"
SLOT = "dataset"  # the key of every change of dataset, so that a later one abandons an earlier
ACCEPTED = "A table (CSV, text, Excel, ods, Parquet, ARFF or Orange) or a saved scene"
TASKS = {"classification": "A class", "regression": "A number"}


def bound(key: str, value: Any, change: Callable[[Any], None]) -> dict[str, Any]:
    """Keywords for a widget that shows `value` and reports to `change`. The workspace stays the one truth.

    If the change is refused, nothing is lost: the widget goes back, and `show_refusal` says why.
    """

    def on_change() -> None:
        change_soon(key, partial(change, st.session_state[key]))

    st.session_state[key] = value
    return {"key": key, "on_change": on_change}


def whole_number_box(label: str, about: str, key: str, value: int, change: Callable[[int], None]) -> None:
    """Text, for us to read: a browser's own number field would take 1,9 for 19."""
    st.text_input(label, help=about, **bound(key, str(value), lambda text: change(typed_whole_number(text, label))))


def show_refusal() -> None:
    if refusal := st.session_state.pop("refusal", None):
        st.container(key="refused").error(literal(refusal), icon=":material/error:")


def dataset_picker(workspace: Workspace) -> None:
    recipe, upload = workspace.scene.recipe, workspace.upload
    labels = {UPLOADED: f"Your file: {upload.name}"} if upload else {}
    labels |= {PREVIOUS: f"Previous file: {workspace.previous[0].name}"} if workspace.previous else {}
    labels |= {name: name for name in reversed(workspace.set_aside)}
    labels |= {name: dataset.label for name, dataset in DATASETS.items()}

    def choose(name: str) -> None:
        if name == PREVIOUS:
            opening.open_previous(workspace)
        elif name == UPLOADED or name in DATASETS:
            workspace.open_dataset(None if name == UPLOADED else datasets.opening(name))
        else:
            workspace.open_drawing(name)

    chosen = bound(SLOT, recipe.name if recipe else UPLOADED, choose)
    st.selectbox(
        "Dataset", list(labels), format_func=labels.__getitem__, label_visibility="collapsed", width=220, **chosen
    )


def recipe_options(workspace: Workspace) -> None:
    """Size, noise, seed and so on. The settings and queries stay; edits belong to the old rows, and are set aside."""
    recipe = workspace.scene.recipe
    for name, option in recipe.dataset.options.items() if recipe else ():

        def change(value: float, name: str = name) -> None:
            scene = workspace.scene
            assert scene.recipe
            changed = scene.recipe.with_option(name, value)
            if changed.features != scene.recipe.features:
                scene = scene.with_columns(None, None, None).naming_only(changed.features)
            workspace.open(replace(scene.without_edits(), recipe=changed))

        assert recipe
        key, number = f"option_{recipe.name}_{name}", type(option.step)
        if option.high > 1_000:
            whole_number_box(option.label, option.help, key, int(recipe.get(name)), change)
            continue
        value = bound(key, number(recipe.get(name)), change)
        st.slider(option.label, number(option.low), number(option.high), step=option.step, help=option.help, **value)


def opener(workspace: Workspace) -> files.Opener:
    second = tab().get(SecondFile)

    def open_file(file: File) -> None:
        second.forget_answers()
        opening.open_file(workspace, file)

    return open_file


def uploader(workspace: Workspace) -> None:
    """The uploader for a page with no room for reading options. A file that fails waits on the Data page."""

    def receive(file: File) -> None:
        files.try_opening(SLOT, opener(workspace), file)
        if failed := files.failure(SLOT):
            st.session_state.refusal = f"{file.name}: {failed.reason} The Data page has other ways to read it."

    files.uploader(SLOT, ACCEPTED, receive)


def target_picker(workspace: Workspace, **look: Any) -> None:
    study = workspace.study
    shown = None if study.doubted_targets else study.problem.target
    chosen = bound("target", shown, partial(opening.choose_columns, workspace))
    about = "The column to predict from the others."
    st.selectbox(
        "Target",
        list(study.table.kinds),
        help=about,
        placeholder=f"Choose: {study.problem.target}?",
        **look,
        **chosen,
    )


def task_picker(workspace: Workspace, **look: Any) -> None:
    problem = workspace.study.problem
    chosen = bound("task", problem.task, partial(opening.choose_columns, workspace, problem.target))
    about = "Classification picks one of the target's values by a vote. Regression averages the neighbours' numbers."
    st.segmented_control(
        "Predict", list(TASKS), format_func=TASKS.__getitem__, required=True, help=about, **look, **chosen
    )
