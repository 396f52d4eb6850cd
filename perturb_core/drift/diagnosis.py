"""Where a model breaks: the drift that each feature causes alone, and the rows that move most."""

import math
import threading
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perturb_core.drift.plan import Block, Moved
from perturb_core.drift.rare import forced
from perturb_core.drift.segments import Segment
from perturb_core.drift.trial import Trial
from perturb_core.drift.verdict import BreakingPoint, Criterion, find_breaking_point
from perturb_core.errors import Cancelled, check_whole
from perturb_core.progress import OnProgress, Progress
from perturb_core.sampling import generator
from perturb_core.tables.wording import listed

# Predictions for each feature and level, however long the table. A wide one gets fewer.
_TRIALS, _FEWEST_TRIALS, _TRIAL_CELLS = 6_000, 1_000, 300_000
_MOST_REPEATS = 100
_REFINEMENTS = 3
_NAMED_CHANGES = 3
# Streams that no block of the test uses.
_ROWS_STREAM, _DRAWS_STREAM = 1, 2


@dataclass(frozen=True)
class FeatureDrift:
    """The drift when this feature alone is perturbed, at the first σ."""

    name: str
    kind: str
    rms: float
    judged: float
    """The verdict's measure."""
    breaking_point: BreakingPoint
    curve: tuple[tuple[float, float], ...]
    """The (σ, measure) pairs that were tried in the search for the breaking point."""


@dataclass(frozen=True)
class Diagnosis:
    features: tuple[FeatureDrift, ...]
    """The one that moves the predictions most comes first."""
    segments: tuple[Segment, ...]

    @property
    def sentence(self) -> str:
        names = [feature.name for feature in self.features[:3] if feature.rms > 0.05 * self.features[0].rms]
        if not self.features:
            return "No feature could be tested on its own: that needs noise, and a model that runs here."

        if not names:
            return "No single feature moves the predictions at this level of noise."
        return f"The predictions are most sensitive to {listed(names)}."

    @property
    def features_table(self) -> pd.DataFrame:
        rows = [(one.name, one.kind, one.rms, one.judged, one.breaking_point.text) for one in self.features]
        return pd.DataFrame(rows, columns=["feature", "kind", "rms", "verdict_measure", "breaking_point"])


def rank_features(
    trial: Trial, criterion: Criterion, progress: OnProgress | None, stop: threading.Event | None
) -> tuple[FeatureDrift, ...]:
    plan = trial.plan
    alone = _Alone(trial, criterion)
    sigma = plan.noise.levels[0]
    # No one feature breaks a model as soon as all do, so the search goes on to a whole SD.
    strongest = max(*plan.noise.levels, 0.0 if plan.noise.scale == "absolute" else 1.0)
    found = []
    for place, feature in enumerate(plan.features):
        if stop and stop.is_set():
            raise Cancelled
        if progress:
            progress(Progress(place / len(plan.features), f"Perturbing {feature.name} alone"))
        rms, judged = alone.drift(place, sigma)
        points = {sigma: judged}
        # One probe on the other side of the limit brackets the crossing, and the next ones close in.
        probe = strongest if judged <= criterion.limit else sigma / 100
        for _ in range(1 + _REFINEMENTS):
            if probe not in points:
                points[probe] = alone.drift(place, probe)[1]
            point = find_breaking_point(points.items(), criterion.limit)
            if point.side == "above" or abs(points[probe] - criterion.limit) < 0.01 * criterion.limit:
                break
            probe = point.sigma if point.side == "at" or sigma else point.sigma / 10
        found.append(
            FeatureDrift(feature.name, feature.kind, rms, judged, point, tuple(sorted(points.items())))
        )
    return tuple(sorted(found, key=lambda one: (-one.rms, one.breaking_point.sigma)))


