"""The Data page."""

import streamlit as st

from pages.common import state
from pages.common.frame import heading
from pages.common.show import table
from perturb_core.tables import Dataset, Origin, read_table


def take_upload() -> None:
    if file := st.session_state.upload:
        read = Dataset(
            file.name, read_table(file.getvalue()), origin=Origin("upload", file.name), source=file.getvalue()
        )
        state.set_dataset(read.with_default_target())


heading("Data", "Upload a table, and see how robust its models and relationships are.")
st.file_uploader("Upload a table", key="upload", on_change=take_upload)
table(state.dataset().frame, "data", rows=100)
