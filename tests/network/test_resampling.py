import numpy as np
import pytest

from perturb_core import InputError
from perturb_core.network import Resampling
from perturb_core.network.resampling import METHODS, split_into_folds

COUNTS = np.array([400.0, 90.0, 10.0])


def draws(method, weights, counts):
    rng = np.random.default_rng(0)
    return np.array([Resampling(method).draw(weights, counts, rng)[0] for _ in range(1500)])


@pytest.mark.parametrize("method", METHODS)
def test_counts_vary_as_the_repeated_rows_would(method):
    counted = draws(method, COUNTS, True)
    repeated = np.add.reduceat(draws(method, np.ones(500), False), [0, 400, 490], axis=1)
    assert counted.mean(axis=0) == pytest.approx(repeated.mean(axis=0), rel=0.03)
    assert counted.std(axis=0) == pytest.approx(repeated.std(axis=0), rel=0.1)


def test_a_bootstrap_of_counts_is_multinomial():
    drawn = draws("bootstrap", COUNTS, True)
    assert (drawn.sum(axis=1) == 500).all()
    assert drawn.var(axis=0) == pytest.approx(COUNTS * (1 - COUNTS / 500), rel=0.12)


@pytest.mark.parametrize("counts", [False, True])
def test_the_jackknife_scales_the_coefficient_by_the_weight_kept(counts):
    weights = np.arange(1, 201) / 7
    kept, scale = Resampling("jackknife", leave_out=0.3).draw(weights, counts, np.random.default_rng(0))
    assert (kept <= weights).all()
    assert scale == pytest.approx(kept.sum() / weights.sum())
    assert scale == pytest.approx(0.7, abs=0.1)


@pytest.mark.parametrize("counts", [False, True])
def test_folds_share_out_the_weight_evenly(counts):
    weights = np.tile([2.5, 40.0, 1.0], 300)
    folds = np.array(split_into_folds(weights, counts, 5, np.random.default_rng(0)))
    assert folds.sum(axis=0) == pytest.approx(weights)
    assert folds.sum(axis=1) / weights.sum() == pytest.approx([0.2] * 5, abs=0.05)


@pytest.mark.parametrize("method", ["bootstrap", "jackknife"])
def test_counts_too_large_to_resample_are_refused(method):
    with pytest.raises(InputError, match="counts add up"):
        draws(method, np.array([1e30, 1.0]), True)