class _Alone:
    """Perturbs one feature at a time, on a sample of the rows.

    At a small σ a category changes in a few rows per 100,000. So every cell is made to change, and its
    effect is weighted by the chance that it would have: the same expectation, without the luck.
    """

    def __init__(self, trial: Trial, criterion: Criterion) -> None:
        self._trial, self._measure = trial, criterion.measure
        plan = trial.plan
        trials = int(np.clip(_TRIAL_CELLS // plan.frame.shape[1], _FEWEST_TRIALS, _TRIALS))
        count = min(len(plan.frame), trials)
        rows = np.sort(generator(plan.seed, _ROWS_STREAM).choice(len(plan.frame), count, replace=False))
        self._block, self._baseline = Block(plan, rows), trial.baseline.at(rows)
        self._draws = generator(plan.seed, _DRAWS_STREAM).standard_normal(
            (min(trials // count, _MOST_REPEATS), count)
        )

    def drift(self, place: int, sigma: float) -> tuple[float, float]:
        """The RMS move and the verdict's measure."""
        base, feature, values = self._baseline, self._trial.plan.features[place], self._block.values[place]
        moved, chance = forced(feature, values, self._draws, sigma)
        moves = base.moves(self._trial.predict(self._block.rows, {place: moved}))
        sizes = np.where(np.abs(moves.change) > base.dust, np.abs(moves.change), 0.0)
        rms = math.sqrt(np.mean(chance * sizes**2))
        if self._measure == "beyond_tolerance":
            return rms, float(np.mean(chance * (sizes > base.tolerance)))
        if self._measure == "flip_rate" and base.codes is not None:
            flips = np.mean(chance * (moves.codes != base.codes), axis=0)
            return rms, float(pd.Series(flips).groupby(base.codes).mean().max())
        return rms, rms / base.spread if self._measure == "relative_move" and base.spread else rms


def worst_rows(trial: Trial, row_squares: np.ndarray, count: int) -> pd.DataFrame:
    """Two lines for each row: as it is, and as its worst draw left it."""
    check_whole("The number of rows", count, 1)
    plan, sigma = trial.plan, trial.plan.noise.levels[0]
    worst = np.argsort(-row_squares, kind="stable")[:count]
    worst = worst[row_squares[worst] > 0]
    lines = {}
    for number in np.unique(worst % plan.block_count):
        rows = worst[worst % plan.block_count == number]
        among = rows // plan.block_count
        draws = np.concatenate([draws[:, :, among] for _, draws in plan.block(int(number)).batches()])
        moved = Block(plan, rows).moved(draws, sigma)
        base = trial.baseline.at(rows)
        moves = base.moves(trial.outputs(rows, moved, sigma, range(plan.repeats)))
        perturbed = plan.table(rows, moved)
        distances = _distances(Block(plan, rows), moved)
        for at, (row, repeat) in enumerate(zip(rows, np.abs(moves.change).argmax(axis=0), strict=True)):
            change = moves.change[repeat, at]
            head = {"row": [plan.frame.index[row]] * 2, "version": ["before", "after"]}
            head |= {base.subject: [base.values[at], base.values[at] + change], "move": [math.nan, change]}
            if base.codes is not None and moves.codes is not None:
                names = dict(enumerate(base.classes))
                head["predicted"] = [
                    names.get(code, "another") for code in (base.codes[at], moves.codes[repeat, at])
                ]
            far = np.argsort(-distances[:, repeat, at], kind="stable")[:_NAMED_CHANGES]
            named = [plan.features[place].name for place in far if distances[place, repeat, at] > 0]
            head["changed most"] = ["", ", ".join(named)]
            cells = pd.concat(
                [plan.frame.iloc[[row]], perturbed.iloc[[repeat * len(rows) + at]]], ignore_index=True
            )
            cells = cells.rename(columns={name: f"{name} (column)" for name in head})
            lines[row] = pd.concat([pd.DataFrame(head), cells], axis=1)
    if not lines:
        return pd.DataFrame(columns=["row", "version", trial.baseline.subject, "move"])
    return pd.concat([lines[row] for row in worst], ignore_index=True)


def _distances(block: Block, moved: Moved) -> np.ndarray:
    """How far each feature went, in its own SDs: features × repeats × rows. A new category counts as 1."""
    sds = {place: feature.sd or 1.0 for place, feature in block.plan.numbers.items()}
    shifts = (one.shift(block.values[place], moved[place]) for place, one in enumerate(block.plan.features))
    return np.array([np.abs(shift) / sds.get(place, 1.0) for place, shift in enumerate(shifts)])
