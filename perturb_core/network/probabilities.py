"""A network's probability tables, counted from binned rows."""

import math
from collections.abc import Hashable, Iterable, Sequence
from copy import copy

import numpy as np

from perturb_core.errors import InputError
from perturb_core.network.search import Arc
from perturb_core.network.states import States
from perturb_core.tables.wording import listed, quoted

PRIOR_ROWS = 1.0
"""Added to each combination of parents, and spread as the variable is over all rows."""


class Probabilities:
    """Variables go by their place in `states`. A table is counted when it is first needed."""

    def __init__(self, states: States, arcs: Iterable[Arc], weights: np.ndarray | None = None) -> None:
        self.variables = states.variables
        self.sizes = [variable.size for variable in states.variables]
        self._places = {name: at for at, name in enumerate(states.names)}
        self._left_out = states.left_out
        self._codes, self._weights = states.codes, states.weights if weights is None else weights
        self._tables: dict[tuple[int, ...], np.ndarray] = {}
        self.families = self._families(arcs)
        """For each variable: its parents, then itself. These are the axes of its table."""

    def with_arcs(self, arcs: Iterable[Arc]) -> "Probabilities":
        """Another network on the same rows. The two share the tables that they have in common."""
        other = copy(self)
        other.families = self._families(arcs)
        return other

    def _families(self, arcs: Iterable[Arc]) -> list[list[int]]:
        families = [[at] for at in range(len(self.sizes))]
        for parent, child in arcs:
            families[self._places[child]].insert(-1, self._places[parent])
        return families

    def place(self, name: Hashable) -> int:
        if name in self._left_out:
            raise InputError(
                f"{quoted(name)} was left out of the network ({self._left_out[name]}). "
                "Name it in `keep` when learning."
            )
        if name not in self._places:
            raise InputError(
                f"The network has no variable {quoted(name)}. It has {listed(self._places, 30)}."
            )
        return self._places[name]

    def families_with(self, at: int) -> list[list[int]]:
        return [family for family in self.families if at in family]

    def blanket(self, at: int) -> list[int]:
        return sorted({member for family in self.families_with(at) for member in family} - {at})

    def counts(self, at: int) -> np.ndarray:
        family = self.families[at]
        shape = [self.sizes[member] for member in family]
        return np.bincount(self.cells(family, self._codes), self._weights, math.prod(shape)).reshape(shape)

    def table(self, at: int) -> np.ndarray:
        """No probability is 0, and parents that were never seen together give the overall shares."""
        if (family := tuple(self.families[at])) not in self._tables:
            counts = self.counts(at)
            overall = counts.reshape(-1, self.sizes[at]).sum(axis=0) + PRIOR_ROWS / self.sizes[at]
            smoothed = counts + PRIOR_ROWS * overall / overall.sum()
            self._tables[family] = smoothed / smoothed.sum(axis=-1, keepdims=True)
        return self._tables[family]

    def cells(self, members: Sequence[int], codes: np.ndarray) -> np.ndarray:
        """Each row's place in a flat table over these variables."""
        cells = np.zeros(codes.shape[1], np.intp)
        for member in members:
            cells *= self.sizes[member]
            cells += codes[member]
        return cells

    def log_likelihood(self, codes: np.ndarray) -> np.ndarray:
        """Of each row, in nats. A family with an unknown cell (-1) is skipped in that row."""
        known, total = codes >= 0, np.zeros(codes.shape[1])
        for at, family in enumerate(self.families):
            logs = np.log(self.table(at)).take(self.cells(family, codes), mode="clip")
            total += logs * known[family].all(axis=0)
        return total

    def forces(self, at: int) -> list[float]:
        """For each parent, the KL divergence in bits between the fits with and without its arc."""
        counts = self.counts(at)
        fit = _fit(counts)
        return [
            max(0.0, float(fit - _fit(counts.sum(axis=axis))) / counts.sum())
            for axis in range(counts.ndim - 1)
        ]


def _fit(counts: np.ndarray) -> float:
    """The log-likelihood in bits of the last axis given the others."""
    cells, totals = (part[part > 0] for part in (counts, counts.sum(axis=-1, keepdims=True)))
    return float(cells @ np.log2(cells) - totals @ np.log2(totals))
