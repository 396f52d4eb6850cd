"""Several models on the same draws: accuracy against stability."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.drift.intervals import Estimate, difference
from perturb_core.drift.result import PerturbationTest
from perturb_core.drift.simulation import perturbation_test
from perturb_core.errors import Cancelled, InputError
from perturb_core.progress import OnProgress, Progress


@dataclass(frozen=True, eq=False)
class Comparison:
    tests: Mapping[str, PerturbationTest]
    stopped: bool = False

    @property
    def table(self) -> pd.DataFrame:
        """At the first σ. `drift` is the verdict's measure, and `difference` is from the first model's."""
        first = next(iter(self.tests.values()))
        rows = []
        for name, test in self.tests.items():
            level, reference = test.levels[0], first.levels[0].judged
            gap = None
            if level.judged and reference and test is not first:
                gap = difference(level.judged, reference, _correlation(test, first))
            accuracy = level.drift.accuracy
            rows.append(
                {"model": name, "verdict": test.verdict}
                | {"error": accuracy.original if accuracy else np.nan}
                | {"perturbed_error": accuracy.perturbed if accuracy else np.nan}
                | _columns("drift", level.judged)
                | _columns("difference", gap)
            )
        return pd.DataFrame(rows)


def compare_models(
    models: Mapping[str, Any],
    X_test: Any,
    y_test: Any = None,
    *,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
    **options: Any,
) -> Comparison:
    """Test each named model on the same perturbed rows. `options` are those of `perturbation_test`."""
    if not isinstance(models, Mapping) or not models:
        raise InputError("Give the models with their names, as in {'linear': one, 'tree': another}.")
    tests: dict[str, PerturbationTest] = {}
    for done, (name, model) in enumerate(models.items()):
        if progress:
            progress(Progress(done / len(models), f"Testing {name}"))
        try:
            test = perturbation_test(model, X_test, y_test, stop=stop, **options)
        except Cancelled:
            break
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        if test.stopped:
            break
        tests[name] = test
    if not tests:
        raise Cancelled
    if len({test.task for test in tests.values()}) > 1:
        raise InputError("Regressors and classifiers cannot be compared. Give models of one kind.")
    return Comparison(tests, len(tests) < len(models))


def _columns(name: str, estimate: Estimate | None) -> dict[str, float]:
    values = (estimate.value, estimate.low, estimate.high) if estimate else (None,) * 3
    names = name, f"{name}_low", f"{name}_high"
    return {key: np.nan if value is None else value for key, value in zip(names, values, strict=True)}


def _correlation(one: PerturbationTest, other: PerturbationTest) -> float:
    """How far the same draw is unlucky for both models, within a row."""
    first, second = _luck(one), _luck(other)
    scale = np.linalg.norm(first) * np.linalg.norm(second)
    return float(np.sum(first * second) / scale) if scale else 0.0


def _luck(test: PerturbationTest) -> np.ndarray:
    base = test.trial.baseline.at(test.trial.plan.block(0).rows)
    change = test.sample[1] - test.sample[0]
    if test.criterion.measure == "flip_rate":
        codes = np.concatenate([moves.codes for moves in test.evidence.sample])
        worst = [str(name) for name in base.classes].index(str(test.levels[0].drift.worst_class))
        judged = (codes != base.codes) & (base.codes == worst)
    else:
        judged = (
            np.abs(change) > base.tolerance if test.criterion.measure == "beyond_tolerance" else change**2
        )
    return judged - judged.mean(axis=0)
