import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from perturb_core import Coefficient, Schedule
from perturb_core.figures.ranges import coefficient_figure, schedule_figure, weight_factor_figure


def test_the_factor_has_scipys_density_at_the_first_and_last_sigma():
    figure = weight_factor_figure(Schedule(sigma=0.8, final_sigma=0.02))
    for trace, sigma in zip(figure.data, [0.8, 0.02], strict=True):
        assert trace.y == pytest.approx(stats.truncnorm.pdf(trace.x, -1 / sigma, 1 / sigma, 1, sigma))
        assert np.trapezoid(trace.y, trace.x) == pytest.approx(1, abs=0.01)
        assert f"{sigma:g}" in trace.name
    assert figure.layout.xaxis.range == (0, 2)


def test_no_noise_is_a_spike_at_one():
    assert [trace.x for trace in weight_factor_figure(Schedule(sigma=0)).data] == [(1, 1), (1, 1)]


def test_the_schedule_is_drawn_from_iteration_one():
    (trace,) = schedule_figure(Schedule(3, 0.4, 1, 0)).data
    assert (list(trace.x), list(trace.y)) == ([1, 2, 3], [0.4, 0.2, 0])


def test_the_cut_off_tails_continue_the_same_bell():
    drawn, tails = coefficient_figure(Coefficient(1, 0.5, 0.1, 1.2)).data
    kept = stats.norm.cdf(1.2, 1, 0.5) - stats.norm.cdf(0.1, 1, 0.5)
    outside = tails.y > 0
    assert drawn.name == "Drawn: 0.1 to 1.2"
    assert drawn.y == pytest.approx(stats.norm.pdf(drawn.x, 1, 0.5) / kept)
    assert tails.y[outside] == pytest.approx(stats.norm.pdf(tails.x[outside], 1, 0.5) / kept)
    assert not ((tails.x > 0.1) & (tails.x < 1.2)).any()


hundredths = st.integers(0, 15_000).map(lambda steps: steps / 100)


@given(default=hundredths, sd=hundredths, bounds=st.tuples(hundredths, hundredths).map(sorted))
def test_any_slider_position_gives_a_finite_figure_that_shows_what_is_drawn(default, sd, bounds):
    figure = coefficient_figure(Coefficient(default, sd, *bounds))
    left, right = figure.layout.xaxis.range
    assert all(np.isfinite(trace.y).all() for trace in figure.data)
    assert left <= min(figure.data[0].x) <= max(figure.data[0].x) <= right
    assert 0 < max(figure.data[0].y) <= figure.layout.yaxis.range[1]
