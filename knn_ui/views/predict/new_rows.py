"""The second file: bringing it in, matching its columns, and answering it."""

from functools import partial

import streamlit as st

from knn_core import MissingColumnsError
from knn_core.predicting.predictions import Predictions
from knn_core.reading.basics.wording import joined, lines_text
from knn_core.reading.table import Table
from knn_ui.html.markup import Html, join, tag
from knn_ui.html.widgets import button, select
from knn_ui.records.messages import ForgetFile, MapColumn, SetOption
from knn_ui.state.second_file import NewRows, SecondFile
from knn_ui.state.study import model_bytes
from knn_ui.state.workspace import Workspace
from knn_ui.streamlit_internals import Container
from knn_ui.views import blocks, files, shell
from knn_ui.views.modelling import Fit
from knn_ui.views.panel import panel
from knn_ui.views.predict.downloads import Answered
from knn_ui.views.shell import progress

SLOT = "new_rows"
MAPPED_AT_ONCE = 12


def second_file() -> SecondFile:
    return shell.tab().get(SecondFile)


def current() -> NewRows | None:
    return second_file().rows


def opener(workspace: Workspace) -> files.Opener:
    second = second_file()
    return lambda file: second.open(workspace.study.table, file)


def bring(workspace: Workspace) -> None:
    """The uploader and, for a workbook of several sheets, the one that is answered."""
    blocks.write(blocks.quiet("Columns are matched by name, in any order."))
    receive = partial(files.try_opening, SLOT, opener(workspace))
    files.uploader(SLOT, "A file of rows to predict", receive, label_visibility="collapsed")
    if previous := (second := second_file()).previous:
        files.back_button(SLOT, previous[0], lambda: second.open(workspace.study.table, *previous))
    if (rows := current()) and len(rows.table.sheets) > 1:
        said = tag("span", f"The workbook has {len(rows.table.sheets):,} sheets. These answers are for")
        html = blocks.note("info", said, files.option_field("sheet", rows.file, rows.table))
        panel("new_sheet", html, {SetOption: partial(read_again, workspace, rows)})


def show_failure(workspace: Workspace) -> None:
    files.show_failure(SLOT, opener(workspace))


def predict(fit: Fit, source: Container) -> Answered | None:
    """The answers for the file, if there is one and it has every column. The boxes that map one stay in `source`."""
    if (rows := current()) and rows.training() is not fit.study.table:
        with progress("Reading the file…"):
            second_file().open(fit.study.table, rows.file)
    if (rows := current()) is None:
        return None
    key, run = (fit.key, tuple(rows.mapping.items())), partial(fit.predictor.run, rows.table, rows.mapping)
    try:
        with progress(f"Answering {blocks.counted(rows.table.height, 'row')}…"):
            outcome = rows.cache.get("answers", key, run, lambda found: 4 * found.raw.nbytes + model_bytes(found.model))
    except MissingColumnsError as error:
        say_what_lacks(rows, error)
        with source:
            mapping_fields(rows, fit.study.table, list(error.missing[:MAPPED_AT_ONCE]), list(error.available))
        return None
    with source:
        mapping_fields(
            rows, fit.study.table, [], [name for name in rows.table.kinds if name not in outcome.matched.names.values()]
        )
    return Answered(outcome, rows.cache, rows.file, rows.mapping)


def mapping_fields(rows: NewRows, training: Table, missing: list[str], spare: list[str]) -> None:
    """A box for each column that is missing or has been mapped. A column that one has can be given to another."""
    spare = [name for name in rows.table.kinds if name in spare or name in rows.mapping.values()]

    def choice(name: str) -> Html:
        chosen = rows.mapping.get(name, "")
        columns = {"": "Choose a column…"} | {column: column for column in spare}
        control = select(f"Column for {name}", MapColumn(name), columns, chosen)
        return tag("div.knn-option", tag("span", tag("b", name), " is in"), control)

    if spare and (names := [name for name in training.kinds if name in rows.mapping or name in missing]):
        panel(
            "mapping",
            tag("div.knn-options", map(choice, names)),
            {MapColumn: lambda event: second_file().map_column(event.name, event.value)},
        )


def say_what_lacks(rows: NewRows, error: MissingColumnsError) -> None:
    missing = list(error.missing)
    lacks = f" lacks what the model needs: {joined(missing[:MAPPED_AT_ONCE], len(missing[MAPPED_AT_ONCE:]))}."
    advice = (
        "Say under New rows which column each is" if error.available or rows.mapping else "Add each column to the file"
    )
    html = join(
        blocks.note("caution", tag("span", tag("b", rows.file.name), lacks)),
        blocks.quiet(f"{advice}, or stop using it on the Data page. Nothing is filled in for you."),
        tag("div", button("Forget this file", ForgetFile(), "close")),
    )
    panel("lacking", html, {ForgetFile: lambda _: second_file().forget()})


def read_again(workspace: Workspace, rows: NewRows, event: SetOption) -> None:
    files.try_opening(SLOT, opener(workspace), files.with_option(rows.file, event))


def doubts(workspace: Workspace, outcome: Predictions) -> None:
    """Doubts about columns that the model does not use are no matter here, nor are those that cautions report."""
    rows, used = current(), {None, *outcome.matched.names.values()}
    matter = [doubt for doubt in outcome.table.doubts if doubt.column in used and doubt.option != "kinds"]
    skipped = [f"{lines_text(each.lines)} ({each.reason})" for each in outcome.table.left_out]
    changed = [
        change for change in outcome.table.changes if used & {*change.columns} and change.option == "blank_codes"
    ]
    if rows and (matter or changed or skipped):
        not_rows = bool(skipped) and blocks.note(
            "info", f"Not rows of the table, so not answered: {'; '.join(skipped)}."
        )
        panel(
            "new_doubts",
            join(files.doubts(rows.file, rows.table, matter), files.changes(changed), not_rows),
            {SetOption: partial(read_again, workspace, rows)},
        )


def reading(workspace: Workspace) -> None:
    """How the file was read, with every guess open to change."""
    if (rows := current()) is None:
        return
    box = st.expander("How the new file was read", key="new_reading_box", on_change="rerun")
    if not box.open:
        return
    html = join(
        files.option_fields(rows.file, rows.table),
        tag("ul.knn-list", (tag("li", remark) for remark in rows.table.notes)),
    )
    with box:
        panel("new_reading", html, {SetOption: partial(read_again, workspace, rows)})
