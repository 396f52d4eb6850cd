"""The Network page's first screen: the sliders, their ranges, the run, its curves and its drift."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from pages.common import state
from pages.common.frame import presenting, technical
from pages.common.jobs import POLL_SECONDS, run_job, watch_job
from pages.common.network_controls import search_controls
from pages.common.network_ranges import show_ranges
from pages.common.show import chart
from pages.common.text import literal
from pages.common.worker import Worker
from perturb_core.errors import InputError
from perturb_core.figures.network_curves import CURVES_TITLE, curves_figure
from perturb_core.figures.theme import empty
from perturb_core.report.network import NetworkFindings, NetworkSettings, run_network
from perturb_core.report.network_summary import DRIFT_TITLE, networks_drift, score_curves
from perturb_core.sampling import Coefficient, Schedule

HEIGHT = 300
_GUIDE = """
Each iteration gives every row a random weight, and learns the network again. The noise fades as the run
goes on.

**The curves** score each network on the original data. Anything under the dashed line beats the plain
learner.

**The histogram** shows how much the predictions depend on which network was found. Narrow is good.
"""


def show_tuning() -> None:
    opening, job, dataset = state.opening("network", NetworkSettings()), state.job("network"), state.dataset()
    sliders, charts = st.columns([1, 3.6], gap="medium")
    with charts, st.container(gap="xsmall"):
        schedule, coefficient = show_ranges(sliders.container(gap="xxsmall"), opening.schedule)
        with st.container(horizontal=True, vertical_alignment="center"):
            options, status = technical("search", horizontal=True, width="content"), st.container()
        curves, drift = st.columns([6, 5])
    if presenting():
        sliders.markdown(_GUIDE)
    with status:
        try:
            with options:
                settings = _settings(opening, schedule, coefficient)
        except InputError as error:
            job.wanted = None
            watch_job("network")
            st.error(literal(error) + " The result below is stale." * job.stale)
        else:
            run_job(
                "network",
                settings,
                lambda progress, stop: run_network(dataset, settings, progress=progress, stop=stop),
                kernels=True,
                wait=False,
                findings=lambda result: result.findings,
            )
    findings = job.outcome.findings if job.outcome else None
    with curves:
        st.fragment(_show_curves, run_every=POLL_SECONDS if job.worker else None)(job.worker, findings)
    with drift:
        chart(_drift_figure(findings), "network-drift")


def _settings(
    opening: NetworkSettings, schedule: Schedule | InputError, coefficient: Coefficient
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

    search, binning = search_controls("network", opening.search, opening.binning, more)
    if isinstance(schedule, InputError):
        raise schedule
    return NetworkSettings(search, binning, schedule, coefficient, **own)


def _show_curves(worker: Worker | None, findings: NetworkFindings | None) -> None:
    """Of the run that is under way, once it has a baseline, or else of the last one."""
    if worker is None or (run := worker.progress.partial) is None:
        chart(_curves_figure(findings), "curves")
        return
    iterations, refine = worker.settings.schedule.iterations, worker.settings.refine
    chart(
        curves_figure(run.history, run.baseline.score, run.baseline.unit, iterations, refine, HEIGHT),
        "curves",
    )


@st.cache_resource(max_entries=1, scope="session", show_spinner=False, hash_funcs={NetworkFindings: hash})
def _curves_figure(findings: NetworkFindings | None) -> go.Figure:
    if findings is None:
        return empty("Drawn as the network is learned", title=CURVES_TITLE, height=HEIGHT)
    return score_curves(findings, HEIGHT)


@st.cache_resource(max_entries=1, scope="session", show_spinner=False, hash_funcs={NetworkFindings: hash})
def _drift_figure(findings: NetworkFindings | None) -> go.Figure:
    if findings is None:
        reason = "Drawn when a run ends"
    elif findings.drift is not None:
        return networks_drift(findings, HEIGHT)
    elif findings.target is None:
        reason = "Choose a target on the Data page to see this"
    else:
        reason = "The target does not vary" if findings.steps else "No iteration was finished"
    return empty(reason, title=DRIFT_TITLE, height=HEIGHT)
