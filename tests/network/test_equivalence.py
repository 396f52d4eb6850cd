from graphlib import CycleError, TopologicalSorter
from itertools import combinations, product

import numpy as np
import pyagrum as gum
import pytest

from perturb_core.network.equivalence import compelled_arcs


def random_arcs(rng, nodes, density):
    return [pair for pair in combinations(rng.permutation(nodes).tolist(), 2) if rng.random() < density]


def colliders(arcs):
    joined = set(map(frozenset, arcs))
    return {
        (frozenset((first, second)), child)
        for (first, child), (second, other) in combinations(arcs, 2)
        if child == other and frozenset((first, second)) not in joined
    }


def acyclic(arcs):
    sorter = TopologicalSorter()
    for parent, child in arcs:
        sorter.add(child, parent)
    try:
        sorter.prepare()
    except CycleError:
        return False
    return True


def compelled_by_enumeration(arcs, fixed):
    wanted, common = colliders(arcs), set(arcs)
    for member in product(*([arc] if arc in fixed else [arc, arc[::-1]] for arc in arcs)):
        if colliders(member) == wanted and acyclic(member):
            common &= set(member)
    return common


@pytest.mark.parametrize("seed", range(4))
def test_constrained_classes_agree_with_listing_every_member(seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        arcs = random_arcs(rng, 5, rng.uniform(0.4, 0.9))
        fixed = {arc for arc in arcs if rng.random() < 0.25}
        assert compelled_arcs(arcs, fixed) == compelled_by_enumeration(arcs, fixed)


def test_an_arc_that_only_the_fourth_rule_orients():
    arcs = [("a", "b"), ("a", "c"), ("a", "d"), ("c", "d"), ("d", "b")]
    assert compelled_arcs(arcs, {("c", "d")}) == {("c", "d"), ("d", "b"), ("a", "b")}


def test_classes_agree_with_pyagrums_essential_graph():
    rng = np.random.default_rng(0)
    for _ in range(100):
        nodes = int(rng.integers(3, 20))
        arcs = random_arcs(rng, nodes, rng.uniform(1, 4) / nodes)
        network = gum.BayesNet()
        for node in range(nodes):
            network.add(f"x{node}", 2)
        for arc in arcs:
            network.addArc(*arc)
        assert compelled_arcs(arcs) == gum.EssentialGraph(network).arcs()
