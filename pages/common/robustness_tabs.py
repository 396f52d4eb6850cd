"""The Robustness page's tabs. Only the open one is computed."""

import math
from collections.abc import Callable

import pandas as pd
import streamlit as st

from pages.common import state
from pages.common.frame import plain_errors, presenting
from pages.common.robustness_answer import CHART_HEIGHT
from pages.common.robustness_columns import column_editor
from pages.common.robustness_own import JOB
from pages.common.robustness_studies import show_comparison, show_published_draw, show_training_drift, study
from pages.common.show import chart, table
from pages.common.state import Outcome
from pages.common.text import literal
from perturb_core.drift.wording import number
from perturb_core.figures.drift import before_and_after
from perturb_core.figures.drift_studies import accuracy_sweep, feature_sweep
from perturb_core.report.robustness import RobustnessFindings
from perturb_core.report.robustness_figures import features_figure
from perturb_core.report.robustness_studies import is_textbook

_COLUMNS = "Noise by column"
_MEASURES = (
    ("sigma", "Noise σ", "%g", "The level of noise."),
    ("rms", "Typical move", None, "The root mean square of the changes."),
    ("relative_move", "Of the spread", "percent", "The typical move, as a share of the predictions' SD."),
    ("flip_rate", "Flips", "percent", "Rows whose class, or side of the cut-off, changes."),
    ("worst_flip_rate", "In worst class", "percent", "Flips in the class where they are commonest."),
    ("perturbed_error", "Error", None, "The typical error, or the share of rows in the wrong class."),
    ("p95_move", "95th percentile", None, "19 in 20 predictions move less than this."),
    ("beyond_tolerance", "Beyond tolerance", "percent", "Rows that move by more than the tolerance."),
    ("percentage_change", "% change", "%.3g", "The mean change, as a percentage of the prediction."),
    ("mse", "MSE", None, "The mean of the squared changes."),
    ("arppv", "ArPPV", None, "Each row's own typical move, averaged over the rows."),
)


def show_tabs() -> None:
    job = state.job(JOB)
    outcome = None if job.error and job.tried == job.wanted else job.outcome
    views: dict[str, Callable[[Outcome], None]] = {}
    if outcome and outcome.result and is_textbook(state.dataset(), outcome.result.subject):
        views["The published draw"] = show_published_draw
    views |= {"Before and after": _before_and_after, "Where it breaks": _where_it_breaks}
    views |= {"Compare models": show_comparison, "Training drift": show_training_drift}
    if not presenting():
        views |= {_COLUMNS: _cells_changed, "All measures": _all_measures}
    for tab, (title, view) in zip(
        st.tabs(list(views), key="robustness-tab", on_change="rerun"), views.items(), strict=True
    ):
        if not tab.open:
            continue
        with tab, plain_errors():
            if title == _COLUMNS:
                st.markdown("Freeze a column, or give it its own size of noise, bounds or kind.")
                column_editor()
            if outcome is None or job.worker:
                st.caption("This follows once the test has run.")
            else:
                if job.stale:
                    st.caption("For the earlier settings.")
                view(outcome)


def _before_and_after(outcome: Outcome) -> None:
    findings: RobustnessFindings = outcome.findings
    left, right = st.columns(2, gap="medium") if outcome.result else (None, st.container())
    if left:
        before, after = outcome.result.test.sample
        with left:
            figure = before_and_after(before, after, findings.levels[0].drift, findings.target, CHART_HEIGHT)
            chart(figure, "before-and-after")
    with right:
        chart(accuracy_sweep(findings.levels, findings.target, findings.scale, CHART_HEIGHT), "accuracy")


