"""How every variable's probabilities move when some are set, by pyAgrum's exact inference."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.errors import InputError
from perturb_core.network.agrum import numbered
from perturb_core.network.inference import elimination
from perturb_core.network.probabilities import Probabilities
from perturb_core.network.variables import Variable
from perturb_core.tables.wording import listed, quoted

MAX_TREE_CELLS = 20_000_000
"""In the tables that exact inference builds. Each takes 8 bytes, a few times over."""


def what_if(model: Probabilities, evidence: Mapping[Any, Any]) -> pd.DataFrame:
    if not isinstance(evidence, Mapping):
        raise InputError(f"The evidence must be a dict such as {{'plan': 'Basic'}}, but it is {evidence!r}.")
    given = {model.place(name): value for name, value in evidence.items()}
    states = {at: _state(model.variables[at], value) for at, value in given.items()}
    cells = 0
    for _, step in elimination(model.families, model.sizes):
        cells += step
        if cells > MAX_TREE_CELLS:
            raise InputError(
                f"Exact inference on this network would not fit in memory: it needs over {MAX_TREE_CELLS:,} "
                "cells. Learn a simpler network, with a parent limit, a higher coefficient or fewer columns."
            )
    net = numbered(model)
    before = _marginals(net, model, {})
    return pd.DataFrame(
        {
            "variable": [variable.name for variable in model.variables for _ in variable.labels],
            "state": [label for variable in model.variables for label in variable.labels],
            "before": before,
            "after": _marginals(net, model, states) if states else before,
        }
    )


def _state(variable: Variable, value: Any) -> int:
    if isinstance(value, str) and value in variable.labels:
        return variable.labels.index(value)
    try:
        state = int(variable.encode(pd.Series([value]))[0])
    except (InputError, TypeError):
        state = -1
    if state < 0:
        raise InputError(
            f"{quoted(variable.name)} has no state for {quoted(value)}. "
            f"Choose from {listed(variable.labels, 30)}."
        )
    return state


def _marginals(net: Any, model: Probabilities, states: dict[int, int]) -> np.ndarray:
    import pyagrum

    engine = pyagrum.LazyPropagation(net)
    engine.setNumberOfThreads(1)
    for at, state in states.items():
        engine.addEvidence(at, state)
    engine.makeInference()
    return np.concatenate([engine.posterior(at).toarray()[:size] for at, size in enumerate(model.sizes)])
