"""Every reach into Streamlit's insides. Check them on each upgrade."""

import asyncio
import threading
from contextlib import suppress

from streamlit import net_util
from streamlit.runtime.scriptrunner import ScriptRunContext, get_script_run_ctx
from streamlit.runtime.scriptrunner_utils.script_requests import ScriptRequest, ScriptRequests
from streamlit.runtime.uploaded_file_manager import UploadedFile

# Only a server that is shutting down leaves a run waiting this long.
DELIVERY_SECONDS = 10.0


def deliver_finished_runs(loop: asyncio.AbstractEventLoop) -> None:
    """Keep each script thread open until `loop` has taken all that it drew.

    A fragment's request that finds the thread closed starts a new one, and Streamlit then discards the old
    one's unsent output. On a busy server, that leaves a page with a progress bar that never ends.
    """
    next_request = ScriptRequests.on_scriptrunner_ready

    def after_delivery(self: ScriptRequests) -> ScriptRequest:
        delivered = threading.Event()
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(delivered.set)
            delivered.wait(DELIVERY_SECONDS)
        return next_request(self)

    ScriptRequests.on_scriptrunner_ready = after_delivery  # type: ignore[method-assign]


def forget_vanished_widgets(context: ScriptRunContext) -> None:
    """Streamlit keeps the callbacks of every widget that it ever drew, and with them the tables they saw."""
    with suppress(AttributeError):
        session = context.session_state._state
        widgets = session._new_widget_state
        for gone in widgets.widget_metadata.keys() - widgets.states.keys() - session._old_state.keys():
            widgets.widget_metadata.pop(gone, None)


def empty_session(context: ScriptRunContext) -> None:
    """Streamlit's loop holds on to the session that it served last, even once that is closed."""
    with suppress(AttributeError):
        context.session_state._state.clear()
        context.fragment_storage.clear()
    forget_vanished_widgets(context)


def take_bytes(file: UploadedFile) -> bytes:
    """An upload's content. Streamlit would hold its own copy until the session ends."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
    return file.getvalue()


def stay_offline() -> None:
    """To refuse another site's page, Streamlit would first ask a web service for this machine's address."""
    for lookup in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, lookup, lambda: None)