def _where_it_breaks(outcome: Outcome) -> None:
    findings: RobustnessFindings = outcome.findings
    run, worst_rows = outcome.result, None
    if run:
        found = study(
            "diagnosis",
            run,
            lambda progress, stop: (run.diagnosed(progress, stop).findings, run.test.worst_rows()),
            "Diagnose",
            start="always",
        )
        if found is None:
            return
        findings, worst_rows = found
        state.publish(JOB, outcome.settings, findings)
    diagnosis = findings.diagnosis
    if diagnosis is None:
        st.caption("The saved run holds no diagnosis. Run the test again for one.")
        return
    st.markdown(f"**{literal(diagnosis.sentence)}**")
    if diagnosis.features:
        left, right = st.columns([1, 1.15], gap="medium")
        with left:
            chart(features_figure(findings, 340), "features")
        with right:
            chart(
                feature_sweep(diagnosis, findings.levels, findings.criterion, findings.scale, 340),
                "feature-sweep",
            )
        with st.expander("Every feature"):
            st.caption(
                "Changes that are rare, such as another category, count here at their expected rate. So a "
                "feature can show more drift than the draws of the main test happened to give."
            )
            _feature_table(findings, diagnosis.features_table)
    st.subheader("Unstable segments")
    st.markdown(
        "\n".join(f"- {literal(segment.sentence)}" for segment in diagnosis.segments)
        or "No group of rows was confirmed to move clearly more than the rest."
    )
    if worst_rows is not None and len(worst_rows):
        st.subheader("The rows that move most")
        shown = st.column_config.NumberColumn(format=_digits(worst_rows["move"]))
        # The usual four decimals would hide the noise in a column of small numbers.
        small = [name for name, cells in worst_rows.select_dtypes(float).items() if cells.abs().max() < 10]
        config = {str(name): st.column_config.NumberColumn(format="%.6g") for name in small}
        config |= {findings.levels[0].drift.subject: shown, "move": shown}
        table(worst_rows, "worst-rows", placeholder="", height=320, column_config=config)


def _feature_table(findings: RobustnessFindings, features: pd.DataFrame) -> None:
    config = st.column_config
    judged = config.NumberColumn(
        "Drift", help=findings.criterion.title, format="percent" if findings.criterion.is_share else "%.3g"
    )
    table(
        features,
        "features",
        column_order=["feature", "rms", "verdict_measure", "breaking_point"],
        column_config={
            "feature": "Feature",
            "rms": config.NumberColumn("Typical move", format="%.3g"),
            "verdict_measure": judged,
            "breaking_point": config.TextColumn("Breaks at", help="With noise on this feature alone."),
        },
    )


def _cells_changed(outcome: Outcome) -> None:
    findings: RobustnessFindings = outcome.findings
    config = st.column_config
    if findings.changes:
        st.subheader(f"What the noise did at σ = {findings.levels[0].sigma:g}")
        table(
            findings.changes_table.sort_values("cells_changed", ascending=False, kind="stable"),
            "cells-changed",
            placeholder="",
            column_config={
                "column": "Column",
                "kind": "Treated as",
                "cells_changed": config.NumberColumn(
                    "Cells changed", help="Over all repeats.", format="localized"
                ),
                "share_changed": config.NumberColumn("Share of cells", format="percent", step=1e-5),
                "rms_change": config.NumberColumn(
                    "Typical change",
                    help="Root mean square, in the column's units (days for a date).",
                    format="%.3g",
                ),
                "rms_change_in_sd": config.NumberColumn("As a share of its SD", format="percent"),
            },
        )


def _all_measures(outcome: Outcome) -> None:
    findings: RobustnessFindings = outcome.findings
    st.markdown("One row for each noise level. The download adds the 95% intervals.")
    summary = findings.summary.sort_values("sigma")
    columns = [one for one in _MEASURES if one[0] in summary]
    shares = {"perturbed_error": "percent"} if findings.task == "classification" else {}
    shown = {
        name: st.column_config.NumberColumn(
            title, help=help, format=form or shares.get(name) or _digits(summary[name])
        )
        for name, title, form, help in columns
    }
    table(summary, "summary", placeholder="", column_order=list(shown), column_config=shown)
    if findings.linear:
        exact = findings.linear[0]
        st.subheader("Exact figures for a linear model")
        st.markdown(
            f"At σ = {exact.sigma:g}, the formula gives a typical move of **{number(exact.expected_rms)}**. "
            "The same amount of noise in the numeric columns, aimed in the worst direction, would move a "
            f"prediction by **{number(exact.worst_case)}**, and by **{number(exact.worst_case_by_column)}** "
            "if no column may be off by more than its own σ."
        )
    if outcome.result:
        distances = outcome.result.test.distances
        st.subheader("Distances between the distributions")
        st.markdown(
            f"Kolmogorov–Smirnov {number(distances['ks'])} · Wasserstein {number(distances['wasserstein'])} "
            f"· PSI {number(distances['psi'])}"
        )
        st.caption(
            "These cannot carry the verdict: predictions shuffled among the rows would score 0 on all three."
        )


def _digits(values: pd.Series) -> str:
    """A format with as many decimals as the smallest of these values needs to show three digits."""
    smallest = values.abs()[values != 0].min()
    return f"%,.{max(0, 2 - math.floor(math.log10(smallest))) if smallest > 0 else 0}f"
