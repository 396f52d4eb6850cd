"""What complexity costs under MDL and BIC. The kernels work in nats."""

import math

import numpy as np

from perturb_core.network.limits import MAX_PARENTS


def per_nat(score: str) -> float:
    """The score's unit in one nat."""
    return 1 / math.log(2) if score == "mdl" else 1.0


def parameter_cost(total_weight: float) -> float:
    return math.log(max(total_weight, 1.0)) / 2


def graph_costs(score: str, variables: int) -> np.ndarray:
    """Of naming a variable's parents, by their number."""
    if score == "bic":
        return np.zeros(MAX_PARENTS + 2)
    return np.array([math.log(variables * max(math.comb(variables, k), 1)) for k in range(MAX_PARENTS + 2)])
