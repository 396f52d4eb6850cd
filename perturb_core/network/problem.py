"""A table and a search, laid out once for any number of learners."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from perturb_core.errors import check_settings
from perturb_core.network.binning import Binning
from perturb_core.network.constraints import arc_rules, blanket_rules
from perturb_core.network.graphs import to_structure
from perturb_core.network.kernels.families import FORBIDDEN, REQUIRED
from perturb_core.network.kernels.rows import Rows, merge_rows
from perturb_core.network.search import Arc, Search
from perturb_core.network.states import States, make_states


@dataclass(frozen=True, eq=False)
class Problem:
    """Variables are numbered by size and name here, so no result depends on the order of the columns."""

    states: States
    search: Search
    names: list[Hashable]
    rules: np.ndarray
    rows: Rows
    merged_row: np.ndarray
    """For each row of `states`, its place in `rows`."""

    @property
    def start(self) -> np.ndarray:
        """The structure that holds the required arcs alone."""
        return to_structure(self.rules == REQUIRED)

    def blanket_rules(self, arcs: np.ndarray) -> np.ndarray:
        """The rules, narrowed to the target's Markov blanket in a child × parent matrix."""
        return blanket_rules(self.rules, arcs, self.names.index(self.search.target))

    def blanket(self, arcs: np.ndarray) -> np.ndarray:
        """The arcs that make up that blanket, and those that are required."""
        return arcs & (self.blanket_rules(arcs) != FORBIDDEN)

    def merge(self, weights: np.ndarray) -> np.ndarray:
        """From a weight for each row of `states` to a weight for each distinct row."""
        return np.bincount(self.merged_row, weights, self.rows.codes.shape[1])

    def arcs(self, structure: np.ndarray) -> list[Arc]:
        children, places = np.nonzero(structure >= 0)
        pairs = zip(structure[children, places].tolist(), children.tolist(), strict=True)
        arcs = [(self.names[parent], self.names[child]) for parent, child in pairs]
        return sorted(arcs, key=lambda arc: (str(arc[0]), str(arc[1])))


def prepare(data: Any, search: Search, binning: Binning, keep: Any = (), **options: Any) -> Problem:
    """From a user's table. The options are those of `make_states`."""
    check_settings(search, Search)
    check_settings(binning, Binning)
    keep = {*([keep] if isinstance(keep, str) else keep), *(name for arc in search.required for name in arc)}
    problem = lay_out(make_states(data, binning=binning, target=search.target, keep=keep, **options), search)
    if binning.missing != "em":
        return problem
    from perturb_core.network.em import complete  # it learns networks, so it imports this module

    return lay_out(complete(problem.states, search, options.get("progress"), options.get("stop")), search)


def lay_out(states: States, search: Search) -> Problem:
    variables = states.variables
    order = sorted(range(len(variables)), key=lambda at: (-variables[at].size, repr(variables[at].name)))
    mass = np.full((len(order), variables[order[0]].size), -1.0)
    for row, at in zip(mass, order, strict=True):
        row[: variables[at].size] = variables[at].mass
    ranks = np.argsort(np.argsort(-mass, axis=1, kind="stable"), axis=1) * (mass >= 0)
    names = [variables[at].name for at in order]
    rules = arc_rules(search, names, (mass >= 0).sum(axis=1), states.left_out)
    rows, merged_row = merge_rows(states.codes, np.array(order), ranks.astype(np.uint8), states.weights)
    return Problem(states, search, names, rules, rows, merged_row)
