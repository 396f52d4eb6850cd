"""A page's long calculation: when it starts, its progress bar and stop button, and its stale mark."""

import threading
import time
from collections.abc import Callable
from typing import Any, Literal

import streamlit as st

from pages.common import state, warm_up
from pages.common.state import Job, Outcome
from pages.common.text import literal
from pages.common.worker import QUICK_SECONDS, Work, Worker
from perturb_core.progress import OnProgress

# A table with more cells than this waits for the button and for its turn.
LARGE_TABLE_CELLS = 2_000_000
# A job that ends within this time is drawn in one pass, with no progress bar.
PATIENCE_SECONDS = 0.7
POLL_SECONDS = 0.3

Start = Literal["quick", "always", "button"]


def run_job(
    name: str,
    settings: Any,
    work: Work,
    *,
    button: str = "Run",
    start: Start = "quick",
    kernels: bool = False,
    live: Callable[[Any], None] | None = None,
    findings: Callable[[Any], Any] | None = None,
    quiet: bool = False,
    wait: bool = True,
) -> Job:
    """Keep the job `name` in step with `settings`, and draw its button, progress and messages here.

    work:     `work(progress, stop)` runs on another thread, so it must not call Streamlit.
    settings: everything but the table that the result depends on, compared with `==`.
    start:    "quick" starts by itself the first time, and again on a change if the last run was quick.
              "always" restarts on every change, and "button" never does.
    kernels:  the work needs the compiled network kernels.
    live:     draws `Progress.partial` under the progress bar while the work runs.
    findings: picks from the result what the Report page gets ("robustness", "network", "stability").
    quiet:    draws no button once there is a current result.
    wait:     waits a moment for quick work, to draw it in one pass. A slider in a fragment would wait too.

    The job's `.outcome` is the last finished one, if any. It may be `.stale`, so draw it with its own
    `.settings`. After a saved run is loaded, it has `.findings` but no `.result`.
    """
    job = state.job(name)
    job.wanted = settings
    collect(job)

    def begin() -> None:
        def with_findings(progress: OnProgress, stop: threading.Event) -> Outcome:
            result = work(progress, stop)
            return Outcome(settings, result, findings(result) if findings else None, stop.is_set())

        if job.worker:
            job.worker.stop.set()
        job.tried, job.error = settings, None
        job.worker = Worker(with_findings, settings, warm_up.needed(kernels), heavy=is_large())

    if job.tried != settings and _starts_by_itself(job, start):
        begin()
        if wait:
            _wait_briefly(job)
    if job.worker:
        _show_progress(name, job, button, live, begin)
    elif not (quiet and job.outcome and not job.stale):
        _show_status(name, job, button, begin)
    return job


def watch_job(name: str) -> bool:
    """Draw the progress of a job that is running already, perhaps from another page. Says if it is."""
    job = state.job(name)
    collect(job)
    if job.worker:
        _show_progress(name, job)
    return job.worker is not None


def collect(job: Job) -> None:
    """Take over what the job's worker ended with, if it has ended."""
    worker = job.worker
    if worker is None or not worker.done.is_set():
        return
    job.worker, job.error = None, worker.error
    if worker.result is not None:
        job.outcome = worker.result
        job.seconds = worker.seconds if not worker.stop.is_set() else float("inf")


def is_large() -> bool:
    return state.dataset().frame.size > LARGE_TABLE_CELLS


def _starts_by_itself(job: Job, start: Start) -> bool:
    if start != "quick":
        return start == "always"
    if job.worker and job.worker.seconds > QUICK_SECONDS:
        return False
    return not is_large() if job.seconds is None else job.seconds <= QUICK_SECONDS


def _wait_briefly(job: Job) -> None:
    worker = job.worker
    deadline = time.monotonic() + PATIENCE_SECONDS
    while worker and worker.ready.is_set() and not worker.done.wait(0.05) and time.monotonic() < deadline:
        state.workspace()  # Reading the session lets Streamlit end this run when a control has moved again.
    collect(job)


def _show_progress(
    name: str,
    job: Job,
    button: str = "",
    live: Callable[[Any], None] | None = None,
    begin: Callable[[], None] | None = None,
) -> None:
    @st.fragment(run_every=POLL_SECONDS)
    def follow() -> None:
        worker = job.worker
        if worker is None or worker.done.is_set():
            st.rerun()
        progress = worker.progress
        with st.container(horizontal=True, vertical_alignment="center", key=f"running-{name}"):
            st.progress(min(max(progress.fraction, 0.0), 1.0), _activity(worker))
            if begin and worker.settings != job.wanted:
                st.button(
                    button, key=f"restart-{name}", on_click=begin, help="Start again with the new settings."
                )
            st.button(
                "Stop", key=f"stop-{name}", on_click=worker.stop.set, help="Keeps the best result so far."
            )
        if live and progress.partial is not None:
            live(progress.partial)

    follow()


def _activity(worker: Worker) -> str:
    if worker.stop.is_set():
        return "Stopping"
    if not worker.ready.is_set():
        return warm_up.explanation(worker.ready)
    if worker.queued:
        return "Waiting for its turn: another job is using the processor"
    return literal(worker.progress.message)


def _show_status(name: str, job: Job, button: str, begin: Callable[[], None]) -> None:
    outcome = job.outcome
    failed = job.error is not None and job.tried == job.wanted
    with st.container(horizontal=True, vertical_alignment="center"):
        current = outcome is not None and not job.stale and not outcome.stopped
        st.button(
            button,
            key=f"run-{name}",
            type="secondary" if current else "primary",
            on_click=begin,
            help="Quick work reruns by itself when a setting changes. Longer work waits for this button.",
        )
        if job.stale:
            st.warning("Stale: the settings have changed since this result was computed.")
        elif outcome and outcome.stopped:
            st.caption("Stopped early. This is the best result so far.")
        elif outcome and outcome.result is None:
            st.caption("From a saved run. Run it again to explore further.")
    if failed:
        st.error(literal(job.error))
