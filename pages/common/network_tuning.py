"""The Network page's first screen: the sliders, their ranges, the run, its curves and its drift."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.common import state
from pages.common.controls import schedule_sliders
from pages.common.frame import technical
from pages.common.jobs import collect, run_job
from pages.common.network_controls import search_controls
from pages.common.network_sliders import coefficient_sliders
from pages.common.show import chart
from pages.common.text import literal
from perturb_core.errors import InputError
from perturb_core.figures.network_curves import curves_figure
from perturb_core.figures.ranges import coefficient_figure, schedule_figure, weight_factor_figure
from perturb_core.figures.theme import empty
from perturb_core.report.network import NetworkFindings, NetworkSettings, run_network
from perturb_core.report.network_summary import DRIFT_TITLE, networks_drift, score_curves
from perturb_core.sampling import Coefficient, Schedule

if TYPE_CHECKING:
    from perturb_core.network import Run

RANGE_HEIGHT = 200
RESULT_HEIGHT = 300


def show_tuning() -> None:
    """A slider reruns this part alone. The rest of the page is drawn again only for a new result."""
    st.session_state.network_drawn = None
    _tuning()
    st.session_state.network_drawn = id(state.job("network").outcome)


@st.cache_resource(max_entries=12, scope="session", show_spinner=False, hash_funcs={NetworkFindings: hash})
def cached_figure(name: str, _draw: Callable[..., go.Figure], *arguments: Any) -> go.Figure:
    return _draw(*arguments)


@st.fragment
def _tuning() -> None:
    opening = state.opening("network", NetworkSettings())
    job, schedule, fault = state.job("network"), None, None
    sliders, charts = st.columns([1, 3.6], gap="medium")
    with sliders, st.container(gap="xxsmall"):
        try:
            schedule = schedule_sliders("network", opening.schedule)
        except InputError as error:
            fault = error
        with technical("coefficient"):
            coefficient = coefficient_sliders()
    with charts, st.container(gap="xsmall"):
        _show_ranges(schedule, coefficient)
        with st.container(horizontal=True, vertical_alignment="center"):
            options, status = st.container(width="content"), st.container()
        # Of a fixed height, so that the page does not jump between runs.
        results = st.container(height=RESULT_HEIGHT + 10, border=False, gap=None)
        try:
            settings = _settings(options, opening, schedule or opening.schedule, coefficient)
        except InputError as error:
            fault = fault or error
        if fault:
            job.wanted = None
            collect(job)
            status.error(literal(fault) + " The result below is stale." * job.stale)
        else:
            with status:
                _run(settings, results)
        if fault or not job.worker:
            _show_findings(results, job.outcome.findings if job.outcome else None)
    if st.session_state.network_drawn not in (None, id(job.outcome)):
        st.rerun()


def _show_ranges(schedule: Schedule | None, coefficient: Coefficient) -> None:
    ranges = {
        "weight-factor": (weight_factor_figure, schedule),
        "schedule": (schedule_figure, schedule),
        "coefficient": (coefficient_figure, coefficient),
    }
    for column, (name, (draw, setting)) in zip(st.columns(3), ranges.items(), strict=True):
        with column:
            if setting is None:
                chart(empty("The noise settings contradict", height=RANGE_HEIGHT), name)
            else:
                chart(cached_figure(name, draw, setting, RANGE_HEIGHT), name)


def _settings(
    place: DeltaGenerator, opening: NetworkSettings, schedule: Schedule, coefficient: Coefficient
) -> NetworkSettings:
    own: dict[str, Any] = {}

    def more() -> None:
        own["refine"] = st.toggle(
            "Refine",
            opening.refine,
            help="After each iteration, go on searching from its network on the original data. Switch it off "
            "for Data Perturbation as published.",
            **state.keep("network-refine"),
        )
        own["seed"] = st.number_input(
            "Seed",
            0,
            value=opening.seed,
            help="The same seed gives the same result. Try another to see how much is luck.",
            **state.keep("network-seed"),
        )

    with place, technical("search"), st.container(horizontal=True, width="content"):
        search, binning = search_controls("network", opening.search, opening.binning, more)
    return NetworkSettings(search, binning, schedule, coefficient, **own)


def _run(settings: NetworkSettings, results: DeltaGenerator) -> None:
    dataset = state.dataset()
    # The polling fragment may write only to a container that has been written to before.
    results.empty()

    def live(run: "Run") -> None:
        running = worker.settings if (worker := state.job("network").worker) else settings
        baseline, iterations = run.baseline, running.schedule.iterations
        curves = curves_figure(
            run.history, baseline.score, baseline.unit, iterations, running.refine, RESULT_HEIGHT
        )
        _show_pair(results, curves, _no_drift("Drawn when the run ends"))

    run_job(
        "network",
        settings,
        lambda progress, stop: run_network(dataset, settings, progress=progress, stop=stop),
        kernels=True,
        live=live,
        findings=lambda result: result.findings,
    )


def _show_findings(place: DeltaGenerator, findings: NetworkFindings | None) -> None:
    if findings is None:
        _show_pair(place, empty("Press Run to learn the network", height=RESULT_HEIGHT), _no_drift(""))
        return
    if findings.drift is not None:
        drift = cached_figure("drift", networks_drift, findings, RESULT_HEIGHT)
    elif findings.target is None:
        drift = _no_drift("Choose a target on the Data page to see this")
    else:
        drift = _no_drift("The target does not vary" if findings.steps else "No iteration was finished")
    _show_pair(place, cached_figure("curves", score_curves, findings, RESULT_HEIGHT), drift)


def _no_drift(reason: str) -> go.Figure:
    return empty(reason, title=DRIFT_TITLE if reason else "", height=RESULT_HEIGHT)


def _show_pair(place: DeltaGenerator, curves: go.Figure, drift: go.Figure) -> None:
    left, right = place.columns([6, 5])
    with left:
        chart(curves, "curves")
    with right:
        chart(drift, "network-drift")
