import threading

import numpy as np
import pandas as pd
import pytest

from perturb_core import Cancelled, Schedule, Search, arc_confidence, data_perturbation, learn_network
from perturb_core.network import Binning
from perturb_core.network.em import complete
from perturb_core.network.states import make_states
from tests.network.garden import TRUE_PAIRS, as_counts, pairs, sample_garden

EM, DROP = Binning(missing="em"), Binning(missing="drop")


def with_gaps(frame, share, seed=0):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)


def test_it_finds_more_of_the_network_than_dropping_rows():
    def mistakes(binning):
        frames = (with_gaps(sample_garden(1500, seed), 0.3, seed) for seed in range(5))
        return sum(len(pairs(learn_network(frame, binning=binning).arcs) ^ TRUE_PAIRS) for frame in frames)

    assert mistakes(EM) < min(5, mistakes(DROP) / 2)


def test_it_removes_the_bias_of_cells_missing_at_random():
    """Whether `boots` is missing depends on `mud`, so the complete rows have too few boots."""
    whole = sample_garden(8000)[["mud", "boots"]]
    hidden = whole.mud & (np.random.default_rng(1).random(len(whole)) < 0.7)
    frame = whole.assign(boots=whole.boots.astype("boolean").mask(hidden))

    def error(binning):
        boots = learn_network(frame, binning=binning).states.variables[1]
        assert len(boots.labels) == 2
        return abs(boots.mass[1] / boots.mass.sum() - whole.boots.mean())

    assert error(EM) < 0.015
    assert error(DROP) > 0.1


def test_known_cells_stay_and_the_filled_ones_are_counted():
    frame = with_gaps(sample_garden(500), 0.1)
    before, known = frame.copy(), frame.notna().to_numpy().T
    network = learn_network(frame, binning=EM)
    assert (network.states.codes == make_states(frame).codes)[known].all()
    assert not any(variable.has_missing for variable in network.states.variables)
    assert f"Filled {np.sum(~known):,} missing cells in 9 columns by structural EM." in network.notes
    assert frame.equals(before)


def test_a_complete_table_is_left_alone():
    frame = sample_garden(300)
    assert learn_network(frame, binning=EM) == learn_network(frame)


def test_independent_columns_stay_independent():
    frame = with_gaps(pd.DataFrame(np.random.default_rng(0).integers(3, size=(1000, 8))), 0.5, seed=1)
    assert learn_network(frame, binning=EM).arcs == []


def test_data_perturbation_scores_the_same_filled_table():
    frame = with_gaps(sample_garden(), 0.2)
    run = data_perturbation(frame, schedule=Schedule(iterations=3), binning=EM, seed=5)
    assert run.baseline.score == pytest.approx(learn_network(frame.iloc[:, ::-1], binning=EM).score)
    assert pairs(run.network.arcs) == TRUE_PAIRS


@pytest.mark.parametrize("method", ["bootstrap", "jackknife", "perturbation"])
def test_arc_confidence_fills_each_replicate(method):
    result = arc_confidence(with_gaps(sample_garden(), 0.2), binning=EM, method=method, replicates=8)
    firm = result.table[result.table.presence > 0.8]
    assert pairs(zip(firm.parent, firm.child, strict=True)) == TRUE_PAIRS
    assert "structural EM" in result.notes[-1]


def test_filled_cells_do_not_pass_for_evidence():
    """Ten complete rows cannot make an arc firm, however many cells are filled from them."""
    frame = sample_garden(1000)[["mud", "boots"]].astype("boolean")
    frame.loc[10:, "boots"] = None
    table = arc_confidence(frame, binning=EM, replicates=20).table
    assert not (table.presence > 0.9).any()


def test_a_counted_row_is_filled_row_by_row():
    frame = as_counts(with_gaps(sample_garden(4000)[["wet", "mud", "boots", "luck"]], 0.3))
    network = learn_network(frame, binning=EM, weights="n", counts=True)
    assert network.states.weights.sum() == pytest.approx(4000)
    assert pairs(network.arcs) == pairs([("wet", "mud"), ("mud", "boots")])


def test_empty_and_one_valued_columns_and_empty_rows_pass():
    frame = sample_garden(200).assign(blank=np.nan, flag=["x", None] * 100).reindex(range(205))
    network = learn_network(frame, Search("naive", target="wet"), binning=EM, keep=["blank", "flag"])
    assert [variable.size for variable in network.states.variables[-2:]] == [1, 1]
    assert np.isfinite(network.score)


def test_a_stop_while_filling_cancels():
    stop = threading.Event()
    stop.set()
    with pytest.raises(Cancelled):
        complete(make_states(with_gaps(sample_garden(), 0.2)), Search(), None, stop)
