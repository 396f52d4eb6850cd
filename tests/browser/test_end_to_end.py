"""From a fresh server to both jobs' results. The fixtures check that only loopback is contacted."""

import pytest

from tests.browser.driver import Server
from tests.shop import shop

PAGES = {
    "/network": "Network",
    "/": "Data",
    "/robustness": "Robustness",
    "/stability": "Stability",
    "/report": "Report",
}


def test_every_address_opens_on_a_fresh_server(browser, new_tab):
    with Server() as fresh:
        tab = new_tab(fresh)
        for address, title in PAGES.items():
            tab.open(address).assert_clean()
            assert tab.page.get_by_role("heading", level=1).inner_text() == title
            assert tab.page.get_by_test_id("stTopNavLink").filter(visible=True).count() == len(PAGES)
        assert "Traceback" not in fresh.log


def test_an_upload_goes_through_both_jobs_with_every_slider_moved(tab):
    tab.open().upload(shop().to_csv(index=False), "shop.csv").go("Robustness")
    tab.sees("“spend”")
    narrow = tab.chart("drift-histogram")[0]["x"]
    tab.slide("Noise σ", 20).sees("σ = 0.03")
    assert max(tab.chart("drift-histogram")[0]["x"]) > 1.5 * max(narrow)

    tab.go("Network")
    for label, steps, thumb, chart in [
        ("Noise σ", 10, 0, "weight-factor"),
        ("Decay", -5, 0, "schedule"),
        ("Final σ", 5, 0, "weight-factor"),
        ("Iterations", -8, 0, "schedule"),
        ("Default coefficient", -2, 0, "coefficient"),
        ("Coefficient SD", -10, 0, "coefficient"),
        ("Coefficient bounds", 10, 0, "coefficient"),
        ("Coefficient bounds", 10, 1, "coefficient"),
    ]:
        before = tab.chart(chart)
        assert tab.slide(label, steps, thumb).chart(chart) != before, label
    sigmas = tab.chart("schedule")[0]["y"]
    assert (len(sigmas), sigmas[0], sigmas[-1]) == pytest.approx((12, 0.6, 0.05))
    curves = {trace["name"]: trace["y"] for trace in tab.click("Run").chart("curves")}
    assert len(curves["As learned"]) == 12
    assert curves["Best so far"][-1] <= min(curves["Plain learner"])

    tab.go("Report").sees("With noise of σ = 0.03")
    tab.sees("Which network describes the data best?")
    assert tab.go("Robustness").slider_value("Noise σ") == 0.03
    assert tab.go("Network").slider_value("Iterations") == 12
    assert "Stale" not in tab.text


def test_a_presentation_keeps_one_slider_on_every_page(tab):
    tab.open().click("Presentation")
    for title in ("Robustness", "Network", "Stability"):
        tab.go(title)
        first_screen = tab.page.get_by_test_id("stSlider").filter(visible=True)
        assert first_screen.count() == 1, title
        assert tab.page.get_by_test_id("stPopover").filter(visible=True).count() == 0, title
    assert "Save run" not in tab.go("Report").text
