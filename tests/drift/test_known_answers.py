import numpy as np
import pytest

from perturb_core import Noise, perturbation_test

ABSOLUTE = Noise(0.01, "absolute")
PUBLISHED = np.random.RandomState(42).standard_normal((1, 30, 5))


@pytest.mark.parametrize("as_function", [False, True])
def test_the_published_draw(textbook, as_function):
    model = textbook.linear.predict if as_function else textbook.linear
    test = perturbation_test(model, textbook.X, noise=ABSOLUTE, draws=PUBLISHED)
    assert test.summary["mse"][0] == pytest.approx(1.5338425690313238, rel=1e-11)
    assert test.summary["percentage_change"][0] == pytest.approx(1.828950400218865, rel=1e-11)
    assert test.verdict == "inconclusive"
    assert "one repeat" in test.sentence


def test_many_draws_reach_the_exact_expectation(textbook):
    test = perturbation_test(textbook.linear, textbook.X, noise=ABSOLUTE, repeats=5000)
    assert test.summary["mse"][0] == pytest.approx(2.151759, rel=0.012)
    assert test.summary["percentage_change"][0] == pytest.approx(7.226747, rel=0.03)
    assert test.linear[0].expected_rms ** 2 == pytest.approx(2.151759, rel=1e-6)
    assert (test.by_repeat["percentage_change"] <= 1.829).mean() < 0.01


def test_the_tree_is_lucky_on_that_draw_and_less_stable_on_average(textbook):
    lucky = perturbation_test(textbook.tree, textbook.X, noise=ABSOLUTE, draws=PUBLISHED)
    tree, linear = (
        perturbation_test(model, textbook.X, noise=ABSOLUTE, repeats=1000).summary.iloc[0]
        for model in (textbook.tree, textbook.linear)
    )
    assert lucky.summary["mse"][0] == 0
    assert tree["mse_low"] > 20 * linear["mse_high"]


def test_the_worst_case_is_reached_and_never_passed(textbook):
    exact = perturbation_test(textbook.linear, textbook.X, noise=ABSOLUTE).linear[0]
    slopes = textbook.linear.coef_
    directions = np.vstack([slopes, np.random.default_rng(0).normal(size=(500, 5))])
    steps = 0.01 * np.sqrt(5) * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    assert np.abs(steps @ slopes).max() == pytest.approx(exact.worst_case)
    assert 0.01 * np.sign(slopes) @ slopes == pytest.approx(exact.worst_case_by_column)
