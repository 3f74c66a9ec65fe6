"""What the server adds to Streamlit's: the stage's files and socket, and the work done once at start."""

import asyncio
import gc
import sys
import threading
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

import streamlit as st
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.websockets import WebSocket

from knn_ui import streamlit_internals
from knn_ui.server import delivery, hosts, upkeep
from knn_ui.server.welcome import base_path, welcome
from knn_ui.state.turns import Rationed

MIDDLEWARE = [Middleware(hosts.explaining_refusals), Middleware(upkeep.queueing_uploads)]


def routes(pages: Iterable[str]) -> list[BaseRoute]:
    prefix = base_path()
    return [
        WebSocketRoute(f"{prefix}/knn/stage", open_stage),
        Route(f"{prefix}/knn/{{path:path}}", delivery.send_file),
        *(Route(f"{prefix}/{page}", delivery.send_page) for page in ("", *pages)),
    ]


async def open_stage(socket: WebSocket) -> None:
    from knn_ui.server.socket import serve

    await (
        serve(socket) if streamlit_internals.allows_socket(socket.headers) else socket.close(WS_1008_POLICY_VIOLATION)
    )


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    # Starlette would spool any upload over 1 MB to a temporary file.
    MultiPartParser.spool_max_size = (st.get_option("server.maxUploadSize") + 1) * 1024 * 1024
    streamlit_internals.never_ask_for_own_address()
    streamlit_internals.leave_downloads_to_us()
    streamlit_internals.collect_garbage_with(Rationed(gc.collect))
    # A thread back from a kernel waits this long for a busy one to hand over the GIL, many times in each answer.
    sys.setswitchinterval(0.001)
    threading.Thread(target=upkeep.warm_up, name="knn-warm-up", daemon=True).start()
    threading.Thread(target=welcome, name="knn-welcome", daemon=True).start()
    chores = asyncio.gather(upkeep.free_closed_tabs(), upkeep.release_memory(), upkeep.prepare_for_a_class())
    yield
    chores.cancel()
    with suppress(asyncio.CancelledError):
        await chores
