"""Every way of counting gives the naive twin's gains."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perturb_core.network import Binning, Search
from perturb_core.network.graphs import best_branching, cross, random_order, to_matrix, to_structure
from perturb_core.network.learner import Learner
from perturb_core.network.problem import prepare
from tests.network import naive

SHAPES = {
    "one word of bits": [2, 3, 2, 4, 3, 2],
    "several blocks of bits": [3, 2, 9, 8, 7, 9] * 10,
    "too many states for bits": [70, 2, 3, 90],
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("weighing", ["unit", "whole", "fractional"])
def test_gains_match_the_naive_twin(shape, weighing):
    frame = naive.sample(1500, SHAPES[shape], seed=1, most_parents=1)
    rng = np.random.default_rng(0)
    weights = {"unit": np.ones(1500), "whole": rng.poisson(1, 1500) * 1.0, "fractional": rng.random(1500)}[
        weighing
    ]
    problem = prepare(frame, Search(score="bic"), Binning(), keep=frame.columns)
    names, size = problem.names, len(problem.names)
    learner = Learner(problem, refining=True).weigh(weights, 0.001)

    def twin(child, parents):
        return naive.family_score(frame, names[child], [names[at] for at in parents], "bic", 0.001, weights)

    # The later families lie within the first, so they are taken from the shelf.
    a, b, c = size - 1, size - 2, size - 3
    for child, parents in [(a, {b, c}), (b, {a, c}), (c, {a}), (a, set())]:
        arcs = np.zeros((size, size), bool)
        arcs[child, list(parents)] = True
        family = learner._find(to_structure(arcs))[child]
        score = twin(child, parents)
        assert learner._cache.families["score"][family] == pytest.approx(score, rel=1e-11)
        for other in {0, 1, size // 2, a, b, c} - {child}:
            gain, expected = learner._cache.gains[family, other], score - twin(child, parents ^ {other})
            assert gain == pytest.approx(expected, abs=1e-7) or (gain == -np.inf and expected < 0)


@given(st.integers(0, 10**6), st.integers(2, 5))
def test_the_best_branching_beats_every_forest(seed, size):
    rng = np.random.default_rng(seed)
    gains = np.column_stack([rng.integers(-3, 9, (size, size)), np.zeros(size)])
    gains[:, :size][(rng.random((size, size)) < 0.2) | np.eye(size, dtype=bool)] = -np.inf

    def total(parents):
        acyclic = naive.is_acyclic([(parent, child) for child, parent in enumerate(parents)])
        return gains[range(size), parents].sum() if acyclic else -math.inf

    assert total(best_branching(gains)) == max(total(list(each)) for each in np.ndindex(*[size + 1] * size))


@given(st.integers(0, 10**6))
def test_crossing_and_ordering_keep_a_graph_acyclic(seed):
    rng = np.random.default_rng(seed)
    first, second = (
        to_structure(np.tril(rng.random((9, 9)) < 0.2, -1)[np.ix_(*[rng.permutation(9)] * 2)])
        for _ in range(2)
    )
    lead = rng.normal(size=9) * (first != second).any(axis=1)
    crossed = cross(first, second, lead)
    assert lead[(crossed != first).any(axis=1)].sum() >= max(0, lead.sum()) - 1e-12
    order = random_order(crossed, rng)
    assert not np.triu(to_matrix(crossed)[np.ix_(order, order)]).any()
