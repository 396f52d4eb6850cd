"""The model under test and its rows: trained here on a split of the dataset, or the analyst's own."""

import math
import threading
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.drift import MODELS, ScoredElsewhere, infer_task, make_model
from perturb_core.drift.models import fit_copy, weight_argument
from perturb_core.drift.predictor import final_step
from perturb_core.errors import InputError
from perturb_core.progress import OnProgress
from perturb_core.tables import Dataset, column_kind
from perturb_core.tables.wording import counted, listed, quoted

NETWORK, OWN = "bayesian-network", "own"
MODEL_TITLES = MappingProxyType({**MODELS, NETWORK: "Bayesian network", OWN: "Your own model"})
_FEWEST_ROWS = 10
_MOST_CLASSES = 100


@dataclass(frozen=True)
class Recipe:
    """The settings that decide which model is trained."""

    model: str
    task: str | None
    test_size: float
    split_seed: int


@dataclass(frozen=True, eq=False)
class Subject:
    dataset_key: str
    recipe: Recipe
    model: Any
    task: str | None
    description: str
    notes: tuple[str, ...]
    X_test: pd.DataFrame
    y_test: pd.Series | None
    training_rows: np.ndarray | None = None
    """Positions in the dataset. The analyst's own model has none."""

    def is_from(self, dataset: Dataset, recipe: Recipe) -> bool:
        return (self.dataset_key, self.recipe) == (dataset.key, recipe)


def model_title(key: str, task: str | None) -> str:
    if key == "linear" and task is not None:
        return "Linear regression" if task == "regression" else "Logistic regression"
    return MODEL_TITLES[key]


def train(
    dataset: Dataset, recipe: Recipe, progress: OnProgress | None = None, stop: threading.Event | None = None
) -> Subject:
    from sklearn.model_selection import train_test_split

    if dataset.roles.target is None:
        raise InputError("There is no target to predict. Choose one on the Data page, or with --target.")
    target = dataset.frame[dataset.roles.target]
    _check_features(dataset)
    labelled = np.flatnonzero(target.notna())
    held_out = math.ceil(recipe.test_size * len(labelled))
    if len(labelled) < _FEWEST_ROWS or min(held_out, len(labelled) - held_out) < 2:
        raise InputError(
            f"Too few rows: {quoted(target.name)} is known in {counted(len(labelled), 'row')}, and training "
            f"and testing need at least {_FEWEST_ROWS}, with two on each side of the split. Use a larger "
            "table."
        )
    training, testing = train_test_split(labelled, test_size=recipe.test_size, random_state=recipe.split_seed)
    task = recipe.task or infer_task(target)
    _check_target(target.iloc[training], task)
    if recipe.model == NETWORK:
        from perturb_core.network import NetworkModel

        model = NetworkModel(task=task)
    else:
        model = make_model(recipe.model, task, len(training))

    notes = []
    if unlabelled := len(target) - len(labelled):
        notes.append(f"{counted(unlabelled, 'row')} without a target were left out.")
    X, y, weights = split_rows(dataset, training, task)
    if weights is not None and weight_argument(model) is None:
        weights = None
        notes.append("This model takes no row weights, so it was trained without them.")
    elif weights is not None:
        notes.append("The row weights were used in training. In the test, every row counts once.")
    description = (
        f"{model_title(recipe.model, task)} of {quoted(target.name)}, trained here on {len(training):,} "
        f"rows and tested on the other {len(testing):,}."
    )
    fitted = fit_copy(model, X, y, weights, progress, stop)
    X_test, y_test, _ = split_rows(dataset, testing, task)
    return Subject(dataset.key, recipe, fitted, task, description, tuple(notes), X_test, y_test, training)


def split_rows(
    dataset: Dataset, rows: np.ndarray, task: str
) -> tuple[pd.DataFrame, pd.Series, np.ndarray | None]:
    """Features, labels and weights. The index numbers the table's rows from 1."""
    X = dataset.frame[dataset.features].iloc[rows].set_axis(rows + 1)
    y = dataset.frame[dataset.roles.target].iloc[rows].set_axis(rows + 1)
    # Categories are perturbed and encoded several times faster than text.
    X = X.astype({name: "category" for name, dtype in X.dtypes.items() if isinstance(dtype, pd.StringDtype)})
    if task == "regression":
        y = y.astype(float)
    elif column_kind(y) == "number":
        # scikit-learn takes fractions for amounts, and 1.0 is better shown as 1.
        y = y.astype("int64" if (dataset.frame[y.name].dropna() % 1 == 0).all() else str)
    else:
        y = y.astype(bool if y.dtype.kind == "b" else str)
    return X, y, None if dataset.weights is None else dataset.weights[rows]


def own_subject(dataset: Dataset, recipe: Recipe, model: Any) -> Subject:
    """Nothing is trained, so every row is a test row."""
    frame = dataset.frame.set_axis(pd.RangeIndex(1, len(dataset.frame) + 1))
    columns = getattr(model, "feature_names_in_", None)
    if columns is None:
        _check_features(dataset)
        columns = dataset.features
    elif lacking := [name for name in columns if name not in frame.columns]:
        raise InputError(
            f"The model needs {listed(lacking)}, which the table lacks. Use a table with its columns."
        )
    target = dataset.roles.target
    y = None if target is None or target in list(columns) else frame[target]
    task = recipe.task
    if isinstance(model, ScoredElsewhere):
        name = "Your own model, scored elsewhere,"
        task = task or (None if y is None else infer_task(y))
    else:
        final = final_step(model)
        name = f"Your own model ({getattr(final, '__name__', type(final).__name__)}),"
    description = f"{name} tested on all {len(frame):,} rows."
    notes = () if y is None else ("If the model was trained on these rows, its accuracy here flatters it.",)
    return Subject(dataset.key, recipe, model, task, description, notes, frame[list(columns)], y)


def _check_features(dataset: Dataset) -> None:
    if not dataset.features:
        raise InputError(
            "There is no usable column to predict from: the others are ignored, constant, empty or ID-like. "
            "Make at least one a feature."
        )


def _check_target(target: pd.Series, task: str) -> None:
    name, distinct = quoted(target.name), target.nunique()
    if column_kind(target) == "date":
        raise InputError(f"The target {name} holds dates. Choose a number or a category.")
    if distinct < 2:
        raise InputError(
            f"The target {name} has one value in the training rows, so there is nothing to predict."
        )
    if task == "regression" and target.dtype.kind not in "biuf":
        raise InputError(f"The target {name} holds labels, not numbers. Set the task to classification.")
    if task == "classification" and distinct > _MOST_CLASSES:
        raise InputError(
            f"The target {name} has {distinct:,} different values, and classification takes up to "
            f"{_MOST_CLASSES}. Choose another target, or regression if it is a number."
        )
