"""Several users at once, and a server that gives its memory back."""

import json
import sys

from tests.browser.driver import Server, eventually
from tests.shop import shop


def own_table(user):
    names = [f"{name}_of_{user}" for name in ("visits", "price", "region", "member", "spend")]
    return shop(seed=len(user), names=names).to_csv(index=False)


def test_five_users_never_see_each_others_data_or_results(new_tab):
    users = ["u" * length + "x" for length in range(1, 6)]
    tabs = {user: new_tab().open() for user in users}
    for user, tab in tabs.items():
        tab.upload(own_table(user), "table.csv")
    for title in ("Robustness", "Network", "Report"):
        for tab in tabs.values():
            tab.page.get_by_test_id("stTopNavLink").filter(has_text=title, visible=True).first.click()
        for user, tab in tabs.items():
            tab.page.get_by_role("heading", name=title, level=1).wait_for()
            shown = tab.idle().page.content()
            assert [other for other in users if f"_of_{other}" in shown] == [user]
    runs = {user: tab.download("Save run").decode() for user, tab in tabs.items()}
    for user, run in runs.items():
        assert [other for other in users if f"_of_{other}" in run] == [user]
    assert len({json.loads(run)["network"]["findings"]["score"] for run in runs.values()}) == len(users)


def test_replaced_uploads_and_a_closed_tab_are_freed(browser, new_tab):
    with Server([sys.executable, "-m", "tests.browser.counting_server"]) as server:

        def tables():
            """Apart from the opening example."""
            return server.log.count("table made") - server.log.count("table freed") - 1

        tab = new_tab(server).open()
        for seed in range(2):
            tab.upload(shop(seed=seed).to_csv(index=False), f"shop-{seed}.csv")
            tab.go("Robustness").go("Network").go("Report").go("Data")
        assert server.log.count("table made") >= 3
        assert eventually(lambda: tables() == 1), tables()
        tab.page.close()
        assert eventually(lambda: tables() == 0), tables()
