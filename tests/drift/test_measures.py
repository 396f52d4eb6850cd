import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from perturb_core import InputError, Noise, perturbation_test
from perturb_core.drift import make_model, prediction_drift
from perturb_core.drift.distances import distances


@pytest.mark.parametrize("rows", [200, 45_000])
def test_measures_equal_a_plain_loop(rows):
    rng = np.random.default_rng(0)
    X, draws = rng.normal(size=(rows, 2)), rng.standard_normal((4, rows, 2))
    y = np.where(rng.random(rows) < 0.1, np.nan, X[:, 0])

    def model(X):
        return np.maximum(X[:, 0] + np.sin(X[:, 1]), 0)

    before = model(X)
    after = np.array([model(X + 0.2 * draw) for draw in draws])
    change, flips = after - before, (after >= 1) != (before >= 1)
    expected = {
        "mse": np.mean(change**2),
        "relative_move": np.sqrt(np.mean(change**2)) / before.std(),
        "percentage_change": 100 * np.abs(change[:, before != 0] / before[before != 0]).mean(),
        "zero_predictions": np.sum(before == 0),
        "arppv": np.sqrt(np.mean(change**2, axis=0)).mean(),
        "beyond_tolerance": np.mean(np.abs(change) > 0.3),
        "flip_rate": flips.mean(),
        "worst_flip_rate": max(flips[:, before >= 1].mean(), flips[:, before < 1].mean()),
        "original_error": np.sqrt(np.nanmean((before - y) ** 2)),
        "perturbed_error": np.sqrt(np.nanmean((after - y) ** 2)),
        "constant_error": np.nanstd(y),
    }
    test = perturbation_test(model, X, y, noise=Noise(0.2, "absolute"), draws=draws, tolerance=0.3, cutoff=1)
    found = test.summary.iloc[0]
    assert found[list(expected)].to_dict() == pytest.approx(expected)
    assert found["p95_move"] == pytest.approx(np.quantile(np.abs(change), 0.95), rel=0.01)
    assert test.by_repeat["mse"].to_numpy() == pytest.approx(np.mean(change**2, axis=1))
    assert test.worst_rows(1)["row"][0] == np.mean(change**2, axis=0).argmax()


@given(st.integers(0, 100), st.sampled_from([1e-30, 1e-3, 1.0, 1e12, 1e50]), st.floats(0, 0.9))
def test_the_histogram_equals_numpy_s(seed, unit, still):
    rng = np.random.default_rng(seed)
    reference = unit * rng.normal(size=2000)
    change = 0.01 * unit * (rng.standard_t(3, (5, 2000)) + 0.5) * (rng.random((5, 2000)) > still)
    histogram = prediction_drift(reference, reference + change).histogram
    counts = np.histogram(change[change != 0], [-np.inf, *histogram.edges, np.inf])[0]
    shares = [histogram.below, *histogram.shares, histogram.above]
    assert shares == pytest.approx(counts / change.size, abs=0.002)
    assert histogram.unchanged == pytest.approx(np.mean(change == 0))
    assert sum(shares) + histogram.unchanged == pytest.approx(1)


def test_drift_of_probabilities_follows_each_row_s_own_class():
    reference = [[0.6, 0.3, 0.1], [0.1, 0.2, 0.7]]
    drift = prediction_drift(reference, [[[0.4, 0.5, 0.1], [0.1, 0.1, 0.8]]], classes=list("abc"))
    assert drift.mse == pytest.approx((0.2**2 + 0.1**2) / 2)
    assert (drift.flip_rate, drift.worst_flip_rate, drift.worst_class) == (0.5, 1.0, "a")
    with pytest.raises(InputError, match="same rows"):
        prediction_drift([1, 2], [[1, 2, 3]])


