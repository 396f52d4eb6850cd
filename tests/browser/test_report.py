import json
import re
from pathlib import Path

import pytest

from perturb_core.cli import main
from tests.browser.driver import ROOT
from tests.report.documents import lost
from tests.shop import shop

FIXTURES = ROOT / "tests" / "report" / "fixtures"
TABLE = shop().to_csv(index=False)


def load_run(tab, content):
    tab.click("Load a run").upload(content, "run.json", nth=-1)
    tab.page.keyboard.press("Escape")
    return tab


def test_the_summary_fits_a_laptop_screen_with_no_other_page_visited(new_tab):
    tab = new_tab(width=1366, height=768).open("/report")
    for name in ("verdict", "breaking-point", "features", "relationships"):
        assert tab.chart(f"report-{name}")[0]["x"]
        box = tab.page.locator(f".st-key-card-{name}").bounding_box()
        assert box["y"] + box["height"] <= 768
    tab.sees("Pass: the predictions hold")


def test_the_report_opens_offline_and_prints(tab, tmp_path):
    tab.open().upload(TABLE, "shop.csv").go("Network").go("Report")
    run = json.loads(tab.download("Save run"))
    page, seen = tab.open_file(tab.download("Download report"), tmp_path / "report.html")
    text = page.locator("body").inner_text()
    for expected in (
        run["robustness"]["findings"]["sentence"],
        run["data"]["digest"],
        "seed",
        "scikit-learn",
    ):
        assert expected in text
    assert page.locator(".chart .cartesianlayer").count() == page.locator(".chart").count() == 7
    assert "rows that move most" not in text
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").first.click()
    assert Path(download.value.path()).read_text("utf-8-sig").startswith("sigma,mse")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 702, "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= 702
    assert 3 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 10
    assert seen == []
    assert b"The rows that move most" in tab.click("Include raw rows").download("Download report")


def test_the_pages_and_the_commands_find_the_same(tab, tmp_path, monkeypatch):
    tab.open().upload(TABLE, "shop.csv").go("Robustness").go("Network").go("Stability").go("Report")
    monkeypatch.chdir(tmp_path)
    Path("page.json").write_bytes(tab.download("Save run"))
    Path("shop.csv").write_bytes(TABLE.encode())
    assert main(["replay", "page.json"]) == 2
    assert main(["replay", "page.json", "--data", "shop.csv"]) == 0
    main(["test", "shop.csv", "--target", "spend", "--save", "test.json"])
    main(["learn", "shop.csv", "--stability", "--save", "learn.json"])
    page, test, learn = (json.loads(Path(f"{name}.json").read_bytes()) for name in ("page", "test", "learn"))
    assert page["robustness"] == test["robustness"]
    assert (page["network"], page["stability"]) == (learn["network"], learn["stability"])


@pytest.mark.parametrize("table_first", [False, True])
def test_a_loaded_run_is_restored_on_every_page(tab, table_first):
    saved = json.loads((FIXTURES / "format-1.json").read_bytes())
    # The table is there on the server's disk, where an uploaded run must not reach it.
    saved["data"]["origin"]["location"] = str(FIXTURES / "shop.csv")
    tab.open()
    if table_first:
        tab.upload(FIXTURES / "shop.csv")
    load_run(tab.go("Report"), json.dumps(saved)).sees("With noise of σ = 0.02")
    if not table_first:
        tab.sees("Upload its table")
        tab.upload(TABLE).sees("The data has changed")
        tab.upload(FIXTURES / "shop.csv")
    assert "Upload its table" not in tab.text
    for title in ("Stability", "Robustness", "Network"):
        tab.go(title).sees("From a saved run")
    assert tab.slider_value("Iterations") == 4
    again = json.loads(tab.go("Data").go("Report").download("Save run"))
    del saved["versions"], saved["data"]["origin"]
    assert lost(saved, again) == {}


def test_an_examples_run_needs_no_table_and_a_damaged_one_changes_nothing(new_tab):
    saved = new_tab().open("/robustness").slide("Noise σ", 5).go("Report").download("Save run")
    tab = new_tab().open().upload(TABLE, "shop.csv").go("Report")
    load_run(tab, saved[:-50]).sees("damaged")
    tab.sees("“spend”")
    load_run(tab, saved).sees("With noise of σ = 0.015")
    assert tab.go("Robustness").slider_value("Noise σ") == 0.015
