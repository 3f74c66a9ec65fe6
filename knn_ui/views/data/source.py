"""Bringing a table in, and how it was read."""

from functools import partial

import streamlit as st

from knn_core import InputError
from knn_core.tables.screening import find_column
from knn_ui.html.markup import join, tag
from knn_ui.html.widgets import select
from knn_ui.records.messages import ChooseTarget, SetOption
from knn_ui.state import opening
from knn_ui.state.files import File, Upload
from knn_ui.state.scene import table_scene
from knn_ui.state.study import Study
from knn_ui.state.workspace import Workspace
from knn_ui.views import blocks, datasets, files, shell
from knn_ui.views.data import rows
from knn_ui.views.datasets import SLOT
from knn_ui.views.panel import panel

PASTED = "Pasted rows"
GIVEAWAYS_SHOWN = 3


def file_of(study: Study) -> File | None:
    """The file behind the study, if it can be read again."""
    return study.upload.source if study.upload else None


def read_again(workspace: Workspace, file: File | None, event: SetOption) -> None:
    if file:
        files.try_opening(SLOT, datasets.opener(workspace), files.with_option(file, event))


def bring(workspace: Workspace) -> None:
    receive = partial(files.try_opening, SLOT, datasets.opener(workspace))

    def use_pasted() -> None:
        file = File(PASTED, st.session_state[f"paste_{turn}"].encode(errors="replace"))
        st.session_state.uploads = turn + 1
        shell.change_soon(SLOT, partial(receive, file))

    blocks.write(blocks.title("Use your own data"), blocks.quiet(f"{datasets.ACCEPTED}. It can be messy."))
    files.uploader(SLOT, datasets.ACCEPTED, receive, label_visibility="collapsed")
    turn = st.session_state.uploads
    with blocks.toolbar():
        with st.popover("Paste from a spreadsheet", icon=":material/content_paste:", key=f"pasting_{turn}"):  # noqa: SIM117
            with st.form("paste", border=False, width=420):
                st.text_area("Copy the cells with their headings, and paste them here", height=180, key=f"paste_{turn}")
                st.form_submit_button("Use these rows", type="primary", on_click=use_pasted)
        if workspace.upload and workspace.scene.recipe:
            st.button("Back to your file", icon=":material/undo:", on_click=workspace.open_dataset, args=(None,))
        elif workspace.previous:
            files.back_button(SLOT, workspace.previous[0], partial(opening.open_previous, workspace))
    blocks.write(tag("small.knn-quiet", "Your data stays in this server's memory: never on a disk, never in a link."))


def show_failure(workspace: Workspace) -> None:
    """A file that did not open. If it was read but no model could be made from it, another target may do."""
    datasets.show_refusal()
    failed = files.failure(SLOT)
    if failed is None or failed.table is None:
        files.show_failure(SLOT, datasets.opener(workspace))
        return
    file, table = failed.file, failed.table

    def use_target(event: ChooseTarget) -> None:
        target, scene = find_column(table, event.value), table_scene(table.height)
        others = tuple(name for name in table.kinds if name != target)
        if not others:
            raise InputError("This table has only one column. Try another separator.")
        scenes = [scene.with_columns(target, None, features) for features in (None, others)]
        opening.open_first(workspace, Upload(file.name, table, file), scenes)
        files.forget_failure(SLOT)

    choices = {"": "Choose…"} | {name: name for name in table.kinds}
    anyway = tag("label.knn-option", "Or use it as it is, to predict", select("Predict", ChooseTarget(), choices, ""))
    shown = join(rows.grid(table, None, range(min(table.height, 5))), len(table.kinds) > 1 and anyway)
    files.show_failure(SLOT, datasets.opener(workspace), shown, {ChooseTarget: use_target})


def warnings(workspace: Workspace) -> None:
    """Doubtful readings and columns that give the target away, or the news that there are none."""
    study = workspace.study
    if study.upload is None:
        return
    file, table = file_of(study), study.table
    with shell.progress("Checking the columns…"):
        giveaways = [blocks.note("caution", text) for text in study.problem.warnings[:GIVEAWAYS_SHOWN]]
    sheets = file and len(table.sheets) > 1 and files.option_field("sheet", file, table)
    others = table.remarks[len(table.changes) :]
    remarks = [*others[:4], "…" * (len(others) > 4)]
    opening = (
        "Otherwise the file read cleanly. " if table.doubts or table.changes else "Nothing in the file was ambiguous. "
    )
    assumed = blocks.note("good", tag("span", opening, tag("span.knn-quiet", " ".join(remarks))), sheets)
    html = join(files.doubts(file, table, table.doubts), giveaways, file and (files.changes(table.changes), assumed))
    panel("doubts", html, {SetOption: partial(read_again, workspace, file)})


def reading(workspace: Workspace) -> None:
    study = workspace.study
    file, table = file_of(study), study.table
    if file is None:
        blocks.write(blocks.quiet("This table comes from a saved scene, which holds it as it was read at the time."))
        return
    assumed = tag("ul.knn-list", (tag("li", remark) for remark in table.remarks))
    html = join(
        blocks.quiet("Change any guess, and the file is read again."), files.option_fields(file, table), assumed
    )
    panel("reading", html, {SetOption: partial(read_again, workspace, file)})
