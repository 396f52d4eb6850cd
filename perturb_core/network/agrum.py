"""A network's tables as pyAgrum's."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from perturb_core.network.probabilities import Probabilities


def to_pyagrum(model: Probabilities, names: Sequence[str], labels: Sequence[Sequence[str]]) -> Any:
    """Variables keep their places as ids. A label beyond a variable's own states gets the probability 0."""
    import pyagrum

    net = pyagrum.BayesNet("perturb")
    for name, states in zip(names, labels, strict=True):
        net.add(pyagrum.LabelizedVariable(name, "", list(states)))
    for *parents, child in model.families:
        # pyAgrum varies a table's first variable fastest, and NumPy its last.
        for parent in reversed(parents):
            net.addArc(parent, child)
        *extra_rows, extra_columns = ((0, len(labels[at]) - model.sizes[at]) for at in (*parents, child))
        table = np.pad(model.table(child), [*extra_rows, (0, 0)], "edge")
        table = np.pad(table, [*[(0, 0)] * len(parents), extra_columns])
        net.cpt(child).fillWith(table.ravel().tolist())
    return net


def numbered(model: Probabilities) -> Any:
    """With names and labels that are safe anywhere: v0, v1, … and s0, s1, …"""
    labels = [[f"s{state}" for state in range(max(2, size))] for size in model.sizes]
    return to_pyagrum(model, [f"v{at}" for at in range(len(labels))], labels)
