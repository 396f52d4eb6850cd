import io

import pandas as pd

from tests.browser.driver import settled
from tests.network.garden import TRUE_PAIRS, pairs, sample_garden


def with_table(tab, frame):
    return tab.open("/").upload(frame.to_csv(index=False)).go("Stability")


def drawn_arcs(tab):
    return sum(len(trace["x"]) for trace in tab.chart("consensus") if trace["name"] == "Arcs")


def test_the_true_relationships_hold_and_the_threshold_moves_the_graph(tab):
    with_table(tab, sample_garden()).sees("6 relationships hold")
    table = pd.read_csv(io.BytesIO(tab.download("Download CSV")))
    firm = table[table.presence >= 0.9]
    assert pairs(zip(firm.parent, firm.child, strict=True)) == TRUE_PAIRS
    assert tab.chart("heat-map")[0]["type"] == "heatmap"
    assert drawn_arcs(tab) == 6
    tab.slide("Threshold", -9)
    assert drawn_arcs(tab) == (table.presence >= 0.05).sum() > 6


def test_another_method_is_used_and_survives_a_page_change(tab):
    with_table(tab, sample_garden(300)).click("Copies").click("Jackknife").slide("Share left out", 10)
    tab.page.get_by_role("heading", level=1).click()
    settled(tab.idle()).sees("leaving out a random 20% of the rows")
    tab.go("Data").go("Stability").sees("leaving out a random 20% of the rows")
    assert "Stale" not in tab.text


def test_one_click_applies_the_suggested_coefficient(tab):
    from sklearn.datasets import load_breast_cancer

    with_table(tab, load_breast_cancer(as_frame=True).data).click("Coefficient analysis")
    assert [trace["name"] for trace in tab.chart("coefficient-fit")] == ["Rows learned from", "Held-out rows"]
    assert tab.chart("coefficient-complexity")[0]["x"][0] == 0.2
    assert tab.chart("coefficient-arcs")[0]["y"]
    label = tab.page.get_by_role("button", name="Apply α").first.inner_text()
    suggested = label.split("= ")[1]
    assert float(suggested) < 1
    tab.click(label).sees(f"α = {suggested} is in use")
    assert tab.go("Network").slider("Default coefficient").get_attribute("aria-valuetext") == suggested


def test_independent_columns_say_so(tab):
    with_table(tab, sample_garden()[["luck", "sun"]]).sees("No relationship holds")
    tab.sees("A lower coefficient is more sensitive")
    tab.click("Coefficient analysis").sees("No arc appears")


def test_names_stay_text(tab):
    names = {"wet": "![w](x.png)", "mud": "<img src=x>**m**"}
    frame = sample_garden(500)[["wet", "boots", "mud"]].rename(columns=names)
    with_table(tab, frame).sees(
        "The target “<img src=x>**m**” is directly linked to “![w](x.png)” and “boots”"
    )
    tab.click("Coefficient analysis").sees("![w](x.png) – <img src=x>**m**")
    assert not [url for url in tab.requests if url.endswith(("/x", "/x.png"))]


def test_a_presentation_keeps_the_threshold_alone(tab):
    with_table(tab, sample_garden(300)).click("Presentation")
    assert tab.page.get_by_test_id("stSlider").filter(visible=True).count() == 1
    assert not tab.page.get_by_role("button", name="Copies").first.is_visible()
    assert drawn_arcs(tab) > 0
