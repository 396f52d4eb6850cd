"""How each kind of column turns standard-normal draws into valid cells.

A feature is what moves as one: a column, or a one-hot group. `values` has shape (rows,), and the draws
and what `move` returns have shape (repeats, rows).
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.drift.storage import as_dates, as_objects


@dataclass(frozen=True, eq=False)
class NumberFeature:
    name: str
    position: int
    kind: str
    values: np.ndarray
    """NaN marks a cell that must not move."""
    has_gaps: bool
    sd: float
    low: float
    high: float
    step: float
    """The spacing of a whole-number column's values, and 0 for a continuous one."""
    scale: str
    size: float
    dtype: Any
    """What the model is given."""
    day: float | None
    """For a date, the length of a day in the units of `values`."""

    @property
    def positions(self) -> tuple[int, ...]:
        return (self.position,)

    def amplitude(self, values: np.ndarray) -> Any:
        """The RMS move per unit of σ, before reflection. The quantile scale has none."""
        if self.scale == "percent":
            return self.size * np.abs(values)
        return self.size * (self.sd if self.scale == "sd" else 1.0)

    def threshold(self, values: np.ndarray, sigma: float) -> Any:
        """How far from 0 a draw must lie for the cell to change."""
        if not self.step or self.scale == "quantile":
            return 0.0
        with np.errstate(divide="ignore"):
            return 0.5 / np.nan_to_num(_spread_before_rounding(sigma * self.amplitude(values) / self.step))

    def move(self, values: np.ndarray, draws: np.ndarray, sigma: float) -> np.ndarray:
        if self.scale == "quantile":
            return self._move_in_rank(values, draws, sigma * self.size)
        rms = sigma * self.amplitude(values)
        if self.step:
            moved = np.rint(np.multiply(draws, _spread_before_rounding(rms / self.step), dtype=float))
            moved *= self.step
        else:
            moved = np.multiply(draws, rms, dtype=float)
        moved += values
        return reflect(moved, self.low, self.high)

    def shift(self, values: np.ndarray, moved: np.ndarray) -> np.ndarray:
        return np.nan_to_num(moved - values, copy=False) if self.has_gaps else moved - values

    def cells(self, column: Any, rows: np.ndarray, moved: np.ndarray) -> Any:
        """`moved` as an array of the column's own type. `rows` says where in `column` each cell is from."""
        if column.dtype.name == "object":
            shifts = self.shift(self.values[rows], moved)
            if self.day:
                shifts = np.rint(shifts * (86_400e6 / self.day)).astype("m8[us]")
            return as_objects(column.take(rows), shifts)
        if self.day:
            ticks = np.nan_to_num(moved - self.values[rows]).astype(np.int64)
            dates = as_dates(column.take(rows))
            return (dates + ticks.view(f"m8[{dates.unit}]")).astype(self.dtype).array
        if self.has_gaps:
            gaps = np.flatnonzero(np.isnan(moved))
            moved = moved.copy()
            moved[gaps] = pd.Series(column.take(rows[gaps])).to_numpy(dtype=float, na_value=np.nan)
        dtype = column.dtype if column.dtype.kind == "O" else self.dtype  # Arrow's decimals.
        if isinstance(dtype, np.dtype):
            return moved.astype(dtype, copy=False)
        return pd.Series(moved).astype(dtype).array

    @cached_property
    def _ranks(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct values, and the shares of the rows at which each begins and the last ends."""
        distinct, counts = np.unique(self.values[~np.isnan(self.values)], return_counts=True)
        return distinct, np.concatenate([[0], counts.cumsum()]) / counts.sum()

    def _move_in_rank(self, values: np.ndarray, draws: np.ndarray, sigma: float) -> np.ndarray:
        distinct, edges = self._ranks
        own = np.searchsorted(distinct, values).clip(max=len(distinct) - 1)
        if self.step:
            # A cell starts anywhere among its equals, or small noise would never carry it out of them.
            rank = edges[own] + spare_uniform(draws) * np.diff(edges)[own] + sigma * draws
            moved = distinct[np.searchsorted(edges[1:-1], reflect(rank, 0.0, 1.0), side="right")]
        else:
            middles = (edges[:-1] + edges[1:]) / 2
            moved = np.interp(
                reflect(middles[own] + sigma * draws, middles[0], middles[-1]), middles, distinct
            )
        return np.where(np.isnan(values), np.nan, moved)


@dataclass(frozen=True, eq=False)
class CategoryFeature:
    name: str
    positions: tuple[int, ...]
    kind: str
    values: np.ndarray
    """Each row's category as a code. A row at -1 has a missing cell and does not move."""
    examples: np.ndarray
    """For each code, a row that holds it."""
    shares: np.ndarray
    size: float
    fixed_rate: float | None

    def rate(self, sigma: float) -> float:
        """Redrawing with chance σ²/2 moves any numeric coding of them by an RMS of σ times its SD."""
        rate = sigma**2 / 2 if self.fixed_rate is None else self.fixed_rate
        return min(1.0, rate * self.size**2)

    def threshold(self, values: np.ndarray, sigma: float) -> Any:
        from scipy.special import ndtri

        return -ndtri(self.rate(sigma) / 2)

    def move(self, values: np.ndarray, draws: np.ndarray, sigma: float) -> np.ndarray:
        moved = np.tile(values, (len(draws), 1))
        redrawn = (np.abs(draws) > self.threshold(values, sigma)) & (values >= 0)
        moved[redrawn] = np.searchsorted(
            self.shares.cumsum()[:-1], spare_uniform(draws[redrawn]), side="right"
        )
        return moved

    def shift(self, values: np.ndarray, moved: np.ndarray) -> np.ndarray:
        return (moved != values).astype(float)

    def cells(self, column: Any, rows: np.ndarray, moved: np.ndarray) -> Any:
        return column.take(np.where(moved == self.values[rows], rows, self.examples[moved]))


Feature = NumberFeature | CategoryFeature


def chance_of_change(feature: Feature, values: np.ndarray, sigma: float) -> Any:
    """The chance that a cell is moved or redrawn: one number, or one for each of `values`."""
    from scipy.special import ndtr

    return 2 * ndtr(-feature.threshold(values, sigma))


def reflect(values: np.ndarray, low: Any, high: Any) -> np.ndarray:
    """Fold back, in place, what lies outside the bounds: numbers, or arrays of the shape of `values`."""
    outside = (values < low) | (values > high)
    if not outside.any():
        return values
    low, high = (bound[outside] if np.ndim(bound) else bound for bound in (low, high))
    stray = values[outside]
    below = stray < low
    excess, width = np.where(below, low - stray, stray - high), high - low
    # An infinite width leaves the excess as it is.
    excess = np.fmod(excess, 2 * width)
    excess = np.minimum(excess, 2 * width - excess)
    values[outside] = np.clip(np.where(below, low + excess, high - excess), low, high)
    return values


def spare_uniform(draws: np.ndarray) -> np.ndarray:
    """A second random number from each draw's bits, so that the draws alone decide the perturbed rows."""
    mixed = draws.astype(np.float32).view(np.uint32).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(11)) * 2.0**-53


def _spread_before_rounding(rms: Any) -> Any:
    """The c for which round(c · z) has this RMS. Plain rounding would cancel small noise."""
    log_rms, spreads = _rounding_table()
    with np.errstate(divide="ignore", invalid="ignore"):
        small = np.interp(np.log(rms), log_rms, spreads, left=0.0)
        return np.where(rms > 1.5, np.sqrt(np.square(rms) - 1 / 12), small)


@cache
def _rounding_table() -> tuple[np.ndarray, np.ndarray]:
    from scipy.special import ndtr

    spreads = np.geomspace(0.03, 1.6, 800)
    steps = np.arange(1, 13)[:, None]
    mean_square = (2 * (2 * steps - 1) * ndtr((0.5 - steps) / spreads)).sum(axis=0)
    return np.log(mean_square) / 2, spreads
