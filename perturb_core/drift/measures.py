"""The drift measures, tallied batch by batch."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from perturb_core.drift.baseline import Baseline, Moves, make_baseline
from perturb_core.drift.histogram import Histogram, MoveSizes, count_moves
from perturb_core.drift.intervals import Estimate, mean_square_interval, share_interval, unseen_jump
from perturb_core.drift.predictor import Outputs
from perturb_core.errors import InputError

Totals = defaultdict[str, Any]
"""Sums that add up over blocks of rows."""


@dataclass(frozen=True)
class Accuracy:
    """Errors against the labels: an RMSE for a regressor, the share of wrong classes for a classifier."""

    original: float
    perturbed: float
    constant: float
    """The error of always giving the labels' mean or commonest class."""


@dataclass(frozen=True)
class Drift:
    """How far predictions moved. A measure that is not defined for them is None."""

    task: str
    subject: str
    rows: int
    repeats: int
    spread: float
    """The SD of the unperturbed predictions."""
    mean_square: Estimate
    percentage_change: float | None
    zero_predictions: int
    arppv: float
    p95_move: float
    tolerance: float
    beyond: Estimate
    flip_rate: float | None
    worst_flips: Estimate | None
    worst_class: str | None
    accuracy: Accuracy | None
    histogram: Histogram

    @property
    def mse(self) -> float:
        return self.mean_square.value

    @property
    def rms(self) -> float:
        return math.sqrt(self.mse)

    @property
    def relative_move(self) -> float | None:
        return self.rms / self.spread if self.spread else None

    @property
    def worst_flip_rate(self) -> float | None:
        return self.worst_flips.value if self.worst_flips else None

    def as_row(self) -> dict[str, Any]:
        row = {name: getattr(self, name) for name in ("mse", "rms", "relative_move", "percentage_change")}
        for name, estimate in (
            ("mse", self.mean_square),
            ("rms", self.mean_square.root()),
            ("relative_move", self.mean_square.root(self.spread) if self.spread else Estimate(math.nan)),
        ):
            row |= {f"{name}_low": estimate.low, f"{name}_high": estimate.high}
        row |= {name: getattr(self, name) for name in ("zero_predictions", "arppv", "p95_move")}
        row["beyond_tolerance"] = self.beyond.value
        if worst := self.worst_flips:
            row |= {"flip_rate": self.flip_rate, "worst_flip_rate": worst.value}
            row |= {"worst_flip_rate_low": worst.low, "worst_flip_rate_high": worst.high}
            row["worst_class"] = self.worst_class
        if accuracy := self.accuracy:
            row |= {"original_error": accuracy.original, "perturbed_error": accuracy.perturbed}
            row |= {
                "constant_error": accuracy.constant,
                "accuracy_lost": accuracy.perturbed - accuracy.original,
            }
        return {name: math.nan if value is None else value for name, value in row.items()}


class Tally:
    """The moves of one block of rows at one level."""

    def __init__(self, baseline: Baseline) -> None:
        self.baseline = baseline
        self.repeats = 0
        self.row_squares = np.zeros(len(baseline.values))
        self._sums: Totals = defaultdict(int)
        self._repeat_squares: list[np.ndarray] = []
        self._repeat_percentages: list[np.ndarray] = []

    def add(self, moves: Moves) -> None:
        base, sums, change = self.baseline, self._sums, moves.change
        squares, sizes = np.square(change), np.abs(change)
        self.repeats += len(change)
        self.row_squares += squares.sum(axis=0)
        self._repeat_squares.append(squares.sum(axis=1))
        # einsum, because BLAS would start threads that cost more than these sums do.
        self._repeat_percentages.append(100 * np.einsum("ij,j->i", sizes, base.reciprocals))
        sums["fourths"] += np.einsum("ij,ij", squares, squares)
        sums["beyond"] += np.count_nonzero(sizes > max(base.tolerance, base.dust))
        sums["sizes"] += count_moves(change, _unit(base))
        if base.codes is not None:
            flips = np.sum(moves.codes != base.codes, axis=0)
            sums["flips"] += np.bincount(base.codes, flips, len(base.classes))
        if base.truth is not None and base.task == "regression":
            errors = change + (base.values - base.truth)
            errors = errors if base.known.all() else errors[:, base.known]
            sums["errors"] += np.einsum("ij,ij", errors, errors)
        elif base.truth is not None:
            sums["errors"] += np.count_nonzero((moves.codes != base.truth) & base.known)

    def totals(self, earlier: Totals | None = None) -> Totals:
        base = self.baseline
        totals = defaultdict(int, self._sums)
        totals["rows"] = len(base.values)
        totals["zeros"] = np.count_nonzero(base.values == 0)
        totals["labelled"] = np.count_nonzero(base.known)
        totals["repeat_squares"] = np.concatenate(self._repeat_squares)
        totals["repeat_percentages"] = np.concatenate(self._repeat_percentages)
        totals["row_rms"] = np.sqrt(self.row_squares / self.repeats).sum()
        totals["scatter"] = max(0.0, totals["fourths"] - np.square(self.row_squares).sum() / self.repeats)
        if base.codes is not None:
            totals["class_rows"] = np.bincount(base.codes, minlength=len(base.classes))
        for name, value in (earlier or {}).items():
            totals[name] = totals[name] + value
        return totals


