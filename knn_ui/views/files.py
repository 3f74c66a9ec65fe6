"""Files coming in and going out: the uploader, the options that a file is read with, and download buttons."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from knn_core import InputError, to_csv, to_xlsx
from knn_core.base.checks import choice
from knn_core.reading import DATE_ORDERS, DECIMALS, ENCODINGS, SEPARATORS, format_of, typed_number
from knn_core.reading.table import Table
from knn_core.table import Change, Doubt, Options
from knn_core.tables.blocks import Blocks
from knn_core.tables.export import MAX_XLSX_CELLS
from knn_ui import streamlit_internals
from knn_ui.html import widgets
from knn_ui.html.markup import Html, help_mark, join, literal, tag
from knn_ui.records.messages import ForgetFile, SetOption
from knn_ui.state.files import File
from knn_ui.state.memory import NoRoomError
from knn_ui.state.opening import UnusableTableError
from knn_ui.views import blocks
from knn_ui.views.panel import Handlers, panel
from knn_ui.views.shell import change_soon

GUESS = "guess"
SUMMARY_CELLS = 5_000  # kept free for a summary
READING = "Reading the file…"
# Each keyword of read_table: its label, its help, and its choices where they are fixed.
OPTIONS: dict[str, tuple[str, str, Mapping[str, str]]] = {
    "sheet": ("Sheet", "", {}),
    "separator": ("Separator", "What stands between the cells of a row.", SEPARATORS),
    "encoding": ("Encoding", "How letters are stored. Change it if accents look wrong.", ENCODINGS),
    "header_line": ("Header line", "The line that names the columns, or 0 if none does.", {}),
    "decimal": ("Decimal mark", "", DECIMALS),
    "date_order": ("Dates", "", DATE_ORDERS),
    "missing": ("Read as blank", "The marks that stand for a missing value, with commas between them.", {}),
    "keep_notes": ("Keep notes and totals", "Keep rows that look like notes, units or totals.", {}),
}
RESHAPING = ("sheet", "separator", "encoding", "header_line")  # after these, the columns may be others
# The keywords that undo a Change, with the words on the button for each of their values.
UNDO = {
    "blank_codes": {False: "Keep as values", True: "Read as blank"},
    "merge_labels": {False: "Keep apart", True: "Merge them"},
}


def with_option(file: File, event: SetOption) -> File:
    """The file as it is to be read after a change in one of its `option_field`s."""
    if not (name := event.name):
        return replace(file, overrides={})
    if name in UNDO:
        chosen = {**file.overrides.get(name, {}), **dict.fromkeys(event.columns, event.value is True)}
        return replace(file, overrides={**file.overrides, name: chosen})
    choice(OPTIONS, name, "option")
    stale = {name, *["kinds", *UNDO] * (name in RESHAPING), *["header_line"] * (name == "sheet")}
    overrides = {keyword: value for keyword, value in file.overrides.items() if keyword not in stale}
    value = _option_value(name, event.value)
    return replace(file, overrides=overrides if value is None else overrides | {name: value})


@dataclass(frozen=True)
class Failure:
    """A file that could not be opened, kept so that other options can be tried."""

    file: File
    reason: str
    table: Table | None  # if it was read, but could not be used


Opener = Callable[[File], None]


def _option_value(name: str, text: str | bool) -> Any:
    if name == "keep_notes" or isinstance(text, bool):
        return text is True or None
    if name == "missing":
        return tuple(filter(None, map(str.strip, text.split(","))))
    if name == "header_line" and text.strip():
        if not 0 <= (line := typed_number(text)) < 1e9 or not line.is_integer():
            raise InputError("The header line must be a line number, or 0 for no header.")
        return int(line)
    if name in ("header_line", "sheet"):
        return text if text.strip() else None
    return None if text == GUESS else text


def option_field(name: str, file: File, table: Table | None) -> Html:
    """One option, showing the visitor's choice or else the guess."""
    label, about, choices = OPTIONS[name]
    value = file.overrides.get(name, getattr(table.options if table else Options(), name))
    event = SetOption(name)
    if name == "keep_notes":
        return widgets.checkbox(label, event, bool(value), about)
    if name == "sheet" and table:
        control = widgets.select(label, event, {sheet: sheet for sheet in table.sheets}, value)
    elif choices:
        guess = {GUESS: "Guess"} if value is None or name in file.overrides else {}
        control = widgets.select(label, event, {**guess, **choices}, GUESS if value is None else value)
    else:
        text = "" if value is None else ", ".join(value) if name == "missing" else str(value)
        control = widgets.text_box(label, event, text, placeholder="Guess")
    return tag(f"div.knn-option.{name}", tag("span", label, about and help_mark(about)), control)


def option_fields(file: File, table: Table | None) -> Html:
    used = {*format_of(file.content).options}
    if table:  # a choice that could change nothing is not offered
        used -= {"sheet"} if len(table.sheets) < 2 else set()
        used -= {"date_order"} if "date" not in table.kinds.values() and "date_order" not in file.overrides else set()
    fields = (option_field(name, file, table) for name in OPTIONS if name in used)
    again = bool(file.overrides) and widgets.button("Guess again", SetOption(), "restart_alt")
    return tag("div.knn-options", fields, again)


