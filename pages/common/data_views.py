"""The table as the Data page shows it: the target's chart, the first rows and the list of columns."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from pages.common import data_actions as actions
from pages.common.show import download_csv
from perturb_core.figures import theme
from perturb_core.tables import KINDS, ROLES, Dataset

PREVIEW_ROWS = 100
_CHART_HEIGHT = 275
_ROW_HEIGHT = 30
_HEADER_HEIGHT = 35


def target_chart(data: Dataset) -> go.Figure:
    target = data.roles.target
    if target is None:
        return theme.empty("Choose a target to see its values.", height=_CHART_HEIGHT)
    summary = data.table.summaries[target]
    if not summary.counts:
        return theme.empty("The target has no values to chart.", height=_CHART_HEIGHT)
    labelled = summary.kind == "category"
    partial = sum(summary.counts) + summary.missing < len(data.frame)
    bars = go.Bar(
        x=[theme.label(bar) for bar in summary.bars] if labelled else summary.bars,
        y=summary.counts,
        marker_color=theme.BLUE,
        hovertemplate="%{x}: %{y:,} rows<extra></extra>",
    )
    short = [theme.label(bar if len(str(bar)) <= 18 else f"{bar[:17]}…") for bar in summary.bars if labelled]
    return theme.figure(
        bars,
        title="The target's commonest labels" if partial else "How the target is spread",
        x=theme.label(target),
        y="Rows",
        height=_CHART_HEIGHT,
        bargap=0.35 if labelled else 0.08,
        margin_t=34,
        xaxis={"type": "category", "tickvals": bars.x, "ticktext": short}
        if labelled
        else {"hoverformat": ""},
    )


def preview(data: Dataset) -> None:
    head = data.frame.head(PREVIEW_ROWS)
    # A categorical would send all its labels to the browser, and be drawn as chips.
    head = head.astype({name: "str" for name, dtype in head.dtypes.items() if dtype == "category"})
    days = {
        name: st.column_config.DatetimeColumn(format="YYYY-MM-DD")
        for name, series in head.select_dtypes("datetime").items()
        if (series.dropna().dt.normalize() == series.dropna()).all()
    }
    with st.container(gap="xxsmall", key="table-data"):
        st.dataframe(
            head,
            hide_index=True,
            height=_height(min(len(head), 6)),
            row_height=_ROW_HEIGHT,
            column_config=days,
            placeholder="",
        )
        download_csv(data.frame, "data")


def column_editor(data: Dataset) -> None:
    summaries = data.table.summaries
    columns = pd.DataFrame(
        {
            "Column": list(summaries),
            "Kind": [summary.kind for summary in summaries.values()],
            "Role": [data.role(name) for name in summaries],
            "Why left out": [data.left_out.get(name, "") for name in summaries],
            "Missing": [100 * summary.missing / len(data.frame) for summary in summaries.values()],
            "Spread": [summary.counts + [0] * (10 - len(summary.counts)) for summary in summaries.values()],
            "Values": [summary.description for summary in summaries.values()],
        }
    )
    config, key = st.column_config, actions.editor_key()
    with st.container(gap="xxsmall", key="table-columns"):
        st.data_editor(
            columns,
            hide_index=True,
            height=_height(min(len(columns), 20)),
            row_height=_ROW_HEIGHT,
            disabled=columns.columns.difference(["Kind", "Role"]),
            column_config={
                "Column": config.TextColumn(width=190),
                "Why left out": config.TextColumn(width=125),
                "Values": config.TextColumn(width=330),
                "Kind": config.SelectboxColumn(
                    options=KINDS,
                    required=True,
                    width=110,
                    help="Numbers are shifted by noise and binned. Categories are swapped for other labels. "
                    "Make codes such as 1, 2, 3 for regions a category.",
                ),
                "Role": config.SelectboxColumn(
                    options=ROLES,
                    required=True,
                    width=110,
                    help="Features are the model's inputs and the network's variables. "
                    "A column that is left out is used by neither.",
                ),
                "Missing": config.NumberColumn(
                    format="%.3g%%", width=80, help="The share of rows without a value."
                ),
                "Spread": config.BarChartColumn(
                    y_min=0,
                    color=theme.BLUE,
                    width=150,
                    help="Rows from the lowest value to the highest, or by label.",
                ),
            },
            key=key,
            on_change=actions.edit_columns,
            args=(key,),
        )
        download_csv(columns.drop(columns="Spread").rename(columns={"Missing": "Missing (%)"}), "columns")


def _height(rows: int) -> int:
    return _HEADER_HEIGHT + _ROW_HEIGHT * rows
