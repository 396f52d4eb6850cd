"""The dashboard's router. Start it with `streamlit run app.py`."""

import streamlit as st

from pages.common import server, text, warm_up


def main() -> None:
    st.set_page_config(page_title="Perturb", layout="wide")
    pages = [
        st.Page("pages/data.py", title="Data", default=True),
        st.Page("pages/robustness.py", title="Robustness"),
        st.Page("pages/network.py", title="Network"),
        st.Page("pages/stability.py", title="Stability"),
        st.Page("pages/report.py", title="Report"),
    ]
    page = st.navigation(pages, position="top")
    # Imported late, so that the server answers the browser while pandas is still loading.
    warm_up.wait_for_pages()
    from pages.common.frame import around_page

    with around_page():
        page.run()


# As an App, a deep link goes through the router even on a fresh server.
app = st.App(main, lifespan=server.lifespan, on_script_error=text.show_input_error)
