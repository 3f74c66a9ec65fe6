"""The key to the picture, and its caption: as HTML on screen, and as plotly traces for a saved picture."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from knn_core.pictures.slices import disagreement_margin
from knn_core.tables.columns import label_text
from knn_core.tables.table_model import uses_trend
from knn_ui.html import palette
from knn_ui.html.markup import Html, join, plotly_text, tag
from knn_ui.html.numerals import figure
from knn_ui.html.widgets import key_line
from knn_ui.stage import images, linear
from knn_ui.stage.picture import LOOKS, Json, value_range
from knn_ui.stage.shot import Shot
from knn_ui.stage.tools import TOOLS
from knn_ui.state import links

# By the class that draws it on screen, how plotly draws each swatch.
SWATCHES: dict[str, Json] = {
    "training": {"mode": "markers", "marker": {"color": "$faint", "size": 9}},
    "validation": {"mode": "markers", "marker": {"color": "$faint", "size": 8, "symbol": "circle-open"}},
    "mistake": {"mode": "markers", "marker": {"color": "$ink", "size": 8, "symbol": "x-thin-open"}},
    **{
        look: {"type": "bar", "marker": {"color": colour, "pattern": {"shape": "/", "size": 4}}}
        for look, colour in (("hatch", images.HATCH), ("tied", palette.NEUTRAL))
    },
}


@dataclass(frozen=True)
class Key:
    words: str
    look: str  # one of the SWATCHES, or a line's dash
    colour: str = ""  # a line's

    @property
    def html(self) -> Html:
        if self.colour:
            return key_line(self.colour, self.look, self.words)
        return tag(f"span.knn-quiet.knn-{self.look}-key", tag(f"i.knn-key.{self.look}"), self.words)

    @property
    def trace(self) -> Json:
        line = {"mode": "lines", "line": {"color": self.colour, "dash": self.look}}
        return {"name": plotly_text(self.words)} | (line if self.colour else SWATCHES[self.look])


def keys(shot: Shot, found: Mapping[str, Any]) -> list[Key]:
    """All but the classes and the ramp. `found` says whether cells are "tied", and the "share" that disagrees."""
    if shot.introducing:
        return [Key("tied vote", "tied")] * bool(found.get("tied"))
    problem, curved, (training, validation) = shot.problem, shot.plane.shows_curve, shot.study.split
    listed = [Key("KNN's curve", "solid", palette.COLOURS[4])] * (curved and not shot.covered and shot.draws("regions"))
    listed.append(Key(f"{len(training):,} training", "training"))
    listed += [Key(f"{len(validation):,} validation", "validation")] * (len(validation) > 0)
    listed += [Key("misclassified", "mistake")] * (problem.classify and not shot.covered and shot.draws("mistakes"))
    if shot.scene.truth and shot.truth:
        truth = "true curve" if curved else "true boundary" if problem.classify else "true contours"
        listed.append(Key(truth, "dash" if curved else "solid", images.TRUTH))
    if linear.shown(shot):
        listed.append(Key(linear.name(shot) + " (contours)" * (not problem.classify and not curved), *linear.LINE))
    if "share" in found:
        by = "" if problem.classify else f" by over {figure(disagreement_margin(problem), 2)}"
        listed.append(Key(f"they disagree{by}: {found['share']:.1%} of the picture", "hatch"))
    listed += [Key(words, dash, colour) for words, colour, dash in (shot.lesson.keys if shot.lesson else ())]
    return listed + [Key("tied vote", "tied")] * bool(found.get("tied"))


def on_screen(shot: Shot, found: Mapping[str, Any]) -> Html:
    problem, scene, said = shot.problem, shot.scene, caption(shot)
    if scene.edits and scene.recipe and not links.shareable(shot.study).edits:
        said.append("These edits are too many for a link: Share saves them to a file.")
    if shot.desk.tool != "query" or not (said or scene.presenting or shot.introducing):
        said.append(TOOLS[shot.desk.tool].hint)
        said += ["Drag a letter to move it."] * (shot.desk.tool == "query" and bool(scene.queries))
    colours = class_keys(shot) if problem.classify else not shot.plane.shows_curve and ramp(shot)
    row = tag("div.knn-row", colours, (key.html for key in keys(shot, found)))
    return join(row, not shot.introducing and tag("p.knn-quiet", " ".join(said)))


def for_saving(shot: Shot, found: Mapping[str, Any]) -> Json:
    """The points' own traces name the classes."""
    traces = [key.trace | {"x": [None], "y": [None], "showlegend": True} for key in keys(shot, found)]
    return {"traces": traces, "caption": plotly_text(" ".join(caption(shot)), 1_000)}


def class_keys(shot: Shot) -> Html:
    """As many classes as have a look of their own."""
    classes = shot.problem.classes
    marks = (tag("span", palette.class_mark(i), label_text(label)) for i, label in enumerate(classes[:LOOKS]))
    more = len(classes) > LOOKS and tag("span.knn-quiet", f"and {len(classes) - LOOKS:,} more")
    return tag("div.knn-row.knn-classes", marks, more)


def ramp(shot: Shot) -> Html:
    low, high = value_range(shot)
    colours = tag("i.knn-key.ramp", style=f"background:linear-gradient(90deg,{','.join(palette.RAMP)})")
    return tag("span", f"{shot.problem.target}: {figure(low, 3)}", colours, figure(high, 3))


def caption(shot: Shot) -> list[str]:
    """What the picture is a picture of, where that needs saying."""
    scene, said, rows = shot.scene, [], len(shot.problem.y)
    if shot.sliced:
        through = f"query {scene.selected}" if scene.query else "a typical row"
        columns = len(shot.problem.features)
        said.append(
            f"A slice of the {columns:,}-column model through {through}. Rows also differ in columns not drawn."
        )
    elif shot.features:
        said.append(f"A model of {' and '.join(shot.axes)} alone. The other pages use every column.")
    if (drawn := sum(map(len, shot.drawn))) < rows:
        said.append(f"{drawn:,} of {rows:,} rows are drawn; every training row votes.")
    if (outside := shot.home.outside) and shot.plane.bounds == shot.home.bounds:
        said.append(f"{outside:,} far-off row{' is' if outside == 1 else 's are'} out of view.")
    if uses_trend(shot.problem, shot.settings):
        said.append("The trend is part of the distance." if shot.problem.classify else "Neighbours are adjusted.")
    elif scene.settings.column_weights:
        said.append("Columns have learned weights.")
    if cutoff := shot.study.cutoff:
        whose = "" if shot.lesson else "; Evaluate sets that"
        said.append(f"The answer is {cutoff.label} from {cutoff.share:.0%} of the vote{whose}.")
    return said
