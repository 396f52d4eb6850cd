from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perturb_core import InputError, Schedule, Search, data_perturbation, learn_network
from perturb_core.network.search import ALGORITHMS
from tests.network import naive

FRAME = naive.sample(600, [2, 3, 2, 3, 2, 2], seed=11, most_parents=3)


def random_constraints(seed):
    """Constraints that agree with one another, since all follow one order."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(FRAME.columns).tolist()
    required = [(order[rng.integers(at)], order[at]) for at in range(1, 6) if rng.random() < 0.3]
    forbidden = [(a, b) for a in order for b in order if rng.random() < 0.2 and (a, b) not in required]
    tiers = [order[:2], order[2:3], order[4:]] if rng.random() < 0.5 else []
    backward = [arc for early, late in combinations(tiers, 2) for arc in product(late, early)]
    limit = [1, 2, None][rng.integers(3)]
    constraints = {"required": required, "forbidden": forbidden, "tiers": tiers, "max_parents": limit}
    return constraints, forbidden + backward


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@given(seed=st.integers(0, 10**6))
def test_every_network_of_a_run_honours_them(algorithm, seed):
    constraints, barred = random_constraints(seed)
    search = Search(algorithm, target="v2", **constraints)
    run = data_perturbation(FRAME, search, schedule=Schedule(3), seed=seed)
    for network in (run.baseline, *run.learned, *run.refined):
        assert naive.is_acyclic(network.arcs)
        assert set(network.arcs) >= set(search.required)
        assert not set(network.arcs) & set(barred)
        assert all(len(network.parents(node)) <= (search.parent_limit or 9) for node in network.nodes)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("algorithm", ["spanning-tree", "tabu"])
def test_the_constrained_optimum_is_reached(algorithm, seed):
    constraints, barred = random_constraints(seed)
    search = Search(algorithm, **constraints)
    optimum = naive.exhaustive_score(FRAME, search.parent_limit or 9, search.required, barred)
    assert data_perturbation(FRAME, search).network.score == pytest.approx(optimum)


@pytest.mark.parametrize(
    "constraints, named",
    [
        ({"required": [("v0", "v1")], "forbidden": [("v0", "v1")]}, "both.*“v0” → “v1”"),
        ({"required": [("v0", "v1"), ("v1", "v2"), ("v2", "v0")]}, "cycle.*“v1” → “v2”"),
        ({"required": [("v0", "v0")]}, "cycle.*“v0” → “v0”"),
        ({"required": [("v0", "v2"), ("v1", "v2")], "max_parents": 1}, "“v0” → “v2”, “v1” → “v2”"),
        ({"required": [("v0", "v2"), ("v1", "v2")], "algorithm": "spanning-tree"}, "a tree's limit"),
        ({"required": [("v1", "v0")], "tiers": [["v0"], ["v1"]]}, "later tier.*“v1” → “v0”"),
        ({"tiers": [["v0"], ["v0"]]}, "more than one tier"),
        ({"forbidden": [("v0", "typo")]}, "“typo”"),
        ({"required": ("v0", "v1")}, "list such as"),
        ({"algorithm": "naive"}, "needs a target"),
    ],
)
def test_contradictions_are_named(constraints, named):
    with pytest.raises(InputError, match=named):
        learn_network(FRAME, Search(**constraints))


def test_too_many_required_parents_are_refused():
    frame = pd.DataFrame(np.random.default_rng(0).integers(20, size=(500, 12))).astype(str)
    with pytest.raises(InputError, match=r"“11” → “0”.*too large"):
        learn_network(frame, Search(required=[(parent, 0) for parent in range(1, 12)]))
