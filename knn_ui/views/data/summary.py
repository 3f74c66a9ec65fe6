"""The page's answer: the data, the target, and where to go next."""

import streamlit as st

from knn_core.tables.blocks import Blocks
from knn_core.tables.overview import commonest
from knn_core.tables.problem import Problem
from knn_ui.html import why
from knn_ui.html.markup import Html, tag
from knn_ui.state.study import Study
from knn_ui.state.workspace import Workspace
from knn_ui.views import blocks, datasets, files
from knn_ui.views.blocks import counted
from knn_ui.views.sharing import save_button
from knn_ui.views.shell import progress

CLASSES_SHOWN = 6
COPIES_HELP = (
    "Rows that repeat an earlier one in every column used. They all vote, but copies are held out together, "
    "so they cannot flatter the score."
)
LEFT_OUT_HELP = "Titles, notes, empty lines and rows without a target. The Left-out lines tab lists every one."


def figures(study: Study) -> Html:
    problem = study.problem
    rows, others = len(problem.y), len(study.edited_table.kinds) - 1
    entries: list[tuple[str, ...]] = [
        (f"{rows:,}", "row to learn from" if rows == 1 else "rows to learn from"),
        (f"{len(problem.features):,} of {others:,}", "columns used"),
    ]
    if left_out := len(problem.unlabelled_lines) + sum(len(each.lines) for each in study.edited_table.left_out):
        entries.append((f"{left_out:,}", "line left out" if left_out == 1 else "lines left out", LEFT_OUT_HELP))
    if rows and (study.upload or problem.duplicates):
        entries.append((f"{problem.duplicates:,}", "duplicate" + "s" * (problem.duplicates != 1), COPIES_HELP))
    return blocks.facts(*entries)


def target(problem: Problem) -> Html:
    if not len(problem.y):
        return blocks.quiet("There are no rows yet. Draw some on Explore.")
    if not problem.classify:
        low, mean, high = map(why.figure, (problem.y.min(), problem.y.mean(), problem.y.max()))
        return blocks.quiet(f"The target runs from {low} to {high}, with a mean of {mean}.")
    counts = commonest(problem.y, CLASSES_SHOWN)
    classes = (
        tag("span", why.outcome(problem, label), " ", tag("span.knn-quiet", f"({counted(n, 'row')})"))
        for label, n in counts
    )
    more = len(problem.classes) - CLASSES_SHOWN
    return tag("div.knn-totals", classes, more > 0 and tag("span.knn-quiet", "and ", counted(more, "other")))


def show(workspace: Workspace) -> None:
    study = workspace.study
    recipe = study.scene.recipe
    with progress("Preparing the data…"):
        problem, counts = study.problem, figures(study)
    about = recipe and blocks.quiet(recipe.dataset.help, " ", tag("small", recipe.dataset.credit))
    blocks.write(tag("p.knn-name", study.name), about, counts)
    with blocks.toolbar(vertical_alignment="bottom"):
        datasets.target_picker(workspace, width=260)
        datasets.task_picker(workspace)
        if recipe and recipe.dataset.options:
            with st.popover("Adjust", icon=":material/tune:"):
                datasets.recipe_options(workspace)
    blocks.write(target(problem))
    with blocks.toolbar(key="knn_next"):
        st.page_link(
            "pages/predict.py", label="Predict new rows", icon=":material/arrow_forward:", icon_position="right"
        )
        st.page_link("pages/evaluate.py", label="See how good it is", icon=":material/monitoring:")
        name = files.stem(study.name) + "_as_read" if study.upload else recipe.name if recipe else ""
        files.download("Download CSV", f"{name}.csv", Blocks.typed(study.edited_table), type="tertiary")
        save_button(workspace, type="tertiary")
