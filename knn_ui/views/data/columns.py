"""Every column: whether it is used and why not, its kind, its blanks and its shape."""

from dataclasses import replace
from functools import partial

from knn_core.table import KINDS
from knn_core.tables.profile import Profile, profile_table
from knn_ui.html import tables
from knn_ui.html.markup import Html, help_mark, join, tag
from knn_ui.html.widgets import select
from knn_ui.records.messages import SetKind, UseColumn
from knn_ui.state.opening import open_file, tick_columns
from knn_ui.state.study import Study
from knn_ui.state.workspace import Workspace
from knn_ui.views.data.source import file_of
from knn_ui.views.paging import place_in
from knn_ui.views.panel import Handlers, panel
from knn_ui.views.shell import progress

PAGE = 50
KIND_LABELS = {kind: kind.capitalize() for kind in KINDS}
KIND_HELP = (
    "Numbers and dates are near or far. A category is the same or different. "
    "Free text and identifiers say little about a new row, so they start out unused."
)
BLANK_HELP = "Rows with blanks are kept. A blank number takes the training median; a blank category is its own value."
GIVEAWAY = "It nearly gives the target away. Will it be known for new rows?"


def profiles(study: Study, window: range) -> list[Profile]:
    table = study.edited_table
    names = list(table.kinds)[window.start : window.stop]
    key = (study.scene.recipe, study.scene.edits, window)
    with progress("Looking over the columns…"):
        return study.cache.get("profiles", key, lambda: profile_table(table, names))


def histogram(profile: Profile) -> Html:
    top = max(profile.counts, default=1)
    bars = (
        tag("i", style=f"height:{max(count / top, 0.06) * (count > 0):.0%}", title=f"{label[:80]}: {count:,}")
        for label, count in zip(profile.labels, profile.counts, strict=True)
    )
    return tag("div.knn-histogram", bars)


def line(study: Study, profile: Profile, rereadable: bool) -> Html:
    problem, name = study.problem, profile.name
    reason = problem.left_out.get(name)
    use: Html = tag("span.knn-chip.whose", "Target")
    if name != problem.target:
        event = UseColumn(name)
        use = tag("input", type="checkbox", checked=not reason, data_event=event, aria_label=f"Use {name}")
    kind = select(f"Kind of {name}", SetKind(name), KIND_LABELS, profile.kind)
    share = profile.missing / max(study.edited_table.height, 1)
    blanks = join(f"{profile.missing:,} ", share >= 0.005 and tag("span.knn-quiet", f"({share:.0%})"))
    values = f"{profile.distinct:,} different: " * (profile.kind not in ("number", "date") and profile.distinct > 3)
    giveaway = study.upload and name in problem.giveaways and tag("span.knn-flag", GIVEAWAY)
    return tag(
        "tr.unused" if reason else "tr",
        tag("td", use),
        tag("td", tag("b", name), title=name),
        tag("td", kind if rereadable else KIND_LABELS[profile.kind]),
        tag("td.right", blanks if profile.missing else tag("span.knn-quiet", "0")),
        tag("td", histogram(profile)),
        tables.cell(values + profile.summary),
        tag("td.wide", reason or giveaway),
    )


def set_kind(workspace: Workspace, event: SetKind) -> None:
    if file := file_of(workspace.study):
        kinds = {**file.overrides.get("kinds", {}), event.name: event.value}
        open_file(workspace, replace(file, overrides={**file.overrides, "kinds": kinds}))


def show(workspace: Workspace) -> None:
    study = workspace.study
    total = len(study.table.kinds)
    place = place_in("columns", (study.name, total))
    window = place.window(total, PAGE)
    heads = [
        "Use",
        "Column",
        join("Kind", help_mark(KIND_HELP)),
        join("Missing", help_mark(BLANK_HELP)),
        "Shape",
        "Values",
        "",
    ]
    lines = [line(study, profile, file_of(study) is not None) for profile in profiles(study, window)]
    table = tables.table("The columns", heads, lines, window.start, "whole", right=[3])
    handlers: Handlers = {
        UseColumn: lambda event: tick_columns(workspace, {event.name: event.value}),
        SetKind: partial(set_kind, workspace),
    }
    panel("columns", join(table, tables.pager(window, total, PAGE, "columns")), {**handlers, **place.handlers})
