"""Linear models: a shortcut through the simulation, its closed form, and the worst case."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from perturb_core.drift.baseline import Baseline
from perturb_core.drift.features import reflect
from perturb_core.drift.plan import Block, NoisePlan
from perturb_core.drift.predictor import Predictor, known_parts
from perturb_core.errors import InputError
from perturb_core.sampling import generator

_LINEAR_STEPS = frozenset(
    {"LinearRegression", "Ridge", "RidgeCV", "Lasso", "LassoCV", "ElasticNet", "ElasticNetCV"}
    | {"BayesianRidge", "HuberRegressor", "SGDRegressor", "PCA", "SimpleImputer", "OneHotEncoder"}
    | {"StandardScaler", "RobustScaler", "MaxAbsScaler", "MinMaxScaler", "TableEncoder"}
)
_MOST_PROBE_CELLS = 5_000_000
_CHECK_ROWS = 200

Effects = list[Any]
"""For each feature, a number's slope, or the effect of each of a category's codes."""


@dataclass(frozen=True)
class LinearLevel:
    """A linear model's exact moves at one σ, in the target's units, before any reflection."""

    sigma: float
    expected_rms: float
    worst_case: float
    """The largest move from numeric noise of the same total length, σ·√(columns), pointed the worst way."""
    worst_case_by_column: float
    """The largest move when no numeric column is off by more than its own σ."""


def is_built_linear(model: Any) -> bool:
    """Whether the model's parts are known to be linear, so that the shortcut is safe to try."""
    return _LINEAR_STEPS.issuperset(known_parts(model))


