"""The Stability page."""

import streamlit as st

from pages.common import state
from pages.common.frame import heading, technical
from pages.common.stability_arcs import show_arcs
from pages.common.stability_coefficients import show_coefficients
from pages.common.stability_controls import stability_controls

heading("Stability", "Which relationships hold? Those that come back whenever the data is drawn again.")
with st.container(horizontal=True, vertical_alignment="center"):
    controls, status = technical("stability", horizontal=True, width="content"), st.container()
with controls:
    settings = stability_controls()
arcs, coefficients = st.tabs(
    ["Relationships", "Coefficient analysis"], key=state.keep("stability-tab")["key"], on_change="rerun"
)
if coefficients.open:
    with coefficients:
        show_coefficients(settings, status)
else:
    with arcs:
        show_arcs(settings, status)
