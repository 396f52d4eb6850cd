"""What every page has around it: the heading, the presentation switch and plain error messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.common import server, state, warm_up
from pages.common.text import literal, show_input_error
from perturb_core.errors import InputError

_STYLE = """
[data-testid="stMainBlockContainer"] { padding-inline: 2.5rem; max-width: 110rem; }
[data-testid="stHeaderActionElements"] { display: none; }
"""
# Hidden controls still run, so they keep their values.
_PRESENTATION_STYLE = """
[class*="st-key-technical-"], div:has(> [class*="st-key-technical-"]) { display: none; }
"""


@contextmanager
def around_page() -> Iterator[None]:
    server.watch_tab(state.workspace())
    st.html(f"<style>{_STYLE}{_PRESENTATION_STYLE if presenting() else ''}</style>")
    with plain_errors():
        yield
    warm_up.first_page_drawn.set()


def heading(title: str, purpose: str = "") -> None:
    """The first call of every page. `purpose` is one sentence of Markdown."""
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.title(title, width="stretch")
        data = state.dataset()
        st.caption(f"{literal(data.name)} · {len(data.frame):,} rows", width="content")
        st.toggle(
            "Presentation",
            key="presentation",
            persist_state="session",
            help="Hides the technical controls on every page and keeps the main slider.",
        )
    if purpose:
        st.markdown(purpose)


def presenting() -> bool:
    return bool(st.session_state.get("presentation"))


def technical(name: str, **layout: Any) -> DeltaGenerator:
    """A container that the presentation switch hides. `name` must be unique on the page."""
    return st.container(key=f"technical-{name}", **layout)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show an InputError from the block as a message, and go on with the rest of the page."""
    try:
        yield
    except InputError as error:
        show_input_error(error)
