"""When σ moves on a quick test, the verdict and the histogram are redrawn ahead of the rest of the page."""

import time
from contextlib import suppress
from dataclasses import replace

import streamlit as st

from pages.common import state
from pages.common.robustness_own import JOB
from perturb_core.errors import InputError
from perturb_core.report.robustness import RobustnessFindings, run_robustness
from perturb_core.report.robustness_models import OWN

FRAGMENT = "robustness-answer"
SLIDER = "robustness-sigma"
_QUICK_SECONDS = 0.4
# The browser paints nothing until it has laid out all that it was sent.
_HEAD_START_SECONDS = 0.25
_POSSIBLE, _FINDINGS = "robustness-preview-possible", "robustness-preview"


def reset() -> None:
    """At the start of a full run, which may not draw the fragment."""
    st.session_state[_POSSIBLE] = False
    take()


def allow(job: state.Job) -> None:
    """Call once the job's result has been drawn in `FRAGMENT`."""
    run = job.outcome and job.outcome.result
    quick = job.seconds is not None and job.seconds < _QUICK_SECONDS
    st.session_state[_POSSIBLE] = bool(run and quick and not job.stale and job.wanted.model != OWN)


def on_release() -> None:
    """The slider's callback. It tests the new level alone, and reruns only the fragment."""
    outcome = state.job(JOB).outcome
    if not (st.session_state.get(_POSSIBLE) and outcome):
        return
    noise = replace(outcome.settings.noise, sigma=st.session_state[state.keep(SLIDER)["key"]])
    settings = replace(outcome.settings, noise=noise, sweep=None)
    # The full run will meet the same fault, and show it.
    with suppress(InputError):
        new = run_robustness(state.dataset(), settings, diagnose=False, previous=outcome.result).findings
        old = outcome.findings
        levels = (*new.levels, *old.levels[1:])
        st.session_state[_FINDINGS] = replace(new, levels=levels, breaking_point=old.breaking_point)
        st.rerun(FRAGMENT)


def take() -> RobustnessFindings | None:
    return st.session_state.pop(_FINDINGS, None)


def go_on_to_the_page() -> None:
    time.sleep(_HEAD_START_SECONDS)
    st.rerun()
