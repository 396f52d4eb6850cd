"""Features that give the target away, and so make any model look better than it is."""

import numpy as np
import pandas as pd

from perturb_core.tables.columns import column_kind

_SAMPLE_ROWS = 5000
_FEWEST_ROWS = 30
_MOST_TERMS = 4
_UNEXPLAINED = 1e-5


def find_leaks(frame: pd.DataFrame, target: str, features: list[str]) -> list[tuple[str, ...]]:
    """Groups of features, each of which fixes the target (all but) exactly."""
    if len(frame) > _SAMPLE_ROWS:
        frame = frame.sample(_SAMPLE_ROWS, random_state=0)
    frame = frame[frame[target].notna()]
    outcome = frame[target]
    if len(frame) < _FEWEST_ROWS or outcome.nunique() < 2:
        return []
    leaks: list[tuple[str, ...]] = [(name,) for name in features if _fixes(frame[name], outcome)]
    if column_kind(outcome) == "number":
        numbers = [name for name in features if column_kind(frame[name]) == "number" and (name,) not in leaks]
        columns = frame[[*numbers, target]].astype(float)
        columns = columns.loc[:, columns.notna().mean() > 0.9]
        positive = columns.loc[:, columns.min() > 0]
        # In logarithms, a product or a ratio is a sum.
        if terms := _summands(columns, target) or _summands(positive.apply(np.log), target):
            leaks.append(terms)
    return leaks


def _fixes(feature: pd.Series, outcome: pd.Series) -> bool:
    known = feature.notna().to_numpy()
    if known.sum() < max(_FEWEST_ROWS, len(known) / 2):
        return False
    ordered = column_kind(feature) != "category"
    x = pd.factorize(feature[known], sort=ordered)[0]
    y, classes = pd.factorize(outcome[known], sort=column_kind(outcome) != "category")
    if x.max() == 0 or len(classes) < 2:
        return False
    if ordered and column_kind(outcome) != "category" and len(classes) > 10:
        return bool(abs(pd.Series(x).rank().corr(pd.Series(y).rank())) > 0.999)
    # A rare class can be set apart by chance.
    if len(y) - np.bincount(y).max() < 10:
        return False
    if len(np.unique(x * len(classes) + y)) > x.max() + 1:
        return False
    if ordered and np.count_nonzero(np.diff(y[np.argsort(x)])) < len(classes):
        return True
    return bool(x.max() < len(x) / 10)


def _summands(columns: pd.DataFrame, target: str) -> tuple[str, ...]:
    """A few columns of which the target is a weighted sum, if there are any."""
    if target not in columns:
        return ()
    columns = columns.dropna(subset=target)
    complete = columns.dropna()
    columns = complete if len(complete) > len(columns) / 2 else columns.dropna(axis=1)
    columns = columns.loc[:, columns.std() > 0]
    if target not in columns or len(columns) < _FEWEST_ROWS:
        return ()
    scaled = (columns - columns.mean()) / columns.std()
    y = scaled.pop(target).to_numpy()
    x = scaled.to_numpy()
    chosen: list[int] = []
    # Forward selection may take a stand-in first, so it gets spare steps and is pruned afterwards.
    left, candidates = y, x
    for _ in range(min(2 * _MOST_TERMS, x.shape[1])):
        sizes = np.einsum("ij,ij->j", candidates, candidates) + 1e-9
        best = int(np.argmax((left @ candidates) ** 2 / sizes))
        unit = candidates[:, best] / np.sqrt(sizes[best])
        left, candidates = left - unit * (unit @ left), candidates - np.outer(unit, unit @ candidates)
        chosen.append(best)
        if np.mean(left**2) < _UNEXPLAINED:
            shares = np.abs(np.linalg.lstsq(x[:, chosen], y)[0])
            terms = sorted(index for index, share in zip(chosen, shares, strict=True) if share > 0.005)
            return tuple(scaled.columns[terms]) if len(terms) <= _MOST_TERMS else ()
    return ()
