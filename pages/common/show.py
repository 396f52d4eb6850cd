"""Charts and tables, drawn the same way on every page."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from perturb_core.figures.theme import CHART_CONFIG
from perturb_core.tables.spreadsheet import to_csv


def chart(figure: go.Figure, name: str, **layout: Any) -> None:
    """`name` must be unique on the page. Browser tests find the chart by it."""
    st.plotly_chart(figure, key=f"chart-{name}", config=CHART_CONFIG, **layout)


def table(frame: pd.DataFrame, name: str, *, rows: int | None = None, **options: Any) -> None:
    """A table without its index, and a button that downloads it whole as `name`.csv.

    `rows` limits what is shown, and `options` go to `st.dataframe`.
    """
    with st.container(gap="xxsmall", key=f"table-{name}"):
        st.dataframe(frame if rows is None else frame.head(rows), **{"hide_index": True, **options})
        download_csv(frame, name)


def download_csv(frame: pd.DataFrame, name: str, label: str = "Download CSV") -> None:
    st.download_button(
        label,
        lambda: to_csv(frame),
        file_name=f"{name}.csv",
        mime="text/csv",
        key=f"download-{name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
