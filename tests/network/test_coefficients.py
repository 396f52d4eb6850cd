import threading

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from perturb_core import InputError, Search, learn_network
from perturb_core.network import coefficient_analysis
from perturb_core.network.search import ALGORITHMS
from tests.network.garden import TRUE_PAIRS, as_counts, pairs, sample_garden

GARDEN = sample_garden()


def test_complexity_and_fit_fall_as_the_coefficient_rises():
    table = coefficient_analysis(GARDEN, coefficients=[0.05, 0.2, 1, 5, 30, 150]).table
    assert table.complexity.is_monotonic_decreasing
    assert table.fit.is_monotonic_decreasing
    assert (table.held_out < table.fit).all()
    assert table.held_out[0] < table.held_out[2] > table.held_out[5]


@pytest.mark.parametrize("score", ["mdl", "bic"])
def test_the_figures_add_up_to_the_learners_score(score):
    row = coefficient_analysis(GARDEN, Search(score=score), coefficients=[2]).table.iloc[0]
    expected = learn_network(GARDEN, Search("order", score), coefficient=2).score
    assert 2 * row.complexity - len(GARDEN) * row.fit == pytest.approx(expected)


def test_without_arcs_the_fit_is_the_columns_entropy():
    frame = GARDEN.drop(columns="luck")
    row = coefficient_analysis(frame, coefficients=[150]).table.iloc[0]
    bits = sum(entropy(frame[name].value_counts(), base=2) for name in frame)
    assert (row.arcs, row.fit) == (0, pytest.approx(-bits))
    assert row.held_out == pytest.approx(-bits, abs=0.02)


def test_the_default_is_suggested_when_nothing_beats_it():
    analysis = coefficient_analysis(GARDEN)
    assert analysis.suggested == 1
    assert pairs(analysis.arcs[1]) == TRUE_PAIRS


def test_weak_dependences_get_a_lower_suggestion():
    rng = np.random.default_rng(0)
    columns = [rng.integers(5, size=1000)]
    for _ in range(14):
        columns.append(np.where(rng.random(1000) < 0.14, columns[-1], rng.integers(5, size=1000)))
    analysis = coefficient_analysis(pd.DataFrame(np.transpose(columns)))
    assert analysis.suggested < 1
    assert len(analysis.arcs[analysis.suggested]) > len(analysis.arcs[1])


def test_an_arc_appears_where_its_gain_meets_its_price():
    frame = GARDEN[["mud", "boots"]]
    joint = pd.crosstab(frame.mud, frame.boots).to_numpy()
    information = entropy(joint.sum(axis=0)) + entropy(joint.sum(axis=1)) - entropy(joint.ravel())
    break_even = len(frame) * information / (np.log(len(frame)) / 2)
    coefficients = break_even * np.array([0.5, 0.99, 1.01])
    analysis = coefficient_analysis(frame, Search(score="bic"), coefficients=coefficients)
    assert analysis.appearances.coefficient.tolist() == [coefficients[1]]


def test_counted_rows_are_held_out_one_by_one():
    rows = coefficient_analysis(GARDEN.drop(columns="luck"), coefficients=[1, 30]).table
    counted = coefficient_analysis(as_counts(GARDEN), coefficients=[1, 30], weights="n", counts=True).table
    assert counted.fit.tolist() == pytest.approx(rows.fit.tolist())
    assert counted.held_out[0] == pytest.approx(rows.held_out[0], abs=0.02)
    assert counted.held_out_error[1] == pytest.approx(rows.held_out_error[1], rel=0.3)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_threads_and_column_order_change_nothing(algorithm):
    frame, search = GARDEN.head(300), Search(algorithm, target="mud")
    first = coefficient_analysis(frame, search, coefficients=[0, 0.3, 1], threads=1)
    second = coefficient_analysis(frame.iloc[:, ::-1], search, coefficients=[1, 0, 0.3], threads=3)
    pd.testing.assert_frame_equal(first.table, second.table)
    assert (first.arcs, first.suggested) == (second.arcs, second.suggested)


def test_a_stop_keeps_the_highest_coefficients():
    stop = threading.Event()

    def progress(status):
        if status.fraction > 0.02:
            stop.set()

    coefficients = np.linspace(0, 1, 100)
    analysis = coefficient_analysis(
        sample_garden(20_000), coefficients=coefficients, progress=progress, stop=stop
    )
    assert analysis.stopped
    assert analysis.table.coefficient.tolist() == coefficients[-len(analysis.table) :].tolist()


@pytest.mark.parametrize("coefficients", [[], 1.0, [-1], [151], ["high"], range(150)])
def test_bad_coefficients_are_named(coefficients):
    with pytest.raises(InputError, match="coefficient"):
        coefficient_analysis(GARDEN, coefficients=coefficients)
