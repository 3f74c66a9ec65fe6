"""With two classes: how much of the vote the class that matters needs, and whether such shares come true."""

from dataclasses import replace

import numpy as np
import streamlit as st

from knn_core import InputError
from knn_core.tables.columns import NumberColumn, label_text
from knn_core.tables.cutoff import Cutoff
from knn_core.validation.cutoffs import FEWEST_IN_BAND, Risks
from knn_core.validation.held_out import HeldOut
from knn_ui.html import tables, why
from knn_ui.html.markup import Html, join, tag
from knn_ui.html.palette import colour
from knn_ui.html.widgets import button, select, text_box
from knn_ui.records.messages import SetCutoff
from knn_ui.state.workspace import Workspace
from knn_ui.views import blocks
from knn_ui.views.modelling import Fit
from knn_ui.views.panel import Handlers, panel

MISS, ALARM = "#e8590c", "var(--knn-faint)"
COSTS = ("A miss costs", "A false alarm costs")


def applies(fit: Fit) -> bool:
    """A visitor's own two classes may matter unequally. Of built-in ones, only a rare class needs this."""
    held_out = fit.predictor.held_out
    if held_out is None or len(held_out.problem.classes) != 2:
        return False
    return bool(fit.study.upload or fit.predictor.cutoff or held_out.scores.has_rare_classes)


def in_question(fit: Fit) -> Cutoff:
    """The cut-off in use or else, for the smaller class, the usual half."""
    problem = fit.predictor.problem
    smaller = int(np.mean(problem.y == 0) > 0.4)  # of two that are about equal, the second: "yes" sorts after "no"
    return fit.predictor.cutoff or Cutoff(label_text(problem.classes[smaller]))


def change(workspace: Workspace, cutoff: Cutoff, event: SetCutoff) -> None:
    percent, miss, alarm = (NumberColumn(name).parse for name in ("The cut-off", *COSTS))
    if event.name == "label":
        cutoff = Cutoff(event.value)
    elif event.name == "percent":
        cutoff = Cutoff(cutoff.label, percent(event.value) / 100)
    elif event.name == "costs":
        if len(event.form) != 2 or not event.form[0].strip():
            raise InputError("Say what a miss costs, beside a false alarm.")
        cutoff = replace(cutoff, costs=(miss(event.form[0]), alarm(event.form[1].strip() or 1)))
    target = workspace.study.problem.target  # named, so that the cut-off goes when another is chosen
    workspace.scene = replace(workspace.scene, target=target, cutoff=cutoff if event.name else None)


def outcome(words: str, counts: tuple[int, int, int], others: int, paint: str, cutoff: Cutoff) -> Html:
    caught, missed, alarms = counts
    wanted = max(caught + missed, 1)
    entries = (
        ("Caught", caught / wanted, f"{caught:,} of {caught + missed:,}", paint),
        ("Missed", missed / wanted, f"{missed:,}", MISS),
        ("False alarms", alarms / max(others, 1), f"{alarms:,} of {others:,}", ALARM),
    )
    right = f"{caught / (caught + alarms):.0%} of its alarms are right." if caught + alarms else "It raises no alarm."
    cost = cutoff.costs and f" The mistakes cost {why.figure(missed * cutoff.costs[0] + alarms * cutoff.costs[1])}."
    return join(tag("p", tag("b", words)), blocks.bars(entries), blocks.quiet("On the held-out rows. ", right, cost))


def controls(held_out: HeldOut, cutoff: Cutoff, risks: Risks) -> Html:
    """The browser shows the frame for each percent while the slider is dragged."""
    problem, index = held_out.problem, cutoff.index(held_out.problem)
    others, paint, matrix = int((~risks.actual).sum()), colour(index), held_out.scores.confusion
    counts = (matrix[index, index], matrix[index, 1 - index], matrix[1 - index, index])
    now = f"From {cutoff.share:.0%} of the vote" if held_out.cutoff else "When it wins the vote"
    frames = (
        tag("template", outcome(f"From {share:.0%} of the vote", tuple(row), others, paint, cutoff))
        for share, *row in risks.at().itertuples()
    )
    labels = {label_text(label): label_text(label) for label in problem.classes}
    costs = [f"{cost:g}" for cost in cutoff.costs] if cutoff.costs else ("", "")
    boxes = (
        tag(
            "label.knn-option.cost",
            tag("span", name),
            text_box(name, SetCutoff("costs"), text, name="cost", placeholder=hint, inputmode="decimal"),
        )
        for name, text, hint in zip(COSTS, costs, ("such as 10", "1"), strict=True)
    )
    return join(
        tag(
            "div.knn-choices",
            blocks.title("When to answer"),
            select("The class that matters", SetCutoff("label"), labels, cutoff.label),
        ),
        text_box(
            "The cut-off, in percent", SetCutoff("percent"), f"{100 * cutoff.share:.0f}", type="range", min=1, max=99
        ),
        frames,
        tag("div.knn-frame", outcome(now, counts, others, paint, cutoff), aria_live="polite"),
        tag("div.knn-options", boxes, held_out.cutoff and button("No cut-off", SetCutoff(), "undo")),
    )


def calibration(risks: Risks, label: str, paint: str) -> Html:
    def line(share: float, true: float, rows: int, low: float, high: float) -> Html:
        bar = tag(
            "div.knn-gauge", tag("i", style=f"width:{true:.1%};background:{paint}"), tag("b", style=f"left:{share:.1%}")
        )
        figures = (f"{low * 100:.0f} to {high:.0%}", f"{rows:,}", f"{share:.0%}", f"{true:.0%}")
        return tag(
            "tr.few" if rows < FEWEST_IN_BAND else "tr",
            map(tables.cell, figures, (False, True, True, True)),
            tag("td.gauge", bar),
        )

    lines = (line(*band) for band in risks.bands.itertuples(index=False))
    if (worst := risks.worst_band) is None:
        verdict = blocks.note("good", "Yes, as far as these rows can tell. A share can be read as a chance.")
    else:
        found = f"where it said about {worst['share']:.0%}, {worst['came true']:.0%} were {label}"
        unsure = f"Hard to say: {found}, but those are only {worst['rows']:,} rows."
        verdict = blocks.note("caution", f"Not always: {found}.") if worst["clear"] else blocks.note("info", unsure)
    table = tables.table(
        "Shares that came true", [f"Share of {label}", "Rows", "Said", "Were", ""], lines, look="whole", right=[1, 2, 3]
    )
    return join(blocks.title("Is a 70% share right 70% of the time?"), table, verdict)


def show(workspace: Workspace, fit: Fit) -> None:
    held_out, cutoff = fit.predictor.held_out, in_question(fit)
    assert held_out
    risks, (left, right) = held_out.risks(cutoff.label), st.columns(2)
    with left:
        handlers: Handlers = {SetCutoff: lambda event: change(workspace, cutoff, event)}
        panel("cutoff", controls(held_out, cutoff, risks), handlers, change="cutoff")
    with right:
        blocks.write(calibration(risks, cutoff.label, colour(cutoff.index(held_out.problem))))
