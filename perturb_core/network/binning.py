"""Where to cut a numeric column into bins."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from perturb_core.errors import check_choice, check_whole

METHODS = ("quantile", "width", "kmeans", "tree")
MISSING = ("state", "drop", "em")
MAX_BINS = 50
MAX_KEPT_VALUES = 10
HEAVY_SHARE = 0.2
# k-means and the tree choose among at most this many cuts, so their time does not grow with the rows.
_CANDIDATE_CUTS = 500


@dataclass(frozen=True)
class Binning:
    """How cells become states. `tree` cuts where the target changes."""

    bins: int = 5
    method: str = "quantile"
    missing: str = "state"

    def __post_init__(self) -> None:
        check_whole("The number of bins", self.bins, 2, MAX_BINS)
        check_choice("The binning method", self.method, METHODS)
        check_choice("The treatment of missing values", self.missing, MISSING)


def find_cuts(
    values: np.ndarray, mass: np.ndarray, binning: Binning, classes: np.ndarray | None
) -> np.ndarray:
    """Rising cuts that leave no bin empty; a value equal to a cut falls below it.

    `values` are distinct and rising, with `mass` rows each. `classes` splits that mass by the target's
    states (values × states), and is None for the target itself, which the tree cuts at quantiles.
    """
    if len(values) <= MAX_KEPT_VALUES:
        starts = np.arange(1, len(values))
    elif binning.method == "width":
        share = np.arange(1, binning.bins) / binning.bins
        cuts = values[0] * (1 - share) + values[-1] * share
        starts, first = np.unique(np.searchsorted(values, cuts, side="right"), return_index=True)
        return cuts[first[starts < len(values)]]
    elif binning.method == "kmeans":
        starts = _kmeans_starts(values, mass, binning.bins)
    elif binning.method == "tree" and classes is not None:
        starts = _tree_starts(mass, classes, binning.bins)
    else:
        starts = _quantile_starts(mass, binning.bins)
    below, above = values[starts - 1], values[starts]
    middle = below / 2 + above / 2
    return np.where(middle < above, middle, below)


def _even_starts(mass: np.ndarray, bins: int) -> np.ndarray:
    """The first value of every bin but the lowest, for bins of as equal a mass as ties allow."""
    if len(mass) <= bins:
        return np.arange(1, len(mass))
    centres = np.cumsum(mass) - mass / 2
    starts = np.searchsorted(centres, mass.sum() * np.arange(1, bins) / bins)
    return np.unique(starts.clip(1, len(mass) - 1))


def _quantile_starts(mass: np.ndarray, bins: int) -> np.ndarray:
    """A heavy value has a bin of its own. The stretches between such values share the other bins."""
    heavy = np.flatnonzero(mass > HEAVY_SHARE * mass.sum())
    edges = np.unique([0, *heavy, *(heavy + 1), len(mass)])
    stretches = [mass[start:end] for start, end in pairwise(edges)]
    totals, sizes = np.array([stretch.sum() for stretch in stretches]), np.diff(edges)
    shares = np.ones(len(stretches), int)
    for _ in range(bins - len(stretches)):
        shares[np.argmax(totals / shares * (shares < sizes))] += 1
    inner = [edges[at] + _even_starts(stretch, shares[at]) for at, stretch in enumerate(stretches)]
    return np.unique(np.concatenate([edges[1:-1], *inner]))


def _kmeans_starts(values: np.ndarray, mass: np.ndarray, bins: int) -> np.ndarray:
    """In one dimension, dynamic programming finds the best clusters with no random start."""
    scaled = (values / 2 - values[0] / 2) / (values[-1] / 2 - values[0] / 2)
    by_width = np.searchsorted(scaled, np.linspace(0, 1, _CANDIDATE_CUTS // 2))
    edges = np.unique([0, *_even_starts(mass, _CANDIDATE_CUTS // 2), *by_width, len(mass)])
    weight, moment = (np.append(0, np.cumsum(part))[edges] for part in (mass, mass * scaled))
    with np.errstate(divide="ignore", invalid="ignore"):
        spans = weight - weight[:, None]
        explained = np.where(spans > 0, (moment - moment[:, None]) ** 2 / spans, -np.inf)
    best, choices = explained[0], []
    for _ in range(min(bins, len(edges) - 1) - 1):
        totals = best[:, None] + explained
        choices.append(totals.argmax(axis=0))
        best = totals.max(axis=0)
    starts = [len(edges) - 1]
    for choice in reversed(choices):
        starts.append(choice[starts[-1]])
    return np.unique(edges[starts[1:]].clip(1))


def _tree_starts(mass: np.ndarray, classes: np.ndarray, bins: int) -> np.ndarray:
    from sklearn.tree import DecisionTreeClassifier

    edges = np.append(0, _even_starts(mass, _CANDIDATE_CUTS))
    counts = np.add.reduceat(classes, edges)
    group, state = np.nonzero(counts)
    tree = DecisionTreeClassifier(
        criterion="entropy", max_leaf_nodes=bins, min_weight_fraction_leaf=0.01, random_state=0
    )
    fitted = tree.fit(group[:, None], state, sample_weight=counts[group, state]).tree_
    splits = np.sort(fitted.threshold[fitted.feature >= 0]).astype(int) + 1
    return edges[splits] if len(splits) else _even_starts(mass, 2)
