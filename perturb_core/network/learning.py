"""Learn one network."""

import threading
from collections.abc import Collection, Hashable
from typing import Any

import numpy as np

from perturb_core.errors import check_number
from perturb_core.network.binning import Binning
from perturb_core.network.kernels.families import COUNTING_WORK
from perturb_core.network.learner import Learner
from perturb_core.network.network import Network
from perturb_core.network.problem import prepare
from perturb_core.network.search import Search
from perturb_core.network.states import PREPARED
from perturb_core.network.watch import Watch
from perturb_core.progress import OnProgress, Progress
from perturb_core.sampling import MAX_COEFFICIENT, Coefficient, generator


def learn_network(
    data: Any,
    search: Search = Search(),
    *,
    coefficient: float | Coefficient = 1.0,
    weights: Any = None,
    counts: bool = False,
    binning: Binning = Binning(),
    keep: Collection[Hashable] = (),
    seed: int = 0,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Network:
    """Learn a Bayesian network from a table.

    coefficient: α, the price of complexity.
    weights:     a column name, or a number for each row. Rescaled to mean 1 unless they are `counts`.
    keep:        columns to keep although they look like IDs, free text or constants.
    """
    alpha = coefficient.default if isinstance(coefficient, Coefficient) else coefficient
    check_number("The coefficient", alpha, 0, MAX_COEFFICIENT)
    rng = generator(seed)
    problem = prepare(
        data, search, binning, keep, weights=weights, counts=counts, progress=progress, stop=stop
    )
    with Watch(progress, stop, start=PREPARED) as watch:
        learner = Learner(problem, watch.halt).weigh(problem.states.weights, alpha)
        structure = watch.result(
            watch.submit(0, learner.learn, problem.start, rng),
            lambda: Progress(share_done(learner.work, len(problem.names)), "Learning the network"),
        )
        network = learner.network(structure, watch.stopped)
        watch.report(lambda: Progress(1.0, "Learned the network", network))
    return network


def share_done(work: int, variables: int) -> float:
    """A search has no known end, so its bar slows as it fills. Half is a typical hill climb."""
    return (work + 1) / (work + 3 * COUNTING_WORK * variables)


def warm_up() -> None:
    """Compile the kernels, or load them from their cache."""
    learn_network(np.arange(24).reshape(8, 3) % 2, Search("order"))
