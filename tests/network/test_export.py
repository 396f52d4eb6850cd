"""Each export is loaded back by another program, and its probabilities are compared."""

import os
from itertools import pairwise

import numpy as np
import pandas as pd
import pyagrum
import pydot
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perturb_core import InputError
from tests.network.known import entries, network_with

NAMES = ["unit price (€)", "a,b", "a b", "a_b", "année", "2nd", "table", '<i>"x" & y|{z}</i>', "地域", "=1+1"]
LABELS = ["(1, 20]", "1", "-1", "0.5", "0,5", "é", "e", "a|b", "<&>", "default"]
LOADERS = {".bif": "loadBIF", ".xml": "loadBIFXML", ".xdsl": "loadXDSL"}


def awkward(names=NAMES, labels=LABELS):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            name: rng.choice(np.roll(np.array(labels, object), at)[: 2 + at], 400)
            for at, name in enumerate(names)
        }
    )
    return network_with(frame, [*zip(names[2:], names, strict=False), *zip(names[1:], names, strict=False)])


def load_and_compare(network, path):
    """By position, since names may have been rewritten. Returns the names and labels in the file."""
    net = pyagrum.BayesNet()
    getattr(net, LOADERS[path.suffix])(str(path))
    found = [net.variable(at) for at in range(net.size())]
    if path.suffix == ".xdsl":  # It lists parents first.
        found.sort(key=lambda variable: network.nodes.index(variable.name()))
    named = {node: variable.name() for node, variable in zip(network.nodes, found, strict=True)}
    arcs = {(net.variable(parent).name(), net.variable(child).name()) for parent, child in net.arcs()}
    assert arcs == {(named[parent], named[child]) for parent, child in network.arcs}
    for node in network.nodes:
        for parents, row in entries(network, node):
            given = {
                named[parent]: network.variable(parent).labels.index(it) for parent, it in parents.items()
            }
            assert net.cpt(named[node])[given][: len(row)] == pytest.approx(row, abs=1e-6)
    return {variable.name(): list(variable.labels()) for variable in found}


@pytest.mark.parametrize("suffix", [".xml", ".xdsl"])
def test_the_xml_formats_keep_names_and_probabilities(suffix, tmp_path):
    network, path = awkward(), tmp_path / f"réseau 1{suffix}"
    assert network.save(path) == []
    assert load_and_compare(network, path) == {node: network.variable(node).labels for node in NAMES}


def test_bif_rewrites_names_without_collisions_and_says_so(tmp_path):
    network = awkward()
    notes = " ".join(network.save(tmp_path / "a.bif"))
    found = list(load_and_compare(network, tmp_path / "a.bif"))
    assert found[:7] == ["unit_price", "a_b_2", "a_b_3", "a_b", "annee", "x_2nd", "x_table"]
    for old, new in zip(NAMES, found, strict=True):
        assert (f"the name “{old}”, so it is “{new}”" in notes) == (old != new)
    assert "“-1” is “minus_1”" in notes


@given(st.lists(st.text(max_size=6), min_size=3, max_size=3, unique=True), st.sampled_from([".bif", ".xml"]))
def test_any_text_loads_back(tmp_path_factory, texts, suffix):
    network, path = awkward(texts, texts), tmp_path_factory.mktemp("export") / f"a{suffix}"
    network.save(path)
    assert len(load_and_compare(network, path)) == 3


@pytest.mark.parametrize("suffix", LOADERS)
def test_bins_gaps_and_a_constant_load_back(suffix, tmp_path):
    frame = pd.DataFrame({"x": [*np.linspace(-1e-7, 1e20, 99), None], "same": 1, "alone": list("ab" * 50)})
    network, path = network_with(frame, [("same", "x")]), tmp_path / f"a{suffix}"
    assert "“same” also has" in " ".join(network.save(path))
    assert [len(labels) for labels in load_and_compare(network, path).values()] == [6, 2, 2]


def test_dot_loads_back_with_its_isolated_nodes(tmp_path):
    names = [*NAMES, "back\\", "node"]
    network = network_with(pd.DataFrame(dict.fromkeys(names, ("a", "b", "a", "b"))), pairwise(NAMES))
    network.save(tmp_path / "a.dot")
    (graph,) = pydot.graph_from_dot_file(tmp_path / "a.dot", "utf-8")

    def unquoted(name):
        return name[1:-1].replace('\\"', '"').replace("\\\\", "\\")

    assert [unquoted(node.get_name()) for node in graph.get_nodes()] == names
    assert [
        (unquoted(arc.get_source()), unquoted(arc.get_destination())) for arc in graph.get_edges()
    ] == network.arcs


def test_the_arc_csv_loads_back_and_holds_no_formula(tmp_path):
    network = awkward()
    network.save(str(tmp_path / "ARCS.CSV"))
    arcs = pd.read_csv(tmp_path / "ARCS.CSV")
    assert "'=1+1" in set(arcs["parent"])
    assert list(zip(arcs["parent"].str.lstrip("'"), arcs["child"], strict=True)) == network.arcs
    assert arcs["force"].tolist() == pytest.approx(list(network.arc_forces.values()))


def test_a_bad_name_or_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"does not give a format.*\.xdsl"):
        awkward().save(tmp_path / "a.net")
    with pytest.raises(InputError, match="could not be written"):
        awkward().save(tmp_path / "nowhere" / "a.bif")
    assert list(tmp_path.iterdir()) == []


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "a.bif"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        awkward().save(path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]
