"""What runs for as long as the server does: the warm-up, and the giving back of memory."""

import asyncio
import ctypes
import gc
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import ScriptRunContext, get_script_run_ctx

from pages.common import internals, warm_up

if TYPE_CHECKING:
    from pages.common.state import Workspace

# A dropped connection looks like a closed tab, so it gets a little time to come back.
STOP_AFTER_SECONDS = 2.0
FORGET_AFTER_SECONDS = 30.0
# A garbage collection halts every page for a moment, so it waits for a lull, but not for ever.
LULL_SECONDS = 3.0
MOST_SECONDS_UNCOLLECTED = 30.0
# Pages wait for the interpreter many times over while a job holds it. The default is 5 ms each time.
SWITCH_SECONDS = 0.001


@dataclass
class _Tab:
    space: "Workspace"
    context: ScriptRunContext
    drawn: float
    connected: float


_tabs: dict[str, _Tab] = {}


def watch_tab(space: "Workspace") -> None:
    if context := get_script_run_ctx():
        _tabs[context.session_id] = _Tab(space, context, time.monotonic(), time.monotonic())


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    internals.stay_offline()
    internals.keep_unsent_fragments()
    internals.settle_between_runs(asyncio.get_running_loop())
    sys.setswitchinterval(SWITCH_SECONDS)
    warm_up.start()
    clearing = asyncio.create_task(_keep_clearing())
    yield
    warm_up.server_ending.set()
    clearing.cancel()
    for tab in list(_tabs.values()):
        tab.space.stop_jobs()


async def _keep_clearing() -> None:
    """Each run of a page leaves reference cycles, which keep replaced tables and results alive."""
    collected = cleared = waiting_since = time.monotonic()
    while True:
        await asyncio.sleep(0.5)
        now = time.monotonic()
        if _clear_closed_tabs(now):
            cleared = now
        changed = max([cleared, *(tab.drawn for tab in list(_tabs.values()))])
        if changed <= collected:
            waiting_since = now
        elif now - changed > LULL_SECONDS or now - waiting_since > MOST_SECONDS_UNCOLLECTED:
            _give_memory_back()
            collected = waiting_since = now


def _give_memory_back() -> None:
    import pyarrow

    gc.collect()
    # Both allocators hold on to freed memory, in a pool for each thread that there has been.
    pyarrow.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _clear_closed_tabs(now: float) -> bool:
    """Streamlit by itself keeps a closed tab's session until some later visitor pushes it out."""
    cleared = False
    for session, tab in list(_tabs.items()):
        if runtime.get_instance().is_active_session(session):
            tab.connected = now
        elif now - tab.connected > FORGET_AFTER_SECONDS:
            del _tabs[session]
            runtime.get_instance().close_session(session)
            internals.empty_session(tab.context)
            cleared = True
        elif now - tab.connected > STOP_AFTER_SECONDS:
            tab.space.stop_jobs()
    return cleared
