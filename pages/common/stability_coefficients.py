"""The Stability page's second tab: the network over a range of α, and the value to use."""

from typing import TYPE_CHECKING, Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.common import state
from pages.common.frame import technical
from pages.common.jobs import run_job
from pages.common.network_sliders import default_coefficient, set_default_coefficient
from pages.common.show import chart, table
from pages.common.stability_controls import COEFFICIENTS
from pages.common.text import literal
from perturb_core import network
from perturb_core.figures.stability_coefficients import appearance_figure, complexity_figure, fit_figure
from perturb_core.report.network import learning_inputs
from perturb_core.report.stability import StabilitySettings
from perturb_core.tables.wording import counted

if TYPE_CHECKING:
    from perturb_core.network import CoefficientAnalysis


def show_coefficients(settings: StabilitySettings, status: DeltaGenerator) -> None:
    dataset = state.dataset()
    answer, control = st.columns(2, gap="medium", vertical_alignment="center")
    headline = answer.container(horizontal=True, vertical_alignment="center")
    with control, technical("coefficient-range"):
        low, high = st.select_slider(
            "Range of α",
            COEFFICIENTS,
            (0.2, 10.0),
            "{:g}".format,
            help="The network is learned at each step between these two. Low values take the longest.",
            **state.keep("stability-range"),
        )
    chosen: dict[str, Any] = {
        "coefficients": [alpha for alpha in COEFFICIENTS if low <= alpha <= high],
        "binning": settings.binning,
        "seed": settings.seed,
    }

    def work(progress: Any, stop: Any) -> "CoefficientAnalysis":
        frame, search, options = learning_inputs(dataset, settings.search)
        return network.coefficient_analysis(frame, search, progress=progress, stop=stop, **chosen, **options)

    with status:
        job = run_job("coefficients", (settings.search, chosen), work, kernels=True)
    if job.outcome is None:
        headline.markdown("The coefficient α sets how strong a relationship must be to earn an arc.")
        return
    analysis: CoefficientAnalysis = job.outcome.result
    headline.markdown(_suggestion(analysis), width="stretch")
    in_use = default_coefficient() == analysis.suggested
    headline.button(
        f"α = {analysis.suggested:g} is in use" if in_use else f"Apply α = {analysis.suggested:g}",
        on_click=set_default_coefficient,
        args=(analysis.suggested,),
        type="primary",
        disabled=in_use or job.stale,
        help="Makes it the default coefficient of the Network page, which this page follows.",
    )
    _show_analysis(analysis)


def _suggestion(analysis: "CoefficientAnalysis") -> str:
    alpha, arcs = analysis.suggested, analysis.arcs
    start = f"**Suggested: α = {alpha:g}, which gives {counted(len(arcs[alpha]), 'arc')}.**"
    if alpha == 1 or 1 not in arcs:
        return f"{start} No other value in the range does clearly better on held-out rows."
    held_out = analysis.table.set_index("coefficient").held_out
    return (
        f"{start} It describes held-out rows better than the usual α = 1 with its "
        f"{counted(len(arcs[1]), 'arc')}, by {held_out[alpha] - held_out[1.0]:.2g} {analysis.unit} a row."
    )


def _show_analysis(analysis: "CoefficientAnalysis") -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        chart(fit_figure(analysis), "coefficient-fit")
        chart(complexity_figure(analysis), "coefficient-complexity")
    with right:
        chart(appearance_figure(analysis), "coefficient-arcs")
    reading = (
        "Held-out rows were kept from the learner, a fifth at a time. Where they fall away from the rows "
        "learned from, the network fits chance. The bars are two standard errors of the gap to the best."
    )
    st.caption(literal(" ".join([reading, *analysis.notes])))
    with technical("coefficient-tables"), st.expander("The figures as tables"):
        left, right = st.columns([3, 2], gap="medium")
        unit = analysis.unit
        with left:
            titles = ["α", "Arcs", f"Complexity ({unit})", f"Fit ({unit} a row)", "Held-out fit", "Its error"]
            table(
                analysis.table, "coefficients", column_config=dict(zip(analysis.table, titles, strict=True))
            )
        with right:
            titles = ["From", "To", "Appears at α"]
            names = dict(zip(analysis.appearances, titles, strict=True))
            table(analysis.appearances, "arc-appearances", column_config=names)
