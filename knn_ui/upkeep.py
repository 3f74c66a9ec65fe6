"""Keeping the server quick: warming up at the start, and freeing what closed tabs leave behind."""

import asyncio
import gc
import threading

from streamlit.runtime import Runtime

TIDY_SECONDS = 5

warmed = threading.Event()


def warm_up() -> None:
    """Load or compile the kernels while the browser is still fetching the page."""
    from knn_core.warmup import warm_up as warm_up_kernels

    warm_up_kernels()
    warmed.set()
    collect_and_freeze()


def collect_and_freeze() -> None:
    """Streamlit collects garbage after every run, which takes 100 ms unless what is long-lived is frozen."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()


async def free_closed_tabs() -> None:
    """Streamlit drops an expired session only when another visitor comes, so look for them ourselves."""
    known: set[str] = set()
    while True:
        await asyncio.sleep(TIDY_SECONDS)
        alive = {info.session.id for info in Runtime.instance()._session_mgr.list_sessions()}
        if known - alive:
            collect_and_freeze()
        known = alive
