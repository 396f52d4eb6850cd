"""A page whose run ends while the server's loop is busy, and is then asked for a fragment."""

import sys
import time
from pathlib import Path

import streamlit as st
from streamlit import runtime
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime.scriptrunner import get_script_run_ctx

sys.path.insert(0, str(Path(__file__).parents[2]))

from pages.common import server


def main():
    st.title("Late poll")
    st.fragment(st.text)("A fragment")
    context = get_script_run_ctx()
    session = runtime.get_instance()._session_mgr.get_session_info(context.session_id).session
    [fragment] = context.shared.new_fragment_ids.snapshot()

    def poll_late():
        time.sleep(0.5)
        session.request_rerun(ClientState(fragment_id=fragment, page_script_hash=context.page_script_hash))

    session._event_loop.call_soon_threadsafe(poll_late)
    st.text("The last line")


app = st.App(main, lifespan=server.lifespan)
