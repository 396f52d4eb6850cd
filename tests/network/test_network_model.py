"""A network as a scikit-learn estimator."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.model_selection import cross_val_score

from perturb_core import InputError, Noise, perturbation_test
from perturb_core.network import NetworkModel


@pytest.fixture(scope="module")
def X():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(0, 10, 900), "target": rng.choice(["a", "b"], 900)})
    return frame.set_axis(rng.permutation(900))


def test_regression_cross_validates(X):
    model = NetworkModel("regression")
    assert is_regressor(model)
    assert not hasattr(model, "predict_proba")
    assert cross_val_score(model, X, 2 * X["x"] + 10 * (X["target"] == "a"), cv=3).min() > 0.85


@pytest.mark.parametrize("classes", [["low", "high"], [7, 3], [False, True]])
def test_classes_keep_their_values_and_order_the_probabilities(X, classes):
    y = np.where(X["x"] > 6, classes[1], classes[0])
    model = clone(NetworkModel("classification")).fit(X, y)
    assert is_classifier(model)
    assert model.classes_.tolist() == sorted(classes)
    assert model.score(X, y) > 0.95
    assert model.predict_proba(X)[np.arange(len(y)), np.searchsorted(model.classes_, y)].mean() > 0.9
    assert list(X.columns) == ["x", "target"]


def test_many_numbered_classes_are_not_binned(X):
    y = (X["x"] * 1.5).astype(int)
    assert NetworkModel("classification").fit(X, y).predict_proba(X).shape == (900, 15)


def test_bins_come_from_the_training_rows_alone(X):
    training = X[X["x"] < 5]
    model = NetworkModel().fit(training, training["x"])
    assert model.predict(X).max() < 5
    assert model.network_.variable("x").cuts.max() < 5


def test_weights_count_and_a_weightless_class_keeps_its_column(X):
    y = pd.Series(np.tile(["a", "b", "c"], 300))
    model = NetworkModel("classification").fit(X, y, sample_weight=np.tile([0, 1, 3], 300))
    assert model.predict_proba(X).mean(axis=0) == pytest.approx([0, 0.25, 0.75], abs=0.01)


def test_gaps_and_unseen_categories_get_the_overall_answer(X):
    y = 10.0 * (X["target"] == "a")
    rows = pd.DataFrame({"x": [np.nan, np.inf], "target": ["new", None]})
    assert NetworkModel().fit(X, y).predict(rows) == pytest.approx([y.mean()] * 2, abs=0.05)


def test_it_goes_through_the_perturbation_test(X):
    model = NetworkModel().fit(X, X["x"])
    small, large = perturbation_test(model, X, X["x"], noise=Noise(sigma=[0.01, 0.3])).summary["rms"]
    assert 0 < small < large


def test_faults_are_named(X):
    with pytest.raises(InputError, match="target of numbers"):
        NetworkModel("regression").fit(X, X["target"])
    with pytest.raises(InputError, match="900 classes"):
        NetworkModel("classification").fit(X, X["x"])
    with pytest.raises(InputError, match="one value for each"):
        NetworkModel().fit(X, [1, 2])
    with pytest.raises(InputError, match="lack “x”"):
        NetworkModel().fit(X, X["x"]).predict(X[["target"]])
