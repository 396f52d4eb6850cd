"""A network's predictions on raw rows."""

import numpy as np
import pandas as pd
import pyagrum
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perturb_core import InputError, Search, learn_network
from perturb_core.network import inference
from tests.network.known import network_with, pyagrum_twin, random_network


@given(st.integers(0, 10_000), st.sampled_from([0.0, 0.2, 0.6, 1.0]))
def test_gaps_and_unseen_categories_agree_with_pyagrums_exact_inference(seed, unknown_share):
    frame, network = random_network(seed)
    rng, net = np.random.default_rng(seed), pyagrum_twin(network)
    unknown = rng.random((12, frame.shape[1])) < unknown_share
    rows = frame.head(12).mask(unknown, "never seen").mask(unknown & (rng.random(unknown.shape) < 0.5))
    predicted = network.predict_proba(rows, "v3")
    for row, gaps, ours in zip(rows.to_dict("records"), unknown, predicted.to_numpy(), strict=True):
        evidence = {name: row[name] for name, gap in zip(row, gaps, strict=True) if not gap and name != "v3"}
        engine = pyagrum.VariableElimination(net)
        engine.setEvidence(evidence)
        assert ours == pytest.approx(engine.posterior("v3").toarray(), abs=1e-9)


def test_batches_do_not_change_the_answer(monkeypatch):
    frame, network = random_network(4)
    rows = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.3)
    whole = network.predict_proba(rows, "v0")
    monkeypatch.setattr(inference, "_BATCH_CELLS", 50)
    pd.testing.assert_frame_equal(network.predict_proba(rows, "v0"), whole)


def test_the_targets_own_cells_are_never_read_and_an_absent_column_is_unknown():
    frame, network = random_network(2)
    near = network.blanket("v1")[0]
    blank = network.predict_proba(frame.assign(**{near: None}), "v1")
    pd.testing.assert_frame_equal(network.predict_proba(frame.drop(columns=["v1", near]), "v1"), blank)


def test_hundreds_of_children_do_not_underflow():
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=200)
    frame = pd.DataFrame((label[:, None] + rng.integers(8, size=(200, 500))) % 10).assign(y=label)
    network = network_with(frame, [("y", column) for column in range(500)], "y")
    assert network.predict(frame).tolist() == label.tolist()


@pytest.fixture(scope="module")
def sales():
    rng = np.random.default_rng(0)
    size = rng.uniform(0, 100, 2000)
    frame = pd.DataFrame({"size": size, "price": 3 * size, "big": (size > 60).astype(int)})
    frame["kind"] = np.where(size > 60, "large", "small")
    frame["sold"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(size.round(), unit="D")
    return frame.set_axis([f"row {number}" for number in range(len(frame))])


def test_predictions_are_in_the_targets_own_terms_and_keep_the_index(sales):
    before, network = sales.copy(), learn_network(sales, Search(target="price"))
    price = network.predict(sales)
    assert price.index.equals(sales.index)
    assert (price - sales["price"]).abs().mean() < 20
    assert (network.predict(sales, "kind") == sales["kind"]).all()
    pd.testing.assert_series_equal(network.predict(sales, "big"), sales["big"])
    assert (network.predict(sales, "sold") - sales["sold"]).abs().mean() < pd.Timedelta(days=7)
    assert list(network.predict_proba(sales, "big").columns) == [0, 1]
    assert list(network.predict_proba(sales).columns) == network.variable("price").labels
    pd.testing.assert_frame_equal(sales, before)


def test_numbers_beyond_the_learned_range_fall_in_the_end_bins(sales):
    network = network_with(sales[["size", "price"]], [("size", "price")], "price")
    low, lowest, high, highest = network.predict(pd.DataFrame({"size": [1, -1e9, 99, 1e9]}))
    assert lowest == low < high == highest


def test_a_gap_that_was_learned_is_evidence_and_is_never_predicted():
    frame = pd.DataFrame({"x": ["a", None, "a"] * 30, "y": ["no", "yes", None] * 30})
    chances = network_with(frame, [("x", "y")], "y").predict_proba(frame.head(2))
    assert list(chances.columns) == ["no", "yes"]
    assert chances.sum(axis=1).tolist() == pytest.approx([1, 1])
    assert chances.idxmax(axis=1).tolist() == ["no", "yes"]


def test_faults_are_named(sales):
    network = network_with(sales, [("size", "price")])
    with pytest.raises(InputError, match="without a target"):
        network.predict(sales)
    with pytest.raises(InputError, match="none of the network's columns"):
        network.predict(sales.to_numpy(), "price")
    with pytest.raises(InputError, match="'size' as a number"):
        network.predict(sales.assign(size="wide"), "price")


def test_rows_that_would_need_too_much_memory_are_refused():
    rng = np.random.default_rng(0)
    pairs = [(first, second) for first in range(9) for second in range(first)]
    frame = pd.DataFrame(rng.integers(10, size=(300, 9 + len(pairs))))
    network = network_with(frame, [(root, 9 + at) for at, pair in enumerate(pairs) for root in pair])
    with pytest.raises(InputError, match="would not fit in memory"):
        network.predict(frame.iloc[:, 9:], 0)
