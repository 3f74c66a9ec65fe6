"""What a class lays over the page: the invitation, a warning before a grave step, or why there is no picture."""

from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import segno

from knn_ui.html.markup import Html, join, tag
from knn_ui.html.widgets import button
from knn_ui.records import messages
from knn_ui.records.messages import OpenSheet
from knn_ui.rooms import codes
from knn_ui.rooms.limits import MAX_ROOMS
from knn_ui.rooms.room import Room
from knn_ui.state.files import Upload

ROOM = "room"  # the parameter of a link
CLASSROOM = "knn-playground --classroom"
LOOPBACK = ("localhost", "127.0.0.1")


def _sheet(look: str, title: str, *content: Any) -> Html:
    return tag(f"section.knn-card.{look}", tag("h2", title), content, role="dialog", aria_label=title)


def _buttons(*buttons: Any) -> Html:
    return tag("div.knn-class-buttons", buttons)


@lru_cache(MAX_ROOMS)
def _qr_code(link: str) -> Html:
    svg = segno.make(link, error="m").svg_inline(light="white", border=2, omitsize=True, title="QR code of the link")
    return Html(svg)


def invitation(home: str, name: str, present: int) -> Html:
    link, parts = f"{home}?{ROOM}={name}", urlsplit(home)
    address = home.removeprefix("http://").removeprefix("https://").rstrip("/")
    local = ("This address works on this computer only. For a class, start with ", tag("code", CLASSROOM), ".")
    words = (
        tag("h2", "Scan to join"),
        tag("p", "or open ", tag("b", address), tag("br"), "press ", tag("b", "Class"), " and type"),
        tag("p.knn-class-code", codes.code_of(name)),
        tag("p.knn-class-present", tag("b", present), " in", role="status"),
        _buttons(
            button("Begin", OpenSheet(""), pressed=True, data_escape=True), button("Copy the link", "copy", "link")
        ),
        tag("p.knn-class-link.knn-quiet", link),
        parts.hostname in LOOPBACK and tag("p.knn-caution", local),
    )
    return tag("section.knn-card.invitation", _qr_code(link), tag("div", words), role="dialog", aria_label="Join")


def publishing(upload: Upload) -> Html:
    rows, columns = upload.table.height, len(upload.table.kinds)
    size = f" has {rows:,} rows and {columns:,} columns."
    return _sheet(
        "",
        "Publish this table to the class?",
        tag("p", tag("b", upload.name), size, " ", tag("b", "Everyone in the class will see the data,"), " and so will"
            " anyone who joins later. They can copy what they see."),
        tag("p.knn-quiet", "It goes from the server when you withdraw it or the class ends, and at a restart."),
        _buttons(
            button("Publish to everyone", messages.PublishTable(True), "publish", pressed=True),
            button("Cancel", OpenSheet(""), data_escape=True),
        ),
    )  # fmt: skip


def ending(room: Room) -> Html:
    answers = sum(len(question.answers) for question in room.questions)
    lost = f" Its {answers:,} answer{'s' * (answers > 1)} will be gone, unless you download them." * (answers > 0)
    return _sheet(
        "",
        "End the class?",
        tag("p", f"Its code and its link will stop working.{lost}"),
        _buttons(
            answers > 0 and button("Download answers", messages.DownloadAnswers(), "download", pressed=True),
            button("End for everyone", messages.EndClass(), "logout"),
            button("Cancel", OpenSheet(""), data_escape=True),
        ),
    )


def waiting() -> Html:
    return _sheet(
        "waiting",
        "Waiting for the teacher",
        tag("p", "This class is not open just now. It carries on by itself when the teacher's tab is back."),
        _buttons(button("Leave the class", messages.LeaveClass(), "logout")),
    )


def question(words: str | None, card: str | None) -> Html:
    """Where there is no stage to put it on."""
    return tag("section.knn-card.question", join(words, card))
