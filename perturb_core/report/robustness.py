"""The perturbation test of a dataset: the one entry that the page, the command and a replay all call."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from perturb_core.drift import (
    MEASURES,
    TASKS,
    BreakingPoint,
    Criterion,
    Diagnosis,
    Level,
    Noise,
    PerturbationTest,
    perturbation_test,
)
from perturb_core.drift.linear import LinearLevel
from perturb_core.drift.plan import ColumnChange
from perturb_core.drift.result import changes_table, summary_table
from perturb_core.errors import Cancelled, InputError, check_choice, check_number, check_whole
from perturb_core.progress import OnProgress, Progress
from perturb_core.report.robustness_models import MODEL_TITLES, OWN, Recipe, Subject, own_subject, train
from perturb_core.sampling import Schedule
from perturb_core.tables import Dataset

# Each level is half the one before, and the default σ is among them.
DEFAULT_SWEEP = Schedule(iterations=8, sigma=0.64, decay=None, final_sigma=0.005)


@dataclass(frozen=True)
class RobustnessSettings:
    model: str = "linear"
    """A key of `MODEL_TITLES`. With "own", the model itself is passed to `run_robustness`."""
    task: str | None = None
    noise: Noise = field(default_factory=Noise)
    sweep: Schedule | None = DEFAULT_SWEEP
    """Further levels, which follow those of `noise`."""
    repeats: int = 10
    seed: int = 0
    measure: str | None = None
    limit: float | None = None
    tolerance: float | None = None
    cutoff: float | None = None
    test_size: float = 0.3
    split_seed: int = 42

    def __post_init__(self) -> None:
        check_choice("The model", self.model, MODEL_TITLES)
        if self.task is not None:
            check_choice("The task", self.task, TASKS)
        if self.measure is not None:
            check_choice("The verdict's measure", self.measure, MEASURES)
        for name, value in (("The limit", self.limit), ("The tolerance", self.tolerance)):
            if value is not None:
                check_number(name, value, 0)
        check_whole("The number of repeats", self.repeats, 1, 100_000)
        check_whole("The seed", self.seed)
        check_number("The share of rows held out", self.test_size, 0.01, 0.99)
        check_whole("The split's seed", self.split_seed, 0, 2**32 - 1)

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.model, self.task, self.test_size, self.split_seed)

    @property
    def swept_noise(self) -> Noise:
        swept = [] if self.sweep is None else sorted(float(f"{sigma:.12g}") for sigma in self.sweep.sigmas)
        return replace(self.noise, sigma=tuple(dict.fromkeys([*self.noise.levels, *swept])))

    @property
    def test_options(self) -> dict[str, Any]:
        """The keywords of `perturbation_test`, apart from the noise and the task."""
        return {
            name: getattr(self, name)
            for name in ("repeats", "seed", "measure", "limit", "tolerance", "cutoff")
        }


@dataclass(frozen=True)
class RobustnessFindings:
    """What the report and a saved run hold. There are no raw rows in it."""

    verdict: str
    sentence: str
    model: str
    """Which model was tested, and where it was trained."""
    target: str | None
    task: str
    scale: str
    rows: int
    repeats: int
    criterion: Criterion
    levels: tuple[Level, ...]
    """The verdict is about the first."""
    breaking_point: BreakingPoint | None
    notes: tuple[str, ...]
    changes: tuple[ColumnChange, ...] = ()
    linear: tuple[LinearLevel, ...] = ()
    diagnosis: Diagnosis | None = None

    @property
    def summary(self) -> pd.DataFrame:
        return summary_table(self.levels)

    @property
    def changes_table(self) -> pd.DataFrame:
        return changes_table(self.changes)


@dataclass(frozen=True, eq=False)
class RobustnessRun:
    findings: RobustnessFindings
    test: PerturbationTest
    subject: Subject
    stopped: bool = False

    def diagnosed(
        self, progress: OnProgress | None = None, stop: threading.Event | None = None
    ) -> "RobustnessRun":
        """The same run, with the weakest features and the unstable segments in its findings."""
        if self.findings.diagnosis is not None:
            return self
        return replace(self, findings=replace(self.findings, diagnosis=self.test.diagnose(progress, stop)))


def run_robustness(
    dataset: Dataset,
    settings: RobustnessSettings,
    *,
    model: Any = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
    diagnose: bool = True,
    previous: RobustnessRun | None = None,
) -> RobustnessRun:
    """Train the chosen model on a split of the dataset, or take `model`, and test it.

    The model of a `previous` run is used again if it would come out the same. `Progress.partial` is a run.
    """
    if (model is None) == (settings.model == OWN):
        raise InputError(
            "These settings test your own model, but none was given. Name its joblib file with --model."
            if model is None
            else f"A model was given, but the settings name “{settings.model}”. Set that to “{OWN}”."
        )
    training = 0.0
    if model is not None:
        subject = own_subject(dataset, settings.recipe, model)
    elif previous is not None and previous.subject.is_from(dataset, settings.recipe):
        subject = previous.subject
    else:
        training = 0.3
        subject = train(dataset, settings.recipe, stage(progress, 0.0, training), stop)
    testing = 0.8 if diagnose else 1.0

    test = perturbation_test(
        subject.model,
        subject.X_test,
        subject.y_test,
        noise=settings.swept_noise,
        task=subject.task,
        progress=stage(progress, training, testing, lambda partial: _run(partial, subject)),
        stop=stop,
        **settings.test_options,
    )
    run = _run(test, subject)
    if test.stopped:
        return run
    run = replace(run, findings=replace(run.findings, changes=test.column_changes, linear=test.linear))
    try:
        return run.diagnosed(stage(progress, testing, 1.0), stop) if diagnose else run
    except Cancelled:
        return replace(run, stopped=True)


def stage(
    progress: OnProgress | None, start: float, end: float, wrap: Callable[[Any], Any] = lambda partial: None
) -> OnProgress | None:
    """Reports a step's progress as the part of the whole from `start` to `end`."""
    if progress is None:
        return None
    return lambda step: progress(
        Progress(start + (end - start) * step.fraction, step.message, step.partial and wrap(step.partial))
    )


def _run(test: PerturbationTest, subject: Subject) -> RobustnessRun:
    drift = test.levels[0].drift
    findings = RobustnessFindings(
        verdict=test.verdict,
        sentence=test.sentence,
        model=subject.description,
        target=test.target,
        task=test.task,
        scale=test.trial.plan.noise.scale,
        rows=drift.rows,
        repeats=drift.repeats,
        criterion=test.criterion,
        levels=test.levels,
        breaking_point=test.breaking_point,
        notes=(*subject.notes, *test.notes),
    )
    return RobustnessRun(findings, test, subject, test.stopped)
