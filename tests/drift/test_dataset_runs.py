import threading
from dataclasses import replace

import numpy as np
import pytest
from pydantic import TypeAdapter
from sklearn.linear_model import LinearRegression

from perturb_core import InputError, Noise, perturbation_test, read_table
from perturb_core.drift import ColumnNoise, ScoredElsewhere
from perturb_core.figures.drift_studies import accuracy_sweep, comparison_figure, feature_sweep
from perturb_core.report.robustness import RobustnessFindings, RobustnessSettings, run_robustness
from perturb_core.report.robustness_figures import features_figure, histogram_figure, sweep_figure
from perturb_core.report.robustness_studies import (
    compare_on_dataset,
    is_textbook,
    published_draw,
    refit_on_dataset,
    rows_to_score,
)
from perturb_core.tables import Dataset, Roles, load_example


def dataset_of(frame, **roles):
    return Dataset("table", read_table(frame.to_csv(index=False).encode()), Roles(**roles))


@pytest.fixture(scope="module")
def example():
    return load_example("textbook")


def test_a_dataset_gives_the_figures_of_the_same_call_from_python(example, textbook):
    run = run_robustness(example, RobustnessSettings())
    direct = perturbation_test(textbook.linear, textbook.X, textbook.y).summary.iloc[0]
    assert run.findings.summary.iloc[0].to_dict() == pytest.approx(direct.to_dict())
    assert len(run.findings.levels) == 8
    assert "trained here on 70 rows" in run.findings.model
    assert is_textbook(example, run.subject)
    draws = published_draw(run.subject)
    assert draws.published["mse"] == pytest.approx(1.5338425690313238)
    assert 10 < draws.as_low("percentage_change") < 60


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        (
            "synthetic",
            RobustnessSettings(noise=Noise(0.1, columns={"seats": ColumnNoise(2, low=0)}), cutoff=3000),
        ),
        ("breast-cancer", RobustnessSettings("tree")),
        ("textbook", RobustnessSettings(noise=Noise(0), sweep=None, repeats=1)),
        ("textbook", RobustnessSettings(noise=Noise([0.1, 0.2], "quantile"), measure="rms", limit=5)),
        ("textbook", RobustnessSettings("bayesian-network")),
        ("breast-cancer", RobustnessSettings("bayesian-network", sweep=None)),
    ],
)
def test_settings_and_findings_survive_json_and_give_the_charts(name, settings):
    findings = run_robustness(load_example(name), settings).findings
    for kind, value in ((RobustnessSettings, settings), (RobustnessFindings, findings)):
        assert TypeAdapter(kind).validate_json(TypeAdapter(kind).dump_json(value)) == value
    for draw in (histogram_figure, sweep_figure, features_figure):
        figure = draw(findings)
        assert figure.data or figure.layout.annotations


def test_the_charts_hold_the_findings_numbers(example):
    findings = run_robustness(example, RobustnessSettings()).findings
    summary = findings.summary.sort_values("sigma")
    traces = {trace.name: trace for trace in sweep_figure(findings).data}
    assert traces["Measured"].y == pytest.approx(summary["relative_move"])
    assert traces["Formula"].y[:4] == pytest.approx(summary["relative_move"][:4], rel=0.1)
    assert traces[f"Breaks at {findings.breaking_point.text}"].x == (findings.breaking_point.sigma,)
    assert sum(sum(bars.y) for bars in histogram_figure(findings).data) == pytest.approx(1)
    assert list(features_figure(findings).data[0].x) == [one.rms for one in findings.diagnosis.features]
    assert accuracy_sweep(findings.levels, "y", "sd").data[0].y == pytest.approx(summary["perturbed_error"])


def test_the_test_rows_never_reach_training(customers):
    X, y = customers
    frame = X.assign(spend=y)
    first = run_robustness(dataset_of(frame, target="spend"), RobustnessSettings(sweep=None), diagnose=False)
    frame.loc[first.subject.X_test.index - 1, ["income", "spend"]] *= 3
    second = run_robustness(dataset_of(frame, target="spend"), RobustnessSettings(sweep=None), diagnose=False)
    assert np.array_equal(first.subject.model.predict(X), second.subject.model.predict(X))