def test_distances_miss_a_shuffle_and_psi_survives_empty_bins():
    rng = np.random.default_rng(1)
    before = rng.normal(size=1000)
    assert distances(before, rng.permutation(before)) == {"ks": 0, "wasserstein": 0, "psi": 0}
    far = distances(before, before + 100)
    assert (far["ks"], far["wasserstein"]) == pytest.approx((1, 100))
    assert 5 < far["psi"] < 10
    shares = np.diff(stats.norm.cdf(stats.norm.ppf(np.linspace(0, 1, 11)) - 0.5))
    many = rng.normal(size=50_000)
    assert distances(many, many + 0.5)["psi"] == pytest.approx(
        np.sum((shares - 0.1) * np.log(shares / 0.1)), rel=0.05
    )


@pytest.mark.parametrize("scale", ["sd", "absolute", "percent", "quantile"])
@pytest.mark.parametrize("correlated", [False, True])
def test_the_linear_shortcut_equals_predicting(customers, scale, correlated):
    X, y = customers
    model = make_model("linear", "regression").fit(X, y + X["debt"].fillna(0))
    noise = Noise([0.01, 0.0, 3.0], scale, correlated=correlated)
    shortcut, plain = (perturbation_test(one, X, y, noise=noise, repeats=2) for one in (model, model.predict))
    assert shortcut.trial.effects
    pd.testing.assert_frame_equal(shortcut.summary, plain.summary, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(
    "noise", [Noise(0.05), Noise(0.05, correlated=True), Noise(0.02, "percent", category_rate=0.3)]
)
def test_the_closed_form_matches_the_simulation(customers, noise):
    X, y = customers
    X["twin"] = X["income"] + X["debt"].fillna(0) ** 2 / 20
    model = make_model("linear", "regression").fit(X, y + 3 * X["twin"])
    test = perturbation_test(model, X, noise=noise, repeats=100)
    assert test.linear[0].expected_rms == pytest.approx(test.summary["rms"][0], rel=0.02)


def test_only_linear_models_get_a_closed_form(textbook):
    curved = make_pipeline(PolynomialFeatures(), LinearRegression()).fit(textbook.X_train, textbook.y_train)
    assert not perturbation_test(curved, textbook.X).linear
    assert not perturbation_test(textbook.tree, textbook.X).linear
    assert perturbation_test(lambda X: 3 * X[:, 0], textbook.X, noise=Noise(1, "absolute")).linear[
        0
    ].expected_rms == pytest.approx(3)


def test_a_result_depends_on_the_seed_but_not_on_watching_or_other_levels(textbook):
    def run(sigma, **options):
        return perturbation_test(textbook.tree, textbook.X, noise=Noise(sigma), **options).summary

    levels, steps = np.linspace(0.05, 0.5, 12), []
    pd.testing.assert_frame_equal(run(levels), run(levels, progress=steps.append), check_exact=True)
    assert run(levels)["mse"].iloc[-1] == run(0.5)["mse"][0] != run(0.5, seed=1)["mse"][0]
    assert [step.fraction for step in steps] == pytest.approx(np.arange(1, 13) / 12)


def test_a_first_answer_has_an_interval_and_a_stop_keeps_it():
    X, stop = np.random.default_rng(2).normal(size=(10_000, 2)), threading.Event()
    partials = []

    def watch(step):
        if step.partial:
            partials.append(step.partial.summary.iloc[0])
        if len(partials) == 3:
            stop.set()

    test = perturbation_test(lambda X: X[:, 0], X, noise=Noise([0.01, 0.1]), progress=watch, stop=stop)
    widths = [row["mse_high"] - row["mse_low"] for row in partials]
    assert widths == sorted(widths, reverse=True)
    assert (test.stopped, test.verdict, len(test.summary), test.levels[0].drift.repeats) == (
        True,
        "pass",
        1,
        5,
    )


def test_memory_does_not_grow_with_repeats_or_levels():
    X = np.random.default_rng(3).normal(size=(60_000, 20))

    def peak(repeats, levels):
        tracemalloc.start()
        perturbation_test(lambda X: X[:, 0], X, noise=Noise(np.linspace(0.01, 0.1, levels)), repeats=repeats)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(20, 1) < 1.05 * peak(2, 1)
    assert peak(2, 32) < 1.05 * peak(2, 8) < 1.5 * peak(2, 1)
