"""A learned Bayesian network."""

from dataclasses import dataclass, field
from typing import Any

from perturb_core.network.search import SCORE_UNITS, Arc, Search
from perturb_core.network.states import States


@dataclass(frozen=True)
class Network:
    nodes: list[Any]
    arcs: list[Arc]
    """(parent, child) pairs, sorted by name."""
    score: float
    """Lower is better. In bits for MDL, and in nats for BIC."""
    complexity: float = field(repr=False)
    """The part of the score that α multiplies. The rest is minus the log-likelihood."""
    notes: tuple[str, ...]
    """What was left out, and what limited the search."""
    search: Search = field(repr=False)
    states: States = field(repr=False, compare=False)
    """The binned rows that it was learned from."""
    stopped: bool = False

    @property
    def unit(self) -> str:
        return SCORE_UNITS[self.search.score]

    @property
    def left_out(self) -> dict[Any, str]:
        """The columns that are not nodes, each with its reason."""
        return self.states.left_out

    def parents(self, node: Any) -> list[Any]:
        return [parent for parent, child in self.arcs if child == node]
