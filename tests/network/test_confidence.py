import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from perturb_core import Cancelled, Coefficient, InputError, Search, arc_confidence, learn_network
from perturb_core.network import Binning, Resampling, coefficient_analysis
from perturb_core.network.confidence import count_arcs, wilson_interval
from perturb_core.network.resampling import METHODS
from perturb_core.network.search import ALGORITHMS
from perturb_core.tables import load_example
from tests.network.garden import OPEN, ORIENTED, TRUE_PAIRS, as_counts, pairs, sample_garden

GARDEN = sample_garden()
SMALL = sample_garden(150)


def firm(result):
    table = result.table[result.table.presence > 0.9]
    return dict(zip(zip(table.parent, table.child, strict=True), table.direction, strict=True))


@pytest.mark.parametrize("method", METHODS)
def test_the_firm_arcs_are_the_true_ones(method):
    assert pairs(firm(arc_confidence(GARDEN, method=method, replicates=40))) == TRUE_PAIRS


def test_only_what_the_data_can_orient_has_a_direction():
    directions = firm(arc_confidence(GARDEN))
    assert all(directions[arc] > 0.9 for arc in ORIENTED)
    assert all(directions.get(arc, directions.get(arc[::-1])) < 0.6 for arc in OPEN)


@pytest.mark.parametrize(
    "constraint",
    [{"required": [("sun", "heat")]}, {"forbidden": [("heat", "sun")]}, {"tiers": [["sun"], ["heat"]]}],
)
def test_a_constraint_orients_its_arc_and_what_follows(constraint):
    directions = firm(arc_confidence(GARDEN, Search(**constraint), replicates=30))
    assert directions["sun", "heat"] == 1
    assert directions["heat", "thirst"] > 0.9


@pytest.mark.parametrize("rows", [60, 2000])
def test_independent_columns_have_no_firm_arc(rows):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({f"x{n}": rng.integers(2 + n % 3, size=rows) for n in range(12)})
    assert not firm(arc_confidence(frame.assign(number=rng.normal(size=rows))))


def test_no_arcs_at_all_is_explained():
    result = arc_confidence(GARDEN[["luck", "sun"]], replicates=5)
    assert list(result.table.columns[:4]) == ["parent", "child", "presence", "direction"]
    assert result.table.empty
    assert "lower coefficient" in result.notes[-1]


def test_refining_keeps_the_searchs_dead_ends_from_looking_firm():
    frame = load_example("synthetic").frame
    best = pairs(learn_network(frame, Search("order")).arcs)
    plain, refined = (arc_confidence(frame, replicates=20, refine=refine) for refine in (False, True))
    assert pairs(firm(refined)) <= best
    assert len(firm(refined)) > len(pairs(firm(plain)) & best)


def test_unshaken_replicates_repeat_the_plain_learner():
    search = Search("hill-climbing")
    result = arc_confidence(SMALL, search, method=Resampling("perturbation", sigma=0), replicates=3)
    assert [set(pattern) for pattern in result.patterns] == [set(learn_network(SMALL, search).arcs)] * 3


def test_mild_perturbation_varies_less_than_the_bootstrap():
    def wavering(method):
        presence = arc_confidence(SMALL, method=method).table.presence
        return (presence * (1 - presence)).sum()

    assert wavering(Resampling("perturbation", sigma=0.1)) < wavering("bootstrap") / 2


def test_each_replicate_can_draw_its_own_coefficient():
    still = Resampling("perturbation", sigma=0)
    result = arc_confidence(SMALL, method=still, coefficient=Coefficient(1, 3, 0.2, 8), replicates=20)
    sizes = [len(pattern) for pattern in result.patterns]
    assert max(sizes) - min(sizes) >= 4


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_finds_the_targets_neighbours(algorithm):
    found = pairs(firm(arc_confidence(GARDEN, Search(algorithm, target="mud"), replicates=5)))
    assert found >= pairs([("wet", "mud"), ("mud", "boots")])
    assert algorithm != "markov-blanket" or len(found) == 2


def test_cutting_out_a_blanket_invents_no_collider():
    rng = np.random.default_rng(0)
    a = rng.random(3000) < 0.5
    b = a ^ (rng.random(3000) < 0.2)
    frame = pd.DataFrame({"a": a, "b": b, "c": rng.random(3000) < 0.1 + 0.4 * a + 0.4 * b})
    for target in frame:
        table = arc_confidence(frame, Search("markov-blanket", target=target), replicates=5).table
        assert set(table.unoriented) == {1}


