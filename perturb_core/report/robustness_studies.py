"""Studies beside the main test, with its settings: other models, refits, outside scoring, the textbook."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.drift import (
    Comparison,
    Noise,
    ScoredElsewhere,
    TrainingDrift,
    compare_models,
    perturbation_test,
    perturbed_rows,
    training_drift,
)
from perturb_core.errors import InputError
from perturb_core.progress import OnProgress
from perturb_core.report.robustness import RobustnessSettings, stage
from perturb_core.report.robustness_models import OWN, Subject, model_title, own_subject, split_rows, train
from perturb_core.tables import Dataset
from perturb_core.tables.wording import listed

PUBLISHED_NOISE = Noise(0.01, "absolute")
NO_REFIT = (
    "Your own model's training rows are not known here, so it cannot be refitted. "
    "Call training_drift from Python, or choose a model that is trained here."
)
_PUBLISHED_SHAPE = (30, 5)
_MANY_DRAWS = 10_000


def compare_on_dataset(
    dataset: Dataset,
    settings: RobustnessSettings,
    subject: Subject,
    rivals: Sequence[str],
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Comparison:
    """The tested model beside rivals that are trained here, on the held-out rows at the first σ."""
    if not rivals:
        raise InputError("Choose at least one model to compare with.")
    if isinstance(subject.model, ScoredElsewhere):
        raise InputError("Only a model that runs here can be compared on the same draws. Choose another.")
    columns = list(subject.X_test.columns)
    if lacking := [name for name in columns if name not in dataset.features]:
        raise InputError(
            f"Your model uses {listed(lacking)}, which its rivals would not get. Make each a feature on the "
            "Data page."
        )
    model = subject.model if columns == dataset.features else _OnColumns(subject.model, columns)
    models = {model_title(subject.recipe.model, subject.task): model}
    for done, key in enumerate(rivals):
        part = stage(progress, 0.5 * done / len(rivals), 0.5 * (done + 1) / len(rivals))
        rival = train(dataset, replace(settings.recipe, model=key), part, stop)
        models[model_title(key, rival.task)] = rival.model
    own = subject.X_test.loc[rival.X_test.index]
    return compare_models(
        models,
        pd.DataFrame({name: (own if name in columns else rival.X_test)[name] for name in dataset.features}),
        rival.y_test,
        noise=replace(settings.noise, sigma=settings.noise.levels[0]),
        task=rival.task,
        progress=stage(progress, 0.5, 1.0),
        stop=stop,
        **settings.test_options,
    )


class _OnColumns:
    """A model that takes only some of the table's columns, or takes them in another order."""

    def __init__(self, model: Any, columns: list[Any]) -> None:
        self.classes_ = getattr(model, "classes_", None)
        self.predict = lambda rows: model.predict(rows[columns])
        if hasattr(model, "predict_proba"):
            self.predict_proba = lambda rows: model.predict_proba(rows[columns])


def refit_on_dataset(
    dataset: Dataset,
    settings: RobustnessSettings,
    subject: Subject,
    sigma: float,
    refits: int,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> TrainingDrift:
    if subject.training_rows is None or subject.task is None:
        raise InputError(NO_REFIT)
    X, y, weights = split_rows(dataset, subject.training_rows, subject.task)
    return training_drift(
        subject.model,
        X,
        y,
        subject.X_test,
        subject.y_test,
        sigma=sigma,
        repeats=refits,
        seed=settings.seed,
        weights=weights,
        task=subject.task,
        tolerance=settings.tolerance,
        cutoff=settings.cutoff,
        progress=progress,
        stop=stop,
    )


def rows_to_score(dataset: Dataset, settings: RobustnessSettings) -> pd.DataFrame:
    """What a model that runs elsewhere must predict, for `run_robustness(model=ScoredElsewhere(...))`."""
    X = own_subject(dataset, replace(settings.recipe, model=OWN), None).X_test
    return perturbed_rows(X, noise=settings.swept_noise, repeats=settings.repeats, seed=settings.seed)


@dataclass(frozen=True, eq=False)
class PublishedDraw:
    """The textbook's one draw, and many others. Both have `mse` and `percentage_change`."""

    published: pd.Series
    others: pd.DataFrame

    def as_low(self, measure: str) -> int:
        return int((self.others[measure] <= self.published[measure]).sum())


def is_textbook(dataset: Dataset, subject: Subject) -> bool:
    example = (dataset.origin.kind, dataset.origin.location, dataset.roles.target) == (
        "example",
        "textbook",
        "y",
    )
    return example and subject.X_test.shape == _PUBLISHED_SHAPE and subject.recipe.split_seed == 42


def published_draw(subject: Subject, stop: threading.Event | None = None) -> PublishedDraw:
    draws = np.random.RandomState(42).standard_normal((1, *_PUBLISHED_SHAPE))
    one = perturbation_test(subject.model, subject.X_test, noise=PUBLISHED_NOISE, draws=draws)
    many = perturbation_test(
        subject.model, subject.X_test, noise=PUBLISHED_NOISE, repeats=_MANY_DRAWS, stop=stop
    )
    return PublishedDraw(one.by_repeat.iloc[0], many.by_repeat)
