"""The answers for a file: in brief, and row by row."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from knn_core.predicting.predictions import Predictions
from knn_core.tables.columns import UNSEEN, label_text
from knn_core.tables.editing import Cells
from knn_core.tables.naming import find_rows, naming_columns
from knn_core.tables.overview import commonest
from knn_ui.html import glyphs, tables, why
from knn_ui.html.markup import Html, help_mark, join, literal, tag
from knn_ui.state.study import Study
from knn_ui.state.workspace import Workspace
from knn_ui.views import blocks, row_view
from knn_ui.views.evaluate import cutoff, leaks
from knn_ui.views.modelling import Fit
from knn_ui.views.paging import place_in
from knn_ui.views.panel import panel
from knn_ui.views.predict import downloads, likeness, new_rows, trust, ways
from knn_ui.views.predict.downloads import Answered
from knn_ui.views.shell import progress

PAGE = 50
FEW_ROWS = 12  # with no more, all are in sight and none needs finding
CLASSES_SHOWN = 4
SHARE_HELP = "The winning class's share of the neighbours' vote."


def describe_blank_rows(study: Study) -> None:
    rows, target = blocks.counted(ways.blank_rows(study).height, "row"), tag("b", study.problem.target)
    blocks.write(
        blocks.quiet(
            f"{rows} of ", tag("b", study.name), " with nothing in ", target, ". The model learned from the others."
        )
    )


def answer_blank_rows(fit: Fit) -> Answered:
    study = fit.study
    with progress("Answering…"):
        run = partial(fit.predictor.run, ways.blank_rows(study))
        return Answered(study.cache.get("answers", fit.key, run, lambda found: 4 * found.raw.nbytes), study.cache)


def summary(workspace: Workspace, fit: Fit, answered: Answered | None) -> None:
    if answered is None:
        if new_rows.current() is None:
            blocks.write(blocks.title("The model is ready for new rows"), trust.expectation(fit))
            leaks.show(workspace)
        return
    outcome = answered.outcome
    problem, answers, total = outcome.problem, outcome.answers.answer, len(outcome.raw)
    with progress("Scoring the model on rows of this kind…"):
        scores, kinds = trust.score_facts(outcome), trust.kinds(outcome)
    figures = blocks.facts(
        (f"{total:,}", "row answered" if total == 1 else "rows answered"),
        (
            f"{outcome.flagged.sum():,}",
            "with a caution",
            "A reason to distrust an answer. Each one is explained below.",
        ),
        *scores,
    )
    if not total:
        spread = join()
    elif problem.classify:
        spread = blocks.class_bars(problem, commonest(answers, CLASSES_SHOWN), total)
    else:
        low, mean, high = map(why.figure, (answers.min(), answers.mean(), answers.max()))
        spread = blocks.quiet(f"The predictions run from {low} to {high}, with a mean of {mean}.")
    name = answered.file.name if answered.file else f"The blank rows of {fit.study.name}"
    notes = outcome.scores is None and blocks.quiet(" ".join(outcome.notes))
    blocks.write(tag("p.knn-name", name), figures, kinds, notes, spread, trust.warning(fit, outcome))
    leaks.show(workspace)
    downloads.show(fit, answered)


def unseen_labels(outcome: Predictions, row: int) -> Cells:
    """The file's own spelling of the labels that no training row has."""
    problem = outcome.problem
    names = [problem.features[j] for j in np.flatnonzero(problem.categorical & (outcome.raw[row] == UNSEEN))]
    return tuple(
        (name, str(outcome.table.text(outcome.matched.names[name], np.array([row])).iloc[0])) for name in names
    )


def numbered(answered: Answered, row: int) -> tuple[str, int]:
    """A file's rows are counted. Blank rows lie all through theirs, and go by their lines."""
    return ("Row", row + 1) if answered.file else ("Line", int(answered.outcome.table.lines[row]))


def listed_columns(outcome: Predictions) -> list[str]:
    """The file's columns, with a name first, and without those that are shown as an image."""
    drawn, table = {outcome.matched.names.get(name) for name in outcome.problem.pixel_names}, outcome.table
    return [name for name in dict.fromkeys([*naming_columns(table)[:1], *table.kinds]) if name not in drawn]


