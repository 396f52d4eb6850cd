"""The graph, its layout, and the figures of a variable's states."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perturb_core.figures.network_graph import MAX_LINKS, MAX_NODES, Link, graph_figure
from perturb_core.figures.network_layout import lay_out_graph
from perturb_core.figures.network_states import MOST_STATES, cuts_figure, what_if_figure
from perturb_core.network.states import make_states


def trace(figure, name):
    return next(trace for trace in figure.data if trace.name == name)


def lines(figure):
    return [trace for trace in figure.data if trace.mode == "lines"]


@given(st.integers(1, 60), st.floats(0, 0.15), st.booleans(), st.integers(0, 1000))
def test_boxes_never_overlap_and_links_go_layer_by_layer(size, density, cycles, seed):
    rng = np.random.default_rng(seed)
    links = [pair for pair in combinations(range(size), 2) if rng.random() < density]
    links = [pair[::-1] if cycles and rng.random() < 0.5 else pair for pair in links]
    widths = rng.uniform(30, 150, size)
    layout = lay_out_graph(widths, links, 700)
    left, right = layout.x[:size] - widths / 2, layout.x[:size] + widths / 2
    assert left.min() >= 0
    assert right.max() <= 700
    for first, second in combinations(range(size), 2):
        if layout.layer[first] == layout.layer[second]:
            assert right[first] < left[second] or right[second] < left[first]
    for link, path in zip(links, layout.paths, strict=True):
        assert (path[0], path[-1]) == link
        assert set(np.diff(layout.layer[path])) in ([{1}, {-1}] if cycles else [{1}])


def test_a_tree_is_drawn_without_crossings():
    names = np.random.default_rng(0).permutation(15)
    links = [(names[(child - 1) // 2], names[child]) for child in range(1, 15)]
    layout = lay_out_graph([40] * 15, links, 1000)
    for (a, b), (c, d) in combinations(links, 2):
        if layout.layer[a] == layout.layer[c]:
            assert (layout.x[a] - layout.x[c]) * (layout.x[b] - layout.x[d]) >= 0


def test_width_follows_strength_and_only_directed_links_have_heads():
    figure = graph_figure(list("abcd"), [Link("a", "b", 1.0), Link("b", "c", 0.0, directed=False)])
    assert sorted(line.line.width for line in lines(figure)) == [1, 5]
    heads, boxes = trace(figure, "Arrowheads"), trace(figure, "Variables")
    assert len(heads.x) == 2
    assert boxes.y[0] < heads.y[0] < heads.y[1] < boxes.y[1]
    assert [note.text for note in figure.layout.annotations] == list("abcd")


def test_the_target_and_its_blanket_stand_out():
    figure = graph_figure(list("abc"), [Link("a", "b")], target="a", blanket=["b"])
    assert len({note.bgcolor for note in figure.layout.annotations}) == 3
    assert [trace.name for trace in figure.data[:2]] == ["Target", "Its Markov blanket"]


def test_hiding_a_link_moves_nothing():
    shown, hidden = (
        graph_figure(list("abc"), [Link("a", "b"), Link("b", "c", hidden=hide)]) for hide in (False, True)
    )
    assert shown.layout.annotations == hidden.layout.annotations
    assert len(trace(hidden, "Arcs").x) == 1


def test_names_stay_text():
    names = ["<a href='x'>y</a>", "<b>$x$</b>"]
    figure = graph_figure(names, [Link(*names, note="<i>", group="<i>")])
    assert not any(tag in str(figure.to_dict()) for tag in ("<a ", "<b>", "<i>", "$x"))


def test_a_large_graph_shows_the_neighbourhood_and_says_so():
    figure = graph_figure(range(500), [Link(at, at + 1) for at in range(499)], target=0, chosen=300)
    places = [place for (place,) in trace(figure, "Variables").customdata]
    assert len(places) == MAX_NODES
    assert max(abs(place - 300) for place in places) == MAX_NODES / 2
    assert "100 of 500 variables nearest to 300" in figure.layout.annotations[-1].text


def test_a_dense_graph_keeps_the_chosen_variables_links_and_one_for_every_other():
    links = [Link(a, b, 1 / (1 + a + b)) for a, b in combinations(range(20), 2)] + [Link(18, 20, 0.0)]
    texts = trace(graph_figure(range(21), links, chosen=19), "Arcs").hovertext
    assert len(texts) == MAX_LINKS
    assert sum("→ 19" in text for text in texts) == 19
    assert "18 → 20<br>" in texts


@pytest.mark.parametrize(
    "cells",
    [
        np.random.default_rng(0).lognormal(0, 2, 1000),
        np.arange(1000) % 7,
        np.append(np.zeros(999), 0.5),
        [2.5, 2.5, 2.5, np.nan],
        pd.date_range("2020-01-01", periods=1000),
    ],
)
def test_the_histogram_shows_every_cut_and_accounts_for_every_row(cells):
    frame = pd.DataFrame({"x": cells})
    variable = make_states(frame).variables[0]
    bars, cuts = cuts_figure(variable, frame["x"]).data
    beyond = frame["x"].count() - bars.y.sum()
    assert bars.name == (f"Rows ({beyond} more lie further out)" if beyond else "Rows")
    assert beyond <= 10
    assert len(set(cuts.x)) == len(variable.cuts)
    assert all(bars.x[0] - bars.width[0] < cut < bars.x[-1] + bars.width[0] for cut in cuts.x)


def test_what_if_keeps_the_likeliest_of_many_states_in_their_order():
    states = pd.DataFrame(
        {"state": [f"s{at}" for at in range(30)], "before": np.arange(30) / 435, "after": 0.0}
    )
    states.loc[0, "after"] = 1.0
    after, before = what_if_figure("x", states, changed=True).data
    assert list(after.customdata) == ["s0", *states["state"][1 - MOST_STATES :]]
    assert (after.x[0], before.x[0]) == (1, 0)
