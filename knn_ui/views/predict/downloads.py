"""The answers to take away: CSV, a workbook with a summary, and the code that makes them."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from knn_core import Predictions, python_snippet, summary
from knn_core.tables.blocks import Blocks
from knn_core.tables.export import guarded_cells
from knn_ui.state.cache import Cache
from knn_ui.state.files import File
from knn_ui.state.study import model_bytes
from knn_ui.views import blocks, files
from knn_ui.views.copying import copy_button
from knn_ui.views.data.source import PASTED
from knn_ui.views.modelling import Fit
from knn_ui.views.shell import progress

NEIGHBOURS_HELP = "Adds the name, line and target of each row's three nearest training rows to the download."


@dataclass(frozen=True)
class Answered:
    """Some new rows with their answers. Without a `file`, they are the training table's rows that have no target."""

    outcome: Predictions
    cache: Cache
    file: File | None = None
    mapping: dict[str, str] | None = None


def show(fit: Fit, answered: Answered) -> None:
    outcome, source = answered.outcome, fit.study.source
    new = answered.file.name if answered.file else fit.study.name
    name, bar = f"{files.stem(new)}_predictions", blocks.toolbar()
    with bar:
        buttons = blocks.toolbar(width="content")
        named = bool(source) and st.checkbox(
            "With neighbours", help=NEIGHBOURS_HELP, key="with_neighbours", persist_state="session"
        )

    def make() -> tuple[Blocks, int]:
        rows = outcome.blocks(source if named else None)
        return rows, guarded_cells(rows)

    with progress("Preparing the download…"):
        model = model_bytes(outcome.model)  # which the key keeps alive
        rows, guarded = answered.cache.get(
            "download", (outcome, named), make, lambda made: 200 * made[0].height + model
        )
    with buttons:
        files.download("Download CSV", f"{name}.csv", rows, type="primary")
        files.download(
            "Download xlsx", f"{name}.xlsx", rows, partial(summary, fit.predictor, outcome, fit.study.name, new)
        )
        code = st.popover("Python", icon=":material/code:", key="snippet", on_change="rerun")
        if code.open:
            with code:
                snippet(fit, answered, named)
    if guarded:
        cells = f"{blocks.counted(guarded, 'cell')} could run as a formula in a spreadsheet"
        blocks.write(
            blocks.quiet(f"{cells}, and so get{'s' * (guarded == 1)} an apostrophe in the CSV. The xlsx needs none.")
        )


def snippet(fit: Fit, answered: Answered, neighbours: bool) -> None:
    """Code for the same predictions. Training data that is no file of the visitor's is offered as one."""
    upload, table, file = fit.study.upload, fit.study.edited_table, answered.file
    st.caption(f"This makes the same CSV with `knn_core`, from {'the two files' if file else 'the file'}.")
    overrides: Any = {"kinds": table.kinds, "blank_codes": False, "merge_labels": False}
    if upload and upload.source and upload.name != PASTED and not fit.study.scene.edits:
        name, overrides = upload.name, upload.file.overrides
    else:
        name = "training.csv"
        files.download("Download training.csv", name, Blocks.typed(table))
    new_file, new_overrides = (file.name, {"like": table, **file.overrides}) if file else (None, None)
    code = python_snippet(fit.predictor, name, new_file, overrides, new_overrides, answered.mapping, neighbours)
    copy_button("snippet", code, "Copy the code")
    st.code(code, wrap_lines=True)
