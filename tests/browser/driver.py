"""A dashboard server on loopback, and a browser tab that uses it as a person would."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from shutil import which
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
CHROMIUM = which("chromium") or which("chromium-browser") or which("google-chrome")
STREAMLIT = [sys.executable, "-m", "streamlit", "run"]
PATIENCE_MS = 120_000

# Streamlit shows no sign of a request until the server takes it up. A few requests never get an answer.
_NOTE_REQUESTS = """const sendUnnoted = WebSocket.prototype.send;
    WebSocket.prototype.send = function (data) {
        window.answerDue = performance.now() + 15000;
        this.addEventListener('message', () => window.answerDue = 0, {once: true});
        sendUnnoted.call(this, data);
    };"""
_IDLE = """() => !(performance.now() < window.answerDue)
    && document.querySelector('[data-testid=stApp][data-test-script-state=notRunning]')
    && document.querySelector('h1')
    && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]')"""


class Server:
    def __init__(self, command=(*STREAMLIT, "app.py"), cwd=ROOT, env=None):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        settings = {"STREAMLIT_SERVER_PORT": str(self.port), "STREAMLIT_SERVER_HEADLESS": "true"}
        self.process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, **settings, **(env or {})},
            stdout=self._log,
            stderr=self._log,
        )

    def __enter__(self):
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while time.monotonic() < deadline and self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.02)
        self.process.kill()
        raise RuntimeError(f"The server did not start:\n{self.log}")

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._log.close()

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.2)
    return condition()


def settled(tab):
    """With a result for the current settings, also where a busy machine made the last run count as slow."""
    return tab.click("Run") if "Stale" in tab.text else tab


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


class Tab:
    """One user. `.page` is the Playwright page."""

    def __init__(self, browser, server, width=1440, height=900, theme="light"):
        self.server = server
        self.context = browser.new_context(viewport={"width": width, "height": height}, color_scheme=theme)
        self.context.set_default_timeout(PATIENCE_MS)
        self.page = self.context.new_page()
        self.page.add_init_script(_NOTE_REQUESTS)
        self.requests = []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("websocket", lambda websocket: self.requests.append(websocket.url))

    def open(self, address="/", jobs=True):
        """Load an address, which starts a new session."""
        self.page.goto(self.server.url + address)
        return self.idle(jobs)

    def go(self, title, jobs=True):
        """Change page by the navigation bar, which keeps the session."""
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title, visible=True).first.click()
        self.page.get_by_role("heading", name=title, level=1).wait_for()
        return self.idle(jobs)

    def idle(self, jobs=True):
        """Wait until the page has been drawn, and with `jobs` until no progress bar is left."""
        settled = _IDLE + (""" && !document.querySelector('[class*="st-key-running-"]')""" if jobs else "")
        for _ in range(2):
            self.page.wait_for_timeout(250)
            self.page.wait_for_function(settled, polling=50)
        return self

    def upload(self, content, name="table.csv", jobs=True, nth=0):
        """Give the page's `nth` uploader a path, text or bytes."""
        if not isinstance(content, Path):
            data = content.encode() if isinstance(content, str) else content
            content = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
        with self.page.expect_response(re.compile("upload_file")):
            self.page.locator("input[type=file]").nth(nth).set_input_files(content)
        return self.idle(jobs)

    def slider(self, label, thumb=0):
        named = self.page.get_by_test_id("stWidgetLabel").get_by_text(label, exact=True)
        return self.page.get_by_test_id("stSlider").filter(has=named).get_by_role("slider").nth(thumb)

    def slider_value(self, label, thumb=0):
        return float(self.slider(label, thumb).input_value())

    def slide(self, label, steps, thumb=0, jobs=True):
        """Move a slider by `steps` of its own step, to the left if negative."""
        self.slider(label, thumb).focus()
        for _ in range(abs(steps)):
            self.page.keyboard.press("ArrowRight" if steps > 0 else "ArrowLeft")
        self.page.wait_for_timeout(200)
        return self.idle(jobs)

    def click(self, label, jobs=True):
        """Press a button, or else whatever shows exactly this text: a tab, a switch, a radio option."""
        button = self.page.get_by_role("button", name=label, exact=True)
        button.or_(self.page.get_by_text(label, exact=True)).filter(visible=True).first.click()
        return self.idle(jobs)

    def choose(self, label, option, jobs=True):
        self.page.get_by_role("combobox", name=label).first.click()
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.idle(jobs)

    def download(self, button):
        """The bytes that a button gives. `button` is its label or a locator."""
        if isinstance(button, str):
            button = self.page.get_by_role("button", name=button).first
        with self.page.expect_download() as started:
            button.click()
        return Path(started.value.path()).read_bytes()

    def open_file(self, content, path):
        """An HTML file in a new page with no network, and a list that collects its requests and errors."""
        path.write_bytes(content)
        page, seen = self.context.new_page(), []
        page.route(re.compile("^http"), lambda route: route.abort())
        page.on(
            "request", lambda sent: sent.url.startswith((path.as_uri(), "data:")) or seen.append(sent.url)
        )
        page.on("console", lambda message: message.type == "error" and seen.append(message.text))
        page.on("pageerror", lambda error: seen.append(error))
        page.goto(path.as_uri())
        page.wait_for_function("() => !document.querySelector('.chart:not(.js-plotly-plot)')")
        return page, seen

    def chart(self, name):
        """The traces of the chart that was drawn with `chart(figure, name)`, with plain lists."""
        plot = self.page.locator(f".st-key-chart-{name} .js-plotly-plot").first
        plot.locator(".main-svg").first.wait_for()
        return plot.evaluate(
            """plot => plot._fullData.map(({type, name, x, y}) =>
                ({type, name, x: Array.from(x ?? []), y: Array.from(y ?? [])}))"""
        )

    @property
    def text(self):
        return self.page.get_by_test_id("stMain").inner_text()

    def sees(self, text):
        expect(self.page.get_by_test_id("stMain")).to_contain_text(text, timeout=30_000)

    def screenshot(self, path):
        """The whole page, however far it scrolls."""
        size = self.page.viewport_size
        height = self.page.get_by_test_id("stMain").evaluate("main => main.scrollHeight")
        self.page.set_viewport_size({**size, "height": max(height, size["height"])})
        self.page.wait_for_timeout(700)
        self.page.screenshot(path=path)
        self.page.set_viewport_size(size)

    def assert_clean(self):
        """No exception is shown, and nothing but the server was contacted."""
        if not self.page.is_closed():
            assert self.page.get_by_test_id("stException").count() == 0, self.server.log
            assert "failed unexpectedly" not in self.page.content(), self.server.log
        remote = [url for url in self.requests if urlsplit(url).hostname not in (None, "127.0.0.1")]
        assert remote == []
