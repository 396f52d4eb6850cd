"""What the Report page shows: each page's last result, with what is still missing worked out here."""

import threading
from collections.abc import Callable
from typing import Any

import pandas as pd

from pages.common import state
from pages.common.jobs import collect, is_large, run_job, watch_job
from pages.common.robustness_own import FILE, own_model, own_sources
from pages.common.worker import Work
from perturb_core.progress import OnProgress
from perturb_core.report.network import NetworkSettings
from perturb_core.report.record import JOBS, Part, RunRecord, record_run
from perturb_core.report.robustness import RobustnessRun, RobustnessSettings, run_robustness
from perturb_core.report.robustness_models import NETWORK, OWN
from perturb_core.report.stability import StabilitySettings, run_stability
from perturb_core.sampling import Coefficient


def current_run() -> RunRecord:
    parts = {}
    for name in JOBS:
        collect(job := state.job(name))
        if outcome := job.outcome:
            parts[name] = Part(outcome.settings, outcome.findings, outcome.stopped)
    return record_run(state.dataset(), **parts)


def worst_rows() -> Callable[[], pd.DataFrame] | None:
    outcome = state.job("robustness").outcome
    return outcome.result.test.worst_rows if outcome and outcome.result else None


def complete_robustness() -> None:
    """Run the test if its page has not, and then rank the features."""
    job, data = state.job("robustness"), state.dataset()
    if watch_job("robustness"):
        return
    if job.outcome is None:
        served = FILE in own_sources()
        settings = job.wanted or RobustnessSettings(model=OWN if served else "linear")
        make_model = own_model(FILE, settings) if served and settings.model == OWN else None

        def test(progress: OnProgress, stop: threading.Event) -> RobustnessRun:
            model = make_model() if make_model else None
            return run_robustness(data, settings, model=model, progress=progress, stop=stop, diagnose=False)

        _run("robustness", settings, test, lambda run: run.findings, kernels=settings.model == NETWORK)
    if (outcome := job.outcome) and outcome.result and outcome.findings.diagnosis is None:
        ranking = run_job(
            "report-diagnosis",
            outcome.result,
            outcome.result.diagnosed,
            button="Find the weakest features",
            start="always",
            quiet=True,
        )
        if ranking.outcome and not ranking.stale:
            state.publish("robustness", outcome.settings, ranking.outcome.result.findings)


def complete_stability() -> None:
    job, data = state.job("stability"), state.dataset()
    if not watch_job("stability") and job.outcome is None:
        # As the Stability page would open: on the Network page's search, bins and coefficient.
        network = state.job("network").wanted or NetworkSettings()
        alpha = Coefficient(network.coefficient.default, sd=0.0)
        settings = job.wanted or StabilitySettings(network.search, network.binning, coefficient=alpha)
        _run(
            "stability",
            settings,
            lambda progress, stop: run_stability(data, settings, progress=progress, stop=stop),
            lambda findings: findings,
            kernels=True,
        )


def _run(name: str, settings: Any, work: Work, findings: Callable[[Any], Any], kernels: bool) -> None:
    """The page's own job, so that the page has the result too. A loaded run stays as it was saved."""
    loaded = any(key == state.dataset().key for key, _ in state.workspace().saved_settings.values())
    run_job(
        name,
        settings,
        work,
        button={"robustness": "Test the model", "stability": "Find the relationships that hold"}[name],
        start="button" if loaded or is_large() else "always",
        kernels=kernels,
        findings=findings,
        quiet=True,
    )
