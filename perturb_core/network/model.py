"""A Bayesian network as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from perturb_core.errors import InputError, check_choice
from perturb_core.network.binning import Binning
from perturb_core.network.learning import learn_network
from perturb_core.network.limits import MAX_STATES
from perturb_core.network.prediction import chances_of_rows, expected_values
from perturb_core.network.search import Search
from perturb_core.network.variables import distinct_names
from perturb_core.tables import check_frame, column_kind
from perturb_core.tables.wording import listed

DEFAULT_SEARCH = Search("augmented-naive", target="y")
DEFAULT_BINNING = Binning()


class NetworkModel(BaseEstimator):
    """Takes raw DataFrames. The bins, the arcs and the tables come from what `fit` is given alone.

    The search's target stands for `y`, whatever its name.
    """

    def __init__(
        self,
        task: str = "regression",
        search: Search = DEFAULT_SEARCH,
        binning: Binning = DEFAULT_BINNING,
        coefficient: float = 1.0,
        seed: int = 0,
    ) -> None:
        self.task = task
        self.search = search
        self.binning = binning
        self.coefficient = coefficient
        self.seed = seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "NetworkModel":
        check_choice("The task", self.task, ("regression", "classification"))
        frame = check_frame(X).copy(deep=False)
        if np.shape(y) != (len(frame),):
            raise InputError(
                f"y has the shape {np.shape(y)}. Give one value for each of {len(frame):,} rows."
            )
        labels = pd.Series(y)
        name = "target" if labels.name is None else str(labels.name)
        self.target_ = distinct_names([*map(str, frame.columns), name])[-1]
        frame[self.target_] = self._target_column(labels)
        self.network_ = learn_network(
            frame,
            replace(self.search, target=self.target_),
            coefficient=self.coefficient,
            weights=sample_weight,
            binning=self.binning,
            seed=self.seed,
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class, or the expected value."""
        if self.task == "classification":
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        return expected_values(*self._chances(X))

    @available_if(lambda model: model.task == "classification")
    def predict_proba(self, X: Any) -> np.ndarray:
        variable, odds = self._chances(X)
        # A class whose rows all had the weight 0 has no state.
        result = np.zeros((len(odds), len(self.classes_)))
        result[:, variable.categories] = odds
        return result

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        measure = accuracy_score if self.task == "classification" else r2_score
        return float(measure(y, self.predict(X), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier" if self.task == "classification" else "regressor"
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.target_tags.required = True
        return tags

    def _target_column(self, labels: pd.Series) -> Any:
        if labels.isna().all():
            raise InputError("The target is missing in every row, so there is nothing to learn.")
        if self.task == "regression":
            if column_kind(labels) != "number" and labels.dtype.kind != "b":
                raise InputError("Regression needs a target of numbers. Choose classification instead.")
            return labels.to_numpy(dtype=float, na_value=np.nan)
        codes, classes = pd.factorize(labels.astype(object), sort=True)
        if len(classes) >= MAX_STATES:
            raise InputError(
                f"The target has {len(classes):,} classes, and a network takes {MAX_STATES - 1}. "
                "Merge some, or choose regression."
            )
        self.classes_ = classes.infer_objects().to_numpy()
        return pd.Categorical.from_codes(codes, range(len(classes)))

    def _chances(self, X: Any) -> tuple[Any, np.ndarray]:
        check_is_fitted(self, "network_")
        frame, model = check_frame(X), self.network_.probabilities
        if absent := [
            name for name in self.network_.nodes if name != self.target_ and name not in frame.columns
        ]:
            raise InputError(
                f"The rows lack {listed(absent)}. Pass the columns that the model was fitted on."
            )
        target = model.place(self.target_)
        return model.variables[target], chances_of_rows(model, target, frame)
