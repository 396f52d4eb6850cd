"""Column roles, weights, leaks, summaries and the examples."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from perturb_core import InputError
from perturb_core.tables import (
    EXAMPLES,
    Dataset,
    Roles,
    check_frame,
    load_example,
    read_table,
    row_weights,
    sentinel,
    unusable_columns,
)
from perturb_core.tables.leaks import find_leaks
from perturb_core.tables.summary import summarise

ROWS = 300


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "customer_id": 1000 + 3 * np.arange(ROWS),
            "key": [f"K{row}" for row in range(ROWS)],
            "remark": [f"said on day {row}" for row in range(ROWS)],
            "same": "x",
            "blank": np.nan,
            "income": random.permutation(90_000)[:ROWS],
            "casual": random.integers(1, 50, ROWS),
            "members": random.integers(1, 400, ROWS),
            "region": random.choice(["north", "south"], ROWS),
        }
    ).assign(rides=lambda made: made.casual + made.members)


@pytest.fixture
def data(frame):
    return Dataset("rides", read_table(frame.to_csv(index=False).encode())).with_default_target()


def test_unusable_columns(frame):
    assert unusable_columns(frame) == {
        "customer_id": "ID-like",
        "key": "ID-like",
        "remark": "free text",
        "same": "constant",
        "blank": "empty",
    }


def test_default_roles(data):
    assert data.roles.target == "rides"
    assert data.features == ["income", "casual", "members", "region"]
    assert "“casual” and “members” together give the target" in data.warnings[0]
    assert data.with_role("casual", "left out").warnings == []


def test_a_role_passes_from_column_to_column(data):
    changed = data.with_role("income", "row weight").with_role("region", "target").with_role("key", "feature")
    assert changed.features == ["key", "casual", "members", "rides"]
    assert changed.weights.mean() == pytest.approx(1)
    assert changed.with_role("income", "target").roles == Roles("income", included=("key",))
    assert changed.key != data.key
    assert data.with_role("casual", "left out").with_role("casual", "feature").key == data.key


def test_roles_survive_another_reading(data, frame):
    data = data.with_role("income", "row weight").with_role("casual", "left out")
    fewer = read_table(frame.drop(columns=["income", "rides"]).to_csv(index=False).encode())
    assert data.with_table(fewer).roles == Roles("region", ignored=("casual",))


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"target": "fare"}, "no column “fare”"),
        ({"weight": "rides"}, "both the target and"),
        ({"weight": "region"}, "not all numbers"),
        ({"weight": "blank"}, "missing in 300"),
    ],
)
def test_impossible_roles(data, roles, message):
    with pytest.raises(InputError, match=message):
        data.with_roles(**roles)


def test_weights_are_rescaled_unless_they_are_counts():
    frame = pd.DataFrame({"w": [1e308, 1e308, 0.0], "n": [2, 4, 6]})
    assert row_weights(frame, "w").tolist() == [1.5, 1.5, 0]
    assert row_weights(frame, "n", counts=True).tolist() == [2, 4, 6]
    for weights, message in (([1, -1, 1], "negative"), ([0, 0, 0], "all 0"), ([1], "1 row weights for 3")):
        with pytest.raises(InputError, match=message):
            row_weights(frame, weights)


def test_leaks(frame):
    def leaks(target, **more):
        return find_leaks(
            frame.assign(y=target, **more), "y", ["income", "casual", "members", "region", *more]
        )

    noise = np.random.default_rng(1).normal(size=ROWS)
    assert leaks(frame.casual * frame.income) == [("income", "casual")]
    assert leaks(np.log(frame.income + 1)) == [("income",)]
    assert leaks(np.where(frame.members > 200, "big", "small")) == [("members",)]
    assert leaks(noise > 0, reason=np.where(noise > 0, "left", "stayed")) == [("reason",)]
    assert leaks(frame.casual + 5 * noise) == []


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([*range(10, 60), -200, -200, -200, np.nan], -200),
        ([*range(10, 60), 9999, 9999, np.inf], 9999),
        ([*range(100), 99, 99], None),
        ([*range(-50, 50), -50, -50], None),
        ([-1, 1] * 20, None),
        ([np.nan], None),
    ],
)
def test_sentinel(values, expected):
    assert sentinel(pd.Series(values)) == expected


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("a.csv", "read_table"),
        (pd.DataFrame({"a": []}), "no rows"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "'a'"),
    ],
)
def test_what_is_no_table(data, message):
    with pytest.raises(InputError, match=message):
        check_frame(data)


@pytest.mark.parametrize(
    "values",
    [
        [1, 2, 2, None],
        [5.0],
        [-1e308, 1e308],
        [0, 10**15],
        [1e17, 1e17 + 16],
        [0.1, 5e-324],
        ["a", "b", None],
    ],
)
def test_a_summary_accounts_for_every_row(values):
    summary = summarise(pd.Series(values))
    assert sum(summary.counts) + summary.missing == len(values)
    assert len(summary.bars) == len(summary.counts) <= 30


@pytest.mark.parametrize("key", EXAMPLES)
def test_an_example_needs_no_attention(key):
    example = load_example(key)
    assert example.roles.target == EXAMPLES[key].target
    assert (example.table.notes, example.left_out, example.warnings) == ([], {}, [])


def test_the_textbook_example_is_the_published_one():
    from sklearn.datasets import make_regression

    x, y = make_regression(n_samples=100, n_features=5, noise=10, random_state=42)
    np.testing.assert_allclose(load_example("textbook").frame, np.column_stack([x, y]), rtol=1e-12)


def test_perturbation_beats_the_plain_learner_on_the_synthetic_example():
    from perturb_core import data_perturbation

    run = data_perturbation(load_example("synthetic").frame)
    assert run.baseline.score - run.network.score > 100


def test_the_default_example_loads_no_heavy_library():
    script = (
        "import sys; from perturb_core.tables import *; d = load_example(DEFAULT_EXAMPLE); d.warnings; "
        "d.table.summaries; print(*{'sklearn', 'scipy', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
