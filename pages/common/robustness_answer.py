"""The top of the Robustness page: the verdict, the headline measures and the two main charts."""

import threading
from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.common import robustness_preview as preview
from pages.common import state
from pages.common.frame import technical
from pages.common.jobs import PATIENCE_SECONDS, POLL_SECONDS, collect, is_large, run_job
from pages.common.robustness_own import JOB, forget_result, own_model
from pages.common.show import chart
from pages.common.text import literal
from perturb_core.drift import Drift
from perturb_core.drift.wording import number, percent
from perturb_core.progress import OnProgress
from perturb_core.report.robustness import (
    RobustnessFindings,
    RobustnessRun,
    RobustnessSettings,
    run_robustness,
)
from perturb_core.report.robustness_figures import histogram_figure, sweep_figure
from perturb_core.report.robustness_models import NETWORK, OWN
from perturb_core.tables.wording import counted

CHART_HEIGHT = 280
_STALE = "stale: for the earlier settings"
_VERDICTS = {
    "pass": (st.success, ":material/check_circle:", "The predictions hold"),
    "fail": (st.error, ":material/cancel:", "The predictions do not hold"),
    "inconclusive": (st.warning, ":material/help:", "This test cannot tell"),
}
_BREAKING = {
    "at": "the limit is crossed here",
    "below": "broken at every level",
    "above": "holds at every level",
}


def run_and_show(source: str, settings: RobustnessSettings) -> None:
    data, earlier = state.dataset(), state.job(JOB).outcome
    previous = earlier.result if earlier else None
    make_model = own_model(source, settings)
    if settings.model == OWN and make_model is None and (earlier is None or earlier.settings != settings):
        forget_result()
        return

    def work(progress: OnProgress, stop: threading.Event) -> RobustnessRun:
        model = make_model() if make_model else None
        return run_robustness(
            data, settings, model=model, progress=progress, stop=stop, diagnose=False, previous=previous
        )

    # A first answer comes quickly, however long the sweep then takes. Only a large table waits for the
    # button, which therefore stands above its answer.
    large = is_large()
    first, second = st.container(), st.container()
    status, answer = (first, second) if large else (second, first)
    with status:
        job = run_job(
            JOB,
            settings,
            work,
            start="quick" if large else "always",
            kernels=settings.model == NETWORK,
            quiet=not large and is_complete(JOB),
            findings=lambda run: run.findings,
            wait=_ends_soon(settings),
        )
    with answer:
        if job.worker:
            _follow(job)
        elif job.outcome and not (job.error and job.tried == settings):
            _show_or_preview(job.outcome.findings, _STALE if job.stale else None)
            preview.allow(job)


def _ends_soon(settings: RobustnessSettings) -> bool:
    """Waiting for a slow model's whole sweep would only hold back its first answer."""
    job = state.job(JOB)
    if job.outcome and job.seconds is not None and job.outcome.settings.model == settings.model:
        return job.seconds < PATIENCE_SECONDS
    return settings.model in ("linear", "ridge", "tree")


@st.fragment(key=preview.FRAGMENT)
def _show_or_preview(findings: RobustnessFindings, caveat: str | None) -> None:
    ahead = preview.take()
    _show(ahead or findings, caveat, is_preview=ahead is not None)


def is_complete(name: str) -> bool:
    """Whether the job's button could add nothing, as it can to a stopped result or to a saved one."""
    job = state.job(name)
    collect(job)
    return job.outcome is None or not (job.outcome.stopped or job.outcome.result is None)


@st.fragment(run_every=POLL_SECONDS)
def _follow(job: state.Job) -> None:
    worker = job.worker
    if worker and worker.progress.partial is not None:
        caveat = "first answer, sharpening" if worker.settings == job.wanted else _STALE
        _show(worker.progress.partial.findings, caveat)
    elif job.outcome:
        _show(job.outcome.findings, _STALE)


def _show(findings: RobustnessFindings, caveat: str | None, is_preview: bool = False) -> None:
    box, icon, title = _VERDICTS[findings.verdict]
    word, _, rest = findings.sentence.partition(":")
    box(f"**{word}:** {literal(rest)}", icon=icon, title=f"{title} ({caveat})" if caveat else title)
    drift = findings.levels[0].drift
    *measures, breaking = st.columns(4)
    show_measures(drift, measures)
    point = findings.breaking_point if len(findings.levels) > 1 else None
    breaking.metric(
        "Breaking point",
        literal(point.text) if point else "–",
        help="The noise at which the limit is crossed, read off the sweep.",
        delta_description=_BREAKING[point.side] if point else "waits for a sweep",
    )
    left, right = st.columns(2, gap="medium")
    with left:
        # Plotly lays a chart out again for each margin that it has to measure.
        axis = {"automargin": False, "title": {"standoff": 11}}
        margin = {"l": 64, "b": 48, "autoexpand": False}
        histogram = histogram_figure(findings, CHART_HEIGHT).update_layout(
            xaxis=axis, yaxis=axis, margin=margin
        )
        chart(histogram, "drift-histogram")
    if is_preview:
        preview.go_on_to_the_page()
    with right:
        chart(sweep_figure(findings, CHART_HEIGHT), "drift-sweep")
    with st.container(gap=None):
        st.caption(literal(findings.model))
        with technical("robustness-further"):
            show_further_measures(drift)
            if findings.notes:
                with st.expander(f"{counted(len(findings.notes), 'note')} on this test"):
                    st.markdown("\n".join(f"- {literal(note)}" for note in findings.notes))


def show_measures(drift: Drift, places: Sequence[DeltaGenerator]) -> None:
    """Three metrics, one in each of `places`."""
    classifies = drift.task == "classification"
    relative = drift.relative_move
    places[0].metric(
        "Typical move",
        number(drift.rms),
        help="The root mean square of the change in the prediction, or for a classifier in its probability.",
        delta_description="in probability"
        if classifies
        else ""
        if relative is None
        else f"{percent(relative)} of the spread",
    )
    if drift.flip_rate is not None and drift.worst_flips:
        places[1].metric(
            "Rows that flip",
            percent(drift.flip_rate),
            help="The share of rows whose class, or side of the cut-off, changes.",
            delta_description=f"{percent(drift.worst_flips.value)} in the worst class",
        )
    else:
        places[1].metric(
            "19 in 20 move less than",
            number(drift.p95_move),
            help="The 95th percentile of the moves' sizes.",
            delta_description="the rest make big jumps"
            if drift.p95_move < drift.rms
            else "the 95th percentile",
        )
    if accuracy := drift.accuracy:
        original, perturbed, constant = (
            f"{1 - error:.1%}" if classifies else number(error)
            for error in (accuracy.original, accuracy.perturbed, accuracy.constant)
        )
        places[2].metric(
            "Accuracy" if classifies else "Typical error",
            perturbed,
            help="Against the true values, after the perturbation. Guessing means always giving the "
            "average, or the commonest class.",
            delta_description=f"was {original}; guessing: {constant}",
        )
    else:
        places[2].metric(
            "Accuracy", "–", help="Choose a target on the Data page.", delta_description="needs labels"
        )


def show_further_measures(drift: Drift) -> None:
    change = "undefined" if drift.percentage_change is None else f"{number(drift.percentage_change)}%"
    zeros = f" (without {drift.zero_predictions:,} predictions of 0)" if drift.zero_predictions else ""
    st.caption(
        f"Mean squared change (MSE) {number(drift.mse)} · mean percentage change {change}{zeros} · "
        f"ArPPV {number(drift.arppv)} · {percent(drift.beyond.value)} move by more than "
        f"{number(drift.tolerance)}"
    )
