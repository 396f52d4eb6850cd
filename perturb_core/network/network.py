"""A learned Bayesian network."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.errors import InputError
from perturb_core.network import export, prediction
from perturb_core.network.probabilities import Probabilities
from perturb_core.network.search import SCORE_UNITS, Arc, Search
from perturb_core.network.states import States
from perturb_core.network.variables import Variable
from perturb_core.network.what_if import what_if
from perturb_core.tables import check_frame, row_weights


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

    @cached_property
    def probabilities(self) -> Probabilities:
        return Probabilities(self.states, self.arcs)

    def variable(self, node: Any) -> Variable:
        return self.states.variables[self.probabilities.place(node)]

    def blanket(self, node: Any) -> list[Any]:
        """Its parents, its children and their other parents. Given these, the rest says nothing of it."""
        return [self.nodes[at] for at in self.probabilities.blanket(self.probabilities.place(node))]

    @cached_property
    def arc_forces(self) -> dict[Arc, float]:
        """For each arc, the KL divergence between the network with and without it, in bits for each row."""
        model = self.probabilities
        forces = {
            (self.nodes[parent], self.nodes[child]): force
            for *parents, child in model.families
            if parents
            for parent, force in zip(parents, model.forces(child), strict=True)
        }
        return {arc: forces[arc] for arc in self.arcs}

    def table(self, node: Any) -> pd.DataFrame:
        """Smoothed probabilities: a column for each state, a row for each combination of parents."""
        variable, parents = self.variable(node), self.parents(node)
        levels = [self.variable(parent).labels for parent in parents]
        return pd.DataFrame(
            self.probabilities.table(self.probabilities.place(node)).reshape(-1, variable.size),
            index=pd.MultiIndex.from_product(levels, names=parents) if parents else None,
            columns=pd.Index(variable.labels, name=node),
        )

    def predict_proba(self, rows: Any, target: Any = None) -> pd.DataFrame:
        """The probability of each of the target's values or bins, given the other cells of each raw row.

        The target is the search's unless another is named. What is unknown is summed out exactly.
        """
        frame, variable, chances = self._chances(rows, target)
        return pd.DataFrame(chances, index=frame.index, columns=prediction.outcomes(variable))

    def predict(self, rows: Any, target: Any = None) -> pd.Series:
        """The target's most probable value in each raw row, or its expected value if it was binned."""
        frame, variable, chances = self._chances(rows, target)
        return pd.Series(prediction.best_guesses(variable, chances), index=frame.index, name=variable.name)

    def log_likelihood(self, rows: Any, weights: Any = None) -> float:
        """Of raw rows under the smoothed tables, in nats. A row skips each table in which it has no cell."""
        frame, model = check_frame(rows), self.probabilities
        logs = model.log_likelihood(prediction.encode(model, frame, range(len(self.nodes))))
        return float(logs @ row_weights(frame, weights, counts=True))

    def what_if(self, evidence: Mapping[Any, Any]) -> pd.DataFrame:
        """Each state's probability `before` and `after` the evidence: {node: value or state label}."""
        return what_if(self.probabilities, evidence)

    def save(self, path: str | PathLike[str]) -> list[str]:
        """Write .bif, .xml (XMLBIF), .xdsl, .dot or .csv (the arcs). Returns notes on rewritten names."""
        return export.save(self, path)

    def _chances(self, rows: Any, target: Any) -> tuple[pd.DataFrame, Variable, np.ndarray]:
        target = self.search.target if target is None else target
        if target is None:
            raise InputError(
                "This network was learned without a target. Name the column to predict: target=..."
            )
        frame, place = check_frame(rows), self.probabilities.place(target)
        return frame, self.variable(target), prediction.chances_of_rows(self.probabilities, place, frame)
