"""Probability tables, arc force and the likelihood of held-out rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from perturb_core import InputError, learn_network
from perturb_core.network.probabilities import Probabilities
from tests.network.known import network_with, pyagrum_twin, random_network

SMALL = pd.DataFrame({"a": list("xxxxyy"), "b": list("ppqqpp"), "c": list("uuuvvv")})


def test_a_table_adds_one_row_spread_by_the_overall_shares():
    table = network_with(SMALL, [("a", "c"), ("b", "c")]).table("c")
    assert table.index.names == ["a", "b"]
    assert table.loc[("x", "p")].tolist() == pytest.approx([2.5 / 3, 0.5 / 3])
    assert table.loc[("y", "q")].tolist() == pytest.approx([0.5, 0.5])


def test_parents_never_seen_together_give_the_overall_shares_and_not_even_ones():
    frame = pd.concat([SMALL.assign(c=list("uuuuuv"))] * 100)
    table = network_with(frame, [("a", "c"), ("b", "c")]).table("c")
    assert table.loc[("y", "q")].tolist() == pytest.approx([5 / 6, 1 / 6], abs=1e-3)


def test_counts_give_the_tables_of_repeated_rows():
    counts, arcs = np.array([1, 5, 2, 3, 1, 4]), [("a", "c"), ("b", "c")]
    weighted = network_with(SMALL, arcs, weights=counts, counts=True)
    repeated = network_with(SMALL.loc[SMALL.index.repeat(counts)], arcs)
    pd.testing.assert_frame_equal(weighted.table("c"), repeated.table("c"))
    assert weighted.arc_forces == pytest.approx(repeated.arc_forces)


@pytest.mark.parametrize("seed", range(3))
def test_arc_force_is_the_conditional_mutual_information(seed):
    frame, network = random_network(seed)

    def bits(columns):
        return entropy(frame.value_counts(columns), base=2) if columns else 0.0

    assert list(network.arc_forces) == network.arcs
    for (parent, child), force in network.arc_forces.items():
        rest = [other for other in network.parents(child) if other != parent]
        expected = bits([child, *rest]) + bits([parent, *rest]) - bits([child, parent, *rest]) - bits(rest)
        assert force == pytest.approx(expected, abs=1e-9)


def test_a_copy_of_a_fair_coin_has_the_force_of_one_bit():
    coins = pd.DataFrame({"a": list("ht" * 50), "b": list("ht" * 50)})
    assert list(learn_network(coins).arc_forces.values()) == pytest.approx([1.0])


def test_the_blanket_holds_parents_children_and_their_parents():
    frame = pd.DataFrame(dict.fromkeys("abcdef", SMALL["a"]))
    network = network_with(frame, ["fa", "ab", "bc", "dc", "ce"])
    assert network.blanket("b") == ["a", "c", "d"]


def test_log_likelihood_agrees_with_pyagrum():
    frame, network = random_network(1)
    net, rows = pyagrum_twin(network), frame.head(20)
    point, logs = net.completeInstantiation(), []
    for row in rows.to_dict("records"):
        point.fromdict(row)
        logs.append(np.log(net.jointProbability(point)))
    assert network.log_likelihood(rows) == pytest.approx(sum(logs))
    assert network.log_likelihood(rows, np.arange(20)) == pytest.approx(np.arange(20) @ logs)


def test_held_out_rows_do_not_enter_the_tables_and_are_never_impossible():
    network = network_with(SMALL, [("a", "b")])
    held_out = Probabilities(network.states, network.arcs, np.array([1.0, 1, 1, 1, 0, 0]))
    assert held_out.table(0).tolist() == pytest.approx([4.9 / 5, 0.1 / 5])
    assert np.isfinite(held_out.log_likelihood(network.states.codes)).all()


def test_an_unknown_or_left_out_node_is_named():
    network = learn_network(SMALL.assign(same=1))
    with pytest.raises(InputError, match="no variable “z”"):
        network.table("z")
    with pytest.raises(InputError, match=r"“same” was left out .*constant"):
        network.table("same")