def summarise(totals: Totals, baseline: Baseline, chances: np.ndarray | None = None) -> Drift:
    """`chances` is from `NoisePlan.chances`.

    Without it the drift does not come from noise. Rows then move together, and get no intervals.
    """
    rows, repeats = totals["rows"], len(totals["repeat_squares"])
    trials, nonzero = rows * repeats, rows - totals["zeros"]
    sizes = MoveSizes(totals["sizes"], _unit(baseline), baseline.dust)
    squares = float(totals["repeat_squares"].sum())

    def share(count: float, among: float, rivals: int = 1) -> Estimate:
        if chances is None:
            return Estimate(float(count / among))
        return share_interval(count, among, rivals) if chances[0].any() else Estimate(0.0, 0.0, 0.0)

    mean_square = Estimate(squares / trials)
    if repeats > 1 and chances is not None:
        seen = totals["fourths"] / squares if squares else 0.0
        changes, differs = chances
        unseen = (
            unseen_jump(baseline.spread, sizes.moved, changes * trials, differs) if changes.any() else 0.0
        )
        variance = totals["scatter"] * repeats / (repeats - 1) / trials**2
        mean_square = mean_square_interval(mean_square.value, variance, float(max(seen, unseen) / trials))

    flip_rate = worst = worst_class = None
    if baseline.codes is not None:
        present = np.flatnonzero(totals["class_rows"])
        rates = [
            share(totals["flips"][at], totals["class_rows"][at] * repeats, len(present)) for at in present
        ]
        values, lows, highs = np.array([(rate.value, rate.low or 0, rate.high or 0) for rate in rates]).T
        bounds = () if chances is None else (float(lows.max()), float(highs.max()))
        worst = Estimate(float(values.max()), *bounds)
        worst_class = str(baseline.classes[present[np.lexsort([highs, values])[-1]]])
        flip_rate = float(totals["flips"].sum() / trials)

    accuracy = None
    if baseline.errors and totals["labelled"]:
        error = float(totals["errors"] / (totals["labelled"] * repeats))
        original, constant = baseline.errors
        accuracy = Accuracy(original, math.sqrt(error) if baseline.task == "regression" else error, constant)

    return Drift(
        task=baseline.task,
        subject=baseline.subject,
        rows=rows,
        repeats=repeats,
        spread=baseline.spread,
        mean_square=mean_square,
        percentage_change=float(totals["repeat_percentages"].mean() / nonzero) if nonzero else None,
        zero_predictions=int(totals["zeros"]),
        arppv=float(totals["row_rms"] / rows),
        p95_move=min(sizes.quantile(0.95), math.inf if baseline.task == "regression" else 1.0),
        tolerance=baseline.tolerance,
        beyond=share(totals["beyond"], trials),
        flip_rate=flip_rate,
        worst_flips=worst,
        worst_class=worst_class,
        accuracy=accuracy,
        histogram=sizes.histogram(),
    )


def prediction_drift(
    reference: Any, others: Any, *, classes: Sequence[Any] | None = None, y: Any = None
) -> Drift:
    """How far several sets of predictions lie from one, row by row.

    Numbers have the shapes (rows,) and (repeats, rows), and probabilities a last axis of classes as well.
    """
    reference, others = np.asarray(reference, dtype=float), np.asarray(others, dtype=float)
    if reference.ndim not in (1, 2) or others.shape[1:] != reference.shape or not others.size:
        raise InputError(
            f"Predictions of shape {others.shape} are not repeats of those of shape {reference.shape}. "
            "Predict the same rows each time."
        )
    if not (np.isfinite(reference).all() and np.isfinite(others).all()):
        raise InputError("Some predictions are NaN or infinite. Predict every row.")
    kind = "numbers" if reference.ndim == 1 else "probabilities"
    baseline = make_baseline(Outputs(**{kind: reference}), classes, y, None, None)
    tally = Tally(baseline)
    for other in others:
        tally.add(baseline.moves(Outputs(**{kind: other})))
    return summarise(tally.totals(), baseline)


def _unit(baseline: Baseline) -> float:
    """A power of two near the spread, so that any target's moves fit a float32."""
    return math.ldexp(1.0, math.frexp(baseline.spread)[1])
