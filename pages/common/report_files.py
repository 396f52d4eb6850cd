"""The Report page's files: the report and the saved run going out, and a saved run coming in."""

from collections.abc import Callable
from pathlib import PurePath

import pandas as pd
import streamlit as st

from pages.common import state
from pages.common.frame import technical
from pages.common.internals import take_bytes
from pages.common.text import literal
from perturb_core.errors import InputError
from perturb_core.report.document import report_html
from perturb_core.report.record import RunRecord
from perturb_core.report.saved import MAX_RUN_BYTES, run_from_json, run_to_json
from perturb_core.tables.wording import quoted


def file_buttons(run: RunRecord, worst_rows: Callable[[], pd.DataFrame] | None) -> None:
    stem = "".join(sign if sign.isalnum() else "-" for sign in PurePath(run.data.name).stem[:60]).strip("-")
    download = st.container(width="content")
    with technical("report-files", horizontal=True, vertical_alignment="center", width="content"):
        st.download_button(
            "Save run",
            lambda: run_to_json(run),
            f"{stem}-run.json",
            "application/json",
            help="The settings, the results and the data's digest, but not the data. Load it here later, or "
            "check it with `perturb replay`.",
            on_click="ignore",
            disabled=not run.parts,
        )
        with st.popover("Load a run", help="Restores a saved run's settings and results on every page."):
            _uploader("Saved run", "A file from Save run or from `--save`.", _load_run, MAX_RUN_BYTES)
        include_rows = st.checkbox(
            "Include raw rows",
            help="Adds the ten rows whose predictions move most to the downloaded report. Without this, it "
            "holds no row of your data. A loaded run has none to add.",
            disabled=worst_rows is None,
            **state.keep("report-rows", per_table=True),
        )
    download.download_button(
        "Download report",
        lambda: report_html(run, worst_rows() if worst_rows and include_rows else None),
        f"{stem}-report.html",
        "text/html",
        help="One HTML file with the findings, charts, method and settings. It opens offline.",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
        disabled=not run.parts,
    )


def ask_for_table(run: RunRecord) -> None:
    def forget() -> None:
        state.workspace().awaiting_table = None

    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"These are the findings of a saved run. Upload its table, {literal(quoted(run.data.name))}, to "
            "restore it on the other pages too.",
            width="stretch",
        )
        help = "The very file that the run was made on: its digest is checked."
        _uploader("The run's table", help, lambda content: state.restore(run, content))
        st.button("Close this run", on_click=forget, help="Back to your own table and results.")


def show_upload_fault() -> None:
    if fault := st.session_state.pop("report-fault", None):
        st.error(literal(fault))


def _uploader(label: str, help: str, take: Callable[[bytes], None], limit: int | None = None) -> None:
    """It empties itself, so that the same file can be given again."""
    key = f"report-upload-{label}-{st.session_state.setdefault('report-uploads', 0)}"

    def on_change() -> None:
        if file := st.session_state[key]:
            st.session_state["report-uploads"] += 1
            try:
                take(take_bytes(file))
            except InputError as error:
                st.session_state["report-fault"] = str(error)

    st.file_uploader(label, key=key, help=help, on_change=on_change, max_upload_size=limit and limit // 10**6)


def _load_run(content: bytes) -> None:
    run, current = run_from_json(content), state.dataset()
    if run.data.digest == current.table.digest and current.source is not None:
        state.restore(run, current.source)
        return
    state.workspace().awaiting_table = run
    if run.data.origin.kind == "example":
        state.restore(run, None)
