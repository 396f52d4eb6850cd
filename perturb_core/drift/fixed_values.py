"""Values that are codes, floors or caps rather than measurements, and so must not move."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from perturb_core.tables import sentinel

FEW_VALUES = 10
_STRUCTURAL_SHARE = 0.2
_PLACEHOLDER_YEARS = 10


def has_at_most(values: np.ndarray, distinct: int) -> bool:
    return all(len(pd.unique(part[~np.isnan(part)])) <= distinct for part in (values[:64], values))


def fixed_values(free: np.ndarray, rows: int, day: float | None) -> Iterator[tuple[float, str]]:
    """Each such value among the finite ones, with the reason. For dates, `day` is the length of one."""
    many = not has_at_most(free, FEW_VALUES)
    if day is None:
        codes = [sentinel(pd.Series(free, copy=False))]
    else:
        codes = [*_placeholder_dates(free, day)] if many else []
    for code in codes:
        if code is not None:
            yield code, "it looks like a code for “missing”"
            free = free[free != code]
    if many:
        for extreme, role in ((free.min(), "floor"), (free.max(), "cap")):
            if np.count_nonzero(free == extreme) > _STRUCTURAL_SHARE * rows:
                yield extreme, f"it is the column's {role} and holds over a fifth of the rows"


def _placeholder_dates(ticks: np.ndarray, day: float) -> Iterator[float]:
    """Dates such as 1900-01-01 and 9999-12-31: repeated, and further from the others than those spread."""
    inner = ticks[(ticks > ticks.min()) & (ticks < ticks.max())]
    far = max(np.ptp(inner), _PLACEHOLDER_YEARS * 365 * day)
    for extreme in (ticks.min(), ticks.max()):
        if np.count_nonzero(ticks == extreme) > 1 and np.abs(inner - extreme).min() > far:
            yield extreme
