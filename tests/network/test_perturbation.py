import os
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from perturb_core import Cancelled, Coefficient, Schedule, Search, data_perturbation, learn_network
from perturb_core.network import iterations
from perturb_core.network.learner import Learner
from perturb_core.network.search import ALGORITHMS
from tests.network import naive

FRAME = naive.sample(1500, [2, 3, 2, 2] * 4, seed=2, most_parents=3)


@pytest.fixture
def weighings(monkeypatch):
    """The weights and α of each perturbed search."""
    seen, weigh = [], Learner.weigh

    def spy(learner, weights, coefficient):
        if threading.current_thread() is not threading.main_thread():
            seen.append((weights, coefficient))
        return weigh(learner, weights, coefficient)

    monkeypatch.setattr(Learner, "weigh", spy)
    return seen


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("refine", [False, True])
def test_the_history_is_exact_and_the_best_is_kept(algorithm, refine):
    search = Search(algorithm, target="v3")
    run = data_perturbation(FRAME, search, schedule=Schedule(4), coefficient=Coefficient(1.5), refine=refine)
    history = run.history
    assert run.baseline == learn_network(FRAME, search, coefficient=1.5)
    assert history["sigma"].tolist() == Schedule(4).sigmas.tolist()
    for column, networks in (("score", run.learned), ("refined_score", run.refined)):
        assert history[column][1] == pytest.approx(naive.network_score(FRAME, networks[1].arcs, alpha=1.5))
    assert (history["refined_score"] <= history["score"] + 1e-6).all()
    best = history["refined_score"].cummin().clip(upper=run.baseline.score)
    assert history["best_score"].tolist() == pytest.approx(best.tolist())
    assert run.network.score == history["best_score"].iloc[-1]


def test_each_row_draws_its_own_factor_on_its_original_weight(weighings):
    frame = pd.DataFrame({"a": [0, 1] * 2000, "b": [0, 1, 1, 1] * 1000})
    original = np.tile([0.5, 1.5], 2000)
    run = data_perturbation(frame, schedule=Schedule(4, sigma=0.9), weights=original)
    by_alpha = {alpha: weights / original for weights, alpha in weighings}
    for sigma, alpha in run.history[["sigma", "coefficient"]].to_numpy()[:-1]:
        expected = stats.truncnorm(-1 / sigma, 1 / sigma, 1, sigma)
        assert stats.kstest(by_alpha[alpha], expected.cdf).pvalue > 0.001
    assert run.history["coefficient"].iloc[-1] == 1
    assert by_alpha[1] == pytest.approx(1)


def test_coefficients_follow_the_truncated_normal():
    coefficient = Coefficient(default=1, sd=0.4, low=0.2, high=0.9)
    schedule = Schedule(300, final_sigma=0.1)
    drawn = data_perturbation(FRAME.iloc[:50, :3], schedule=schedule, coefficient=coefficient, refine=False)
    assert stats.kstest(drawn.history["coefficient"], stats.truncnorm(-2, -0.25, 1, 0.4).cdf).pvalue > 0.001


def test_without_noise_a_climb_stays_where_it_is():
    search, still = Search("hill-climbing"), Schedule(3, sigma=0)
    run = data_perturbation(FRAME, search, schedule=still, coefficient=Coefficient(sd=0), refine=False)
    assert [network.arcs for network in run.learned] == [run.baseline.arcs] * 3


def test_without_refinement_each_iteration_starts_from_the_one_before(monkeypatch):
    calls, learn = [], Learner.learn

    def spy(learner, start, *arguments):
        calls.append((start, learn(learner, start, *arguments)))
        return calls[-1][1]

    monkeypatch.setattr(Learner, "learn", spy)
    data_perturbation(FRAME, schedule=Schedule(6), refine=False)
    assert len(calls) == 7
    assert all(calls[at + 1][0] is calls[at][1] for at in range(6))


def test_it_beats_the_plain_learner():
    frames = [naive.sample(3000, [2, 3] * 12, seed, most_parents=3) for seed in range(4)]
    published, refined = (
        sum(data_perturbation(frame, Search("hill-climbing"), refine=refine).gain for frame in frames)
        for refine in (False, True)
    )
    assert refined > published > 0


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_order_of_the_columns_does_not_matter(algorithm):
    frame = FRAME.assign(twin=FRAME["v1"])
    first, second = (
        data_perturbation(each, Search(algorithm, target="v3"), schedule=Schedule(5), seed=4)
        for each in (frame, frame.iloc[:, ::-1])
    )
    assert first.network.arcs == second.network.arcs
    assert first.history.equals(second.history)


def test_one_thread_gives_what_two_give(monkeypatch):
    parallel = data_perturbation(FRAME, schedule=Schedule(8))
    submit = iterations.Watch.submit
    monkeypatch.setattr(iterations.Watch, "submit", lambda watch, lane, *work: submit(watch, 0, *work))
    sequential = data_perturbation(FRAME, schedule=Schedule(8))
    assert (parallel.learned, parallel.refined) == (sequential.learned, sequential.refined)


def test_another_process_and_hash_seed_give_the_same_arcs(tmp_path):
    FRAME.to_csv(tmp_path / "table.csv", index=False)
    code = "import sys, pandas as pd, perturb_core as p\n"
    code += "print(p.data_perturbation(pd.read_csv(sys.argv[1])).network)"
    command, expected = [sys.executable, "-c", code, tmp_path / "table.csv"], data_perturbation(FRAME).network
    output = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "123"}, text=True)
    assert output.strip() == repr(expected)


def test_progress_rises_to_one():
    reports = []
    run = data_perturbation(FRAME, schedule=Schedule(5), progress=reports.append)
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions)
    assert fractions[0] > 0
    assert (fractions[-1], reports[-1].partial) == (1, run)
    assert {len(report.partial.history) for report in reports if report.partial} == set(range(6))


def test_a_stop_keeps_the_best_so_far():
    stop = threading.Event()

    def progress(report):
        if report.partial and len(report.partial.history) == 2:
            stop.set()

    run = data_perturbation(FRAME, progress=progress, stop=stop)
    assert run.stopped
    assert run.history.equals(data_perturbation(FRAME).history.head(2))
    with pytest.raises(Cancelled):
        data_perturbation(FRAME, stop=stop)


def test_a_stop_reaches_inside_a_search_that_would_take_minutes():
    frame = naive.sample(3000, [2] * 60, seed=0)
    stop = threading.Event()
    search = Search("order")
    network = learn_network(frame, search, coefficient=0, progress=lambda _: stop.set(), stop=stop)
    assert network.stopped
    assert naive.is_acyclic(network.arcs)
    assert network.score == pytest.approx(naive.network_score(frame, network.arcs, alpha=0))
