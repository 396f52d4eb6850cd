import threading

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn.base
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from perturb_core import Cancelled, InputError, Noise, perturbation_test
from perturb_core.drift import (
    MODELS,
    ScoredElsewhere,
    compare_models,
    infer_task,
    load_model,
    make_model,
    perturbed_rows,
    training_drift,
)
from perturb_core.drift.models import fit_copy
from perturb_core.sampling import generator, weight_factor


@pytest.mark.parametrize("task", ["regression", "classification"])
@pytest.mark.parametrize("name", MODELS)
def test_every_model_copes_with_text_dates_and_gaps(customers, name, task):
    X, y = (part[:400] for part in customers)
    X = X.assign(joined=pd.date_range("2020", periods=400), empty=np.nan)
    X.loc[::20, ["plan", "joined"]] = None
    X.loc[399, "plan"] = "never seen"
    y = y if task == "regression" else pd.Series(np.where(y > 70, "high", "low"))
    model = make_model(name, task).fit(X[:300], y[:300])
    test = perturbation_test(model, X[300:], y[300:], repeats=2)
    assert test.task == task
    assert test.summary["original_error"][0] < 0.7 * test.summary["constant_error"][0]


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (["a", "b"], "classification"),
        ([0, 1, np.nan], "classification"),
        ([1, 2, 3], "classification"),
        (range(3, 10), "regression"),
        ([0.5, 1.5, 2.0], "regression"),
    ],
)
def test_the_task_follows_the_target(values, task):
    assert infer_task(pd.Series(values)) == task


def test_a_saved_model_loads_and_a_version_mismatch_is_explained(textbook, tmp_path, monkeypatch):
    joblib.dump(textbook.linear, tmp_path / "now.joblib")
    with monkeypatch.context() as patch:
        patch.setattr(sklearn.base, "__version__", "0.24.1")
        joblib.dump(textbook.linear, tmp_path / "old.joblib")
    joblib.dump([1], tmp_path / "list.joblib")
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    assert load_model(tmp_path / "now.joblib").coef_ == pytest.approx(textbook.linear.coef_)
    faults = {
        "old.joblib": "0.24.1",
        "list.joblib": "estimator",
        "table.csv": "not a joblib",
        "none": "opened",
    }
    for name, message in faults.items():
        with pytest.raises(InputError, match=message):
            load_model(tmp_path / name)


@pytest.mark.parametrize("answer", ["numbers", "labels", "probabilities"])
def test_scoring_elsewhere_equals_testing_here(customers, answer):
    X, y = customers
    y = y if answer == "numbers" else (y > 70).astype(int)
    task = "regression" if answer == "numbers" else "classification"
    model = make_model("linear", task).fit(X, y)
    options = {"noise": Noise([0.05, 0.2]), "repeats": 3, "seed": 4}
    rows = perturbed_rows(X, **options).sample(frac=1, random_state=0)
    if answer == "probabilities":
        rows[["P_1", "P_0"]] = model.predict_proba(rows)[:, ::-1]
    else:
        rows["score"] = model.predict(rows)
    scored = ScoredElsewhere(rows.rename(columns={"row_key": "ROW_KEY"}))
    there = perturbation_test(scored, X, y, task=task, **options)
    here = perturbation_test(model.predict if answer == "labels" else model, X, y, task=task, **options)
    same = [name for name in ("mse", "mse_high", "flip_rate", "perturbed_error") if name in here.summary]
    pd.testing.assert_frame_equal(there.summary[same], here.summary[same])
    assert there.worst_rows(1)["row"][0] == here.worst_rows(1)["row"][0]
    assert there.diagnose().features == ()


@pytest.mark.parametrize(
    ("spoil", "seed", "message"),
    [
        (lambda scores: scores, 1, "None of these keys"),
        (lambda scores: scores[2:], 0, "no prediction for 2 rows"),
        (lambda scores: pd.concat([scores, scores[:1]]), 0, "more than once"),
        (lambda scores: scores[["score"]], 0, "no column"),
        (lambda scores: scores.assign(other=2), 0, "need one column"),
        (lambda scores: scores.assign(score=np.nan), 0, "NaN"),
    ],
)
def test_predictions_that_do_not_match_are_refused(textbook, spoil, seed, message):
    scores = perturbed_rows(textbook.X)[["row_key"]].assign(score=1.5)
    with pytest.raises(InputError, match=message):
        perturbation_test(ScoredElsewhere(spoil(scores)), textbook.X, seed=seed)


