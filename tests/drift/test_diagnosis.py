import numpy as np
import pandas as pd
import pytest

from perturb_core import Noise, perturbation_test


def test_a_model_driven_by_one_category_is_ranked_as_such(customers):
    X, _ = customers

    def model(rows):
        return 30.0 * (rows["plan"] == "team") + 0.5 * rows["income"] + 0.1 * rows["age"]

    features = perturbation_test(model, X).diagnose().features
    assert [feature.name for feature in features[:3]] == ["plan", "income", "age"]
    # Each moves the prediction by σ times the SD of its own term, and so breaks where that reaches the limit.
    terms = np.array([30 * (X["plan"] == "team").std(), 0.5 * X["income"].std(), 0.1 * X["age"].std()])
    assert [feature.rms for feature in features[:3]] == pytest.approx(0.01 * terms, rel=0.05)
    points = [feature.breaking_point.sigma for feature in features[:2]]
    assert points == pytest.approx(0.1 * model(X).std() / terms[:2], rel=0.05)
    assert (features[-1].rms, features[-1].breaking_point.side) == (0, "above")


def test_a_feature_that_breaks_before_the_tested_level_gets_its_own_point(customers):
    test = perturbation_test(lambda rows: rows["income"], customers[0], noise=Noise(0.5))
    assert test.diagnose().features[0].breaking_point.sigma == pytest.approx(0.1, rel=0.05)


def test_a_planted_segment_is_found_and_counted(customers):
    X, _ = customers

    def model(rows):
        return rows["income"] + np.where(rows["plan"] == "enterprise", np.sin(50 * rows["income"]), 0)

    (segment,) = perturbation_test(model, X).diagnose().segments
    assert segment.rule == "“plan” is “enterprise”"
    assert segment.rows == (X["plan"] == "enterprise").sum()
    assert 0.4 < segment.confirming_rows / segment.rows < 0.6
    assert segment.rms > 5 * segment.rms_elsewhere


def test_no_segment_is_found_where_there_is_none():
    for seed in range(10):
        X = np.random.default_rng(seed).normal(size=(120, 8))
        assert perturbation_test(lambda X: X.sum(axis=1), X, repeats=2, seed=seed).diagnose().segments == ()


def test_the_worst_rows_are_shown_before_and_after():
    X = pd.DataFrame({"move": [0.1, 0.5001, 0.9, 0.3]}, index=list("abcd"))
    worst = perturbation_test(lambda rows: 10.0 * (rows["move"] > 0.5), X).worst_rows()
    assert worst[["row", "version", "prediction"]].to_numpy().tolist() == [
        ["b", "before", 10],
        ["b", "after", 0],
    ]
    assert worst["move (column)"][0] == 0.5001 > 0.5 > worst["move (column)"][1]


def test_nothing_is_predicted_until_it_is_asked_for(textbook):
    calls = []
    test = perturbation_test(lambda X: calls.append(len(X)) or X[:, 0], textbook.X, noise=Noise([0.01, 0.1]))
    assert (test.verdict, len(test.summary), calls) == ("pass", 2, [30] * 21)


def test_odd_columns_do_not_disturb_the_diagnosis(customers):
    X = customers[0].assign(
        ratio=lambda rows: rows["debt"].mask(rows["member"], np.inf),
        tags=[["a"]] * 2000,
        seen=pd.date_range("2020", periods=2000, tz="UTC"),
    )
    assert perturbation_test(lambda rows: rows["income"], X).diagnose().features[0].name == "income"
