"""The ways to bring new rows. Each is offered only where the table allows it."""

from functools import partial
from typing import Any

import streamlit as st

from knn_core.reading.table import Table
from knn_core.tables.overview import rows_without_target
from knn_ui.state.study import Study
from knn_ui.views import blocks
from knn_ui.views.datasets import bound
from knn_ui.views.predict.new_rows import second_file

FILE, TYPED, BLANK, FOUND = "file", "typed", "blank", "found"


def blank_rows(study: Study) -> Table:
    """The upload's own rows that have no target."""
    target = study.problem.target
    return study.cache.get(
        "blank rows", target, lambda: rows_without_target(study.table, target), lambda rows: rows.nbytes
    )


def choose(study: Study, ready: bool) -> str:
    """`ready` says that there is a model."""
    drawn = ready and study.problem.pixels is not None  # an image is not typed
    ways = {FILE: "From a file"} | ({} if drawn else {TYPED: "Type one row"})
    if ready and study.source:
        ways[FOUND] = "Find a row"
    if ready and study.upload and (blank := blank_rows(study).height):
        ways[BLANK] = f"The {blocks.counted(blank, 'blank row')}" if blank > 1 else "The blank row"
    second = second_file()
    chosen = second.way if second.way in ways else FILE
    look: dict[str, Any] = bound("way", chosen, partial(setattr, second, "way")) | {"label_visibility": "collapsed"}
    with blocks.toolbar():
        blocks.write(blocks.title("New rows"))
        if len(ways) > 1:
            st.segmented_control("New rows", list(ways), required=True, format_func=ways.__getitem__, **look)
        if drawn:
            st.page_link("pages/explore.py", label="Draw one", icon=":material/draw:")
    return chosen
