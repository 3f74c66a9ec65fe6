"""The worst of the score's own mistakes, each of which opens in the "why" panel."""

from functools import partial

import streamlit as st

from knn_core.tables.naming import naming_columns
from knn_ui.html import glyphs, tables, why
from knn_ui.html.markup import Html, join, tag
from knn_ui.state.study import model_bytes
from knn_ui.state.workspace import Workspace
from knn_ui.views import blocks, row_view
from knn_ui.views.modelling import Fit
from knn_ui.views.paging import place_in
from knn_ui.views.panel import panel
from knn_ui.views.shell import progress

LISTED = 20


def show(workspace: Workspace, fit: Fit) -> None:
    problem, held_out = fit.predictor.problem, fit.predictor.held_out
    assert held_out
    worst, scores = held_out.mistakes(LISTED), held_out.scores
    if worst.empty:
        blocks.write(blocks.note("good", f"No mistake among {scores.count:,} held-out rows."))
        return
    place = place_in("mistakes", fit.key)
    chosen = next((index for index in worst.index if index == place.selected), worst.index[0])

    table, rows = fit.study.edited_table, problem.rows[held_out.rows[worst.index]]
    naming = naming_columns(table)[:1] or problem.texts[:1]
    names = dict(zip(worst.index, table.text(naming[0], rows), strict=True)) if naming else None

    def line(index: int, number: int, size: float, cautions: str) -> Html:
        outcomes = (tag("td", why.outcome(problem, y[index], 5)) for y in (scores.truth, scores.answers))
        cells = join(outcomes, tables.cell(f"{size:.0%}" if problem.classify else why.figure(size), right=True))
        name = names is not None and tables.cell(names[index])
        image = problem.pixels and glyphs.cells(problem.pixels, problem.X[held_out.rows[[index]]])
        return tables.selectable(index, chosen, number, [join(image, name), cells, tag("td.wide", cautions)])

    lines = map(line, worst.index.tolist(), worst["line"], worst.iloc[:, 3], worst["cautions"])
    heads = [
        "Line",
        *["Image"] * bool(problem.pixels),
        *naming,
        "Actual",
        "Predicted",
        "Vote share" if problem.classify else "Error",
        "Cautions",
    ]
    which = "The surest wrong answers" if problem.classify else "The largest errors"
    how = f"among the {scores.count:,} held-out rows"
    said = blocks.quiet(f"{which} {how}. Select one: it may be a wrong label or a slip of typing.")
    left, right = st.columns([6, 5])
    with left:
        panel(
            "mistakes", join(said, tables.table("Worst mistakes", heads, lines, right=[len(heads) - 2])), place.handlers
        )
    with right, st.container(gap="xsmall"):
        fold = int(held_out.trial_numbers[chosen])
        with progress("Refitting the model that made this mistake…"):
            refit = partial(held_out.mistake, chosen)
            model, _ = fit.study.cache.get("model", (fit.key, fold), refit, lambda made: model_bytes(made[0]))
        row = held_out.rows[chosen]
        actual = blocks.note(
            "info", tag("span", "Its actual value is ", tag("b", why.outcome(problem, float(scores.truth[chosen]))))
        )
        row_view.show(workspace, row_view.title(fit.study, row), model, problem.X[row], remarks=actual, fold=fold)
