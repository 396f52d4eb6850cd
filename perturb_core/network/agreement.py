"""What several networks on one table predict for the same rows."""

from collections.abc import Hashable, Sequence

import numpy as np

from perturb_core.network.network import Network
from perturb_core.network.prediction import chances, expected_values
from perturb_core.network.probabilities import Probabilities
from perturb_core.sampling import generator

MAX_ROWS = 5_000
_MAX_VALUES = 5_000_000


def predictions_of(networks: Sequence[Network], target: Hashable, numbers: bool, seed: int) -> np.ndarray:
    """Networks × rows of expected values if `numbers`, or else networks × rows × outcomes of probabilities.

    The rows are those that the networks were learned from: a sample, if they are many or weighted.
    """
    states, variable = networks[0].states, networks[0].variable(target)
    size = min(MAX_ROWS, max(100, _MAX_VALUES // (len(networks) * variable.size)))
    codes, rng = states.codes, generator(seed, 2)
    if np.ptp(states.weights):
        codes = codes[:, rng.choice(codes.shape[1], size, p=states.weights / states.weights.sum())]
    elif codes.shape[1] > size:
        codes = codes[:, rng.choice(codes.shape[1], size, replace=False)]

    by_blanket: dict[str, np.ndarray] = {}
    predictions, model = [], Probabilities(states, [])
    place = model.place(target)
    for network in networks:
        model = model.with_arcs(network.arcs)
        if (key := str(model.families_with(place))) not in by_blanket:
            odds = chances(model, place, codes)
            by_blanket[key] = expected_values(variable, odds) if numbers else odds
        predictions.append(by_blanket[key])
    return np.array(predictions)
