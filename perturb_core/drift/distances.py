"""Distances between two distributions of predictions. They cannot see rows that swap places."""

import numpy as np

_PSI_BINS = 10


def distances(before: np.ndarray, after: np.ndarray) -> dict[str, float]:
    from scipy import stats

    return {
        "ks": float(stats.ks_2samp(before, after, method="asymp").statistic),
        "wasserstein": float(stats.wasserstein_distance(before, after)),
        "psi": population_stability(before, after),
    }


def population_stability(before: np.ndarray, after: np.ndarray) -> float:
    """PSI on the deciles of `before`. An empty bin counts as half a row, which keeps it finite."""
    cuts = np.unique(np.quantile(before, np.arange(1, _PSI_BINS) / _PSI_BINS))
    expected, found = (
        np.bincount(np.searchsorted(cuts, values), minlength=len(cuts) + 1) / len(values)
        for values in (before, after)
    )
    expected, found = (np.where(shares > 0, shares, 0.5 / len(before)) for shares in (expected, found))
    return float(np.sum((found - expected) * np.log(found / expected)))
