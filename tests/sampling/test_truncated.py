import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from perturb_core import Coefficient, InputError
from perturb_core.sampling import TruncatedNormal, generator, weight_factor


def scipy_twin(mean, sd, low, high):
    return stats.truncnorm((low - mean) / sd, (high - mean) / sd, mean, sd)


@given(mean=st.floats(0, 10), sd=st.floats(0.05, 5), low=st.floats(0, 10), width=st.floats(0.01, 10))
def test_quantiles_and_density_match_scipy_also_far_in_a_tail(mean, sd, low, width):
    ours, twin = TruncatedNormal(mean, sd, low, low + width), scipy_twin(mean, sd, low, low + width)
    shares = np.linspace(0.001, 0.999, 21)
    x = twin.ppf(shares)
    assert ours.quantile(shares) == pytest.approx(x, abs=1e-8)
    assert ours.density(x) == pytest.approx(twin.pdf(x), rel=1e-6)
    assert list(ours.density(np.array([low - 0.01, low + width + 0.01]))) == [0, 0]


@pytest.mark.parametrize("sigma", [0.05, 0.5, 2.0])
def test_weight_factors_are_truncated_and_not_clipped(sigma):
    factors = weight_factor(sigma).draw(generator(0), 20_000)
    assert stats.kstest(factors, scipy_twin(1, sigma, 0, 2).cdf).pvalue > 0.01
    assert 0 < factors.min() < factors.max() < 2


@pytest.mark.parametrize("coefficient", [Coefficient(), Coefficient(1, 0.3, 2, 4), Coefficient(20, 5)])
def test_drawn_coefficients_follow_scipy(coefficient):
    drawn = coefficient.distribution.draw(generator(1), 20_000)
    twin = scipy_twin(coefficient.default, coefficient.sd, *coefficient.bounds)
    assert stats.kstest(drawn, twin.cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("distribution", "only"),
    [
        (weight_factor(0), 1),
        (Coefficient(2, 0, 0.1, 0.5).distribution, 2),
        (Coefficient(1, 0.5, 0.3, 0.3).distribution, 0.3),
        (Coefficient(0).distribution, 0),
    ],
)
def test_no_spread_or_equal_bounds_give_one_value(distribution, only):
    assert list(distribution.draw(generator(0), 3)) == [only] * 3


def test_bounds_follow_the_default_unless_set():
    assert Coefficient(4).bounds == (0.4, 4)
    assert Coefficient(4, high=9).bounds == (0.4, 9)
    assert Coefficient(1, 0.5).three_sd_bounds == (0, 2.5)
    assert Coefficient(149, 1).three_sd_bounds == (146, 150)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"low": 2, "high": 1}, "wrong way round"), ({"sd": -1}, "SD"), ({"default": 151}, "from 0 to 150")],
)
def test_an_impossible_coefficient_names_its_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        Coefficient(**settings)


def test_a_seed_repeats_and_its_streams_differ():
    assert generator(3, 1).random() == generator(3, 1).random()
    assert len({generator(3).random(), generator(3, 0).random(), generator(3, 1).random()}) == 3
    with pytest.raises(InputError, match="seed"):
        generator(-1)
