"""From the measures to a verdict, its sentence and the breaking point."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from perturb_core.drift.baseline import Baseline
from perturb_core.drift.intervals import Estimate, share_interval
from perturb_core.drift.measures import Accuracy, Drift
from perturb_core.drift.noise import Noise
from perturb_core.drift.wording import number, percent
from perturb_core.errors import InputError, check_choice, check_number
from perturb_core.tables.wording import counted, listed, quoted

DEFAULT_LIMIT = 0.1
FEWEST_CHANGED_CELLS = 10
_SLIGHT_LOSS = 0.005
MEASURES = MappingProxyType(
    {
        "relative_move": "Typical move, as a share of the spread",
        "rms": "Typical move",
        "flip_rate": "Rows that flip, in the worst class",
        "beyond_tolerance": "Rows that move beyond the tolerance",
    }
)


@dataclass(frozen=True)
class Criterion:
    """The measure that the verdict is about, and the most that it may be."""

    measure: str
    limit: float

    @property
    def title(self) -> str:
        return MEASURES[self.measure]

    @property
    def is_share(self) -> bool:
        return self.measure != "rms"

    def show(self, value: float) -> str:
        return percent(value) if self.is_share else number(value)

    def of(self, drift: Drift) -> Estimate | None:
        if self.measure == "relative_move":
            return drift.mean_square.root(drift.spread) if drift.spread else None
        if self.measure == "rms":
            return drift.mean_square.root()
        return drift.worst_flips if self.measure == "flip_rate" else drift.beyond


@dataclass(frozen=True)
class Level:
    sigma: float
    drift: Drift
    judged: Estimate | None
    """The verdict's measure."""


@dataclass(frozen=True)
class BreakingPoint:
    sigma: float
    side: str
    """Whether the crossing is "at" `sigma`, or "below" or "above" every level, of which it is the nearest."""

    @property
    def text(self) -> str:
        sign = {"at": "≈", "below": "<", "above": ">"}[self.side]
        return f"σ {sign} {self.sigma:.2g}"

    @property
    def sentence(self) -> str:
        if self.side == "at":
            return f"The limit is crossed at about σ = {self.sigma:.2g}."
        if self.side == "below":
            return f"The limit is already crossed at σ = {self.sigma:.2g}, the weakest noise tested."
        return f"The limit is not crossed up to σ = {self.sigma:.2g}, the strongest noise tested."


def make_criterion(measure: str | None, limit: float | None, baseline: Baseline) -> Criterion:
    if measure is None:
        measure = "relative_move" if baseline.task == "regression" else "flip_rate"
    check_choice("The verdict's measure", measure, MEASURES)
    if measure == "flip_rate" and baseline.codes is None:
        raise InputError("A regressor's predictions can only flip across a cut-off. Set one.")
    if limit is None and measure == "rms":
        raise InputError("The typical move is in the target's units, so it has no default limit. Set one.")
    limit = DEFAULT_LIMIT if limit is None else limit
    check_number("The limit", limit, 0, math.inf if measure in ("relative_move", "rms") else 1)
    return Criterion(measure, float(limit))


def find_breaking_point(points: Iterable[tuple[float, float]], limit: float) -> BreakingPoint:
    """The first crossing among (σ, measure) pairs. Drift grows as a power of σ: interpolate in logs."""
    under = None
    for sigma, value in sorted(points):
        if value <= limit:
            under = sigma, value
        elif under is None or under[0] == 0:
            return BreakingPoint(sigma, "below")
        elif under[1] == 0:
            return BreakingPoint(under[0] + (sigma - under[0]) * limit / value, "at")
        else:
            way = math.log(limit / under[1]) / math.log(value / under[1])
            return BreakingPoint(under[0] * (sigma / under[0]) ** way, "at")
    return BreakingPoint(under[0] if under else 0.0, "above")


def judge(
    level: Level,
    criterion: Criterion,
    baseline: Baseline,
    changed_cells: int,
    rare_drift: Callable[[], dict[str, float]],
) -> tuple[str, str | None]:
    """The verdict, and the reason if the test could not give one."""
    judged = level.judged
    if not changed_cells:
        return (
            "inconclusive",
            "no cell changed, so nothing was tested (raise σ, the repeats or the category rate)",
        )
    if judged is None or (baseline.task == "regression" and not baseline.spread):
        return "inconclusive", "the model is constant: it predicts the same for every row"
    if level.drift.repeats < 2 or judged.low is None or judged.high is None:
        return "inconclusive", "one repeat cannot show how much is luck (use at least two)"
    if changed_cells < FEWEST_CHANGED_CELLS:
        return "inconclusive", (
            f"only {counted(changed_cells, 'cell')} changed, too few to bound the drift "
            "(raise σ, the repeats or the category rate)"
        )
    if judged.low > criterion.limit:
        return "fail", None
    if criterion.measure == "flip_rate" and baseline.codes is not None and not baseline.codes.std():
        return (
            "inconclusive",
            f"the model is constant: it predicts {quoted(level.drift.worst_class)} for every row",
        )
    if judged.high <= criterion.limit:
        # A share cannot hide in rare changes, but a mean square can.
        squared = criterion.measure in ("relative_move", "rms")
        doubt = _rare_jumps(level.drift, criterion, rare_drift()) if squared else None
        return "inconclusive" if doubt else "pass", doubt
    return "inconclusive", _rare_class(level, criterion, baseline)


