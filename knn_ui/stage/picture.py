"""The picture as plotly JSON: axes, points, and layers of shapes and images that the browser patches one by one.

Colours that begin with $ are the theme's. A layer always holds the same named items, even when they are empty,
because changing an item is far quicker in plotly than adding one.
"""

import math
from typing import Any

import msgspec
import numpy as np

from knn_core.rules.ties import TIED
from knn_core.tables.columns import Column, label_text
from knn_core.tables.naming import row_titles
from knn_ui.html import palette
from knn_ui.html.markup import Html, join, plotly_text, tag
from knn_ui.html.why import describe_cells, figure
from knn_ui.stage import images
from knn_ui.stage.shot import Shot

Json = dict[str, Any]

FONT = '"Source Sans", "Source Sans Pro", sans-serif'
LOOKS = len(palette.COLOURS) * len(palette.SHAPES)
SEEN = 0.0001  # the share of the cells that is enough to be noticed
ON_SURFACE = "#ff5a1f"  # the theme's accent is lost against the dark end of the ramp


def base_layout(shot: Shot, margin: dict[str, int]) -> Json:
    font = {"family": FONT, "size": 12.5 * shot.magnified, "color": "$faint"}
    clear = "rgba(0,0,0,0)"
    return {"margin": margin, "font": font, "paper_bgcolor": clear, "plot_bgcolor": clear, "showlegend": False}


def axis(shot: Shot, title: str, column: Column | None, low: float, high: float) -> Json:
    made: Json = {"type": "linear", "zeroline": False, "showgrid": False, "showline": True, "mirror": True}
    made |= {"linecolor": "$grid", "ticks": "outside", "ticklen": 3, "tickcolor": "$grid", "exponentformat": "SI"}
    made["title"] = {
        "text": plotly_text(title),
        "standoff": 6,
        "font": {"size": 13.5 * shot.magnified, "color": "$ink"},
    }
    if column is None or (ticks := column.ticks(low, high)) is None:
        return made | {"minexponent": 4}
    most = 12 if column.categorical else 16
    return made | {
        "tickvals": ticks.tolist(),
        "ticktext": [plotly_text(column.describe(t), most) for t in ticks],
        "tickangle": 0,
    }


def axes(shot: Shot) -> Json:
    plane, problem = shot.plane, shot.problem
    x0, x1, y0, y1 = plane.bounds
    across, *up = (problem.columns[j] for j in plane.axes)
    vertical = axis(shot, up[0].name if up else problem.target, up[0] if up else None, y0, y1)
    if not up and problem.classify:
        vertical |= {"title": None, "showticklabels": False, "ticks": "", "fixedrange": True}
    hover = {"bgcolor": "$paper", "bordercolor": "$grid", "font": {"color": "$ink", "family": FONT}}
    layout = {"xaxis": axis(shot, across.name, across, x0, x1), "yaxis": vertical, "hoverlabel": hover}
    if shot.bare:
        layout |= {"xaxis": {"visible": False}, "yaxis": {"visible": False}}
    return {
        "range": plane.bounds,
        "layout": base_layout(shot, shot.margin) | layout | {"dragmode": "pan", "hoverdistance": 4},
    }


def value_range(shot: Shot) -> tuple[float, float]:
    values = shot.problem.y
    return (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)


def marker_size(shot: Shot) -> float:
    rows = max(sum(map(len, shot.drawn)), 1)
    room = math.sqrt(min(shot.desk.size[0] / 800, 1))
    return round(min(max(34 / rows**0.25 * room, 4), 11) * shot.magnified, 1)


def points(shot: Shot) -> list[Json]:
    """Training rows are solid and validation rows hollow."""
    problem, traces = shot.problem, [{"type": "scatter", "x": [], "y": [], "showlegend": False}]
    for rows, hollow in zip(shot.drawn, (False, True), strict=True):
        if problem.classify:
            looks = problem.y[rows] % LOOKS
            for look in np.unique(looks).tolist():
                marker: Json = {"color": palette.colour(look), "symbol": palette.shape(look) + "-open" * hollow}
                named = not hollow and len(problem.classes) <= LOOKS
                traces.append(
                    trace(shot, rows[looks == look], marker, hollow, problem.classes[look] if named else None)
                )
            continue
        marker = {"color": palette.COLOURS[1], "symbol": "circle" + "-open" * hollow}
        if not shot.plane.shows_curve:
            low, high = value_range(shot)
            scale = [[i / (len(palette.RAMP) - 1), colour] for i, colour in enumerate(palette.RAMP)]
            fill = {"color": problem.y[rows].tolist(), "colorscale": scale, "cmin": low, "cmax": high}
            # Only a saved picture shows the bar.
            bar = {"title": {"text": plotly_text(problem.target), "side": "right"}, "outlinewidth": 0}
            fill |= {"showscale": False, "colorbar": bar | {"y": 0, "yanchor": "bottom", "len": 0.55}}
            marker |= {"color": "$ink", "opacity": 0.7} if hollow else fill  # a ring in the surface's colour is lost
        traces.append(trace(shot, rows, marker, hollow, None))
    return traces


