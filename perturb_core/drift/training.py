"""Training drift: how far predictions move when the model is refitted on perturbed row weights."""

import threading
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from perturb_core.drift.baseline import make_baseline
from perturb_core.drift.measures import Drift, Tally, summarise
from perturb_core.drift.models import fit_copy, weight_argument
from perturb_core.drift.predictor import Outputs, Predictor
from perturb_core.errors import Cancelled, InputError, check_number, check_whole
from perturb_core.progress import OnProgress, Progress
from perturb_core.sampling import generator, weight_factor
from perturb_core.tables import check_frame, row_weights


@dataclass(frozen=True)
class TrainingDrift:
    sigma: float
    drift: Drift
    stopped: bool = False


def training_drift(
    model: Any,
    X_train: Any,
    y_train: Any,
    X_test: Any,
    y_test: Any = None,
    *,
    sigma: float = 0.5,
    repeats: int = 10,
    seed: int = 0,
    weights: Any = None,
    task: str | None = None,
    tolerance: float | None = None,
    cutoff: float | None = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> TrainingDrift:
    """Refit copies of `model`, with each row's weight multiplied by Normal(1, σ) truncated to [0, 2]."""
    check_number("σ", sigma, 0)
    check_whole("The number of refits", repeats, 1)
    check_whole("The seed", seed)
    if not hasattr(model, "fit") or weight_argument(model) is None:
        raise InputError(
            "This model takes no row weights, so it cannot be refitted on perturbed ones. "
            "Choose one whose fit method has sample_weight, such as a linear model, a tree or gradient "
            "boosting."
        )
    original = row_weights(check_frame(X_train), weights, counts=True)
    model = _seeded(model, seed)

    # The model is handed copies, because some work in place.
    def refit(weights: np.ndarray, task: str | None) -> tuple[Predictor, Outputs]:
        predictor = Predictor(
            fit_copy(model, deepcopy(X_train), deepcopy(y_train), weights.copy(), stop=stop), task
        )
        return predictor, predictor(deepcopy(X_test), "original")

    predictor, outputs = refit(original, task)
    baseline = make_baseline(outputs, predictor.classes, y_test, cutoff, tolerance)
    tally = Tally(baseline)
    with suppress(Cancelled):
        for repeat in range(repeats):
            if progress:
                progress(Progress((repeat + 1) / (repeats + 1), f"Refit {repeat + 1} of {repeats}"))
            factors = weight_factor(sigma).draw(generator(seed, repeat), len(original))
            tally.add(baseline.moves(refit(original * factors, predictor.task)[1]))
    if not tally.repeats:
        raise Cancelled
    return TrainingDrift(sigma, summarise(tally.totals(), baseline), tally.repeats < repeats)


def _seeded(model: Any, seed: int) -> Any:
    """An unseeded forest differs from fit to fit, which would count as the effect of the weights."""
    from sklearn.base import clone

    settings = model.get_params() if hasattr(model, "get_params") else {}
    unset = [name for name, value in settings.items() if name.endswith("random_state") and value is None]
    return clone(model).set_params(**dict.fromkeys(unset, seed % 2**32)) if unset else model
