"""The models that are trained here, as scikit-learn pipelines, and the fitting of any estimator."""

import threading
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.drift.predictor import TASKS, final_step, thread_limit
from perturb_core.errors import Cancelled, InputError, check_choice
from perturb_core.progress import OnProgress, Progress
from perturb_core.tables import column_kind

MODELS = MappingProxyType(
    {
        "linear": "Linear or logistic regression",
        "ridge": "Ridge regression",
        "tree": "Decision tree",
        "forest": "Random forest",
        "boosting": "Gradient boosting",
        "neighbours": "Nearest neighbours",
    }
)
_MOST_TREE_ROWS = 50_000
_TREES_PER_STEP = 10
# Every prediction searches the training rows, so the test's time grows with the square of the table.
_MOST_NEIGHBOUR_ROWS = 100_000


def infer_task(target: pd.Series) -> str:
    """Labels, flags and up to five whole numbers are classes. Other numbers are amounts."""
    if column_kind(target) != "number":
        return "classification"
    distinct = target.dropna().unique()
    few = len(distinct) <= 2 or (len(distinct) <= 5 and all(value % 1 == 0 for value in distinct))
    return "classification" if few else "regression"


def make_model(name: str, task: str, rows: int = 1000) -> Any:
    """An unfitted pipeline that takes raw columns, with text, dates and gaps. `rows` is the training size."""
    from sklearn import ensemble, linear_model, neighbors, tree
    from sklearn.pipeline import Pipeline

    from perturb_core.drift.encoder import TableEncoder

    check_choice("The model", name, MODELS)
    check_choice("The task", task, TASKS)
    if name == "neighbours" and rows > _MOST_NEIGHBOUR_ROWS:
        raise InputError(
            f"Nearest neighbours takes up to {_MOST_NEIGHBOUR_ROWS:,} training rows, but there are {rows:,}. "
            "Choose another model, or use a sample of the table."
        )
    regression = task == "regression"
    if name in ("linear", "ridge") and regression:
        model = linear_model.LinearRegression() if name == "linear" else linear_model.Ridge()
    elif name in ("linear", "ridge"):
        # Logistic regression needs some penalty to converge on separable classes; ridge has ten times more.
        model, penalty = linear_model.LogisticRegression(max_iter=1000), 1.0 if name == "linear" else 10.0
        # scikit-learn 1.10, which Python 3.11 cannot install, replaces C by its inverse.
        model.set_params(**{"alpha": penalty} if "alpha" in model.get_params() else {"C": 1 / penalty})
    elif name == "tree":
        model = (tree.DecisionTreeRegressor if regression else tree.DecisionTreeClassifier)(random_state=0)
    elif name == "forest":
        forest = ensemble.RandomForestRegressor if regression else ensemble.RandomForestClassifier
        model = forest(random_state=0, max_samples=_MOST_TREE_ROWS if rows > _MOST_TREE_ROWS else None)
    elif name == "boosting":
        boosting = (
            ensemble.HistGradientBoostingRegressor if regression else ensemble.HistGradientBoostingClassifier
        )
        # A rare class breaks early stopping's split, and without a penalty it makes the boosting diverge.
        model = boosting(random_state=0, early_stopping=False, l2_regularization=0.0 if regression else 1.0)
    else:
        model = (neighbors.KNeighborsRegressor if regression else neighbors.KNeighborsClassifier)(
            min(5, rows)
        )
    return Pipeline([("encode", TableEncoder()), ("model", model)])


def weight_argument(model: Any) -> str | None:
    """The keyword by which the model's `fit` takes row weights, if it does."""
    from sklearn.utils.validation import has_fit_parameter

    if final_step(model) is not model:
        name, last = model.steps[-1]
        inner = weight_argument(last)
        return inner and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(model, "sample_weight") else None


def fit_copy(
    model: Any,
    X: Any,
    y: Any,
    weights: np.ndarray | None = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Any:
    """A fitted copy of the model, which itself is left as it is."""
    from joblib import parallel_config
    from sklearn.base import clone

    def reach(fraction: float) -> None:
        if stop and stop.is_set():
            raise Cancelled
        if progress:
            progress(Progress(fraction, "Training the model"))

    keywords = {} if weights is None else {weight_argument(model) or "sample_weight": weights}
    reach(0.0)
    try:
        copy = clone(model, safe=False)
        last = final_step(copy)
        if not type(last).__module__.startswith("sklearn.ensemble._forest") or last.class_weight:
            with thread_limit(copy):
                copy.fit(X, y, **keywords)
            return copy
        # A forest is the slow one. It grows in steps that can be stopped, and comes out the same. It uses
        # every core for that, and then predicts on one, which keeps its sums in a fixed order.
        trees, last.warm_start = last.n_estimators, True
        with parallel_config("threading", n_jobs=-1):
            for grown in range(0, trees, _TREES_PER_STEP):
                reach(grown / trees)
                last.n_estimators = min(trees, grown + _TREES_PER_STEP)
                copy.fit(X, y, **keywords)
        return copy
    except (InputError, Cancelled, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"The model could not be trained ({type(error).__name__}: {str(error)[:400]}). "
            "Check the target and the task, or choose another model."
        ) from error
