"""Replicates of a table, as new weights for its rows."""

from dataclasses import dataclass

import numpy as np

from perturb_core.errors import InputError, check_choice, check_number
from perturb_core.sampling import weight_factor

METHODS = ("bootstrap", "jackknife", "perturbation")
MAX_COUNTED_ROWS = 1e15


@dataclass(frozen=True)
class Resampling:
    method: str = "bootstrap"
    sigma: float = 0.5
    """For perturbation: the σ of each row's factor, the same in every replicate."""
    leave_out: float = 0.1
    """For the jackknife: each row's chance of being left out."""

    def __post_init__(self) -> None:
        check_choice("The resampling method", self.method, METHODS)
        check_number("σ", self.sigma, 0)
        check_number("The share of rows to leave out", self.leave_out, 0.01, 0.5)

    def draw(self, weights: np.ndarray, counts: bool, rng: np.random.Generator) -> tuple[np.ndarray, float]:
        """One replicate's row weights, and the factor on its α."""
        if self.method == "bootstrap":
            return _bootstrap(weights, counts, rng), 1.0
        if self.method == "jackknife":
            while not (kept := _thin(weights, counts, 1 - self.leave_out, rng)).any():
                pass
            return kept, float(kept.sum() / weights.sum())
        shifts = weight_factor(self.sigma).draw(rng, len(weights)) - 1
        # The rows behind a count draw separately, and the mean of their factors varies less.
        return weights * (1 + (shifts / np.sqrt(weights.clip(1)) if counts else shifts)), 1.0


def split_into_folds(
    weights: np.ndarray, counts: bool, folds: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Weights that add up to `weights`. The rows behind a count are dealt separately. No fold is empty."""
    parts = []
    if counts:
        for remaining in range(folds, 0, -1):
            parts.append(_thin(weights, True, 1 / remaining, rng))
            weights = weights - parts[-1]
    else:
        fold_of = rng.permutation(len(weights)) % folds
        parts = [weights * (fold_of == fold) for fold in range(folds)]
    return [part for part in parts if part.any()]


def _thin(weights: np.ndarray, counts: bool, share: float, rng: np.random.Generator) -> np.ndarray:
    """The weights that are left when each row, or each counted row, stays with probability `share`."""
    stays = rng.random(len(weights)) < share
    if not counts:
        return weights * stays
    _check_total(weights)
    part, whole = np.modf(weights)
    return rng.binomial(whole.astype(np.int64), share) + part * stays


def _bootstrap(weights: np.ndarray, counts: bool, rng: np.random.Generator) -> np.ndarray:
    total, rows = weights.sum(), len(weights)
    if counts:
        _check_total(weights)
        drawn = rng.multinomial(round(total), weights / total)
    else:
        drawn = weights * np.bincount(rng.integers(rows, size=rows), minlength=rows)
    return drawn * (total / drawn.sum())


def _check_total(counts: np.ndarray) -> None:
    if counts.sum() > MAX_COUNTED_ROWS:
        raise InputError(
            f"The counts add up to {counts.sum():.3g} rows, and at most {MAX_COUNTED_ROWS:.0e} can be "
            "resampled. If they are survey weights, do not declare them as counts."
        )
