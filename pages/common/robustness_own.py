"""The analyst's own model: the joblib file named at launch, or predictions that were made elsewhere."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from pages.common import state
from pages.common.frame import technical
from pages.common.internals import take_bytes
from pages.common.text import literal
from perturb_core.drift import ScoredElsewhere, load_model
from perturb_core.drift.elsewhere import KEY, check_export
from perturb_core.report.robustness import RobustnessSettings
from perturb_core.report.robustness_models import OWN
from perturb_core.report.robustness_studies import rows_to_score
from perturb_core.tables import read_table
from perturb_core.tables.spreadsheet import to_csv

JOB = "robustness"
FILE, ELSEWHERE = "file", "elsewhere"
_SCORES, _UPLOADS = "robustness-scores", "robustness-uploads"

# The path comes from whoever started the server, never from a browser.
_load_once = cache(load_model)


def own_sources() -> dict[str, str]:
    path = os.environ.get("PERTURB_MODEL")
    return ({FILE: f"Your own: {Path(path).name}"} if path else {}) | {
        ELSEWHERE: "Your own, scored elsewhere"
    }


def forget_own_result() -> None:
    """The settings cannot tell one model of the analyst's from another, so its result must not outlive it."""
    wanted = state.job(JOB).wanted
    if wanted is not None and wanted.model == OWN:
        forget_result()


def forget_result() -> None:
    if (job := state.workspace().jobs.pop(JOB, None)) and job.worker:
        job.worker.stop.set()


def own_model(source: str, settings: RobustnessSettings) -> Callable[[], Any] | None:
    """What gives the model on the job's thread. For scoring elsewhere, this draws the steps."""
    if source == FILE:
        return lambda: _load_once(os.environ["PERTURB_MODEL"])
    if source != ELSEWHERE:
        return None
    table, name, scores = st.session_state.get(_SCORES, (None, None, None))
    current = table == state.dataset().key
    with technical("robustness-elsewhere"), st.container(border=True):
        _steps(settings, name if current else None)
    return (lambda: ScoredElsewhere(read_table(scores).frame)) if current else None


def _steps(settings: RobustnessSettings, uploaded: str | None) -> None:
    data = state.dataset()
    rows = check_export((len(data.frame), len(data.features)), settings.swept_noise, settings.repeats)

    # Each upload is taken over, and a fresh uploader replaces the one that held it.
    uploads = st.session_state.get(_UPLOADS, 0)
    key = f"{_UPLOADS}-{uploads}"

    def keep_upload() -> None:
        if file := st.session_state[key]:
            st.session_state[_SCORES] = data.key, file.name, take_bytes(file)
            st.session_state[_UPLOADS] = uploads + 1
            forget_own_result()

    first, second, third = st.columns([1, 1.2, 1.3], gap="medium")
    first.markdown("**1. Download the rows**")
    first.download_button(
        f"{rows:,}+ rows to score",
        lambda: to_csv(rows_to_score(data, settings)),
        file_name="rows-to-score.csv",
        mime="text/csv",
        on_click="ignore",
        icon=":material/download:",
        help="Your table's rows as they are, and perturbed with the present settings. Some further rows try "
        "out changes that the noise seldom makes.",
    )
    second.markdown("**2. Score them** in SAS, R or any other system")
    second.caption(
        f"Keep `{KEY}`, and add the prediction or each class's probability. Leave the noise as it is."
    )
    third.file_uploader(
        "**3. Upload the predictions**",
        type=["csv", "tsv", "txt", "xlsx", "parquet"],
        key=key,
        on_change=keep_upload,
        help="A table, in any order of rows. It is only read, never run.",
    )
    if uploaded:
        third.caption(f"Using {literal(uploaded)}")
