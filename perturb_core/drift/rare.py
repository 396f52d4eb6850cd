"""Changes too rare for the draws to show: made on purpose, and weighted by their chance."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from perturb_core.drift.baseline import Baseline
from perturb_core.drift.features import Feature, chance_of_change
from perturb_core.drift.plan import Block, Moved, NoisePlan
from perturb_core.drift.predictor import Outputs
from perturb_core.sampling import generator

# A feature that is expected to change in this many cells speaks for itself.
_ENOUGH_CHANGES = 30
_MOST_ROWS, _TRIALS_PER_FEATURE = 2_000, 100
_STREAM = 4


def forced(feature: Feature, values: np.ndarray, draws: np.ndarray, sigma: float) -> tuple[np.ndarray, Any]:
    """The cells as they are moved given that they are, and the chance that they would have been."""
    from scipy.special import ndtr, ndtri

    chance = chance_of_change(feature, values, sigma)
    tails = np.maximum(ndtr(-np.abs(draws)) * chance, 1e-300)
    return feature.move(values, np.where(chance > 0, -np.sign(draws) * ndtri(tails), 0.0), sigma), chance


@dataclass(frozen=True, eq=False)
class Probe:
    """Rows in which the seldom changed features are changed on purpose."""

    rows: np.ndarray
    moved: Moved
    weights: dict[str, np.ndarray]
    """By feature, what each of the probe's rows counts for in the mean square."""

    def drift(self, baseline: Baseline, outputs: Outputs) -> dict[str, float]:
        """What each feature is expected to add to the mean square, given the predictions for these rows."""
        squares = np.square(baseline.at(self.rows).moves(outputs).change)
        return {name: float(np.sum(weight * squares)) for name, weight in self.weights.items()}

    @property
    def size(self) -> int:
        return max(values.size for values in self.moved.values())


def make_probe(plan: NoisePlan) -> Probe | None:
    """For the first σ. None if every feature changes often enough."""
    sigma, rows = plan.noise.levels[0], len(plan.frame)
    chances = plan.chances(sigma)[0]
    places = np.flatnonzero((chances > 0) & (chances < min(0.5, _ENOUGH_CHANGES / rows / plan.repeats)))
    if not len(places):
        return None
    rng = generator(plan.seed, _STREAM)
    block = Block(plan, np.sort(rng.choice(rows, min(rows, _MOST_ROWS), replace=False)))
    repeats = min(plan.repeats, math.ceil(_TRIALS_PER_FEATURE * len(places) / len(block.rows)))
    # Each row changes in one feature, so that a single table serves them all.
    draws = rng.standard_normal((repeats, len(block.rows)))
    owners = rng.choice(places, draws.shape)
    moved, weights = {}, {}
    for place in places.tolist():
        own = owners == place
        moved[place], chance = forced(plan.features[place], block.values[place], own * draws, sigma)
        weights[plan.features[place].name] = own * chance / max(1, own.sum())
    return Probe(block.rows, moved, weights)
