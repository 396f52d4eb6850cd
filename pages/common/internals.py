"""Every reach into Streamlit's insides. requirements.txt holds its version, so check them to raise that."""

import asyncio
import threading
from contextlib import suppress

from streamlit import net_util
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue
from streamlit.runtime.scriptrunner import ScriptRunContext, get_script_run_ctx
from streamlit.runtime.scriptrunner_utils.script_requests import (
    ScriptRequest,
    ScriptRequests,
    ScriptRequestType,
)
from streamlit.runtime.uploaded_file_manager import UploadedFile

# Only a server that is shutting down leaves a run waiting this long.
DELIVERY_SECONDS = 10.0


def settle_between_runs(loop: asyncio.AbstractEventLoop) -> None:
    """Close two gaps in which a message from the browser can cross the end of a run."""
    next_request = ScriptRequests.on_scriptrunner_ready

    def once_settled(self: ScriptRequests) -> ScriptRequest:
        _wait_for_delivery(loop)
        request = next_request(self)
        # Not on a thread that is ending: its successor may be drawing widgets already.
        if request.type == ScriptRequestType.RERUN and (context := get_script_run_ctx()):
            _forget_vanished_widgets(context)
        return request

    ScriptRequests.on_scriptrunner_ready = once_settled  # type: ignore[method-assign]


def keep_unsent_fragments() -> None:
    """When a fragment runs, Streamlit drops its unsent output but keeps what came after it on the page.

    The browser then meets a gap in the page, and goes blank.
    """
    clear = ForwardMsgQueue.clear

    def sparing_fragments(
        self: ForwardMsgQueue,
        retain_lifecycle_msgs: bool = False,
        fragment_ids_this_run: list[str] | None = None,
    ) -> None:
        clear(self, retain_lifecycle_msgs, [] if fragment_ids_this_run else None)

    ForwardMsgQueue.clear = sparing_fragments  # type: ignore[method-assign]


def _wait_for_delivery(loop: asyncio.AbstractEventLoop) -> None:
    """Keep the script thread open until `loop` has taken all that it drew.

    A fragment's request that finds the thread closed starts a new one, and Streamlit then discards the old
    one's unsent output. That would leave a page with a progress bar that never ends.
    """
    delivered = threading.Event()
    with suppress(RuntimeError):  # The loop has closed.
        loop.call_soon_threadsafe(delivered.set)
        delivered.wait(DELIVERY_SECONDS)


def _forget_vanished_widgets(context: ScriptRunContext) -> None:
    """Streamlit keeps the callbacks of every widget that it ever drew, and with them the tables they saw.

    It would also call one when a late message holds that widget's old value, as if the user had set it.
    """
    session = context.session_state._state
    widgets = session._new_widget_state
    for gone in widgets.widget_metadata.keys() - widgets.states.keys() - session._old_state.keys():
        widgets.widget_metadata.pop(gone, None)


def empty_session(context: ScriptRunContext) -> None:
    """Streamlit's loop holds on to the session that it served last, even once that is closed."""
    context.session_state._state.clear()
    context.fragment_storage.clear()
    _forget_vanished_widgets(context)


def take_bytes(file: UploadedFile) -> bytes:
    """An upload's content. Streamlit would hold its own copy until the session ends."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
    return file.getvalue()


def stay_offline() -> None:
    """To refuse another site's page, Streamlit would first ask a web service for this machine's address."""
    for lookup in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, lookup, lambda: None)