def _rare_jumps(drift: Drift, criterion: Criterion, rare: dict[str, float]) -> str | None:
    """The reason, if changes that the draws may have missed would carry the drift over the limit."""
    unit = drift.spread if criterion.is_share else 1.0
    if math.sqrt(drift.mse + sum(rare.values())) <= criterion.limit * unit or not rare:
        return None
    return (
        f"{quoted(max(rare, key=rare.__getitem__))} changes too seldom for these draws to show its effect, "
        "which may be over the limit (raise the repeats or σ)"
    )


def _rare_class(level: Level, criterion: Criterion, baseline: Baseline) -> str | None:
    """The reason, if the class that flips most is under the limit, and a rarer one leaves the doubt."""
    drift, rate = level.drift, level.drift.worst_flip_rate
    if criterion.measure != "flip_rate" or baseline.codes is None or rate is None:
        return None
    names = map(str, baseline.classes)
    rows = {
        name: int(count) for name, count in zip(names, np.bincount(baseline.codes), strict=False) if count
    }
    trials = rows[str(drift.worst_class)] * drift.repeats * drift.rows / len(baseline.codes)
    if (share_interval(rate * trials, trials).high or 1.0) > criterion.limit:
        return None
    rarest = min(rows, key=rows.__getitem__)
    return (
        f"at most {percent(rate)} of any class flipped, but {quoted(rarest)} is predicted for only "
        f"{counted(rows[rarest], 'row')}, too few to bound its rate (raise the repeats)"
    )


def verdict_sentence(
    verdict: str, reason: str | None, level: Level, criterion: Criterion, noise: str, target: str | None
) -> str:
    drift, judged = level.drift, level.judged
    limit = f"the limit of {criterion.show(criterion.limit)} (a convention that you should set)"
    if reason or judged is None or judged.low is None or judged.high is None:
        finding = f"{reason}, and {limit} cannot be judged"
    else:
        interval = f"95% interval {criterion.show(judged.low)} to {criterion.show(judged.high)}"
        place = {"pass": "under", "fail": "over", "inconclusive": "too close to tell from"}[verdict]
        finding = f"{_movement(drift, criterion, judged, target)} ({interval}), {place} {limit}"
    return f"{verdict.capitalize()}: with {noise}, {finding}{_loss(drift.accuracy, drift.task)}."


def describe_noise(noise: Noise, sigma: float, redraws: bool, unreached: Sequence[str] = ()) -> str:
    size = {
        "sd": f"{percent(sigma)} of each column's SD",
        "absolute": "in each column's own units",
        "percent": f"{percent(sigma)} of each value",
        "quantile": f"{percent(sigma)} of the way through each column's ranks",
    }[noise.scale]
    if redraws:
        rate = min(1.0, sigma**2 / 2) if noise.category_rate is None else noise.category_rate
        size += f", and {percent(rate)} of categories redrawn"
    if any(own.size != 1 or own.frozen for own in noise.columns.values()):
        size += ", except where set by column"
    if unreached:
        size += f", and none in {listed(unreached, 3)}"
    return f"{'correlated ' if noise.correlated else ''}noise of σ = {sigma:g} ({size})"


def _movement(drift: Drift, criterion: Criterion, judged: Estimate, target: str | None) -> str:
    moving = drift.subject
    if drift.task == "regression" and target is not None:
        moving = f"predicted {quoted(target)}"
    typical = f"the {moving} typically moves by {number(drift.rms)}"
    if criterion.measure == "relative_move":
        return f"{typical}, or {percent(judged.value)} of its spread"
    if criterion.measure == "beyond_tolerance":
        return f"the {moving} moves by more than {number(drift.tolerance)} in {percent(judged.value)} of rows"
    if criterion.measure == "flip_rate":
        flips = "cross the cut-off" if drift.task == "regression" else "change class"
        if not judged.value:
            return f"none of the rows {flips}"
        rows = f"the rows predicted {quoted(drift.worst_class)}, the least stable class,"
        return f"{percent(judged.value)} of {rows} {flips}"
    return typical


def _loss(accuracy: Accuracy | None, task: str) -> str:
    if accuracy is None:
        return "; without labels, the accuracy lost is unknown"
    if task == "classification":
        before, after = f"{1 - accuracy.original:.1%}", f"{1 - accuracy.perturbed:.1%}"
        return (
            f"; accuracy stays at {before}"
            if before == after
            else f"; accuracy goes from {before} to {after}"
        )
    loss = accuracy.perturbed - accuracy.original
    trend = "holds" if abs(loss) <= _SLIGHT_LOSS * accuracy.original else "falls" if loss > 0 else "rises"
    before, after = number(accuracy.original), number(accuracy.perturbed)
    return f"; accuracy {trend} (typical error {before} before, {after} after)"
