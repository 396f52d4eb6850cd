"""What a perturbation test found. Whatever needs more predictions is computed only when asked for."""

import threading
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from perturb_core.drift.baseline import Moves
from perturb_core.drift.diagnosis import Diagnosis, rank_features, worst_rows
from perturb_core.drift.distances import distances
from perturb_core.drift.linear import LinearLevel, closed_form
from perturb_core.drift.plan import ColumnChange
from perturb_core.drift.segments import find_segments
from perturb_core.drift.trial import Trial
from perturb_core.drift.verdict import (
    BreakingPoint,
    Criterion,
    Level,
    describe_noise,
    find_breaking_point,
    judge,
    verdict_sentence,
)
from perturb_core.progress import OnProgress


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the simulation keeps beside the measures. All but `repeats` is from the first level."""

    changed_cells: int
    """Counted only until there are enough."""
    row_squares: np.ndarray
    sample: tuple[Moves, ...]
    """The first batches of the first block."""
    repeats: tuple[np.ndarray, ...]


@dataclass(frozen=True, eq=False)
class PerturbationTest:
    levels: tuple[Level, ...] = field(repr=False)
    criterion: Criterion
    target: str | None
    trial: Trial = field(repr=False)
    evidence: Evidence = field(repr=False)
    stopped: bool = False

    @property
    def task(self) -> str:
        return self.trial.baseline.task

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each σ."""
        return summary_table(self.levels)

    @property
    def verdict(self) -> str:
        """At the first σ: "pass", "fail" or "inconclusive"."""
        return self._judgement[0]

    @property
    def sentence(self) -> str:
        plan, level = self.trial.plan, self.levels[0]
        noise = describe_noise(plan.noise, level.sigma, bool(plan.categories), plan.unreached)
        return verdict_sentence(*self._judgement, level, self.criterion, noise, self.target)

    @property
    def notes(self) -> list[str]:
        """Which cells stayed fixed, and why."""
        return list(self.trial.plan.notes)

    @property
    def breaking_point(self) -> BreakingPoint | None:
        """Where the sweep crosses the limit. A constant model has none."""
        points = [(level.sigma, level.judged.value) for level in self.levels if level.judged]
        return find_breaking_point(points, self.criterion.limit) if points else None

    @property
    def by_repeat(self) -> pd.DataFrame:
        """What each single draw would have reported."""
        tables = (
            pd.DataFrame(values, columns=["mse", "percentage_change"]).assign(sigma=level.sigma)
            for level, values in zip(self.levels, self.evidence.repeats, strict=True)
        )
        table = pd.concat(tables).reset_index(names="repeat")
        return table[["sigma", "repeat", "mse", "percentage_change"]]

    @cached_property
    def column_changes(self) -> tuple[ColumnChange, ...]:
        return self.trial.plan.changes(self.levels[0].sigma)

    @property
    def changes(self) -> pd.DataFrame:
        """How many cells changed in each column at the first σ, and by how much."""
        return changes_table(self.column_changes)

    @cached_property
    def linear(self) -> tuple[LinearLevel, ...]:
        """For a linear model, the exact expectation and worst case at each σ. Otherwise empty."""
        effects = self.trial.effects
        return (
            closed_form(self.trial.plan, effects, [level.sigma for level in self.levels]) if effects else ()
        )

    @cached_property
    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        """Predictions before (rows,) and after (repeats, rows) at the first σ. A large test keeps some."""
        before = self.trial.baseline.values[:: self.trial.plan.block_count]
        return before, before + np.concatenate([moves.change for moves in self.evidence.sample])

    @cached_property
    def distances(self) -> dict[str, float]:
        """KS, Wasserstein and PSI between the two parts of `sample`."""
        return distances(self.sample[0], self.sample[1].ravel())

    def diagnose(self, progress: OnProgress | None = None, stop: threading.Event | None = None) -> Diagnosis:
        """Where the model breaks: the features that move it most, and its unstable segments."""
        trial = self.trial
        features = rank_features(trial, self.criterion, progress, stop) if trial.has_model else ()
        return Diagnosis(features, find_segments(trial.plan.frame, self._tested_squares(), trial.plan.seed))

    def worst_rows(self, count: int = 10) -> pd.DataFrame:
        """The rows that move most at the first σ, each before and after its worst draw."""
        return worst_rows(self.trial, self._tested_squares(), count)

    def _tested_squares(self) -> np.ndarray:
        squares = self.evidence.row_squares
        return np.where(squares > self.trial.baseline.dust**2, squares, 0.0)

    @cached_property
    def _judgement(self) -> tuple[str, str | None]:
        level, trial = self.levels[0], self.trial
        return judge(
            level, self.criterion, trial.baseline, self.evidence.changed_cells, lambda: trial.rare_drift
        )


def summary_table(levels: Iterable[Level]) -> pd.DataFrame:
    return pd.DataFrame([{"sigma": level.sigma, **level.drift.as_row()} for level in levels])


def changes_table(changes: Iterable[ColumnChange]) -> pd.DataFrame:
    table = pd.DataFrame([asdict(change) for change in changes]).rename(columns={"name": "column"})
    return table.astype({"rms_change": float, "rms_change_in_sd": float})
