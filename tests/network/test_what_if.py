"""What-if, against a sum over the whole joint distribution."""

import numpy as np
import pandas as pd
import pytest

from perturb_core import InputError
from perturb_core.network import what_if
from tests.network.known import network_with, random_network


def joint(network):
    labels = [network.variable(node).labels for node in network.nodes]
    cases = pd.MultiIndex.from_product(labels, names=network.nodes).to_frame(index=False)
    chance = np.ones(len(cases))
    for node in network.nodes:
        family = [*network.parents(node), node]
        table = network.table(node).stack()
        lookup = {key[-len(family) :]: value for key, value in table.items()}
        chance *= [lookup[key] for key in cases[family].itertuples(index=False, name=None)]
    return cases.assign(chance=chance)


@pytest.mark.parametrize("seed", range(4))
def test_probabilities_before_and_after_are_exact(seed):
    _, network = random_network(seed, size=6, density=0.5)
    cases = joint(network)
    matching = cases.query("v1 == 's1' and v4 == 's0'")
    answer = network.what_if({"v1": "s1", "v4": "s0"})
    assert list(answer["variable"].unique()) == network.nodes
    for variable, state, before, after in answer.itertuples(index=False):
        assert before == pytest.approx(cases["chance"][cases[variable] == state].sum())
        assert after == pytest.approx(
            matching["chance"][matching[variable] == state].sum() / matching["chance"].sum()
        )


def test_evidence_may_be_a_value_a_label_or_a_gap():
    frame = pd.DataFrame({0: [*range(100), None], "<b>": ["low"] * 50 + ["high"] * 51, "same": 1})
    network = network_with(frame, [(0, "<b>")])
    by_label = network.what_if({0: network.variable(0).labels[0]})
    pd.testing.assert_frame_equal(network.what_if({0: 3.5}), by_label)
    assert by_label.query("state == 'low'")["after"].item() > 0.95
    assert network.what_if({0: None}).query("state == '(missing)'")["after"].item() == 1
    assert network.what_if({"same": 1}).query("variable == 'same'")["after"].tolist() == [1]


def test_faults_are_named():
    _, network = random_network(0)
    with pytest.raises(InputError, match=r"no state for “huge”\. Choose from “s0”"):
        network.what_if({"v0": "huge"})
    with pytest.raises(InputError, match="no variable “w”"):
        network.what_if({"w": "s0"})
    with pytest.raises(InputError, match="must be a dict"):
        network.what_if("v0")


def test_a_grid_that_would_not_fit_is_refused_before_pyagrum_sees_it(monkeypatch):
    frame = pd.DataFrame(np.random.default_rng(0).integers(5, size=(50, 400)))
    arcs = [(at, at + 20) for at in range(380)] + [(at, at + 1) for at in range(400) if at % 20 < 19]
    monkeypatch.delattr(what_if, "numbered")
    with pytest.raises(InputError, match=r"would not fit in memory.*parent limit"):
        network_with(frame, arcs).what_if({0: 1})
