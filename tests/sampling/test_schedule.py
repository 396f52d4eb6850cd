from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perturb_core import InputError, Schedule


def by_definition(iterations, sigma, decay, final):
    """The documented formula, in exact arithmetic."""
    last, sigma, decay, final = iterations - 1, Fraction(sigma), Fraction(decay), Fraction(final)
    shares = [
        1 - Fraction(t, last) if decay == 1 else (decay**t - decay**last) / (1 - decay**last)
        for t in range(iterations)
    ]
    return [float(final + (sigma - final) * share) for share in shares]


@given(
    iterations=st.integers(2, 60),
    ends=st.tuples(st.floats(0, 5), st.floats(0, 5)).map(sorted),
    decay=st.floats(0.01, 1) | st.sampled_from([1, 1 - 1e-13]),
)
def test_the_schedule_follows_its_definition_and_hits_both_ends(iterations, ends, decay):
    final, sigma = ends
    sigmas = Schedule(iterations, sigma, decay, final).sigmas
    assert sigmas == pytest.approx(by_definition(iterations, sigma, decay, final), rel=1e-12)
    assert (sigmas[0], sigmas[-1]) == (sigma, final)
    assert (np.diff(sigmas) <= 1e-15).all()


def test_no_decay_means_geometric_or_else_a_straight_line():
    assert Schedule(5, 0.8, None, 0.05).sigmas == pytest.approx(np.geomspace(0.8, 0.05, 5))
    assert Schedule(5, 0.8, None, 0).sigmas == pytest.approx(np.linspace(0.8, 0, 5))
    assert list(Schedule(3, 0.3, None, 0.3).sigmas) == [0.3] * 3
    assert list(Schedule(3, 0, None, 0).sigmas) == [0] * 3


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"final_sigma": 0.6}, "above the starting σ"),
        ({"iterations": 1}, "iterations"),
        ({"iterations": 2.5}, "whole number"),
        ({"sigma": -1}, "σ must be"),
        ({"sigma": float("nan")}, "σ must be"),
        ({"sigma": "0.5"}, "σ must be"),
        ({"decay": 0}, "above 0"),
        ({"decay": 1.1}, "decay"),
    ],
)
def test_an_impossible_schedule_names_its_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        Schedule(**settings)
