"""Networks whose arcs are given rather than learned, on random rows that depend on each other."""

import numpy as np
import pandas as pd
import pyagrum

from perturb_core.network.network import Network
from perturb_core.network.search import Search
from perturb_core.network.states import make_states


def network_with(frame, arcs, target=None, **options):
    states = make_states(frame, keep=list(frame.columns), **options)
    return Network(states.names, list(arcs), 0.0, 0.0, (), Search(target=target), states)


def random_network(seed, size=8, rows=300, density=0.35):
    rng = np.random.default_rng(seed)
    codes, arcs = {}, []
    for child in map("v{}".format, rng.permutation(size)):
        parents = [parent for parent in codes if rng.random() < density][:4]
        arcs += [(parent, child) for parent in parents]
        states = rng.integers(2, 5)
        follows = sum((codes[parent] for parent in parents), np.zeros(rows, int))
        codes[child] = np.where(rng.random(rows) < 0.6, follows, rng.integers(states, size=rows)) % states
    frame = pd.DataFrame({name: [f"s{code}" for code in codes[name]] for name in sorted(codes)})
    return frame, network_with(frame, arcs)


def entries(network, node):
    """Each line of a node's public table: its parents' labels by name, and its probabilities."""
    table, parents = network.table(node), network.parents(node)
    for labels, row in zip(table.index, table.to_numpy(), strict=True):
        yield dict(zip(parents, labels if parents else (), strict=True)), row


def pyagrum_twin(network):
    """Filled line by line and by name, so that it shares no axis order with the product."""
    net = pyagrum.BayesNet()
    for node in network.nodes:
        net.add(pyagrum.LabelizedVariable(node, "", network.variable(node).labels))
    for arc in network.arcs:
        net.addArc(*arc)
    for node in network.nodes:
        for given, row in entries(network, node):
            net.cpt(node)[given] = row.tolist()
    return net
