"""Data Perturbation: relearn on shaken row weights, and keep what scores best on the original data."""

import threading
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from perturb_core.errors import check_settings
from perturb_core.network.binning import Binning
from perturb_core.network.iterations import LANES, Iteration, Iterations
from perturb_core.network.learning import share_done
from perturb_core.network.network import Network
from perturb_core.network.problem import prepare
from perturb_core.network.search import Search
from perturb_core.network.states import PREPARED
from perturb_core.network.watch import Watch
from perturb_core.progress import OnProgress, Progress
from perturb_core.sampling import Coefficient, Schedule

HISTORY = [
    "iteration",
    "sigma",
    "coefficient",
    "score",
    "refined_score",
    "best_score",
    "arcs",
    "refined_arcs",
]


@dataclass(frozen=True, eq=False)
class Run:
    network: Network
    """The best on the original data."""
    baseline: Network
    """The plain learner's."""
    history: pd.DataFrame = field(repr=False)
    """A row for each iteration. Without refinement, the refined columns repeat the others."""
    learned: list[Network] = field(repr=False)
    """Each iteration's network as learned on its perturbed weights, scored on the original data."""
    refined: list[Network] = field(repr=False)
    stopped: bool = False

    @property
    def gain(self) -> float:
        return self.baseline.score - self.network.score


def data_perturbation(
    data: Any,
    search: Search = Search(),
    *,
    schedule: Schedule = Schedule(),
    coefficient: Coefficient = Coefficient(),
    refine: bool = True,
    seed: int = 0,
    weights: Any = None,
    counts: bool = False,
    binning: Binning = Binning(),
    keep: Collection[Hashable] = (),
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Run:
    """Look for a better network than the plain learner's. The table's options are those of `learn_network`.

    With `refine`, each iteration's network is improved further on the original data.
    """
    check_settings(schedule, Schedule)
    check_settings(coefficient, Coefficient)
    problem = prepare(
        data, search, binning, keep, weights=weights, counts=counts, progress=progress, stop=stop
    )
    with Watch(progress, stop, LANES, PREPARED) as watch:
        iterations = Iterations(problem, schedule, coefficient, refine, seed, watch)
        done: list[Iteration] = []
        partial, work_before = None, 0

        def status() -> Progress:
            steps = len(done) + (partial is not None)
            steps_done = steps + share_done(iterations.work - work_before, len(problem.names))
            message = f"Iteration {steps} of {schedule.iterations}" if steps else "Learning the baseline"
            return Progress(steps_done / (schedule.iterations + 1), message, partial)

        baseline = watch.result(iterations.learn_baseline(), status)
        for future in [] if watch.stopped else iterations.start():
            if progress:
                partial, work_before = _summarise(baseline, done, iterations.tolerance), iterations.work
                watch.report(status)
            if watch.stopped or (iteration := watch.result(future, status)) is None:
                break
            done.append(iteration)
        run = _summarise(baseline, done, iterations.tolerance, stopped=len(done) < schedule.iterations)
        if not run.stopped:
            watch.report(lambda: Progress(1.0, "Finished", run))
    return run


def _summarise(baseline: Network, done: list[Iteration], tolerance: float, stopped: bool = False) -> Run:
    best, rows = baseline, []
    for step, (sigma, alpha, learned, refined, _) in enumerate(done):
        if refined.score < best.score - tolerance:
            best = refined
        rows.append(
            (
                step,
                sigma,
                alpha,
                learned.score,
                refined.score,
                best.score,
                len(learned.arcs),
                len(refined.arcs),
            )
        )
    learned_networks, refined_networks = [step.learned for step in done], [step.refined for step in done]
    return Run(
        best, baseline, pd.DataFrame(rows, columns=HISTORY), learned_networks, refined_networks, stopped
    )
