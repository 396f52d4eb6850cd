"""The perturbation test: add noise to held-out rows, predict again, and compare row by row."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from perturb_core.drift.baseline import Moves
from perturb_core.drift.measures import Tally, Totals, summarise
from perturb_core.drift.noise import Noise
from perturb_core.drift.plan import Block, NoisePlan
from perturb_core.drift.result import Evidence, PerturbationTest
from perturb_core.drift.trial import Trial
from perturb_core.drift.verdict import FEWEST_CHANGED_CELLS, Criterion, Level, make_criterion
from perturb_core.errors import Cancelled
from perturb_core.progress import OnProgress, Progress

# Levels that are tallied side by side. More would hold more memory, and fewer would draw more often.
_LEVELS_PER_PASS = 8
_SAMPLE_MOVES = 50_000


def perturbation_test(
    model: Any,
    X_test: Any,
    y_test: Any = None,
    *,
    noise: Noise | None = None,
    repeats: int | None = None,
    seed: int = 0,
    draws: Any = None,
    task: str | None = None,
    measure: str | None = None,
    limit: float | None = None,
    tolerance: float | None = None,
    cutoff: float | None = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> PerturbationTest:
    """Test a fitted estimator, or a function from rows to predictions, on the held-out rows.

    y_test:    the rows' labels, for the accuracy lost.
    repeats:   10 by default, or as many as `draws` holds.
    draws:     standard-normal values (repeats × rows × columns), in place of the seeded ones.
    task:      "regression" or "classification". A function that returns numbers is a regressor by default.
    measure:   what the verdict is about: one of `MEASURES`, by default "relative_move" or "flip_rate".
    limit:     the most that the measure may be, 0.1 by default.
    tolerance: the move that counts as too far, by default a tenth of the predictions' SD or of a probability.
    cutoff:    a business threshold on the prediction, or on the probability of the second of two classes.
    """
    plan = NoisePlan(X_test, Noise() if noise is None else noise, repeats, seed, draws)
    trial = Trial(model, plan, y_test, task, cutoff, tolerance)
    target = getattr(y_test, "name", None)
    simulation = _Simulation(
        trial, make_criterion(measure, limit, trial.baseline), None if target is None else str(target)
    )
    sigmas = plan.noise.levels
    # Someone who watches gets the verdict's level first. The draws, and so the results, are the same.
    first = 1 if progress else _LEVELS_PER_PASS
    passes = [
        sigmas[:first],
        *(sigmas[at:][:_LEVELS_PER_PASS] for at in range(first, len(sigmas), _LEVELS_PER_PASS)),
    ]
    total, done = len(plan.frame) * plan.repeats * len(sigmas), 0
    for number, group in enumerate(passes):
        for predicted in simulation.run(group):
            done += predicted
            if stop and stop.is_set() and done < total:
                unfinished = simulation.so_far()
                if unfinished is None:
                    raise Cancelled
                return replace(unfinished, stopped=True)
            if progress:
                message = "Sweeping the noise levels" if number else f"Testing σ = {sigmas[0]:g}"
                progress(Progress(done / total, message, simulation.so_far()))
    result = simulation.so_far()
    assert result is not None
    return result


class _Simulation:
    def __init__(self, trial: Trial, criterion: Criterion, target: str | None) -> None:
        self._trial, self._criterion, self._target = trial, criterion, target
        self._levels: list[Level] = []
        self._repeats: list[np.ndarray] = []
        self._open: list[tuple[float, Tally | Totals]] = []
        """What there is of the levels in hand: their finished blocks, or else the first block so far."""
        self._changed_cells = 0
        self._row_squares = np.zeros(len(trial.plan.frame))
        self._sample: list[Moves] = []

    def run(self, sigmas: Sequence[float]) -> Iterator[int]:
        """Test these levels, and pause after each batch with the number of predictions that it made."""
        trial, leading = self._trial, not self._levels
        totals: list[Any] = [None] * len(sigmas)
        for block in trial.plan.blocks():
            baseline = trial.baseline.at(block.rows)
            tallies = [Tally(baseline) for _ in sigmas]
            if block.number == 0:
                self._open = list(zip(sigmas, tallies, strict=True))
            for draws, levels in trial.moves(block, baseline, sigmas):
                for tally, moves in zip(tallies, levels, strict=True):
                    tally.add(moves)
                    if leading and tally is tallies[0]:
                        self._keep_evidence(block, draws, moves, tally)
                    yield moves.change.size
            totals = [tally.totals(earlier) for tally, earlier in zip(tallies, totals, strict=True)]
            self._open = list(zip(sigmas, totals, strict=True))
        for sigma, sums in zip(sigmas, totals, strict=True):
            self._levels.append(self._level(sigma, sums))
            self._repeats.append(_by_repeat(sums))
        self._open = []

    def so_far(self) -> PerturbationTest | None:
        """The finished levels, or before there are any, the first as far as it has come."""
        levels, repeats = self._levels, self._repeats
        if not levels:
            sigma, sums = self._open[0]
            if isinstance(sums, Tally):
                if sums.repeats < min(2, self._trial.plan.repeats):
                    return None
                sums = sums.totals()
            levels, repeats = [self._level(sigma, sums)], [_by_repeat(sums)]
        evidence = Evidence(self._changed_cells, self._row_squares, tuple(self._sample), tuple(repeats))
        return PerturbationTest(tuple(levels), self._criterion, self._target, self._trial, evidence)

    def _keep_evidence(self, block: Block, draws: np.ndarray, moves: Moves, tally: Tally) -> None:
        self._row_squares[block.rows] = tally.row_squares / tally.repeats
        earlier = tally.repeats - len(moves.change)
        if block.number == 0 and (earlier < 2 or earlier * len(block.rows) < _SAMPLE_MOVES):
            self._sample.append(moves)
        shifts = block.shifts(draws, block.plan.noise.levels[0])
        while self._changed_cells < FEWEST_CHANGED_CELLS and (shift := next(shifts, None)) is not None:
            self._changed_cells += int(np.count_nonzero(shift))

    def _level(self, sigma: float, totals: Totals) -> Level:
        drift = summarise(totals, self._trial.baseline, self._trial.plan.chances(sigma))
        return Level(sigma, drift, self._criterion.of(drift))


def _by_repeat(totals: Totals) -> np.ndarray:
    """Each repeat's mse and percentage change."""
    nonzero = totals["rows"] - totals["zeros"] or np.nan
    return np.column_stack(
        [totals["repeat_squares"] / totals["rows"], totals["repeat_percentages"] / nonzero]
    )
