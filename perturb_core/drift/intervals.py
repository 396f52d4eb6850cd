"""95% intervals over the noise draws, with the test rows fixed."""

import math
from dataclasses import dataclass

import numpy as np

_TAIL = 0.025
# With no event seen, a Poisson mean may still be this large.
_UNSEEN_EVENTS = -math.log(_TAIL)
# After a few times this many events, their sizes speak for themselves.
_TRUSTED_EVENTS = 5.0


@dataclass(frozen=True)
class Estimate:
    """A measure and its interval. With one repeat there is none."""

    value: float
    low: float | None = None
    high: float | None = None

    def root(self, divisor: float = 1.0) -> "Estimate":
        if self.low is None or self.high is None:
            return Estimate(math.sqrt(self.value) / divisor)
        return Estimate(*(math.sqrt(square) / divisor for square in (self.value, self.low, self.high)))


def mean_square_interval(mean: float, variance: float, one_more: float) -> Estimate:
    """Fay and Feuer's gamma interval for a sum of rare, unequal jumps. For smooth drift it is the normal one.

    The upper end allows for `one_more` jump, which adds that much to the mean.
    """
    low = _gamma_quantile(_TAIL, mean, variance)
    high = _gamma_quantile(1 - _TAIL, mean + one_more, variance + one_more**2)
    return Estimate(mean, min(low, mean), max(high, mean))


def unseen_jump(spread: float, moved: int, expected_changes: np.ndarray, differs: np.ndarray) -> float:
    """The squared size of a jump that the draws may have missed.

    A jump to another row's prediction has a mean square of twice the variance. It is allowed for while few
    predictions have moved, or while some feature is expected to change in only a few cells. Where a redraw
    seldom `differs`, as in a rare flag, that mean square is packed into fewer and larger jumps.
    """
    surplus = np.maximum(0, expected_changes - _UNSEEN_EVENTS)
    doubt = np.minimum(1, expected_changes / _UNSEEN_EVENTS) * np.exp(-surplus / _TRUSTED_EVENTS)
    return 2 * spread**2 * float((doubt / differs).max(initial=math.exp(-moved / _TRUSTED_EVENTS)))


def share_interval(count: float, trials: float, rivals: int = 1) -> Estimate:
    """Clopper and Pearson's bounds, which also hold when the rows' chances differ.

    For the largest of `rivals` shares, the lower bound allows for picking the unluckiest.
    """
    from scipy.special import betaincinv

    low = betaincinv(count, trials - count + 1, _TAIL / rivals) if count else 0.0
    high = betaincinv(count + 1, trials - count, 1 - _TAIL) if count < trials else 1.0
    return Estimate(float(count / trials), float(low), float(high))


def difference(first: Estimate, second: Estimate, correlation: float) -> Estimate:
    """`first` − `second`, by Zou and Donner's recovery of variances from two lopsided intervals."""
    gap = first.value - second.value
    if first.low is None or first.high is None or second.low is None or second.high is None:
        return Estimate(gap)

    def reach(one: float, other: float) -> float:
        return math.sqrt(max(0.0, one**2 + other**2 - 2 * correlation * one * other))

    return Estimate(
        gap,
        gap - reach(first.value - first.low, second.high - second.value),
        gap + reach(first.high - first.value, second.value - second.low),
    )


def _gamma_quantile(share: float, mean: float, variance: float) -> float:
    from scipy.special import gammaincinv

    if variance <= 1e-12 * mean**2 or mean == 0:
        return mean
    return float(gammaincinv(mean**2 / variance, share) * variance / mean)
