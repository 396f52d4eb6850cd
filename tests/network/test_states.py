from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from perturb_core import InputError, Search, learn_network
from perturb_core.network import Binning
from perturb_core.network.binning import METHODS
from perturb_core.network.states import make_states
from tests.network.garden import sample_garden

RNG = np.random.default_rng(0)


def variable(cells, **binning):
    return make_states(pd.DataFrame({"x": cells}), binning=Binning(**binning), keep=["x"]).variables[0]


def test_five_quantile_bins_by_default():
    values = RNG.lognormal(size=1000)
    assert variable(values).mass.tolist() == [200] * 5
    assert variable(values).cuts == pytest.approx(np.quantile(values, [0.2, 0.4, 0.6, 0.8]), rel=0.01)


def test_few_values_stay_as_they_are():
    assert variable([0] * 999 + [1]).labels == ["0", "1"]
    assert variable(np.arange(100) % 10).size == 10


@pytest.mark.parametrize("heavy", [0.0, 50.0, 100.0])
@pytest.mark.parametrize("rows", [210, 980])
def test_a_heavy_value_has_its_own_bin(heavy, rows):
    binned = variable(np.append(np.full(rows, heavy), RNG.uniform(1, 99, 1000 - rows)))
    assert binned.size == 5
    assert binned.mass[binned.labels.index(f"{heavy:g}")] == rows


@given(
    st.lists(st.floats(width=64) | st.integers(-20, 20), min_size=4, max_size=60), st.sampled_from(METHODS)
)
def test_any_numbers_get_occupied_distinct_states_that_encode_back(cells, method):
    frame = pd.DataFrame({"x": np.array(cells, float), "y": np.arange(len(cells)) % 2})
    states = make_states(frame, binning=Binning(method=method), target="y", keep=["x"])
    binned = states.variables[0]
    assert (binned.encode(frame["x"]) == states.codes[0]).all()
    assert (np.bincount(states.codes[0]) == binned.mass).all()
    assert binned.mass.all()
    assert len(set(binned.labels)) == binned.size
    assert binned.size - binned.has_missing >= min(2, frame["x"][np.isfinite(frame["x"])].nunique())


def test_equal_width():
    assert variable(np.linspace(0, 10, 101), method="width").cuts == pytest.approx([2, 4, 6, 8])


def test_kmeans_is_as_tight_as_scikit_learns():
    values = RNG.lognormal(size=2000)
    codes = variable(values, method="kmeans").encode(pd.Series(values))
    inertia = sum(values[codes == code].var() * np.sum(codes == code) for code in range(5))
    assert inertia <= KMeans(5, n_init=5, random_state=0).fit(values[:, None]).inertia_ * 1.005


def test_a_tree_cuts_where_the_target_changes():
    values = RNG.uniform(0, 100, 3000)
    frame = pd.DataFrame({"x": values, "y": (values > 7) & (values < 31)})
    states = make_states(frame, binning=Binning(3, "tree"), target="y")
    assert states.variables[0].cuts == pytest.approx([7, 31], abs=0.3)
    with pytest.raises(InputError, match="needs a target"):
        make_states(frame, binning=Binning(method="tree"))


def test_a_blank_is_a_state_or_its_row_is_dropped():
    frame = sample_garden(200).astype({"wet": object})
    frame.loc[0, "wet"], frame.loc[1, "luck"] = None, np.inf
    labels = {each.name: each.labels for each in make_states(frame).variables}
    assert labels["wet"] == ["dry", "wet", "(missing)"]
    assert labels["luck"][-1] == "(missing)"
    dropped = make_states(frame, binning=Binning(missing="drop"))
    assert dropped.rows.tolist() == list(range(2, 200))
    assert "2 of 200 rows" in dropped.notes[0]


def test_useless_columns_are_left_out_and_named_unless_kept():
    frame = sample_garden(200).assign(
        id=range(200), same="x", blank=np.nan, remark=[f"call number {at} went well" for at in range(200)]
    )
    before = frame.copy()
    network = learn_network(frame, Search(forbidden=[("id", "wet")]))
    assert network.left_out == {"id": "ID-like", "same": "constant", "blank": "empty", "remark": "free text"}
    assert all(any(name in note for note in network.notes) for name in network.left_out)
    kept = learn_network(frame, keep=["same", "blank"], coefficient=0)
    assert {"same", "blank"} <= set(kept.nodes) - {node for arc in kept.arcs for node in arc}
    pd.testing.assert_frame_equal(frame, before)


def test_every_dtype_gives_the_same_network():
    frame = sample_garden(500)
    recast = frame.astype({"rain": "boolean", "hose": object, "sun": "Int8", "luck": "Float64"}).assign(
        wet=pd.Categorical(frame["wet"], ["unused", "wet", "dry"]),
        heat=pd.to_datetime(frame["heat"] * 1, unit="D", utc=True),
    )
    assert learn_network(recast.set_axis([7] * 500)).score == pytest.approx(learn_network(frame).score)


@pytest.mark.parametrize(
    "recast",
    [
        lambda numbers: numbers.astype(object),
        lambda numbers: numbers.map(Decimal),
        lambda numbers: pd.to_timedelta(numbers, unit="h"),
        lambda numbers: pd.to_datetime(numbers, unit="D").dt.date,
        lambda numbers: pd.to_datetime(numbers, unit="D").astype("date32[pyarrow]"),
    ],
)
def test_measurements_in_other_types_are_binned(recast):
    cells = recast(pd.Series(np.arange(100) * 3.0))
    binned = make_states(cells.to_frame("x")).variables[0]
    assert binned.encode(cells).tolist() == (np.arange(100) // 20).tolist()


def test_dates_are_binned_like_numbers():
    assert variable(pd.date_range("2020-01-01", periods=100)).labels[0] == "2020-01-01 to 2020-01-20"


def test_rare_categories_past_the_limit_share_a_state():
    cells = pd.Series([*(f"c{at % 400}" for at in range(4000)), None])
    states = make_states(cells.to_frame("x"))
    assert states.variables[0].labels[-2:] == ["(other)", "(missing)"]
    assert (states.variables[0].encode(cells) == states.codes[0]).all()
    assert "146 rarest" in states.notes[0]


@pytest.mark.parametrize(
    "frame, cause",
    [
        (sample_garden(3), "too few rows"),
        (pd.DataFrame({"a": [1] * 9}), "No column is usable"),
        (pd.DataFrame(np.eye(4, 2001)), "limit is 2,000"),
    ],
)
def test_impossible_tables_name_the_cause(frame, cause):
    with pytest.raises(InputError, match=cause):
        learn_network(frame)
