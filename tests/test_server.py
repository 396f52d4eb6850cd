import sys
import tomllib
from http.client import HTTPConnection
from signal import SIGINT
from unittest.mock import Mock

import pytest
from streamlit import net_util
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue
from streamlit.web.server.server_util import is_url_from_allowed_origins

from pages.common.internals import keep_unsent_fragments, stay_offline
from tests.browser.driver import ROOT, Server


def test_the_server_keeps_to_loopback_and_sends_no_statistics():
    config = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text("utf-8"))
    assert config["server"]["address"] == "127.0.0.1"
    assert set(config["server"]["allowedHosts"]) == {"127.0.0.1", "localhost"}
    assert config["browser"]["gatherUsageStats"] is False


def test_another_site_is_refused_without_a_lookup(monkeypatch):
    lookup = Mock()
    for name in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, name, lookup)
    stay_offline()
    assert not is_url_from_allowed_origins("https://example.com")
    lookup.assert_not_called()


def test_a_fragments_run_leaves_no_gap_in_the_unsent_page(monkeypatch):
    monkeypatch.setattr(ForwardMsgQueue, "clear", ForwardMsgQueue.clear)  # Restores it afterwards.
    keep_unsent_fragments()
    queue = ForwardMsgQueue()
    page = [
        ForwardMsg(delta={"fragment_id": owner}, metadata={"delta_path": [0, place]})
        for place, owner in enumerate(["", "poll", ""])
    ]
    for message in page:
        queue.enqueue(message)
    queue.clear(retain_lifecycle_msgs=True, fragment_ids_this_run=["poll"])
    assert queue.flush() == page


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process.")
def test_ctrl_c_ends_the_dashboard_quietly():
    with Server([sys.executable, "-m", "perturb_core.cli"]) as server:
        page = HTTPConnection("127.0.0.1", server.port)
        page.request("GET", "/")
        assert page.getresponse().status == 200
        server.process.send_signal(SIGINT)
        assert server.process.wait(60) == 0
        assert "Traceback" not in server.log
