"""The constraints and the algorithm's class, as a child × parent matrix of FREE, FORBIDDEN and REQUIRED."""

import math
from collections.abc import Collection, Hashable

import numpy as np

from perturb_core.errors import InputError
from perturb_core.network.kernels.families import FORBIDDEN, FREE, REQUIRED
from perturb_core.network.limits import MAX_CELLS, MAX_PARENTS
from perturb_core.network.search import Search, arc_list
from perturb_core.tables.wording import listed, quoted


def arc_rules(
    search: Search, names: list[Hashable], sizes: np.ndarray, left_out: Collection[Hashable]
) -> np.ndarray:
    place = {name: at for at, name in enumerate(names)}
    for name in search.columns:
        if name not in place and name not in left_out:
            raise InputError(
                f"The search names {quoted(name)}, which is not a column of the network. "
                f"The columns are {listed(sorted(names, key=str), 30)}."
            )
    rules = np.full((len(names), len(names)), FREE, np.uint8)
    np.fill_diagonal(rules, FORBIDDEN)
    rules[:, sizes == 1] = rules[sizes == 1] = FORBIDDEN
    earlier: list[int] = []
    for tier in search.tiers:
        members = [place[name] for name in tier if name in place]
        rules[np.ix_(earlier, members)] = FORBIDDEN
        earlier += members
    for arcs, rule in ((search.forbidden, FORBIDDEN), (search.required, REQUIRED)):
        for parent, child in arcs:
            if parent in place and child in place:
                rules[place[child], place[parent]] = rule

    for child in dict.fromkeys(child for _, child in search.required):
        if not _fits(sizes, place[child], rules[place[child]] == REQUIRED, MAX_PARENTS):
            raise InputError(
                f"The required arcs {arc_list([arc for arc in search.required if arc[1] == child])} make the "
                f"probability table of {quoted(child)} too large: the limit is {MAX_CELLS:,} cells and "
                f"{MAX_PARENTS} parents. Remove some of them."
            )
    if search.algorithm in ("naive", "augmented-naive"):
        _make_naive(rules, sizes, place[search.target], parent_limit(search))
    if search.algorithm == "naive":
        rules[rules == FREE] = FORBIDDEN
    return rules


def parent_limit(search: Search) -> int:
    return MAX_PARENTS if search.parent_limit is None else min(int(search.parent_limit), MAX_PARENTS)


def blanket_rules(rules: np.ndarray, arcs: np.ndarray, target: int) -> np.ndarray:
    """Narrow the rules to the target's Markov blanket in `arcs`: arcs enter the target or its children."""
    children = arcs[:, target]
    members = children | arcs[target] | arcs[children].any(axis=0)
    allowed = children[:, None] & members
    allowed[target] = arcs[target]
    narrowed = np.where(allowed | (rules == REQUIRED), rules, FORBIDDEN).astype(np.uint8)
    narrowed[children, target] = REQUIRED
    return narrowed


def _fits(sizes: np.ndarray, child: int, parents: np.ndarray, limit: int) -> bool:
    return parents.sum() <= limit and int(sizes[child]) * math.prod(sizes[parents].tolist()) <= MAX_CELLS


def _make_naive(rules: np.ndarray, sizes: np.ndarray, target: int, limit: int) -> None:
    """Require an arc from the target to every variable that the user's constraints leave room for."""
    required = rules == REQUIRED
    lineage = own = np.arange(len(sizes)) == target
    while (grown := lineage | required[lineage].any(axis=0)).sum() > lineage.sum():
        lineage = grown
    for child in np.flatnonzero(rules[:, target] == FREE).tolist():
        possible = not lineage[child] and _fits(sizes, child, required[child] | own, limit)
        rules[child, target] = REQUIRED if possible else FORBIDDEN
    rules[target, ~required[target]] = FORBIDDEN
