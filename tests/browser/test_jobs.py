import re
from urllib.parse import urlencode

import pytest

from tests.browser.driver import STREAMLIT, Server, eventually

FLAGS = ["--server.address=127.0.0.1", "--server.fileWatcherType=none", "--browser.gatherUsageStats=false"]


@pytest.fixture(scope="module")
def counter(browser):
    with Server([*STREAMLIT, "tests/browser/jobs_app.py", *FLAGS]) as started:
        yield started


def test_quick_work_follows_the_slider_and_a_fault_is_a_plain_message(new_tab, counter):
    tab = new_tab(counter).open()
    tab.sees("Counted 1 of 1")
    tab.slide("Steps", 1).sees("Counted 2 of 2")
    tab.slide("Steps", -2).sees("There is *nothing* to count.")
    tab.slide("Steps", 1).sees("Counted 1 of 1")
    assert "nothing" not in tab.text


def test_long_work_shows_partial_results_stops_and_goes_stale(new_tab, counter):
    tab = new_tab(counter).open().slide("Thousands", 1, jobs=False)
    tab.sees("So far")
    tab.click("Stop").sees("Stopped early")
    assert 0 < int(re.search(r"Counted (\d+) of 1000", tab.text)[1]) < 1000
    tab.slide("Steps", 1).sees("Stale")
    assert "of 1000" in tab.text
    tab.slide("Thousands", -1).click("Run").sees("Counted 2 of 2")
    assert "Stale" not in tab.text


def test_a_closed_tab_stops_its_job(new_tab, counter):
    tab = new_tab(counter).open().slide("Steps", 4).slide("Thousands", 1, jobs=False)
    tab.sees("So far")
    tab.page.close()
    assert eventually(lambda: "stopped counting to 5000" in counter.log)


def test_a_poll_that_crosses_the_end_of_a_run_loses_none_of_the_page(new_tab):
    with Server([*STREAMLIT, "tests/browser/late_poll_app.py", *FLAGS]) as late:
        new_tab(late).open().sees("The last line")


def test_a_presentation_hides_technical_controls(new_tab, counter):
    tab = new_tab(counter).open().click("Presentation")
    assert "Steps" in tab.text
    assert "Thousands" not in tab.text
    tab.click("Presentation").sees("Thousands")


def test_text_is_shown_literally(new_tab, counter):
    texts = [
        "![x](http://127.0.0.1:1/x.png) [a](b) <img src=x> **bold** _it_ ~~gone~~",
        "www.example.com a@example.com :smile: :red[x] :material/home: :streamlit:",
        "# a -> b <- c <-> d -- e >= f <= g ~= h $x^2$ `code` ``a@b` &amp; \\n",
        "1. 'one' \"two\" =SUM(A1) | a | b |",
    ]
    tab = new_tab(counter).open("/?" + urlencode({"echo": texts}, doseq=True))
    echo = tab.page.locator(".st-key-echo")
    assert [text.replace("\u2060", "") for text in echo.locator("p").all_inner_texts()] == texts
    assert echo.locator("a, img, strong, em, del").count() == 0
