"""The k chart: the score at every k, its readout, and the strip of the selected query's answers."""

import itertools
import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from knn_core.knn.sweep import Sweep
from knn_core.tables.columns import label_text
from knn_core.validation.curves import live_sweep
from knn_ui.html import palette
from knn_ui.html.markup import Html, help_mark, join, tag
from knn_ui.html.why import figure
from knn_ui.html.widgets import button, key_line, select
from knn_ui.records.messages import SetValue
from knn_ui.stage import images, linear
from knn_ui.stage.picture import Json, base_layout, value_range
from knn_ui.stage.shot import Shot

# The attribute of Sweep, its name, colour, and dash. No class has these colours.
CURVES = (
    ("training", "training", "$faint", "dot"),
    ("validation", "validation", "$accent", "dash"),
    ("leave_one_out", "leave-one-out", "$ink", "solid"),
)
PLAIN_NAME = "guessing each home from the others"  # leave-one-out, on the first screen
OFTEN_TIED, MOSTLY_TIED = 0.2, 0.5
HELP = (
    "Training: rows that the model has seen, which flatters it. Validation: rows held back from it. "
    "Leave-one-out: each training row, predicted from all the others; the best k is chosen by this or, where "
    "new rows are of new subjects or later, by validation. "
    "Where it is grey, most votes are tied. "
    "Drag along the chart to set k. The strip below shows the selected query's answer at each k."
)


def ks(shot: Shot) -> list[int]:
    return sorted({*shot.stops, shot.settings.k, tuned_k(shot) or 1})


def tuned_k(shot: Shot) -> int | None:
    """Tuning has seen all the rows, so its k is the one to beat: a best k of this split alone would be luck."""
    origin = shot.scene.origin
    return origin.k if origin.searched and origin.k and 0 < origin.k <= shot.largest_k and not shot.features else None


def curves(shot: Shot) -> list[tuple[np.ndarray, str, str, str]]:
    """Each curve's scores, name, colour and dash. The last is the one to go by.

    A row that is left out alone still meets its own subject and its future, so such data goes by validation.
    """
    found = [(values, *look) for name, *look in CURVES if (values := getattr(sweep(shot), name)) is not None]
    if shot.introducing:
        return [(sweep(shot).leave_one_out, PLAIN_NAME, "$ink", "solid")]
    return found[:2] if shot.problem.row_kind else found  # type: ignore[return-value]


def levels(shot: Shot) -> list[tuple[float, str, str]]:
    """The scores that do not depend on k, each with its name and colour."""
    found = [(shot.truth.best_score, "best possible", images.TRUTH)] if shot.scene.truth and shot.truth else []
    return found + ([(linear.score(shot), linear.name(shot), images.LINEAR)] if linear.shown(shot) else [])


def charted(shot: Shot, scores: Any) -> Any:
    return 1 - scores if shot.problem.classify and shot.scene.errors else scores


def measure(shot: Shot) -> str:
    return "Error (RMSE)" if not shot.problem.classify else "Error" if shot.scene.errors else "Accuracy"


def best_k(shot: Shot) -> int:
    if not shot.problem.row_kind:
        return tuned_k(shot) or sweep(shot).best_k
    scores = curves(shot)[-1][0]
    return tuned_k(shot) or ks(shot)[np.nanargmax(scores if shot.problem.classify else -scores)]


def key(shot: Shot) -> Hashable:
    return (
        shot.index_key,
        shot.study.split_key,
        shot.settings.weights,
        shot.study.cutoff,
        tuple(ks(shot)),
        tuned_k(shot),
    )


def looks_key(shot: Shot) -> Hashable:
    return key(shot), tuple(levels(shot)), shot.scene.errors, shot.introducing


def sweep(shot: Shot) -> Sweep:
    return shot.study.cache.get("sweep", key(shot), lambda: live_sweep(shot.model, ks(shot), shot.study.split[1]))


def margin(shot: Shot) -> dict[str, int]:
    return {side: round(size * shot.magnified) for side, size in {"l": 44, "r": 10, "t": 8, "b": 19}.items()}


def span(shot: Shot) -> tuple[float, float]:
    """The ends of the logarithmic k axis."""
    top = math.log10(max(shot.largest_k, 2))
    return -0.025 * top, 1.015 * top