def test_a_rare_large_jump_is_doubted_elsewhere_as_it_is_here():
    rng = np.random.default_rng(0)
    plan = rng.choice(["a", "b"], 500)
    X = pd.DataFrame({"x": rng.normal(size=500), "plan": plan, "billed": plan})

    def model(rows):
        return rows["x"] + 100 * (rows["plan"] != rows["billed"])

    sentences = []
    for seed in range(5):
        rows = perturbed_rows(X, seed=seed)
        scored = ScoredElsewhere(rows[["row_key"]].assign(score=model(rows)))
        sentences.append(perturbation_test(scored, X, seed=seed).sentence)
        assert sentences[-1] == perturbation_test(model, X, seed=seed).sentence
    assert any("changes too seldom" in sentence for sentence in sentences)


def test_shared_draws_tell_close_models_apart():
    X = np.random.default_rng(0).normal(size=(100, 2))
    models = {"one": lambda X: X[:, 0], "same": lambda X: X[:, 0], "steeper": lambda X: 1.02 * X[:, 0]}
    table = compare_models(models, X, X[:, 0], measure="rms", limit=1).table.set_index("model")
    assert table["drift_low"]["steeper"] < table["drift_high"]["one"]
    assert table["difference_low"]["steeper"] > 0
    assert table["difference_low"]["same"] <= 0 <= table["difference_high"]["same"]
    assert table["error"]["steeper"] > table["error"]["one"] == 0


def test_the_interval_on_a_difference_covers_the_truth(textbook):
    def gap(**options):
        models = {"linear": textbook.linear, "tree": textbook.tree}
        return compare_models(models, textbook.X, noise=Noise(0.1), **options).table.iloc[1]

    truth = gap(repeats=3000, seed=10**6)["difference"]
    gaps = pd.DataFrame([gap(seed=seed) for seed in range(100)])
    assert ((gaps["difference_low"] <= truth) & (truth <= gaps["difference_high"])).mean() >= 0.9


def test_training_drift_equals_weighted_least_squares(textbook):
    def predict(weights):
        root = np.sqrt(weights)
        design = np.c_[textbook.X_train, np.ones(70)] * root[:, None]
        return np.c_[textbook.X, np.ones(30)] @ np.linalg.lstsq(design, textbook.y_train * root)[0]

    weights = np.linspace(0.5, 1.5, 70)
    refits = [predict(weights * weight_factor(0.5).draw(generator(0, repeat), 70)) for repeat in range(4)]
    data = textbook.X_train, textbook.y_train, textbook.X
    for model in (LinearRegression(), make_model("linear", "regression")):
        found = training_drift(model, *data, repeats=4, weights=weights).drift
        assert found.mse == pytest.approx(np.mean((refits - predict(weights)) ** 2))
    assert training_drift(LinearRegression(), *data, sigma=0).drift.mse == 0
    with pytest.raises(InputError, match="takes no row weights"):
        training_drift(make_model("neighbours", "regression"), *data)


def test_a_forest_grown_in_steps_is_the_same_forest_and_can_be_stopped(textbook):
    forest, data, stop = (
        make_model("forest", "regression"),
        (textbook.X_train, textbook.y_train),
        threading.Event(),
    )
    stepped = fit_copy(forest, *data)
    assert np.array_equal(stepped.predict(textbook.X), forest.fit(*data).predict(textbook.X))
    with pytest.raises(Cancelled):
        fit_copy(forest, *data, progress=lambda step: step.fraction > 0 and stop.set(), stop=stop)


def test_training_drift_is_the_weights_alone_and_leaves_the_rows_as_they_were(textbook):
    X_train, X_test = textbook.X_train.copy(), textbook.X.copy()
    unseeded_and_in_place = make_pipeline(StandardScaler(copy=False), ExtraTreesRegressor(3))
    found = training_drift(unseeded_and_in_place, X_train, textbook.y_train, X_test, sigma=0, repeats=2)
    assert found.drift.mse == 0
    assert np.array_equal(X_train, textbook.X_train)
    assert np.array_equal(X_test, textbook.X)
