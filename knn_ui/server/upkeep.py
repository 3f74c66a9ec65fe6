"""Keeping the server quick: warming up at the start, queueing uploads, and freeing what closed tabs leave behind."""

import asyncio
import threading
from contextlib import suppress
from typing import Any

import streamlit as st
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from knn_core import InputError
from knn_core.base.limits import MAX_FILE_BYTES
from knn_ui import streamlit_internals
from knn_ui.state import tabs
from knn_ui.state.memory import BUDGET, OWN_BYTES, WAITING_SECONDS, collect_and_freeze, release_freed, resident_bytes
from knn_ui.state.turns import Rationed, in_spare_time, warmed

TIDY_SECONDS, RELEASE_SECONDS = 5, 0.5


def warm_up() -> None:
    """Load or compile the kernels while the browser is still fetching the page."""
    from knn_core.warmup import warm_up as warm_up_kernels

    warm_up_kernels()
    warmed.set()
    collect_and_freeze()


def queueing_uploads(app: ASGIApp) -> ASGIApp:
    """Receive a file only when there is memory for it. It is there twice for a moment."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "PUT":
            return await app(scope, receive, send)
        size = min(int(Headers(scope=scope).get("content-length", MAX_FILE_BYTES)), MAX_FILE_BYTES)
        while True:
            with BUDGET.turn(2 * size) as granted:
                if granted:
                    return await app(scope, receive, send)
            await asyncio.sleep(WAITING_SECONDS)

    return answer


async def free_closed_tabs() -> None:
    from knn_ui.rooms.gatherings import DIRECTORY

    known: dict[str, Any] = {}
    collect, owed = Rationed(collect_and_freeze), False
    while True:
        await asyncio.sleep(TIDY_SECONDS)
        alive = streamlit_internals.unexpired_sessions()
        closed = known.keys() - alive.keys()
        for session_id in closed:
            streamlit_internals.empty_session(known[session_id])
        known = alive
        streamlit_internals.forget_downloads()
        freed = DIRECTORY.free_idle()
        if tabs.forget_closed(st.get_option("server.disconnectedSessionTTL")) or closed or freed or owed:
            owed = not collect()


async def release_memory() -> None:
    """Only while the server holds a lot, as memory that was released is slower to use again."""
    while True:
        await asyncio.sleep(RELEASE_SECONDS)
        if resident_bytes() > 2 * OWN_BYTES:
            await asyncio.to_thread(release_freed)


async def prepare_for_a_class() -> None:
    """Once there is a room, work out the lessons in spare time. A whole hall would queue behind each first telling."""
    from knn_ui.rooms.gatherings import DIRECTORY

    def tell_all() -> None:
        from knn_ui.lessons.reading import current_course
        from knn_ui.lessons.telling import tell

        for lesson in current_course().lessons.values():
            for step in lesson.steps.values():
                with suppress(InputError), in_spare_time(lambda: None):
                    tell(step)

    while not (DIRECTORY.gatherings and warmed.is_set()):
        await asyncio.sleep(1)
    threading.Thread(target=tell_all, name="knn-lessons", daemon=True).start()