def trace(shot: Shot, rows: np.ndarray, marker: Json, hollow: bool, name: object) -> Json:
    problem, at = shot.problem, shot.place(rows)
    answers = (label_text(problem.classes[y]) if problem.classify else figure(y, 6) for y in problem.y[rows].tolist())
    lines = [[f"<b>{plotly_text(answer)}</b>" for answer in answers]]
    if source := shot.study.source:
        lines.append([plotly_text(title, 90) for title in row_titles(source, problem.rows[rows])])
    for j in shot.plane.axes:
        column, title = problem.columns[j], plotly_text(problem.features[j])
        lines.append([f"{title}: {plotly_text(column.describe(value))}" for value in problem.X[rows, j].tolist()])
    size = marker_size(shot) * palette.SHAPES[marker["symbol"].removesuffix("-open")] * (0.85 if hollow else 1)
    line = (
        {"width": 1.3 * shot.magnified} if hollow else {"width": 0.7, "color": "$paper" if problem.classify else "$ink"}
    )
    return {
        "type": "scatter",
        "mode": "markers",
        "x": at[:, 0].tolist(),
        "y": at[:, 1].tolist(),
        "marker": marker | {"size": size, "line": line},
        "name": plotly_text(label_text(name)),
        "showlegend": name is not None,
        "hovertext": ["<br>".join(parts) for parts in zip(*lines, strict=True)],
        "hoverinfo": "text",
    }


def pen_strokes(at: np.ndarray, bounds: tuple[float, ...]) -> list[str]:
    """Each run of points as "x,yLx,y", to a ten-millionth of the view. Plotly cannot read the plus in 1e+20."""
    sides = []
    for values, low, high in zip(at.T, bounds[::2], bounds[1::2], strict=True):
        reach = 1e3 * (high - low)  # SVG cannot draw much farther off screen
        sides.append(values.clip(low - reach, high + reach).round(10 - math.floor(math.log10(reach))))
    points = np.column_stack(sides)
    points[np.isnan(points).any(axis=1)] = np.nan
    text = msgspec.json.encode(points.tolist()).decode()[2:-2].replace("],[", "L").replace("e+", "e")
    return [stroke for part in text.split("null,null") if (stroke := part.strip("L"))]


def path(shot: Shot, name: str, at: np.ndarray, line: Json, closed: bool = False, **more: Any) -> Json:
    """A plotly shape through (points, 2), where NaN lifts the pen."""
    drawn = "".join(f"M{part}{'Z' * closed}" for part in pen_strokes(at, shot.plane.bounds)) if len(at) else ""
    line = line | {"width": line["width"] * shot.magnified}
    return {"name": name, "type": "path", "path": drawn or "M0,0", "line": line, **more}


def marks(shot: Shot, name: str, at: np.ndarray, gap: float, line: Json, **more: Any) -> Json:
    """A ring, or for mistakes a cross, at each point."""
    radius = marker_size(shot) / 2 + gap * shot.magnified
    return path(shot, name, at[:0], line, **more) | {"marks": at.tolist(), "radius": radius}


def image(shot: Shot, name: str, source: str) -> Json:
    x0, x1, y0, y1 = shot.plane.bounds
    place = {"x": x0, "y": y1, "sizex": x1 - x0, "sizey": y1 - y0, "xref": "x", "yref": "y"}
    return {"name": name, "source": source, "sizing": "stretch", "layer": "below", **place}


def regions(shot: Shot) -> Json:
    """The model's answer everywhere: regions, a surface or a curve."""
    seen, problem = shot.slice, shot.problem
    strength = images.enlarged(seen.support(), shot.cells) if shot.scene.faded else None
    if shot.plane.shows_curve:
        curve = path(shot, "curve", seen.curve(), {"color": palette.COLOURS[4], "width": 2.5})
        return {"shapes": [curve], "images": [] if strength is None else [image(shot, "veil", images.veil(strength))]}
    if problem.classify:
        marked, shares = seen.marked_and_shares() if shot.scene.shaded else (seen.marked, None)
        shares = None if shares is None else images.enlarged(shares, shot.cells)
        source = images.class_regions(images.enlarged(marked, shot.cells), shares, len(problem.classes), strength)
        return {"images": [image(shot, "regions", source)], "tied": bool((marked >= TIED).mean() > SEEN)}
    source = images.value_surface(images.enlarged(seen.answers, shot.cells), *value_range(shot), strength)
    return {"images": [image(shot, "regions", source)]}


