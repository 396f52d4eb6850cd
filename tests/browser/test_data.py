import io

import numpy as np
import pandas as pd
import pytest

RANDOM = np.random.default_rng(0)
RIDES = pd.DataFrame(
    {
        "zone": RANDOM.integers(1, 4, 200),
        "heat": np.where(np.arange(200) % 20, RANDOM.normal(20, 4, 200).round(1), -200),
        "casual": RANDOM.integers(1, 50, 200),
        "members": RANDOM.integers(1, 400, 200),
    }
).assign(rides=lambda made: made.casual + made.members)
EUROPEAN = "Rides by day\n\n" + RIDES.to_csv(index=False, sep=";", decimal=",")


def downloaded(tab, name):
    return pd.read_csv(io.BytesIO(tab.download(tab.page.locator(f".st-key-download-{name} button"))))


def columns(tab):
    return downloaded(tab, "columns").set_index("Column")


def edit(tab, row, heading, option):
    """The grid is a canvas, so its cells are found by position."""
    grid = tab.page.locator(".st-key-table-columns [data-testid=stDataFrame]")
    cell = {"x": {"Kind": 0.22, "Role": 0.33}[heading] * grid.bounding_box()["width"], "y": 48 + 30 * row}
    for _ in range(3):
        if not tab.page.get_by_role("option").count():
            grid.click(position=cell)
            tab.page.wait_for_timeout(600)
    tab.page.get_by_role("option", name=option, exact=True).click()
    tab.page.wait_for_timeout(300)
    tab.idle()


@pytest.fixture
def tab(new_tab):
    """Tall, because scrolling closes an open list of options."""
    return new_tab(width=1366, height=1800)


def test_it_opens_on_an_example_and_offers_the_others(tab):
    tab.open().sees("Subscribers (synthetic) · 4,000 rows")
    assert sum(tab.chart("target")[0]["y"]) == 4000
    tab.choose("Or try an example", "Breast cancer diagnosis").sees("569 rows")
    bars = tab.chart("target")[0]
    assert (bars["x"], bars["y"]) == (["benign", "malignant"], [357, 212])
    tab.choose("Or try an example", "Textbook regression").sees("100 rows and 6 columns")


def test_an_upload_shows_its_notes_and_its_doubts_can_be_settled(tab):
    tab.open().upload(EUROPEAN, "rides.csv").sees("rides.csv · 200 rows")
    for note in ("Skipped line 1", "decimal comma", "-200 is repeated", "together give the target"):
        tab.sees(note)
    pd.testing.assert_frame_equal(downloaded(tab, "data"), RIDES)
    tab.click("Leave out “casual” and “members”").click("Read “-200” as missing")
    assert "Please check" not in tab.text
    assert columns(tab).Role.tolist() == ["feature", "feature", "left out", "left out", "target"]
    assert columns(tab).loc["heat", "Missing (%)"] == 5


def test_kinds_and_roles_can_be_changed_and_survive_a_page_change(tab):
    tab.open().upload(EUROPEAN)
    edit(tab, 0, "Kind", "category")
    edit(tab, 1, "Role", "left out")
    edit(tab, 2, "Role", "target")
    edit(tab, 0, "Role", "target")
    assert tab.chart("target")[0]["y"] == RIDES.zone.value_counts().tolist()
    tab.choose("Row weight", "members").click("These are counts").go("Report").go("Data")
    assert tab.page.get_by_role("checkbox", name="These are counts").is_checked()
    shown = columns(tab)
    assert shown.Kind.tolist() == ["category", "number", "number", "number", "number"]
    assert shown.Role.tolist() == ["target", "left out", "feature", "row weight", "feature"]
    tab.choose("Row weight", "heat").sees("Nothing was changed. The row weights in 'heat' are negative")
    assert columns(tab).equals(shown)


def test_reading_options(tab):
    tab.open().upload("site;visits\na;10.306\nb;9.468\nc;12.001\n").sees("set the decimal mark")
    tab.click("Reading options").choose("Decimal mark", "comma (1.234,5)").click("Read again")
    assert downloaded(tab, "data").visits.tolist() == [10306, 9468, 12001]
    assert "set the decimal mark" not in tab.text
    tab.page.get_by_role("spinbutton", name="Header row").fill("40")
    tab.click("Read again").sees("Nothing was changed. There are no column names in line 40")


def test_a_row_that_was_taken_for_a_total_can_be_kept(tab):
    tab.open().upload("firm,sites\nBP,3\nEni,4\nTotal,7\n").sees("Left out the totals in line 4")
    tab.click("Reading options").click("Keep every row").click("Read again").sees("3 rows")
    assert downloaded(tab, "data").firm.tolist() == ["BP", "Eni", "Total"]


def test_a_failed_upload_keeps_the_table_and_its_results_and_can_be_retried(tab):
    tab.open().choose("Or try an example", "Textbook regression").go("Robustness").go("Report")
    report = tab.text
    tab.go("Data").upload("Made by,me\n1,2,3\n4,5,7\n", "odd.csv").sees("Line 2 has too many cells")
    tab.sees("Textbook regression · 100 rows")
    assert tab.go("Report").text == report
    tab.go("Data").click("Try other reading options for this file")
    tab.page.get_by_role("spinbutton", name="Header row").first.fill("0")
    tab.click("Read again").sees("odd.csv · 3 rows")
    assert "too many cells" not in tab.text


def test_a_workbook_offers_its_sheets(tab):
    with pd.ExcelWriter(file := io.BytesIO()) as book:
        RIDES.to_excel(book, sheet_name="rides", index=False)
        RIDES.head(30).add_prefix("old ").to_excel(book, sheet_name="last year", index=False)
        pd.DataFrame().to_excel(book, sheet_name="blank")
    tab.open().upload(file.getvalue(), "book.xlsx").sees("200 rows")
    tab.choose("Sheet", "last year").sees("30 rows")
    assert columns(tab).Role["old rides"] == "target"
    tab.choose("Sheet", "blank").sees("The sheet “blank” is empty")
    tab.sees("30 rows")


def test_names_and_cells_stay_text(tab):
    name = "![x](http://127.0.0.1:1/x.png) <b>$y$</b>"
    frame = pd.DataFrame({"=1+1": ["$5"] * 39 + ["**ten**"], name: ["<a href='/x'>a</a>", "?"] * 20})
    tab.open().upload(frame.to_csv(index=False), "*odd* `name`.csv").sees(f"“{name}”: kept “?”")
    tab.sees("“**ten**”")
    tab.sees("Now using *odd* `name`.csv")
    assert tab.page.locator(".st-key-chart-target .xtitle").text_content() == name
    assert tab.page.get_by_test_id("stMain").locator("img, .js-plotly-plot svg a").count() == 0
    assert downloaded(tab, "data").columns[0] == "'=1+1"
