import numpy as np
import pandas as pd
import pyagrum as gum
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perturb_core import InputError, Schedule, Search, data_perturbation, learn_network
from perturb_core.network import learner
from perturb_core.network.search import ALGORITHMS
from tests.network import naive
from tests.network.garden import sample_garden

seeds = st.integers(0, 10**6)
sizes = st.lists(st.integers(2, 4), min_size=2, max_size=5)
scores = st.sampled_from(["mdl", "bic"])


def varying(frame):
    return frame.loc[:, frame.nunique() > 1]


@given(seeds, sizes, scores, st.sampled_from(ALGORITHMS), st.floats(0, 3))
def test_the_score_is_the_naive_twins(seed, sizes, score, algorithm, alpha):
    frame = naive.sample(200, sizes, seed)
    weights = np.random.default_rng(seed).gamma(2, 50, 200)
    search = Search(algorithm, score, target="v0")
    network = learn_network(frame, search, coefficient=alpha, weights=weights, keep=frame.columns)
    twin = {"score": score, "weights": weights / weights.mean()}
    assert naive.is_acyclic(network.arcs)
    assert network.score == pytest.approx(naive.network_score(frame, network.arcs, alpha=alpha, **twin))
    misfit = naive.network_score(frame, network.arcs, alpha=0, **twin)
    assert network.score - alpha * network.complexity == pytest.approx(misfit, abs=1e-6)


def test_bic_is_pyagrums():
    frame = naive.sample(3000, [2, 3, 4, 2, 3, 5, 2], seed=3)
    network = learn_network(frame, Search(score="bic"))
    peer = gum.BNLearner(frame)
    peer.useScoreBIC()
    peer.useNoPrior()
    bits = sum(peer.score(node, network.parents(node)) for node in network.nodes)
    assert network.score == pytest.approx(-bits * np.log(2), rel=1e-9)


@settings(max_examples=15)
@given(seeds, sizes, scores)
def test_no_single_change_improves_a_hill_climb(seed, sizes, score):
    frame = naive.sample(200, sizes, seed)
    network = learn_network(frame, Search("hill-climbing", score), keep=frame.columns)
    for arcs in naive.neighbours(varying(frame).columns, network.arcs):
        assert naive.network_score(frame, arcs, score=score) > network.score - 1e-6


@pytest.mark.parametrize("seed", range(8))
def test_small_tables_reach_the_exhaustive_optimum(seed):
    frame, score = naive.sample(400, [2, 3, 2, 3, 2, 2], seed, most_parents=3), ["mdl", "bic"][seed % 2]
    frame = varying(frame)
    optimum = pytest.approx(naive.exhaustive_score(frame, score=score))
    assert learn_network(frame, Search("order", score)).score == optimum
    assert data_perturbation(frame, Search(score=score)).network.score == optimum
    tree = naive.exhaustive_score(frame, most_parents=1, score=score)
    assert learn_network(frame, Search("spanning-tree", score)).score == pytest.approx(tree)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_counts_give_what_repeating_the_rows_gives(algorithm):
    frame = sample_garden(300).assign(label=[f"label {at}" for at in range(300)])
    counts = np.random.default_rng(1).integers(0, 7, 300)
    search = Search(algorithm, target="mud")
    counted = learn_network(frame.assign(n=counts), search, weights="n", counts=True)
    repeated = learn_network(frame.loc[frame.index.repeat(counts)], search)
    assert (counted.nodes, counted.arcs) == (repeated.nodes, repeated.arcs)
    assert counted.score == pytest.approx(repeated.score, rel=1e-12)


def test_parents_that_only_pay_together_are_found():
    first, second, *rest = np.random.default_rng(0).integers(2, size=(6, 500))
    frame = pd.DataFrame([first, second, first ^ second, *rest]).T
    assert learn_network(frame, Search("hill-climbing")).arcs == []
    assert learn_network(frame, Search("order")).score == pytest.approx(naive.exhaustive_score(frame, 2))


def test_survey_weights_are_rescaled():
    frame = sample_garden()
    assert learn_network(frame, weights=np.full(len(frame), 1e6)) == learn_network(frame)


@pytest.mark.parametrize("weight, cause", [(-1, "negative"), (np.nan, "missing"), (np.inf, "infinite")])
def test_bad_weights_are_named(weight, cause):
    with pytest.raises(InputError, match=cause):
        learn_network(sample_garden(50), weights=[weight] + [1] * 49)
    with pytest.raises(InputError, match="all 0"):
        learn_network(sample_garden(50), weights=np.zeros(50))
    with pytest.raises(InputError, match="counts add up"):
        learn_network(sample_garden(50), weights=np.full(50, 1e200), counts=True)


def test_the_targets_classes_have_their_shapes():
    frame = sample_garden(4000)
    others = set(frame.columns) - {"wet"}
    naive_bayes = learn_network(frame, Search("naive", target="wet"))
    assert set(naive_bayes.arcs) == {("wet", other) for other in others}
    assert set(learn_network(frame, Search("augmented-naive", target="wet")).arcs) > set(naive_bayes.arcs)
    search = Search("markov-blanket", target="rain")
    for network in (learn_network(frame, search), data_perturbation(frame, search).network):
        assert network.arcs == [("hose", "wet"), ("rain", "wet")]
        assert network.nodes == list(frame.columns)


def test_an_empty_graph_is_explained():
    frame = pd.DataFrame(np.random.default_rng(0).integers(3, size=(500, 4)))
    network = learn_network(frame)
    assert (network.nodes, network.arcs) == ([0, 1, 2, 3], [])
    assert "pays for itself" in network.notes[0]
    assert "lower coefficient" in network.notes[0]


def test_many_states_at_alpha_zero_stop_at_the_table_bound():
    frame = pd.DataFrame(np.random.default_rng(0).integers(25, size=(3000, 6))).astype(str)
    for network in (
        learn_network(frame, coefficient=0),
        learn_network(frame, Search("order"), coefficient=0),
    ):
        assert max(len(network.parents(node)) for node in network.nodes) == 2
        assert "100,000 cells" in network.notes[0]


def test_a_full_cache_loses_nothing(monkeypatch):
    frame = naive.sample(1500, [2, 3] * 6, seed=5)
    climbed, ordered = learn_network(frame, Search("hill-climbing")), learn_network(frame, Search("order"))
    monkeypatch.setattr(learner, "CACHE_BYTES", 5_000)
    assert learn_network(frame, Search("hill-climbing")).arcs == climbed.arcs
    monkeypatch.setattr(learner, "CACHE_BYTES", 100_000)
    cramped = data_perturbation(frame, schedule=Schedule(4)).network
    assert cramped.score == pytest.approx(naive.network_score(frame, cramped.arcs))
    assert cramped.score == pytest.approx(ordered.score, rel=0.002)
