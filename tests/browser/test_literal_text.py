"""Names and cells that look like markup are shown as they are, everywhere, and load nothing."""

from tests.shop import shop

NAMES = ["![a](/loaded)", "<img src=/loaded>", "=1+1 \"q\" 'r'", "</script><b>m", "**$s$** %{x}"]
CELLS = {
    "north": "<a href=/loaded>n",
    "south": "[s](/loaded)",
    "west": "=SUM(1)",
    "yes": ":red[y]",
    "no": "<br>",
}
MARKUP = """root => [...root.querySelectorAll('img, a, .katex, em')].map(element => element.outerHTML)
    .filter(html => html.match('/loaded|katex') && !html.includes('text/csv'))"""


def test_markup_stays_text_on_every_page_and_in_the_report(tab, tmp_path):
    table = shop(names=NAMES).replace(CELLS).to_csv(index=False)
    tab.open().upload(table, "<img src=loaded> *x*.csv")
    for title in ("Data", "Robustness", "Network", "Stability", "Report"):
        tab.go(title).sees("<img src=loaded> *x*.csv")
        shown = tab.text
        for view in tab.page.get_by_role("tab").filter(visible=True).all():
            view.click()
            shown += tab.idle().text
            assert tab.page.get_by_test_id("stMain").evaluate(MARKUP) == [], (title, view.inner_text())
            tab.assert_clean()
        assert tab.page.get_by_test_id("stMain").evaluate(MARKUP) == [], title
        assert [name for name in NAMES if name not in shown and title != "Data"] == [], title
        assert not {"&lt;", "&#", "&amp;", "\\*", "\\["} & {
            shown[at : at + n] for at in range(len(shown)) for n in (2, 4, 5)
        }
    assert [url for url in tab.requests if "loaded" in url] == []

    report = tab.click("Include raw rows").download("Download report")
    page, seen = tab.open_file(report, tmp_path / "report.html")
    charts = " ".join(page.locator(".chart").all_text_contents())
    assert [name for name in NAMES if name not in charts] == []
    assert set(NAMES) | set(CELLS.values()) <= set(page.locator("td").all_inner_texts())
    assert page.locator("body").evaluate(MARKUP) == seen == []
    assert page.locator("b").count() == 0
