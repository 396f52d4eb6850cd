"""A column at a glance: its range or its labels, and how its rows are spread."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perturb_core.tables.columns import column_kind
from perturb_core.tables.wording import counted

_BINS = 30
_MOST_LABELS = 10
_SAMPLE_ROWS = 100_000


@dataclass(frozen=True)
class Summary:
    kind: str
    missing: int
    description: str
    bars: list
    """The commonest labels, or the middles of equal bins."""
    counts: list[int]


def summarise(series: pd.Series) -> Summary:
    kind, present = column_kind(series), series.dropna()
    missing = len(series) - len(present)
    if present.empty:
        return Summary(kind, missing, "", [], [])
    if kind == "category":
        if not isinstance(series.dtype, pd.CategoricalDtype) and len(present) > _SAMPLE_ROWS:
            return Summary(kind, missing, f"many labels: {', '.join(present.iloc[:3])}"[:200], [], [])
        counts = present.value_counts()
        top = counts.iloc[:_MOST_LABELS]
        description = f"{counted(len(counts), 'label')}: {', '.join(map(str, top.index))}"[:200]
        return Summary(kind, missing, description, list(top.index), top.tolist())
    if kind == "date":
        moments = present.to_numpy("datetime64[s]")
        middles, counts = _histogram(moments.astype(np.int64))
        days = " to ".join(np.datetime_as_string([moments.min(), moments.max()], "D"))
        return Summary(kind, missing, days, middles.astype("datetime64[s]").tolist(), counts.tolist())
    middles, counts = _histogram(present.to_numpy())
    span = f"{_figure(present.min())} to {_figure(present.max())}"
    return Summary(kind, missing, span, middles.tolist(), counts.tolist())


def _histogram(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Halved, so that the span of huge numbers cannot overflow.
    low, half_span = float(values.min()), float(values.max()) / 2 - float(values.min()) / 2
    if half_span == 0:
        return np.array([low]), np.array([len(values)])
    if (values[:1000] % 1 == 0).all() and 0.5 <= half_span < 2**52:
        # Bins of whole numbers, or some would hold one value more than their neighbours.
        step = np.ceil((2 * half_span + 1) / _BINS)
        counts = np.bincount(((values - low) / step).astype(int))
        return low + (step - 1) / 2 + step * np.arange(len(counts)), counts
    places = np.minimum((values / 2 - low / 2) / half_span * _BINS, _BINS - 1).astype(int)
    return 2 * (low / 2 + half_span / _BINS * (np.arange(_BINS) + 0.5)), np.bincount(places, minlength=_BINS)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 10_000 <= abs(value) < 1e15 else f"{value:.5g}"