def chart(shot: Shot) -> Json:
    size, data = shot.magnified, list[Json]()
    for values, name, colour, dash in curves(shot):
        dashes = dash if dash == "solid" else f"{(2 if dash == 'dot' else 5) * size}px,{2.5 * size}px"
        line: Json = {"color": colour, "dash": dashes, "width": 1.8 * size}
        known = [None if math.isnan(value) else value for value in charted(shot, values).tolist()]
        data.append({"x": ks(shot), "y": known, "name": name, "mode": "lines", "line": line})
    if (best := data[-1]["y"][ks(shot).index(best_k(shot))]) is not None:
        star = {"symbol": "star", "size": 13 * size, "color": "$ink", "line": {"color": "$paper", "width": 1}}
        name = f"{'tuned' if tuned_k(shot) else 'best'} k: {best_k(shot)}"
        at = {"x": [best_k(shot)], "y": [best], "mode": "markers"}
        data.append(at | {"name": name, "marker": star, "cliponaxis": False})
    for score, name, colour in levels(shot):
        line = {"color": colour, "width": 1.2 * size}
        data.append({"x": [0.1, 1e7], "y": [charted(shot, score)] * 2, "name": name, "mode": "lines", "line": line})
    ticks = [k for k in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000) if k <= shot.largest_k]
    across = {"type": "log", "range": span(shot), "tickvals": ticks, "showgrid": False, "tickangle": 0}
    written = ".3~%" if shot.problem.classify else ".3~s" if value_range(shot)[1] > 1e4 else ""
    up: Json = {"tickformat": written, "nticks": 5}
    if shot.problem.classify and np.ptp([y for trace in data for y in trace["y"] if y is not None]) == 0:
        up["range"] = [-0.05, 1] if shot.scene.errors else [0, 1.05]  # around a level line, plotly would go to 200%
    axes = {"xaxis": across, "yaxis": up | {"gridcolor": "$grid", "zeroline": False}}
    layout = base_layout(shot, margin(shot)) | axes | {"shapes": tie_bands(shot)}
    return {"data": data, "layout": layout, "measure": measure(shot)}


def edges(shot: Shot) -> np.ndarray:
    """Where each k's stretch of the axis begins and ends, as logarithms."""
    logs, (low, high) = np.log10(ks(shot)), span(shot)
    return np.array([low, *(logs[1:] + logs[:-1]) / 2, high])


def tie_bands(shot: Shot) -> list[Json]:
    """Grey, behind each k at which the rule for ties gives most of the answers."""
    ends, band = 10 ** edges(shot), {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    band |= {"fillcolor": palette.NEUTRAL, "opacity": 0.25, "line": {"width": 0}, "name": "ties decide"}
    tied = np.flatnonzero(sweep(shot).ties > MOSTLY_TIED).tolist()
    return [band | {"x0": ends[i], "x1": ends[i + 1], "showlegend": i == tied[0]} for i in tied]


def readout(shot: Shot) -> Html:
    scores, k = sweep(shot), shot.settings.k

    def written(score: float) -> str:
        return (
            "none"
            if math.isnan(score)
            else f"{charted(shot, score):.1%}"
            if shot.problem.classify
            else figure(score, 3)
        )

    title: Any = measure(shot)
    if shot.problem.classify and not shot.introducing:
        measures = {"false": "Accuracy", "true": "Error"}
        title = select("What the chart shows", SetValue("errors"), measures, str(shot.scene.errors).lower())
    about = HELP if shot.problem.classify else f"RMSE is the typical size of a miss, so lower is better. {HELP}"
    readings = [
        key_line(colour, dash, name, " ", tag("b", written(values[ks(shot).index(k)])))
        for values, name, colour, dash in curves(shot)
    ]
    readings += [key_line(colour, "solid", name, " ", tag("b", written(score))) for score, name, colour in levels(shot)]
    if scores.queries < len(shot.study.split[0]):
        readings.append(tag("span.knn-quiet", f"on a sample of {scores.queries:,} rows"))
    if shot.largest_k < len(shot.study.split[0]):
        readings.append(tag("span.knn-quiet", f"k capped at {shot.largest_k}"))
    best = len(shot.study.split[0]) > 1 and button(
        f"★ {'Tuned' if tuned_k(shot) else 'Best'} k: {best_k(shot)}", SetValue("k", value=best_k(shot))
    )
    heading = tag("span", tag("b", title, f" at k = {k:,}"), not shot.introducing and help_mark(about))
    tied = float(scores.ties[ks(shot).index(k)])
    place = "p.knn-ties.low" if shot.problem.classify and not shot.scene.errors else "p.knn-ties"  # clear of the curves
    ties = tied >= OFTEN_TIED and tag(place, f"Ties decide {tied:.0%} of these answers, by who is nearest.")
    return join(tag("div.knn-row", heading, tag("span.knn-end", best)), tag("div.knn-row", readings), ties)


def strip(shot: Shot) -> Html:
    """The selected query's answer at each k, lined up with the chart above."""
    model, problem, stops = shot.model, shot.problem, ks(shot)
    answers = model.decode(model.poll(shot.through[None], stops[-1]).answers_by_k(stops)[0])
    widths = np.diff(edges(shot)) / np.ptp(span(shot))
    least, most = value_range(shot)
    pieces = []
    for answer, run in itertools.groupby(range(len(stops)), key=answers.tolist().__getitem__):
        first, *rest = run
        last = max([first, *rest])
        if problem.classify:
            label = int(answer)
            text, colour = label_text(problem.classes[label]), f"color-mix(in srgb, {palette.colour(label)} 75%, white)"
        else:
            red, green, blue = palette.ramp(np.array([(answer - least) / (most - least or 1)]))[0]
            text, colour = figure(answer, 3), f"color-mix(in srgb, rgb({red} {green} {blue}) 60%, white)"
        width = widths[first : last + 1].sum()
        title = f"k = {stops[first]}{f' to {stops[last]}' * (last > first)}: {text}"
        shown = text if width > 0.016 * len(text) else ""
        pieces.append(tag("span", shown, style=f"width:{width:.3%};background:{colour}", title=title))
    sides = margin(shot)
    return tag(
        "div.knn-strip", tag("b", shot.scene.selected), pieces, style=f"left:{sides['l']}px;right:{sides['r']}px"
    )
