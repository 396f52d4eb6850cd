"""The Robustness page."""

import streamlit as st

from pages.common import robustness_preview as preview
from pages.common.frame import heading, plain_errors
from pages.common.robustness_answer import run_and_show
from pages.common.robustness_controls import controls
from pages.common.robustness_tabs import show_tabs

preview.reset()
heading("Robustness", "Do the model's predictions hold when its inputs are a little off?")
left, right = st.columns([1, 3.4], gap="medium")
with right, plain_errors():
    with left:
        source, settings = controls()
    run_and_show(source, settings)
with right:
    show_tabs()
