"""`tab` is a fresh user of a shared server. See driver.py for what it can do."""

import os

import pytest

from tests.browser.driver import CHROMIUM, Server, Tab, chromium


@pytest.fixture(scope="session")
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Browser tests need Chromium on the PATH.")
    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def server(browser):
    with Server() as started:
        yield started


@pytest.fixture
def new_tab(browser, server):
    """Makes users, optionally of another server. Each is checked for exceptions and remote requests."""
    tabs = []

    def make(at=server, **options):
        tabs.append(Tab(browser, at, **options))
        return tabs[-1]

    yield make
    try:
        for tab in tabs:
            tab.assert_clean()
    finally:
        for tab in tabs:
            tab.context.close()


@pytest.fixture
def tab(new_tab):
    return new_tab()
