"""The Network page in a browser."""

import io

import numpy as np
import pandas as pd
import pyagrum
import pytest

from perturb_core import Schedule, learn_network, read_table
from tests.browser.driver import settled


def weather(rows=600):
    rng = np.random.default_rng(0)
    rain = rng.random(rows) < 0.3
    wet = rain ^ (rng.random(rows) < 0.1)
    columns = {
        "rain today": np.where(rain, "rain", "sun"),
        "grass": np.where(wet, "wet", "dry"),
        "coin": rng.choice(["heads", "tails"], rows),
        "slips": (wet * 3 + rng.normal(size=rows)).round(2),
    }
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.fixture
def network(tab):
    return tab.open().upload(weather()).go("Network")


def open_tab(tab, name):
    tab.page.get_by_role("tab", name=name).click()
    # A list closes if the page scrolls while it opens.
    tab.idle().page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, main.scrollHeight)")
    return tab.idle()


def csv_of(tab, name):
    return pd.read_csv(io.BytesIO(tab.download(tab.page.locator(f".st-key-download-{name} button").first)))


def close_popover(tab):
    tab.page.get_by_role("heading", level=1).click()
    return tab.idle()


def bounds(tab):
    return [tab.slider_value("Coefficient bounds", thumb) for thumb in (0, 1)]


def test_the_sliders_redraw_the_ranges_and_the_curves(network):
    network.slide("Noise σ", 2).slide("Decay", -1).slide("Final σ", 1).slide("Iterations", -2)
    assert network.chart("schedule")[0]["y"] == pytest.approx(Schedule(18, 0.52, 0.89, 0.01).sigmas)
    assert [trace["name"] for trace in network.chart("weight-factor")] == [
        "First: σ = 0.52",
        "Last: σ = 0.01",
    ]
    curves = {trace["name"]: len(trace["y"]) for trace in settled(network).chart("curves")}
    assert curves == {"Plain learner": 2, "Best so far": 18, "As learned": 18, "Refined": 18}

    network.slide("Noise σ", -52)
    network.sees("is above the starting σ")
    network.sees("The result below is stale")


def test_the_bounds_follow_the_default_until_they_are_set(network):
    network.slide("Default coefficient", 4)
    assert bounds(network) == pytest.approx([0.12, 1.2])
    network.slide("Coefficient SD", -30).click("Default ± 3 SD")
    assert bounds(network) == pytest.approx([0.6, 1.8])
    network.slide("Coefficient bounds", 2).slide("Default coefficient", -4).go("Data").go("Network")
    assert bounds(network) == pytest.approx([0.62, 1.8])
    assert network.chart("coefficient")[0]["name"] == "Drawn: 0.62 to 1.8"


def test_a_late_message_from_a_replaced_slider_changes_nothing(tab):
    tab.page.add_init_script(
        """const send = WebSocket.prototype.send;
        window.sent = [];
        WebSocket.prototype.send = function (data) {
            const copy = data.slice();
            sent.push(() => send.call(this, copy));
            send.call(this, data);
        };"""
    )
    # With impossible settings no job starts, so the move's own run is the last before the late message.
    tab.open().upload(weather()).go("Network").slider("Final σ").press("End")
    tab.sees("is above the starting σ")
    tab.idle().page.evaluate("sent.length = 0")
    # The move's message holds the old bounds, and so does a second move that is made before the redraw.
    tab.slide("Default coefficient", 1).page.evaluate("sent[0]()")
    assert bounds(tab.idle().slide("Default coefficient", 3)) == pytest.approx([0.12, 1.2])


def test_constraints_are_honoured_and_contradictions_named(network):
    network.click("Constraints").choose("From", "coin").choose("To", "grass").click("Require").click("Forbid")
    network.sees("both required and forbidden: “coin” → “grass”")
    network.page.get_by_role("button", name="Remove").last.click()
    network.idle().choose("Parent limit", "1")
    open_tab(settled(close_popover(network).go("Data").go("Network")), "Arc forces")
    arcs = csv_of(network, "arc-forces")
    assert arcs.query("child == 'grass'")["parent"].tolist() == ["coin"]


def test_the_algorithm_and_the_bins_can_be_chosen(network):
    close_popover(network.click("Algorithm").choose("Search algorithm", "Naive Bayes"))
    close_popover(network.click("Bins and gaps").choose("Binning", "Equal width"))
    assert csv_of(open_tab(settled(network), "Arc forces"), "arc-forces")["parent"].tolist() == ["slips"] * 3
    steps = np.diff(np.unique(open_tab(network, "Bins").chart("cuts")[1]["x"]))
    assert steps == pytest.approx([steps[0]] * 3)


def test_a_click_shows_a_variables_table_and_a_slider_steps_through_the_networks(network):
    network.sees("need not be a cause")
    box = network.page.locator(".st-key-chart-graph .annotation").filter(has_text="coin")
    box.hover(force=True)
    network.page.locator(".st-key-chart-graph .hovertext").wait_for()
    box.click(force=True)
    network.sees("The probabilities of “coin”, which has no parents.")
    assert csv_of(network.idle(), "probabilities").iloc[0].tolist() == pytest.approx(
        [0.5, 0.5, 600], abs=0.05
    )
    network.slide("Network shown", -1).sees("Iteration 20 (σ = 0, α = 1), as learned, has 2 arcs")


def test_what_if_moves_the_other_variables(network):
    open_tab(network, "What if").choose("Suppose we know", "rain today")
    network.page.keyboard.press("Escape")
    network.idle().choose("rain today", "sun")
    expected = learn_network(read_table(weather().encode()).frame).what_if({"rain today": "sun"})
    after, before = network.chart("what-if-1")
    assert after["x"] == pytest.approx(expected.query("variable == 'grass'")["after"].tolist(), abs=0.005)
    assert after["x"][0] > 0.85 > 0.7 > before["x"][0]


def test_a_download_loads_in_pyagrum(network, tmp_path):
    open_tab(network, "Export").sees("Some names are rewritten")
    (tmp_path / "network.bif").write_bytes(network.download("Download BIF"))
    loaded = pyagrum.loadBN(str(tmp_path / "network.bif"))
    assert (loaded.names(), loaded.sizeArcs()) == ({"rain_today", "grass", "coin", "slips"}, 2)


def test_a_long_run_draws_its_curves_as_they_come_and_can_be_stopped(tab):
    rng = np.random.default_rng(0)
    causes = rng.integers(2, size=(6_000, 12))
    wide = causes[:, rng.integers(12, size=(120, 2))].sum(axis=2) + rng.integers(2, size=(6_000, 120))
    tab.open().upload(pd.DataFrame(wide).add_prefix("v").to_csv(index=False)).go("Network")
    tab.slider("Iterations").press("End")
    tab.page.wait_for_function(
        "document.querySelector('.st-key-chart-schedule .js-plotly-plot')?._fullData?.[0].x.length == 200"
    )
    if "Stale" in tab.idle(jobs=False).text:
        tab.page.get_by_role("button", name="Run", exact=True).click()
    tab.page.wait_for_function(
        """() => {
            const plot = document.querySelector('.st-key-chart-curves .js-plotly-plot');
            const drawn = plot?._fullData?.[1]?.x?.length;
            return drawn > 1 && drawn < 200 && plot.layout.xaxis.range[1] > 200;
        }"""
    )
    tab.click("Stop").sees("The run was stopped early.")
    assert 1 < len(tab.chart("curves")[1]["x"]) < 200
