"""The stage's controls as HTML. Each carries the event that it sends; the browser adds a field's value."""

from collections.abc import Collection, Mapping
from typing import Any

from knn_ui.html.markup import Html, help_mark, icon, tag
from knn_ui.records.messages import Event


def button(
    words: Any, does: Event | str, symbol: str = "", title: str | None = None, pressed: bool | None = None, **more: Any
) -> Html:
    """`does` is an event for the server, or the name of something that the browser does alone."""
    target = {"data_action": does} if isinstance(does, str) else {"data_event": does}
    state = None if pressed is None else str(pressed).lower()
    label = title if not words else words if symbol and isinstance(words, str) else None
    label = more.pop("aria_label", label)
    content = (symbol and icon(symbol), words and tag("span", words))
    return tag("button", content, type="button", title=title, aria_label=label, aria_pressed=state, **target, **more)


def select(label: str, event: Event, choices: Mapping[str, str], chosen: str, disabled: Collection[str] = ()) -> Html:
    options = (
        tag("option", words, value=value, selected=value == chosen, disabled=value in disabled)
        for value, words in choices.items()
    )
    return tag("select", options, data_event=event, aria_label=label)


def text_box(label: str, event: Event, value: str, /, **more: Any) -> Html:
    return tag("input", data_event=event, value=value, aria_label=label, **{"type": "text", **more})


def whole_box(label: str, event: Event, value: int) -> Html:
    """Text, for the server to read: a browser's own number field would take 1,9 for 19."""
    return text_box(label, event, str(value), inputmode="numeric")


def field(label: str, control: Html, about: str = "") -> Html:
    return tag("div.knn-field", tag("label", tag("span", label), control), about and help_mark(about))


def checkbox(label: str, event: Event, checked: bool, about: str = "", **more: Any) -> Html:
    box = tag("input", type="checkbox", data_event=event, checked=checked, **more)
    return tag("div.knn-field", tag("label", box, label), about and help_mark(about))


def menu(words: str, symbol: str, *content: Any) -> Html:
    opener = tag("summary", icon(symbol), words, title=words)
    return tag("details.knn-menu", opener, tag("div.knn-card", content), name="knn-menu", data_key=words)


def key_line(colour: str, dash: str, *words: Any) -> Html:
    """A legend's entry for a line."""
    css = f"var(--knn-{colour[1:]})" if colour.startswith("$") else colour
    return tag("span", tag(f"i.knn-key.line.{dash}", style=f"color:{css}"), words)