def grid(answered: Answered, shown: np.ndarray, chosen: int, start: int, index: int | None) -> Html:
    """Our columns first, so that they are in sight however wide the file is. `index` is the class that matters."""
    outcome = answered.outcome
    problem, answers, table = outcome.problem, outcome.answers, outcome.table
    names = listed_columns(outcome)[: tables.MOST_COLUMNS]
    columns, numeric = [table.text(name, shown).tolist() for name in names], [table.kinds[n] == "number" for n in names]
    if index is not None:
        head, certainty = (
            join("Share of ", label_text(problem.classes[index])),
            [f"{share:.0%}" for share in answers.shares[shown, index]],
        )
    elif problem.classify:
        head, certainty = join("Vote", help_mark(SHARE_HELP)), [f"{share:.0%}" for share in answers.share[shown]]
    elif outcome.interval:
        ends = zip(*(end[shown] for end in outcome.interval), strict=True)
        head, certainty = join("Interval"), [f"{why.figure(low)} to {why.figure(high)}" for low, high in ends]
    else:
        head, certainty = join(), [""] * len(shown)

    def line(row: int, sure: str, *values: str) -> Html:
        cautions = answers.cautions[row]
        ours = (
            join(problem.pixels and glyphs.cells(problem.pixels, outcome.raw[[row]])),
            tag("td", tag("b", why.outcome(problem, answers.answer[row], 5))),
            tag("td.right", sure),
            tag("td", cautions and tag("span.knn-flag", cautions), title=cautions or None),
        )
        return tables.selectable(
            row, chosen, f"{numbered(answered, row)[1]:,}", [*ours, *map(tables.cell, values, numeric)]
        )

    lines = map(line, shown.tolist(), certainty, *columns)
    heads = [numbered(answered, 0)[0], *["Image"] * bool(problem.pixels), "Prediction", head, "Cautions"]
    right = [len(heads) - 2, *(j for j, is_number in enumerate(numeric, len(heads)) if is_number)]
    return tables.table("The answers", [*heads, *names], lines, start, right=right)


def listed_rows(fit: Fit, outcome: Predictions) -> tuple[np.ndarray, int | None]:
    """Draw the choice of rows. Give those that are listed, and the class whose share orders them, if one does."""
    risky = cutoff.in_question(fit) if len(outcome.problem.classes) == 2 else None
    views = {"all": "All"} | ({"flagged": "With a caution"} if outcome.flagged.any() else {})
    views |= {"risk": f"Likeliest {literal(risky.label[:20])} first"} if risky else {}
    look: dict[str, Any] = {
        "key": f"listed_{'_'.join(views)}",
        "persist_state": "session",
        "label_visibility": "collapsed",
    }
    view = len(views) > 1 and st.segmented_control(
        "Rows", list(views), default="all", required=True, format_func=views.__getitem__, **look
    )
    index = risky.index(outcome.problem) if risky and (view == "risk" or fit.predictor.cutoff) else None
    if view == "risk":
        return np.argsort(-outcome.answers.shares[:, index], kind="stable"), index
    return np.flatnonzero(outcome.flagged) if view == "flagged" else np.arange(len(outcome.raw)), index


def rows(workspace: Workspace, fit: Fit, answered: Answered) -> None:
    outcome, table = answered.outcome, answered.outcome.table
    with st.container(key="remarks_reading"):
        if answered.file:
            new_rows.doubts(workspace, outcome)
    if not len(outcome.raw):
        return
    left, right = st.columns([3, 2])
    with left, blocks.card("rows", height="stretch"):
        with blocks.toolbar():
            blocks.write(blocks.title("Row by row"))
            listed, index = listed_rows(fit, outcome)
        searchable = len(outcome.raw) > FEW_ROWS and bool(naming_columns(table))
        text, box, finding = likeness.finder("sought_answer", table) if searchable else ("", join(), {})
        if text.strip():
            found = find_rows(table, text, len(outcome.raw))[0]
            listed = found[np.isin(found, listed)]
        place = place_in("answers", (id(table), len(listed), index, text, listed[:3].tobytes()))
        window = place.window(len(listed), PAGE)
        chosen = int(next(iter(listed), 0)) if place.selected is None else min(place.selected, len(outcome.raw) - 1)
        foot = (box, tables.more_columns(len(listed_columns(outcome))), tables.pager(window, len(listed), PAGE, "rows"))
        shown = (
            grid(answered, listed[window], chosen, window.start, index)
            if len(listed)
            else blocks.quiet("No row has that name or line.")
        )
        panel("answers", join(shown, tag("div.knn-foot", foot)), {**place.handlers, **finding})
    with right, blocks.card("why", height="stretch"):
        remarks, labels = trust.row_remarks(outcome, chosen), unseen_labels(outcome, chosen)
        row_view.show(
            workspace,
            "{} {:,}".format(*numbered(answered, chosen)),
            outcome.model,
            outcome.raw[chosen],
            labels,
            remarks,
            private=True,
        )
