"""A column as a network sees it: a few labelled states."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.errors import InputError

MISSING_LABEL = "(missing)"
OTHER_LABEL = "(other)"


@dataclass(frozen=True, eq=False)
class Variable:
    """Its states are its categories or bins, then "(other)" if it has one, then "(missing)" if it has one."""

    name: Hashable
    kind: str
    """"category", "number" or "date"."""
    mass: np.ndarray
    """The row weight in each state."""
    categories: Sequence[Any] = ()
    """The cell behind each state of a category."""
    merged: Sequence[Any] = ()
    """The rare categories that share the state "(other)"."""
    cuts: np.ndarray | None = None
    """Between the bins of a number or a date (in seconds since 1970). A value on a cut falls below it."""
    ranges: np.ndarray | None = None
    """The lowest, the mean and the highest value seen in each bin: bins × 3."""
    has_missing: bool = False

    @property
    def size(self) -> int:
        return len(self.mass)

    @cached_property
    def labels(self) -> list[str]:
        """A distinct, readable name for each state."""
        if self.ranges is None:
            labels = [str(category) for category in self.categories]
        else:
            ends = self.ranges[:, [0, 2]]
            texts = (_date_texts if self.kind == "date" else _number_texts)(np.unique(ends))
            labels = [texts[low] if low == high else f"{texts[low]} to {texts[high]}" for low, high in ends]
        labels += [OTHER_LABEL] * bool(len(self.merged)) + [MISSING_LABEL] * self.has_missing
        return distinct_names(labels)

    def encode(self, cells: pd.Series) -> np.ndarray:
        """The state of each raw cell, or -1 where it has none: an unseen category, or an unseen gap."""
        if self.cuts is None:
            known = pd.Index([*self.categories, *self.merged], dtype=object, tupleize_cols=False)
            codes, seen = pd.factorize(cells)
            states = np.minimum(known.get_indexer(seen.astype(object)), len(self.categories))
            return np.append(states, self.size - 1 if self.has_missing else -1)[codes]
        try:
            values = as_numbers(pd.to_datetime(cells) if self.kind == "date" else cells)
        except (TypeError, ValueError):
            raise InputError(
                f"The network learned {self.name!r} as a {self.kind}, but some of its cells here are not. "
                "Pass the column as it was when the network was learned."
            ) from None
        gap = self.size - 1 if self.has_missing else -1
        return np.where(np.isfinite(values), np.searchsorted(self.cuts, values), gap)


def as_numbers(cells: pd.Series) -> np.ndarray:
    """Floats with NaN for gaps. Durations become seconds, and dates seconds since 1970 on their own clock."""
    if cells.dtype.kind == "M":
        cells = pd.Series(pd.DatetimeIndex(cells).tz_localize(None) - pd.Timestamp(0, unit="s"))
    if cells.dtype.kind == "m":
        cells = cells.dt.total_seconds()
    return cells.to_numpy(dtype=float, na_value=np.nan)


def with_plain_types(frame: pd.DataFrame) -> pd.DataFrame:
    """Durations, and decimals or dates held as objects, in types that can be binned.

    Integers held as objects stay labels, since `astype(object)` is a usual way to mark codes.
    """
    for name, dtype in frame.dtypes.items():
        held = pd.api.types.infer_dtype(frame[name]) if dtype == np.dtype(object) else None
        if dtype.kind == "m" or held in ("floating", "mixed-integer-float", "decimal"):
            plain = as_numbers(frame[name])
        elif held == "date":
            plain = pd.to_datetime(frame[name])
        else:
            continue
        frame = frame.copy(deep=False)
        frame[name] = plain
    return frame


def distinct_names(names: Sequence[str]) -> list[str]:
    """The names, with a number after each repeat."""
    taken, result = set(names), dict[str, None]()
    for name in names:
        candidate, repeat = name, 1
        while candidate in result or (repeat > 1 and candidate in taken):
            repeat += 1
            candidate = f"{name}_{repeat}"
        result[candidate] = None
    return list(result)


def _number_texts(values: np.ndarray) -> dict[float, str]:
    """With the fewest digits that keep the values apart. Whole numbers are never rounded."""

    def text(value: float, digits: int) -> str:
        if abs(value) < 1e15 and (value.is_integer() or abs(value) >= 10 ** (digits - 1)):
            return f"{value + 0.0:.0f}"
        return f"{value:.{digits}g}"

    for digits in range(4, 18):
        texts = {value: text(value, digits) for value in values.tolist()}
        if len(set(texts.values())) == len(values):
            break
    return texts


def _date_texts(seconds: np.ndarray) -> dict[float, str]:
    moments = np.datetime_as_string(
        seconds.astype("datetime64[s]"), unit="s" if (seconds % 86400).any() else "D"
    )
    return {second: str(moment).replace("T", " ") for second, moment in zip(seconds, moments, strict=True)}