def disagreement(shot: Shot) -> Json:
    assert shot.rival
    area = images.enlarged(shot.slice.disagreement(shot.rival.slice), shot.cells)
    return {"images": [image(shot, "disagreement", images.hatched(area))], "share": float(area.mean())}


def outline_cells(shot: Shot) -> tuple[int, int]:
    """Fewer than the regions have, so that a border is thicker than theirs."""
    height, width = shot.cells
    return height * 2 // 3, width * 2 // 3


def outline(shot: Shot, name: str, answers: np.ndarray, colour: str, dash: str) -> Json:
    """Another model's answers at the `outline_cells`, as a curve, as borders or as contour lines."""
    shape = outline_cells(shot)
    if shot.plane.shows_curve:
        curve = np.column_stack([np.linspace(*shot.plane.bounds[:2], 2 * shape[1] + 1)[1::2], answers[0]])
        return {"shapes": [path(shot, name, curve, {"color": colour, "width": 2, "dash": dash})]}
    if not shot.problem.classify:
        answers = np.digitize(answers, np.linspace(*value_range(shot), 9))
    return {"images": [image(shot, name, images.boundary(np.broadcast_to(answers, shape), colour))]}


def truth(shot: Shot) -> Json:
    assert shot.truth
    rows = shot.plane.rows_at(shot.through[: len(shot.axes)], outline_cells(shot))
    answers = shot.truth.answer(rows.reshape(-1, rows.shape[-1])).reshape(rows.shape[:2])
    return outline(shot, "truth", answers, images.TRUTH, "dash")


def mistakes(shot: Shot) -> Json:
    """Crosses on the drawn rows that the model gets wrong."""
    wrong = shot.model.misclassified(np.concatenate(shot.drawn))
    return {"shapes": [marks(shot, "mistakes", shot.place(wrong), 0.3, {"color": "$ink", "width": 1.1}, opacity=0.85)]}


def query_position(shot: Shot, raw: np.ndarray) -> list[float]:
    """Where a query is drawn. On a curve it sits at its own prediction, unless that is hidden."""
    plane, trained = shot.plane, len(shot.study.split[0]) > 0
    at = [float(raw[j]) for j in plane.axes]
    if not all(map(math.isfinite, at)):
        at = (shot.model.filled(raw) if trained else np.nan_to_num(raw))[list(plane.axes)].tolist()
    if not plane.shows_curve:
        return [*at, 0.0][:2]
    if shot.covered or not trained:
        return [at[0], 0.96 * plane.bounds[2] + 0.04 * plane.bounds[3]]
    return [at[0], float(shot.model.explain(raw, 1).answer)]


def neighbours(shot: Shot) -> Json:
    """The selected query's neighbourhood, and lines to the rows in it."""
    found = shot.explanation
    voters = shot.model.rows[found.rows]
    at, query = shot.place(voters), query_position(shot, shot.through)
    spokes = np.stack([np.broadcast_to(query, at.shape), at, np.full(at.shape, np.nan)], axis=1).reshape(-1, 2)
    edge, crowded = shot.slice.neighbourhood(found.radius), len(at) > 30
    line = {"color": "$accent" if shot.problem.classify or shot.plane.shows_curve else ON_SURFACE}
    tips = []
    if source := shot.study.source:
        unseen = ~np.isin(voters, shot.drawn[0])  # rows that have no point to hover over
        tips = list(zip(at[unseen].tolist(), row_titles(source, shot.problem.rows[voters[unseen]]), strict=False))
    return {
        "tips": tips,
        "shapes": [
            path(shot, "neighbourhood", edge, line | {"width": 1.6}, True, fillcolor="rgba(110,100,245,0.09)"),
            path(shot, "spokes", spokes, line | {"width": 1.2}, opacity=0.3 if crowded else 0.9),
            marks(shot, "neighbours", at[: 0 if crowded else None], 1.4, line | {"width": 1.8}),
        ],
    }


def pins(shot: Shot) -> Html:
    """The queries. One that differs from the selected one in a column off the axes is not on this slice."""

    def off_plane(raw: np.ndarray) -> np.ndarray:
        return np.delete(raw, shot.plane.axes)

    def pin(letter: str, raw: np.ndarray) -> Html:
        off = shot.sliced and not np.array_equal(off_plane(raw), off_plane(shot.through), equal_nan=True)
        return tag(
            "button.knn-pin" + ".off-slice" * off,
            letter,
            data_letter=letter,
            data_at=query_position(shot, raw),
            aria_pressed=str(letter == shot.scene.selected).lower(),
            aria_label=f"Query {letter}: {describe_cells(shot.problem, raw, shot.plane.axes)}. Arrow keys move it.",
        )

    return join(pin(query.letter, shot.raw(query.cells)) for query in shot.scene.queries)
