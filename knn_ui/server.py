"""What the server adds to Streamlit's: the stage's files and socket, and the work done once at start."""

import gc
import gzip
import hashlib
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.formparsers import MultiPartParser
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

ASSETS = Path(__file__).parent / "assets"
SCRIPTS = {path.name: path for path in sorted(ASSETS.glob("*.js"))}
SCRIPTS["plotly.min.js"] = Path(str(files("plotly") / "package_data" / "plotly.min.js"))
# The address changes with the content, so browsers may keep the scripts for ever.
SCRIPTS_URL = f"knn/{hashlib.sha256(b''.join(path.read_bytes() for path in SCRIPTS.values())).hexdigest()[:12]}/"

warmed = threading.Event()


def routes() -> list[BaseRoute]:
    prefix = "/".join(["", *filter(None, st.get_option("server.baseUrlPath").split("/"))])
    return [Route(f"{prefix}/{SCRIPTS_URL}{{name}}", send_script), WebSocketRoute(f"{prefix}/knn/stage", open_stage)]


@cache
def compressed(name: str) -> bytes:
    return gzip.compress(SCRIPTS[name].read_bytes(), compresslevel=4)


async def send_script(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in SCRIPTS:
        return Response(status_code=404)
    headers = {"Content-Encoding": "gzip", "Cache-Control": "public, max-age=31536000, immutable"}
    return Response(await run_in_threadpool(compressed, name), headers=headers, media_type="text/javascript")


async def open_stage(socket: WebSocket) -> None:
    from knn_ui.stage.socket import serve  # already imported by the page that shows the stage

    await serve(socket)


def warm_up() -> None:
    """Load or compile the kernels, then exempt everything loaded from Streamlit's collection after each run."""
    from knn_core.warmup import warm_up as warm_up_kernels

    warm_up_kernels()
    warmed.set()
    gc.collect()
    gc.freeze()


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    # Starlette would spool any upload over 1 MB to a temporary file.
    MultiPartParser.spool_max_size = (st.get_option("server.maxUploadSize") + 1) * 1024 * 1024
    threading.Thread(target=warm_up, name="knn-warm-up", daemon=True).start()
    yield