def doubts(file: File | None, table: Table, shown: Sequence[Doubt], most: int = 4) -> Html:
    """What the file could not settle, each beside the option that does."""

    def settled_by(option: str | None) -> Html:
        if file is None or option is None or option not in OPTIONS:
            return join()
        guess = getattr(table.options, option)
        event = SetOption(option, str(guess))
        agree = (
            type(guess) in (str, int)
            and option not in file.overrides
            and widgets.button("That is right", event, "check")
        )
        return join(option_field(option, file, table), agree)

    notes = [blocks.note("caution", tag("span", doubt.text), settled_by(doubt.option)) for doubt in shown[:most]]
    if rest := shown[most:]:
        listed = tag("ul", (tag("li", doubt.text) for doubt in rest))
        notes.append(blocks.note("caution", tag("details", tag("summary", f"{len(rest):,} more like these"), listed)))
    return join(notes)


def changes(shown: Sequence[Change], most: int = 3) -> Html:
    """What the reader did to some cells, each beside the button that undoes it."""

    def note(change: Change) -> Html:
        event = SetOption(change.option, change.undo, change.columns)
        return blocks.note(
            "info", tag("span", change.text), widgets.button(UNDO[change.option][change.undo], event, "undo")
        )

    rest = shown[most:]
    more = tag("details.knn-more-notes", tag("summary", f"{len(rest):,} more like these"), map(note, rest))
    return join(map(note, shown[:most]), bool(rest) and more)


def try_opening(slot: str, opener: Opener, file: File) -> None:
    """Open a file. If that fails, what was open stays open, and `show_failure` offers other ways to read it."""
    try:
        opener(file)
        forget_failure(slot)
    except NoRoomError as error:
        forget_failure(slot)
        raise InputError(f"{file.name} was not opened. {error}") from None
    except InputError as error:
        table = error.table if isinstance(error, UnusableTableError) else None
        st.session_state[f"failed_{slot}"] = Failure(file, str(error), table)


def failure(slot: str) -> Failure | None:
    return st.session_state.get(f"failed_{slot}")


def forget_failure(slot: str) -> None:
    st.session_state.pop(f"failed_{slot}", None)


def show_failure(slot: str, opener: Opener, more: Any = None, handlers: Handlers | None = None) -> None:
    if (failed := failure(slot)) is None:
        return
    said = blocks.note("error", tag("span", tag("b", failed.file.name), " could not be opened. ", failed.reason))
    advice = blocks.quiet("What was open is still open. You can try reading this file another way.")
    dismiss = tag("div", widgets.button("Forget this file", ForgetFile(), "close"))
    with blocks.card(f"failed_{slot}"):
        panel(
            f"failure_{slot}",
            join(said, advice, option_fields(failed.file, failed.table), more, dismiss),
            {
                SetOption: lambda event: try_opening(slot, opener, with_option(failed.file, event)),
                ForgetFile: lambda _: forget_failure(slot),
                **(handlers or {}),
            },
        )


def uploader(slot: str, label: str, receive: Opener, **look: Any) -> None:
    """Hands each file to `receive` once, as it arrives, and frees Streamlit's copy of it."""
    turn = st.session_state.setdefault("uploads", 0)
    key = f"upload_{slot}_{turn}"

    def on_change() -> None:
        if file := st.session_state[key]:
            st.session_state.uploads = turn + 1  # a new key empties the widget
            change_soon(slot, partial(receive, File(file.name, file.getvalue())), READING)
            streamlit_internals.forget_upload(file.file_id)

    st.file_uploader(label, key=key, on_change=on_change, **look)


def back_button(slot: str, file: File, reopen: Callable[[], None]) -> None:
    """The way back to the file that the present one replaced."""
    label = f"Back to {literal(file.name[:40])}"
    st.button(label, f"back_{slot}", icon=":material/undo:", on_click=change_soon, args=(slot, reopen, READING))


def stem(name: str) -> str:
    return name.rpartition(".")[0] or name


def download(
    label: str, name: str, rows: Blocks, summary: Callable[[], pd.DataFrame] | None = None, **look: Any
) -> None:
    """A button for a .csv or .xlsx file, which is made only when it is pressed. A workbook may have a summary."""
    workbook = name.endswith(".xlsx")
    if workbook and rows.size > MAX_XLSX_CELLS - SUMMARY_CELLS:
        look |= {"disabled": True, "help": f"An xlsx download holds at most {MAX_XLSX_CELLS:,} cells. Use CSV."}

    def make() -> bytes:
        return to_xlsx(rows.whole(), sheets={"Summary": summary()} if summary else None) if workbook else to_csv(rows)

    mime = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet" if workbook else "text/csv"
    st.download_button(label, make, name, mime, on_click="ignore", icon=":material/download:", **look)
