"""The entry that the Network page, the command and replay share."""

import threading

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter

from perturb_core import InputError, Schedule, Search, data_perturbation, read_table
from perturb_core.report.network import NetworkFindings, NetworkSettings, arc_changes, run_network
from perturb_core.report.network_summary import network_figures, network_sentences
from perturb_core.tables import Dataset, Roles, load_example

QUICK = NetworkSettings(schedule=Schedule(iterations=5))


@pytest.fixture(scope="module")
def example():
    return load_example("synthetic")


def dataset_of(frame, **roles):
    return Dataset("table", read_table(frame.to_csv(index=False).encode()), Roles(**roles))


def test_the_findings_are_those_of_the_python_call_and_survive_json(example):
    findings = run_network(example, QUICK).findings
    run = data_perturbation(example.frame, schedule=QUICK.schedule)
    assert (findings.score, findings.gain) == (run.network.score, run.gain)
    assert {(arc.parent, arc.child): arc.force for arc in findings.arcs} == run.network.arc_forces
    pd.testing.assert_frame_equal(findings.history, run.history)
    settings = NetworkSettings(Search(required=[("a", "b")], tiers=[["a"], ["b"]]))
    for kind, value in ((NetworkFindings, findings), (NetworkSettings, settings)):
        assert TypeAdapter(kind).validate_json(TypeAdapter(kind).dump_json(value)) == value


def test_drift_of_a_number_is_the_distance_from_the_best_networks_predictions(example):
    result = run_network(example, QUICK)
    best = result.run.network.predict(example.frame)
    moves = [network.predict(example.frame) - best for network in result.run.learned]
    assert result.findings.drift.rms == pytest.approx(np.sqrt(np.mean(np.square(moves))))
    assert result.findings.drift.rms > 0


def test_drift_of_a_class_counts_the_rows_that_flip(example):
    result = run_network(example.with_roles(target="plan"), QUICK)
    best = result.run.network.predict(example.frame)
    flips = np.mean([network.predict(example.frame) != best for network in result.run.learned])
    assert result.findings.drift.flip_rate == pytest.approx(flips)
    assert f"{flips:.1%} of rows" in network_sentences(result.findings)[-1]


def test_the_curves_carry_the_history(example):
    findings = run_network(example, QUICK).findings
    figures = network_figures(findings)
    curves = {trace.name: trace for trace in figures["curves"].data}
    assert list(figures) == ["graph", "curves", "drift"]
    assert set(curves["Plain learner"].y) == {findings.baseline_score}
    for name, column in (
        ("As learned", "score"),
        ("Refined", "refined_score"),
        ("Best so far", "best_score"),
    ):
        assert list(curves[name].y) == findings.history[column].tolist()
    assert (
        curves["As learned"].customdata.tolist()
        == findings.history[["sigma", "coefficient", "arcs"]].to_numpy().tolist()
    )


def test_roles_give_the_columns_and_the_weights():
    frame = pd.DataFrame(
        {"a": list("xy" * 20), "b": list("pq" * 20), "c": list("uuvv" * 10), "n": [3, 1] * 20}
    )
    frame["code"], frame["id"] = [f"k{at}" for at in range(40)], range(40)
    roles = {"weight": "n", "weights_are_counts": True, "ignored": ["c"], "included": ["code"]}
    result = run_network(dataset_of(frame, **roles), QUICK)
    assert result.findings.nodes == ("a", "b", "code")
    assert result.run.network.variable("a").mass.tolist() == [60, 20]
    assert {"Left out “id”: ID-like.", "Left out “c”: ignored by choice."} <= set(result.findings.notes)
    assert result.findings.drift is None
    assert list(network_figures(result.findings)) == ["graph", "curves"]
    with pytest.raises(InputError, match="“c”, which is left out"):
        run_network(dataset_of(frame, **roles), NetworkSettings(Search(required=[("a", "c")])))
    with pytest.raises(InputError, match="No column is usable"):
        run_network(dataset_of(frame[["id", "code"]]), QUICK)


@pytest.mark.parametrize(
    "cells", [[1] * 40, [None] * 40, [1.5, None] * 20, pd.date_range("2020", periods=40)]
)
def test_any_target_gives_sentences_and_figures(cells):
    findings = run_network(
        dataset_of(pd.DataFrame({"a": list("xy" * 20), "y": cells}), target="y"), QUICK
    ).findings
    assert "“y”" in " ".join(network_sentences(findings))
    assert network_figures(findings)["graph"].layout.annotations[1].text == "<b>y</b>"


def test_a_stopped_run_keeps_what_it_has(example):
    stop = threading.Event()
    settings = NetworkSettings(schedule=Schedule(iterations=5_000))
    findings = run_network(
        example, settings, progress=lambda now: now.partial and stop.set(), stop=stop
    ).findings
    assert findings.stopped
    assert findings.score <= findings.baseline_score
    assert network_sentences(findings)[0].startswith("The run was stopped early.")
    assert "curves" in network_figures(findings)


def test_a_turned_arc_is_one_change():
    changes = arc_changes([("a", "b"), ("c", "b"), ("c", "d")], [("a", "b"), ("b", "c"), ("a", "d")])
    assert changes == {("c", "d"): "added", ("c", "b"): "reversed", ("a", "d"): "removed"}
