"""A table with its noise: the draws, and the perturbed rows in the form that the model was given."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.drift.features import CategoryFeature, NumberFeature, chance_of_change
from perturb_core.drift.kinds import find_features
from perturb_core.drift.noise import Noise
from perturb_core.drift.normals import fill_with_normals
from perturb_core.errors import InputError, check_whole
from perturb_core.sampling import generator
from perturb_core.tables import check_frame

DEFAULT_REPEATS = 10
# Work goes block by block, so memory depends on neither the repeats nor the levels.
_BLOCK_ROWS = 40_000
_BLOCK_CELLS = 4_000_000
# A small table's repeats are drawn, and where possible predicted, together.
_BATCH_ROWS = 16_000
_CORRELATION_ROWS = 10_000
_PATTERN_ROWS = 256

Moved = Mapping[int, np.ndarray]
"""New values of shape (repeats, rows), by the feature's place in `NoisePlan.features`."""


@dataclass(frozen=True)
class ColumnChange:
    """What the noise did to one feature, over all repeats."""

    name: str
    kind: str
    cells_changed: int
    share_changed: float
    rms_change: float | None
    """Over the cells that may move, in the column's units, or in days for a date."""
    rms_change_in_sd: float | None


class NoisePlan:
    def __init__(self, X: Any, noise: Noise, repeats: int | None, seed: int, draws: Any = None) -> None:
        if not isinstance(noise, Noise):
            raise InputError(f"noise must be a Noise, such as Noise(sigma=0.01), but it is {noise!r}.")
        if hasattr(X, "toarray"):
            raise InputError("Noise cannot be added to a sparse matrix. Pass the raw rows, or X.toarray().")
        self.frame = check_frame(X)
        self.noise, self.seed = noise, seed
        check_whole("The seed", seed)
        self._draws = None if draws is None else _check_draws(draws, self.frame.shape, repeats)
        if repeats is None:
            repeats = DEFAULT_REPEATS if self._draws is None else len(self._draws)
        check_whole("The number of repeats", repeats, 1)
        self.repeats = int(repeats)
        self.features, self.notes, self.unreached = find_features(self.frame, noise)
        self._given = type(X) if isinstance(X, pd.DataFrame | pd.Series) else np.ndarray
        self._flat = self._given is np.ndarray and np.ndim(X) == 1
        if isinstance(X, Mapping):
            self._given, self._flat = pd.DataFrame, False
        self.columns = [
            series.to_numpy() if _is_plain(series.dtype) else series.array for _, series in self.frame.items()
        ]

    def blocks(self) -> Iterator["Block"]:
        """Every n-th row makes a block, so that the first is a fair sample even of a sorted table."""
        for number in range(self.block_count):
            yield self.block(number)

    def block(self, number: int) -> "Block":
        return Block(self, np.arange(number, len(self.frame), self.block_count), number)

    @cached_property
    def block_count(self) -> int:
        rows, columns = self.frame.shape
        return -(-rows // min(_BLOCK_ROWS, max(1, _BLOCK_CELLS // columns)))

    def draws(self, block: "Block", repeats: range) -> np.ndarray:
        """Standard normals of shape (repeats, columns, rows), which all levels share."""
        if self._draws is not None:
            draws = self._draws[repeats.start : repeats.stop, block.rows].transpose(0, 2, 1).copy()
        else:
            draws = np.empty((len(repeats), self.frame.shape[1], len(block.rows)), dtype=np.float32)
            for repeat, out in zip(repeats, draws, strict=True):
                fill_with_normals(generator(self.seed, block.number, repeat), out.reshape(-1))
            draws = draws.take(self._streams, axis=1)
        if self.mixing is not None:
            positions = [feature.position for feature in self.numbers.values()]
            draws[:, positions] = self.mixing @ draws[:, positions]
        return draws

    @cached_property
    def _streams(self) -> np.ndarray:
        """Whose draws each column gets. It goes by content, so order, names and units change nothing."""
        names = self.frame.columns
        marks = [(_pattern(cells), str(name)) for cells, name in zip(self.columns, names, strict=True)]
        streams = np.argsort(sorted(range(len(marks)), key=marks.__getitem__))
        for feature in self.categories.values():
            streams[feature.positions[0]] = streams[list(feature.positions)].min()
        return streams

    @cached_property
    def numbers(self) -> dict[int, NumberFeature]:
        return {place: one for place, one in enumerate(self.features) if isinstance(one, NumberFeature)}

    @cached_property
    def categories(self) -> dict[int, CategoryFeature]:
        return {place: one for place, one in enumerate(self.features) if isinstance(one, CategoryFeature)}

    @cached_property
    def mixing(self) -> np.ndarray | None:
        """A square root of the correlations of `numbers`, if the noise follows them."""
        if not self.noise.correlated or len(self.numbers) < 2:
            return None
        every = -(-len(self.frame) // _CORRELATION_ROWS)
        sample = pd.DataFrame({place: feature.values[::every] for place, feature in self.numbers.items()})
        correlations = np.nan_to_num(sample.corr().to_numpy())
        np.fill_diagonal(correlations, 1.0)
        # Gaps can make pairwise correlations contradict each other.
        strengths, axes = np.linalg.eigh(correlations)
        root = (axes * np.sqrt(strengths.clip(min=0))) @ axes.T
        return root / np.linalg.norm(root, axis=1, keepdims=True)

    def chances(self, sigma: float) -> np.ndarray:
        """Two rows by feature: the chance that a cell changes, and that a redraw gives another category."""
        differs = np.ones(len(self.features))
        for place, feature in self.categories.items():
            differs[place] -= feature.shares @ feature.shares
        every = self.block_count
        touched = [np.mean(chance_of_change(one, one.values[::every], sigma)) for one in self.features]
        return np.array([differs * touched * (not self.is_still(sigma)), differs])

    def is_still(self, sigma: float) -> bool:
        redrawn = any(feature.rate(sigma) for feature in self.categories.values())
        return not (redrawn or (sigma and self.numbers))

    def changes(self, sigma: float) -> tuple[ColumnChange, ...]:
        counts, squares = np.zeros((2, len(self.features)))
        for block in self.blocks():
            for _, draws in block.batches():
                for place, shift in enumerate(block.shifts(draws, sigma)):
                    counts[place] += np.count_nonzero(shift)
                    squares[place] += np.square(shift).sum()
        found = {}
        for place, feature in enumerate(self.features):
            rms = in_sd = None
            if isinstance(feature, NumberFeature):
                rms = float(np.sqrt(squares[place] / self.repeats / np.isfinite(feature.values).sum()))
                in_sd = rms / feature.sd if feature.sd else None
                rms /= feature.day or 1.0
            share = float(counts[place] / self.repeats / len(self.frame))
            found[feature.positions[0]] = ColumnChange(
                feature.name, feature.kind, int(counts[place]), share, rms, in_sd
            )
        moving = {position for feature in self.features for position in feature.positions}
        for position, name in enumerate(self.frame.columns):
            if position not in moving:
                found[position] = ColumnChange(str(name), "fixed", 0, 0.0, None, None)
        return tuple(found[position] for position in sorted(found))

    def table(self, rows: np.ndarray, moved: Moved) -> pd.DataFrame:
        """A fresh frame of `rows`, once for each repeat in `moved`. Names, order and dtypes are kept."""
        if not moved:
            return self.frame.take(rows).copy()
        rows = np.tile(rows, max(map(len, moved.values())))
        changed = {
            position: self.features[place].cells(self.columns[position], rows, values.ravel())
            for place, values in moved.items()
            for position in self.features[place].positions
        }
        cells = [
            changed[at] if at in changed else column.take(rows) for at, column in enumerate(self.columns)
        ]
        index = self.frame.index.take(rows)
        if all(_is_plain(column.dtype) and column.dtype == cells[0].dtype for column in cells):
            return pd.DataFrame(np.stack(cells).T, index, self.frame.columns, copy=False)
        series = {
            at: pd.Series(column, dtype=_kept(column.dtype), copy=False) for at, column in enumerate(cells)
        }
        return pd.DataFrame(series, copy=False).set_axis(self.frame.columns, axis=1).set_axis(index)

    def as_given(self, table: pd.DataFrame) -> Any:
        """The table as the kind of object that the caller passed."""
        if self._given is np.ndarray:
            array = table.to_numpy()
            array.flags.writeable = True  # The table is a fresh one, and some models work in place.
            return array[:, 0] if self._flat else array
        return table.iloc[:, 0] if issubclass(self._given, pd.Series) else table


class Block:
    """Some of a plan's rows."""

    def __init__(self, plan: NoisePlan, rows: np.ndarray, number: int = 0) -> None:
        self.plan, self.rows, self.number = plan, rows, number
        whole = len(rows) == len(plan.frame) and bool((np.diff(rows) > 0).all())
        self.values = [
            np.ascontiguousarray(one.values if whole else one.values[rows]) for one in plan.features
        ]

    def batches(self) -> Iterator[tuple[range, np.ndarray]]:
        repeats = self.plan.repeats
        size = max(1, min(_BATCH_ROWS, _BLOCK_CELLS // self.plan.frame.shape[1]) // len(self.rows))
        for start in range(0, repeats, size):
            batch = range(start, min(start + size, repeats))
            yield batch, self.plan.draws(self, batch)

    def move(self, place: int, draws: np.ndarray, sigma: float) -> np.ndarray:
        feature = self.plan.features[place]
        return feature.move(self.values[place], draws[:, feature.positions[0]], sigma)

    def moved(self, draws: np.ndarray, sigma: float) -> Moved:
        return {place: self.move(place, draws, sigma) for place in range(len(self.values))}

    def shifts(self, draws: np.ndarray, sigma: float) -> Iterator[np.ndarray]:
        for place, feature in enumerate(self.plan.features):
            yield feature.shift(self.values[place], self.move(place, draws, sigma))


def _pattern(column: Any) -> bytes:
    """The order of a column's first numbers, or which of its first labels are equal."""
    cells = column[:_PATTERN_ROWS]
    if cells.dtype.kind not in "biuf":
        return pd.factorize(pd.Series(cells).astype(str))[0].astype(">i2").tobytes()
    numbers = cells if isinstance(cells, np.ndarray) else pd.Series(cells).to_numpy(float, na_value=np.nan)
    return np.argsort(numbers, kind="stable").astype(">i2").tobytes()


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _kept(dtype: Any) -> Any:
    """Without this, pandas would turn an object column of text into `str`."""
    return object if dtype.name == "object" else None


def _check_draws(draws: Any, shape: tuple[int, int], repeats: int | None) -> np.ndarray:
    try:
        values = np.asarray(draws, dtype=float)
    except (TypeError, ValueError):
        raise InputError("draws must be an array of numbers: repeats × rows × columns.") from None
    if values.shape[1:] != shape or not len(values) or repeats not in (None, len(values)):
        raise InputError(
            f"draws must have the shape repeats × rows × columns, here ({repeats or 'repeats'}, {shape[0]}, "
            f"{shape[1]}), but its shape is {values.shape}."
        )
    if not np.isfinite(values).all():
        raise InputError("draws holds NaN or infinite values. Give standard-normal numbers.")
    return values
