"""Numbers and dates that pandas stores as objects or decimals, as a database driver returns them."""

from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd


def typed(series: pd.Series) -> pd.Series:
    """The column as floats or dates, if that is what it holds. Whole numbers as objects may be codes."""
    if series.dtype.kind != "O" or not (series.dtype == object or isinstance(series.dtype, pd.ArrowDtype)):
        return series
    held = pd.api.types.infer_dtype(series.dropna())
    if held in ("floating", "decimal", "mixed-integer-float"):
        return pd.Series(series.to_numpy(dtype=float, na_value=np.nan), series.index, name=series.name)
    if held in ("date", "datetime"):
        with suppress(ValueError):  # Several time zones make no one column of dates.
            return pd.to_datetime(series)
    return series


def as_objects(cells: Any, shifts: np.ndarray) -> np.ndarray:
    """Cells of an object column, moved by numbers or time spans. Each keeps its type."""
    objects = np.array(cells, dtype=object)
    moving = np.flatnonzero(shifts.astype(bool))
    objects[moving] = [
        cell + (Decimal(repr(shift)) if isinstance(cell, Decimal) else shift)
        for cell, shift in zip(objects[moving], shifts[moving].tolist(), strict=True)
    ]
    return objects


def as_dates(cells: Any) -> Any:
    return pd.TimedeltaIndex(cells) if cells.dtype.kind == "m" else pd.DatetimeIndex(cells)
