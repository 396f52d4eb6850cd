"""How quickly the dashboard answers in Chromium, beside a trivial Streamlit page with one chart.

Run it from the repository's root: python -m benchmarks.pages
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import Browser

from tests.browser.driver import STREAMLIT, Server, Tab, chromium

TRIVIAL_PAGE = """
import numpy as np
import plotly.graph_objects as go
import streamlit as st

st.title("Trivial")
sigma = st.slider("Noise σ", 0.0, 2.0, 0.5, 0.01)
x = np.linspace(0, 2, 140)
st.plotly_chart(go.Figure(go.Scatter(x=x, y=np.exp(-0.5 * ((x - 1) / sigma) ** 2))), key="chart-trivial")
"""
RANGE_CHART = "weight-factor"
DRIFT_CHART, DRIFT_SLIDER = "drift-histogram", "Noise σ"

# Resolves `window.repainted` to the milliseconds from the next release to a frame that shows new data.
WATCH = """name => {
    const shown = () => {
        const plot = document.querySelector(`.st-key-chart-${name} .js-plotly-plot`);
        return plot?.querySelector('.trace') && JSON.stringify(plot.data);
    };
    const before = shown();
    window.repainted = new Promise(resolve => addEventListener('pointerup', release => {
        const look = () => {
            const now = shown();
            if (now && now !== before) setTimeout(() => resolve(performance.now() - release.timeStamp));
            else requestAnimationFrame(look);
        };
        requestAnimationFrame(look);
    }, {once: true, capture: true}));
}"""


def drag(tab: Tab, slider: str, chart: str, pixels: int) -> float:
    """Drag a slider with the mouse. Returns the seconds from its release to the repainted chart."""
    thumb = tab.slider(slider).locator("xpath=../..")
    thumb.hover()
    box = thumb.bounding_box()
    assert box is not None
    tab.page.evaluate(WATCH, chart)
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + box["width"] / 2 + pixels, box["y"] + box["height"] / 2, steps=3)
    tab.page.wait_for_timeout(100)
    tab.page.mouse.up()
    return tab.page.evaluate("window.repainted") / 1000


def repaint_seconds(tab: Tab, slider: str, chart: str, moves: int) -> float:
    """The median over moves that each start on a page at rest. The first move warms up."""
    seconds = []
    for move in range(moves + 1):
        seconds.append(drag(tab, slider, chart, -17 if move % 2 else 20))
        tab.idle()
    return statistics.median(seconds[1:])


def launch_seconds(browser: Browser, command: list[str], address: str, chart: str) -> float:
    began = time.perf_counter()
    with Server(command) as server:
        tab = Tab(browser, server)
        tab.page.goto(server.url + address, wait_until="commit")
        tab.page.wait_for_function(f"document.querySelector('.st-key-chart-{chart} .trace')", polling=20)
        seconds = time.perf_counter() - began
        tab.context.close()
    return seconds


def write_table(path: Path, megabytes: float, seed: int = 0) -> Path:
    rng = np.random.default_rng(seed)
    rows = int(megabytes * 1e6 / 110)
    frame = pd.DataFrame(rng.normal(50, 10, (rows, 12)).round(4), columns=[f"x{n}" for n in range(12)])
    frame["region"] = rng.choice(["north", "south", "east", "west"], rows)
    frame["y"] = (frame.x0 + 2 * frame.x1 + rng.normal(0, 5, rows)).round(4)
    frame.to_csv(path, index=False)
    return path


def speed_rows(browser: Browser, folder: Path, moves: int, launches: int) -> Iterator[str]:
    def row(measure: str, ours: float, trivial: float, target: float) -> str:
        figures = f"{ours * 1000:,.0f} ms | {trivial * 1000:,.0f} ms | {ours / trivial:.2f} | {target:g}"
        return f"| {measure} | {figures} | {'yes' if ours / trivial <= target else 'no'} |"

    yield "| Measure | Perturb | Trivial page | Ratio | Target | Met |\n|---|--:|--:|--:|--:|---|"
    (folder / "trivial.py").write_text(TRIVIAL_PAGE, "utf-8")
    trivial_command, command = [*STREAMLIT, str(folder / "trivial.py")], [*STREAMLIT, "app.py"]
    with Server(trivial_command) as trivial_server, Server(command) as server:
        trivial, tab = Tab(browser, trivial_server).open(), Tab(browser, server).open("/network")

        def beside_trivial(slider: str, chart: str) -> tuple[float, float]:
            ours = repaint_seconds(tab, slider, chart, moves)
            return ours, repaint_seconds(trivial, "Noise σ", "trivial", moves)

        yield row("Slider to range chart, example", *beside_trivial("Noise σ", RANGE_CHART), 1.5)
        tab.go("Robustness")
        yield row("σ to drift histogram, example", *beside_trivial(DRIFT_SLIDER, DRIFT_CHART), 3)
        tab.go("Data").upload(write_table(folder / "large.csv", 100)).go("Network")
        yield row("Slider to range chart, 100 MB table", *beside_trivial("Noise σ", RANGE_CHART), 1.5)
        tab.context.close()
        trivial.context.close()
    if launches:
        starts = [(command, "/network", RANGE_CHART), (trivial_command, "/", "trivial")]
        times = [[launch_seconds(browser, *start) for start in starts] for _ in range(launches)]
        ours, theirs = np.median(times, axis=0)
        yield row("Launch to first chart", ours, theirs, 1.5)


def memory_rows(browser: Browser, folder: Path, uploads: int) -> Iterator[str]:
    yield "| Uploads of 5 MB | Slider moves | Server memory |\n|--:|--:|--:|"
    with Server() as server:
        tab = Tab(browser, server).open()
        for upload in range(1, uploads + 1):
            tab.go("Data").upload(write_table(folder / "upload.csv", 5, seed=upload))
            tab.go("Robustness").go("Network")
            for move in range(10):
                drag(tab, "Noise σ", RANGE_CHART, -20 if move % 2 else 20)
            tab.idle()
            if upload == 1 or upload % 5 == 0:
                megabytes = psutil.Process(server.process.pid).memory_info().rss / 1e6
                yield f"| {upload} | {10 * upload} | {megabytes:,.0f} MB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moves", type=int, default=12, help="slider moves per measure; 0 skips the timings")
    parser.add_argument("--launches", type=int, default=5)
    parser.add_argument("--uploads", type=int, default=20, help="uploads in the memory run; 0 skips it")
    options = parser.parse_args()
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        for line in (
            speed_rows(browser, Path(folder), options.moves, options.launches) if options.moves else ()
        ):
            print(line, flush=True)
        print()
        for line in memory_rows(browser, Path(folder), options.uploads) if options.uploads else ():
            print(line, flush=True)


if __name__ == "__main__":
    main()
