"""What runs for as long as the server does: the warm-up, and the clearing of closed tabs."""

import asyncio
import gc
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pages.common import warm_up
from pages.common.state import Workspace

# A dropped connection looks like a closed tab, so it gets a little time to come back.
STOP_AFTER_SECONDS = 2.0
FORGET_AFTER_SECONDS = 30.0

_last_seen: dict[str, tuple[Workspace, float]] = {}


def watch_tab(space: Workspace) -> None:
    if context := get_script_run_ctx():
        _last_seen[context.session_id] = space, time.monotonic()


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    warm_up.start()
    clearing = asyncio.create_task(_keep_clearing())
    yield
    clearing.cancel()
    for space, _seen in list(_last_seen.values()):
        space.stop_jobs()


async def _keep_clearing() -> None:
    while True:
        await asyncio.sleep(0.5)
        if _clear_closed_tabs():
            gc.collect()


def _clear_closed_tabs() -> bool:
    """Streamlit by itself keeps a closed tab's session until some later visitor pushes it out."""
    now, cleared = time.monotonic(), False
    for session, (space, seen) in list(_last_seen.items()):
        if runtime.get_instance().is_active_session(session):
            _last_seen[session] = space, now
        elif now - seen > FORGET_AFTER_SECONDS:
            del _last_seen[session]
            runtime.get_instance().close_session(session)
            cleared = True
        elif now - seen > STOP_AFTER_SECONDS:
            space.stop_jobs()
    return cleared