def find_effects(plan: NoisePlan, predictor: Predictor, baseline: Baseline) -> Effects | None:
    """Read the effects off a few predictions, and keep them if they explain strongly perturbed rows."""
    if baseline.task != "regression" or not plan.features or not baseline.spread:
        return None
    settings = [
        np.arange(len(plan.categories[place].shares)) if place in plan.categories else _two_values(one.values)
        for place, one in enumerate(plan.features)
    ]
    ends = np.cumsum([len(values) for values in settings])
    if ends[-1] * len(settings) > _MOST_PROBE_CELLS:
        return None
    block = Block(plan, np.arange(0, len(plan.frame), -(-len(plan.frame) // _CHECK_ROWS)))
    draws = generator(plan.seed).standard_normal((1, plan.frame.shape[1], len(block.rows)))
    checks = block.moved(draws, max(0.5, *plan.noise.levels))
    probes = {}
    for place, values in enumerate(settings):
        probe = np.full(ends[-1], plan.features[place].values[0])
        probe[ends[place] - len(values) : ends[place]] = values
        probes[place] = np.concatenate([probe, checks[place][0]])[None]
    rows = np.concatenate([np.zeros(ends[-1], dtype=np.intp), block.rows])
    try:
        answers = predictor(plan.as_given(plan.table(rows, probes))).numbers
    except InputError:
        return None
    assert answers is not None
    *groups, checked = np.split(answers, ends)
    effects = [
        np.append(found, 0.0) if place in plan.categories else (found[1] - found[0]) / np.ptp(settings[place])
        for place, found in enumerate(groups)
    ]
    explained = sum(_contribution(block, place, effects[place], moved) for place, moved in checks.items())
    unexplained = np.abs(checked - baseline.values[block.rows] - explained).max()
    return effects if unexplained <= 1e-9 * baseline.spread + baseline.dust else None


def _two_values(values: np.ndarray) -> np.ndarray:
    least, most = np.nanmin(values), np.nanmax(values)
    return np.array([least, most if most > least else least + max(1.0, abs(least))])


def _contribution(block: Block, place: int, effect: Any, moved: np.ndarray) -> np.ndarray:
    if place in block.plan.categories:
        return effect[moved] - effect[block.values[place]]
    return effect * block.plan.features[place].shift(block.values[place], moved)


class LinearChanges:
    """The changes that predicting would give, without building the rows.

    Gaussian noise moves a prediction by σ times one weighted sum of the draws, whatever the level. Only the
    few cells that are reflected need more work.
    """

    def __init__(self, block: Block, effects: Effects, strongest: float) -> None:
        self._block, self._effects = block, effects
        plan = block.plan
        smooth = {
            place: one
            for place, one in plan.numbers.items()
            if not one.step and one.scale in ("sd", "absolute")
        }
        self._others = [place for place in range(len(plan.features)) if place not in smooth]
        shape = plan.frame.shape[1], len(block.rows)
        self._values = np.zeros(shape)
        self._slopes, self._amplitudes, self._lows, self._highs = np.zeros((4, shape[0]))
        # A smaller draw than this cannot carry the cell out of its range at any level.
        self._safe = np.full(shape, np.inf, dtype=np.float32)
        for place, feature in smooth.items():
            at, values = feature.position, block.values[place]
            self._values[at], self._lows[at], self._highs[at] = values, feature.low, feature.high
            self._slopes[at], self._amplitudes[at] = effects[place], feature.amplitude(values)
            room = np.minimum(values - feature.low, feature.high - values)
            self._safe[at] = np.minimum(room * (0.999 / self._amplitudes[at] / (strongest or 1.0)), 1e30)
        self._movable = ~np.isnan(self._values) if any(one.has_gaps for one in smooth.values()) else None

    def use(self, draws: np.ndarray) -> None:
        self._draws = draws
        if self._movable is not None:
            draws = draws * self._movable
        self._sum = np.einsum("c,kcr->kr", self._slopes * self._amplitudes, draws)
        near = np.flatnonzero(np.abs(draws) >= self._safe)
        repeat, column, row = np.unravel_index(near, draws.shape)
        steps = draws.ravel()[near] * self._amplitudes[column]
        values = self._values[column, row]
        self._near = steps, self._lows[column] - values, self._highs[column] - values
        self._near_slopes, self._near_cells = self._slopes[column], repeat * draws.shape[2] + row

    def at(self, sigma: float) -> np.ndarray:
        steps, down, up = self._near
        change = sigma * self._sum
        folded = reflect(sigma * steps, down, up) - sigma * steps
        np.add.at(change.reshape(-1), self._near_cells, folded * self._near_slopes)
        for place in self._others:
            moved = self._block.move(place, self._draws, sigma)
            change += _contribution(self._block, place, self._effects[place], moved)
        return change


def closed_form(plan: NoisePlan, effects: Effects, sigmas: Sequence[float]) -> tuple[LinearLevel, ...]:
    """Empty on the quantile scale, whose moves have no formula."""
    if plan.noise.scale == "quantile":
        return ()
    block = plan.block(0)
    # What one unit of σ in each numeric feature does to each row's prediction.
    weights = np.zeros((len(plan.numbers), len(block.rows)))
    for line, (place, feature) in zip(weights, plan.numbers.items(), strict=True):
        values = block.values[place]
        line[:] = np.where(np.isnan(values), 0.0, effects[place] * feature.amplitude(values))
    variance = np.square(weights if plan.mixing is None else plan.mixing.T @ weights).sum(axis=0).mean()
    length = np.sqrt(len(weights) * np.square(weights).sum(axis=0).max())
    corner = np.abs(weights).sum(axis=0).max()
    return tuple(
        LinearLevel(
            sigma,
            float(np.sqrt(sigma**2 * variance + _redrawn_square(block, effects, sigma))),
            float(sigma * length),
            float(sigma * corner),
        )
        for sigma in sigmas
    )


def _redrawn_square(block: Block, effects: Effects, sigma: float) -> float:
    """What categories add to the mean square: their variances, and their joint pull to the mean."""
    pull, variance = np.zeros((2, len(block.rows)))
    for place, feature in block.plan.categories.items():
        codes, effect = block.values[place], effects[place][:-1] - effects[place][:-1] @ feature.shares
        rate = feature.rate(sigma) * (codes >= 0)
        pull -= rate * effect[codes]
        variance += rate * (effect**2 @ feature.shares + (1 - rate) * effect[codes] ** 2)
    return float(np.mean(variance + pull**2))
