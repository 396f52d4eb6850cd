"""Groups of rows whose predictions move more than the rest: found on some rows, confirmed on others."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.drift.wording import number
from perturb_core.sampling import generator
from perturb_core.tables import column_kind
from perturb_core.tables.wording import quoted

_MOST_SEGMENTS = 3
_FEWEST_ROWS = 10
_LARGEST_SHARE = 0.6
_SEARCH_CELLS = 200_000
_CUTS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_MOST_LEVELS = 12
# A second condition must earn its words.
_BETTER_BY = 1.1
_LEAST_RATIO = 1.3
_FALSE_ALARMS = 0.01
_SPLIT_STREAM = 3


@dataclass(frozen=True)
class Segment:
    """`rms` and `rms_elsewhere` are measured on the confirming rows alone."""

    rule: str
    rows: int
    confirming_rows: int
    rms: float
    rms_elsewhere: float

    @property
    def sentence(self) -> str:
        return (
            f"Where {self.rule} ({self.rows:,} rows), predictions typically move by {number(self.rms)}, "
            f"against {number(self.rms_elsewhere)} elsewhere. Confirmed on {self.confirming_rows:,} of "
            "these rows, which were not used to find it."
        )


@dataclass(frozen=True)
class _Condition:
    position: int
    words: str
    holds: Callable[[pd.Series], Any]

    def rows(self, frame: pd.DataFrame) -> np.ndarray:
        return self.holds(frame.iloc[:, self.position]).to_numpy(dtype=bool, na_value=False)


def find_segments(frame: pd.DataFrame, row_squares: np.ndarray, seed: int) -> tuple[Segment, ...]:
    shuffled = generator(seed, _SPLIT_STREAM).permutation(len(frame))
    searched, confirming = np.split(
        shuffled, [min(len(frame) // 2, max(1000, _SEARCH_CELLS // frame.shape[1]))]
    )
    if len(searched) < 2 * _FEWEST_ROWS or not row_squares.any():
        return ()
    sample, sizes = frame.iloc[searched], np.sqrt(row_squares)
    conditions = [one for position in range(frame.shape[1]) for one in _conditions(sample, position)]
    if not conditions:
        return ()
    matrix = np.array([condition.rows(sample) for condition in conditions], dtype=np.float32)
    found, unclaimed = [], np.ones(len(frame), dtype=bool)
    for _ in range(_MOST_SEGMENTS):
        chosen = _best_rule(matrix, sizes[searched] / sizes.max(), unclaimed[searched])
        if not chosen:
            break
        inside = np.all([conditions[at].rows(frame) for at in chosen], axis=0)
        here, rest = confirming[inside[confirming]], confirming[~inside[confirming]]
        # Rows of an earlier segment cannot vouch for this one.
        if _moves_more(sizes[here[unclaimed[here]]], sizes[rest[unclaimed[rest]]]):
            rms, elsewhere = (float(np.sqrt(row_squares[rows].mean())) for rows in (here, rest))
            rule = " and ".join(conditions[at].words for at in chosen)
            if rms > _LEAST_RATIO * elsewhere:
                found.append(Segment(rule, int(inside.sum()), len(here), rms, elsewhere))
        unclaimed &= ~inside
    return tuple(found)


def _conditions(sample: pd.DataFrame, position: int) -> Iterator[_Condition]:
    series = sample.iloc[:, position]
    name, kind = quoted(series.name), column_kind(series)
    if series.isna().any():
        yield _Condition(position, f"{name} is missing", pd.Series.isna)
    present = series[series.abs() < np.inf].dropna() if kind == "number" else series.dropna()
    if kind == "category":
        for level in present.astype(str).value_counts().index[:_MOST_LEVELS]:
            yield _Condition(position, f"{name} is {quoted(level)}", lambda x, a=level: x.astype(str) == a)  # type: ignore[misc]
    elif len(present):
        for cut in present.quantile(_CUTS, interpolation="lower").unique():
            if kind == "number":
                # The rule is applied as it is worded, so a cut is rounded first.
                cut = float(f"{cut:.{_digits(cut, present.std())}g}")
            text = f"{cut:,.12g}" if kind == "number" else str(cut).removesuffix(" 00:00:00")
            yield _Condition(position, f"{name} is at most {text}", lambda x, a=cut: x <= a)  # type: ignore[misc]
            yield _Condition(position, f"{name} is over {text}", lambda x, a=cut: x > a)  # type: ignore[misc]


def _digits(cut: float, sd: float) -> int:
    """Enough significant digits to place the cut within a hundredth of an SD."""
    return 3 + int(np.clip(np.log10(abs(cut) / sd) + 0.5, 0, 9)) if cut and sd > 0 else 3


def _best_rule(matrix: np.ndarray, sizes: np.ndarray, available: np.ndarray) -> list[int]:
    """The one or two conditions whose rows stand out most, by a two-sample z-score."""
    total = available.sum()
    if total < 2 * _FEWEST_ROWS:
        return []
    excess = (sizes - sizes[available].mean()).astype(np.float32)
    fewest = max(_FEWEST_ROWS, 0.02 * total)
    chosen: list[int] = []
    within, best = available.astype(np.float32), 0.0
    for _ in range(2):
        counts = (matrix @ within).astype(float)
        allowed = (counts >= fewest) & (counts <= min(total - fewest, _LARGEST_SHARE * total))
        scores = allowed * (matrix @ (within * excess)) / np.sqrt(np.maximum(counts * (total - counts), 1))
        if scores.max() <= _BETTER_BY * best:
            break
        chosen.append(int(scores.argmax()))
        within, best = within * matrix[chosen[-1]], scores.max()
    return chosen


def _moves_more(inside: np.ndarray, outside: np.ndarray) -> bool:
    from scipy.stats import mannwhitneyu

    if min(len(inside), len(outside)) < _FEWEST_ROWS / 2 or inside.mean() <= _LEAST_RATIO * outside.mean():
        return False
    return bool(mannwhitneyu(inside, outside, alternative="greater").pvalue < _FALSE_ALARMS / _MOST_SEGMENTS)