def test_a_model_is_trained_again_only_when_it_would_differ(example):
    settings = RobustnessSettings(sweep=None)
    run = run_robustness(example, settings)
    assert run_robustness(example, replace(settings, seed=1), previous=run).subject is run.subject
    assert run_robustness(example, replace(settings, split_seed=1), previous=run).subject is not run.subject


def test_an_own_model_gets_its_columns_and_matches_its_outside_scores(example):
    frame, settings = example.frame, RobustnessSettings("own", sweep=None)
    model = LinearRegression().fit(frame[["x3", "x1"]], frame["y"])
    run = run_robustness(example, settings, model=model)
    assert (list(run.subject.X_test), run.findings.rows) == (["x3", "x1"], 100)

    model.fit(frame[example.features], frame["y"])
    rows = rows_to_score(example, settings)
    scored = ScoredElsewhere(rows.assign(score=model.predict(rows[example.features])))
    here, there = (run_robustness(example, settings, model=one) for one in (model, scored))
    assert there.findings.sentence == here.findings.sentence
    assert len(compare_on_dataset(example, settings, here.subject, ["tree"]).table) == 2


def test_studies_use_the_run_s_split_and_draws(example):
    settings = RobustnessSettings(sweep=None)
    run, tree = (run_robustness(example, replace(settings, model=name)) for name in ("linear", "tree"))
    comparison = compare_on_dataset(example, settings, run.subject, ["tree"])
    expected = [one.findings.levels[0].judged.value for one in (run, tree)]
    assert [trace.y[0] for trace in comparison_figure(comparison).data] == pytest.approx(expected)
    refits = refit_on_dataset(example, settings, run.subject, 0.5, 3).drift
    assert refits.accuracy.original == pytest.approx(run.findings.levels[0].drift.accuracy.original)
    assert refits.mse > 0


def test_a_stop_keeps_the_verdict(example):
    stop = threading.Event()
    run = run_robustness(
        example, RobustnessSettings(), progress=lambda step: step.partial and stop.set(), stop=stop
    )
    assert (run.stopped, run.findings.verdict, len(run.findings.levels)) == (True, "pass", 1)


@pytest.mark.parametrize(
    ("rows", "roles", "settings", "message"),
    [
        (50, {}, {}, "no target"),
        (6, {"target": "income"}, {}, "Too few rows"),
        (50, {"target": "plan"}, {"task": "regression"}, "holds labels"),
        (500, {"target": "income"}, {"task": "classification"}, "different values"),
        (50, {"target": "age", "ignored": ("income", "plan", "member", "debt")}, {}, "no usable column"),
        (50, {"target": "age"}, {"model": "own"}, "--model"),
    ],
)
def test_what_cannot_be_tested_is_explained(customers, rows, roles, settings, message):
    with pytest.raises(InputError, match=message):
        run_robustness(dataset_of(customers[0][:rows], **roles), RobustnessSettings(**settings))


def test_an_own_model_on_some_of_the_columns_can_be_compared(example):
    columns = example.features[:1:-1]
    own = LinearRegression().fit(example.frame[columns], example.frame["y"])
    settings = RobustnessSettings("own", sweep=None)
    subject = run_robustness(example, settings, model=own, diagnose=False).subject
    table = compare_on_dataset(example, settings, subject, ["linear"]).table
    assert list(table["drift"]) == pytest.approx([0.01, 0.01], rel=0.25)
    assert table["error"][0] > table["error"][1]


def test_the_limit_s_label_avoids_the_crossing_and_only_features_that_break_are_swept(example):
    early, never = (run_robustness(example, RobustnessSettings(limit=at)).findings for at in (0.008, 9))
    assert [sweep_figure(one).layout.annotations[0].xanchor for one in (early, never)] == ["right", "left"]
    figure = feature_sweep(never.diagnosis, never.levels, never.criterion, never.scale)
    assert "No feature breaks it alone" in figure.layout.annotations[0].text