@pytest.mark.parametrize("method", METHODS)
def test_counts_give_the_confidence_of_the_rows_behind_them(method):
    def presence(frame, **options):
        table = arc_confidence(frame, method=method, replicates=200, **options).table
        return table.set_index(table[["parent", "child"]].apply(sorted, axis=1).map(str)).presence

    gaps = presence(SMALL.drop(columns="luck")).sub(
        presence(as_counts(SMALL), weights="n", counts=True), fill_value=0
    )
    assert gaps.abs().max() < 0.17


def test_counting_on_known_patterns():
    patterns = [{("b", "a"): True}, {("b", "a"): True}, {("a", "b"): True}, {("a", "b"): False}, {}]
    row = count_arcs(patterns).iloc[0]
    assert (row.parent, row.child, row.presence, row.direction, row.unoriented) == (
        "b",
        "a",
        0.8,
        0.625,
        0.25,
    )


@pytest.mark.parametrize(("successes", "trials"), [(1, 1), (3, 10), (90, 100), (100, 100)])
def test_the_interval_is_wilsons(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson_interval(successes, trials) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("missing", ["state", "em"])
def test_threads_and_column_order_change_nothing(missing):
    frame = SMALL.mask(np.random.default_rng(0).random(SMALL.shape) < 0.05)
    options = {"replicates": 12, "binning": Binning(missing=missing)}
    expected = arc_confidence(frame, threads=1, **options).table
    assert arc_confidence(frame.iloc[:, ::-1], threads=3, **options).table.equals(expected)
    assert not arc_confidence(frame, seed=1, **options).table.equals(expected)


def test_the_hash_seed_changes_nothing():
    script = (
        "from perturb_core import arc_confidence; from tests.network.garden import sample_garden;"
        "print(arc_confidence(sample_garden(150), replicates=20).table.to_json())"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "PYTHONHASHSEED": "7"},
        text=True,
    )
    assert printed.strip() == arc_confidence(SMALL, replicates=20).table.to_json()


def test_any_column_names_come_back_as_they_are():
    frame = GARDEN[["wet", "mud", "boots"]].set_axis(pd.Index([1, 2.5, ("a", 1)], dtype=object), axis=1)
    found = firm(arc_confidence(frame, replicates=5))
    assert {repr(name) for arc in found for name in arc} == {"1", "2.5", "('a', 1)"}


def test_a_stop_keeps_the_first_replicates():
    stop = threading.Event()

    def progress(status):
        if status.fraction > 0.0002:
            stop.set()

    result = arc_confidence(SMALL, replicates=10_000, progress=progress, stop=stop)
    assert result.stopped
    assert result.patterns == arc_confidence(SMALL, replicates=result.replicates).patterns
    with pytest.raises(Cancelled):
        arc_confidence(SMALL, stop=stop)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"replicates": 0}, "number of replicates"),
        ({"replicates": 10**9}, "number of replicates"),
        ({"method": "bagging"}, "bootstrap, jackknife, perturbation"),
        ({"coefficient": -1}, "coefficient"),
        ({"threads": 0}, "threads"),
        ({"seed": -1}, "seed"),
        ({"scheduler": 3}, "Dask address"),
        ({"binning": "em"}, "Binning"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(InputError, match=message):
        arc_confidence(SMALL, **options)


def test_two_dask_workers_give_the_local_result(monkeypatch):
    from distributed import Client, LocalCluster

    local = arc_confidence(SMALL, replicates=20).table
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        assert arc_confidence(SMALL, replicates=20, scheduler=cluster.scheduler_address).table.equals(local)
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
        assert arc_confidence(SMALL, replicates=20, scheduler=client).table.equals(local)
        assert coefficient_analysis(SMALL, scheduler=cluster).table.equals(coefficient_analysis(SMALL).table)
        address = cluster.scheduler_address
        cluster.scale(0)
        cluster.sync(cluster._correct_state)
        with pytest.raises(InputError, match="no workers"):
            arc_confidence(SMALL, scheduler=client)
    monkeypatch.setattr("perturb_core.network.spread.CONNECT_SECONDS", 0.2)
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        arc_confidence(SMALL, scheduler=address)


def test_a_scheduler_without_dask_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"perturb\[dask\]"):
        arc_confidence(SMALL, scheduler=object())
