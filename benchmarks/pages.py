"""How quickly the dashboard answers in Chromium, beside a trivial Streamlit page with one chart.

The trivial page collects garbage after each run, as Streamlit does by default. Its tuned twin does not,
as Perturb does not. Run this from the repository's root: python -m benchmarks.pages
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

from pages.common.server import FORGET_AFTER_SECONDS, LULL_SECONDS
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
DRIFT_CHART = "drift-histogram"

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


def drag(tab: Tab, chart: str, move: int) -> float:
    """Drag σ with the mouse, a little further right than left so that no value comes twice.

    Returns the seconds from its release to the repainted chart.
    """
    pixels = -17 if move % 2 else 19
    thumb = tab.slider("Noise σ").locator("xpath=../..")
    thumb.hover()
    box = thumb.bounding_box()
    assert box is not None
    tab.page.evaluate(WATCH, chart)
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + box["width"] / 2 + pixels, box["y"] + box["height"] / 2, steps=3)
    tab.page.wait_for_timeout(100)
    tab.page.mouse.up()
    return tab.page.evaluate("window.repainted") / 1000


def repaint_seconds(charts: list[tuple[Tab, str]], moves: int) -> list[float]:
    """Each chart's median. The pages take turns, and each move starts at rest. The first one warms up."""
    seconds: list[list[float]] = [[] for _ in charts]
    for move in range(moves + 1):
        for (tab, chart), times in zip(charts, seconds, strict=True):
            times.append(drag(tab, chart, move))
            tab.idle()
    return [statistics.median(times[1:]) for times in seconds]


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
    def row(measure: str, target: float, ours: float, trivial: float, tuned: float) -> str:
        met = "yes" if ours / trivial <= target else "no"
        times = " | ".join(f"{seconds * 1000:,.0f} ms" for seconds in (ours, trivial))
        return f"| {measure} | {times} | {ours / trivial:.2f} | {target:g} | {met} | {ours / tuned:.2f} |"

    yield "| Measure | Perturb | Trivial page | Ratio | Target | Met | Ratio to the tuned trivial page |"
    yield "|---|--:|--:|--:|--:|---|--:|"
    (folder / "trivial.py").write_text(TRIVIAL_PAGE, "utf-8")
    command, tuned_command = [*STREAMLIT, "app.py"], [*STREAMLIT, str(folder / "trivial.py")]
    trivial_command = [*tuned_command, "--runner.postScriptGC=true"]
    with Server(command) as server, Server(trivial_command) as trivial, Server(tuned_command) as tuned:
        tab = Tab(browser, server).open("/network")
        others = [Tab(browser, other).open() for other in (trivial, tuned)]

        def beside_trivial(chart: str) -> list[float]:
            return repaint_seconds([(tab, chart), *((other, "trivial") for other in others)], moves)

        yield row("Slider to range chart, example", 1.5, *beside_trivial(RANGE_CHART))
        tab.go("Robustness")
        yield row("σ to drift histogram, example", 3, *beside_trivial(DRIFT_CHART))
        tab.go("Data").upload(write_table(folder / "large.csv", 100)).go("Network")
        yield row("Slider to range chart, 100 MB table", 1.5, *beside_trivial(RANGE_CHART))
        for done in (tab, *others):
            done.context.close()
    if launches:
        starts = [(command, "/", "target"), (command, "/network", RANGE_CHART)]
        starts += [(trivial_command, "/", "trivial"), (tuned_command, "/", "trivial")]
        times = [[launch_seconds(browser, *start) for start in starts] for _ in range(launches)]
        opening, network, *trivials = np.median(times, axis=0)
        yield row("Launch to first chart, opening page", 1.5, opening, *trivials)
        yield row("Launch to first chart, Network page", 1.5, network, *trivials)


def memory_rows(browser: Browser, folder: Path, uploads: int) -> Iterator[str]:
    yield "| After | Server memory |\n|---|--:|"
    with Server() as server:

        def row(step: str) -> str:
            return f"| {step} | {psutil.Process(server.process.pid).memory_info().rss / 1e6:,.0f} MB |"

        tab = Tab(browser, server).open()
        for upload in range(1, uploads + 1):
            tab.go("Data").upload(write_table(folder / "upload.csv", 5, seed=upload))
            tab.go("Robustness").go("Network")
            for move in range(10):
                tab.slide("Noise σ", -1 if move % 2 else 1, jobs=False)
            tab.idle().page.wait_for_timeout(1000 * (LULL_SECONDS + 1))
            if upload == 1 or upload % 5 == 0:
                yield row(f"{upload} × an upload of 5 MB and 10 slider moves")
        tab.go("Data").upload(write_table(folder / "large.csv", 100))
        yield row("An upload of 100 MB")
        tab.context.close()
        time.sleep(FORGET_AFTER_SECONDS + LULL_SECONDS + 12)
        yield row("The tab is closed")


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
