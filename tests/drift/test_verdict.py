import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import SVC

from perturb_core import InputError, Noise, perturbation_test
from perturb_core.drift import make_model
from perturb_core.drift.verdict import find_breaking_point


def first_column(X):
    return X[:, 0]


@pytest.fixture(scope="module")
def X():
    return np.random.default_rng(0).normal(size=(500, 2))


@pytest.mark.parametrize(("limit", "verdict"), [(0.1, "pass"), (0.01, "inconclusive"), (0.005, "fail")])
def test_the_verdict_compares_the_interval_with_the_limit(X, limit, verdict):
    test = perturbation_test(first_column, X, pd.Series(X[:, 0], name="price"), limit=limit)
    assert test.verdict == verdict
    for words in (verdict.capitalize(), "σ = 0.01", "price", "convention", "accuracy"):
        assert words in test.sentence


@pytest.mark.parametrize("name", ["linear", "tree", "neighbours"])
def test_units_and_a_target_offset_change_nothing(customers, name):
    X, y = customers
    rescaled = X.assign(income=X["income"] * 1024 + 7, age=X["age"] * 12, debt=X["debt"] / 64)
    model = make_model(name, "regression").fit(X, y)

    def same_model(rows):
        back = rows.assign(income=(rows["income"] - 7) / 1024, age=rows["age"] // 12, debt=rows["debt"] * 64)
        return model.predict(back) + 1e6

    one, other = perturbation_test(model, X, y), perturbation_test(same_model, rescaled, y + 1e6)
    columns = ["relative_move", "relative_move_low", "relative_move_high", "accuracy_lost"]
    assert one.verdict == other.verdict
    assert one.summary[columns].to_numpy() == pytest.approx(other.summary[columns].to_numpy(), rel=1e-4)


def test_a_model_that_jumps_at_each_integer_step_fails(customers):
    assert perturbation_test(lambda rows: rows["age"] % 2, customers[0]).verdict == "fail"
    assert perturbation_test(lambda rows: rows["age"], customers[0]).verdict == "pass"


@pytest.mark.parametrize("name", ["linear", "tree"])
@pytest.mark.parametrize("sigma", [0.01, 0.1])
def test_the_interval_covers_the_truth_about_95_times_in_100(textbook, name, sigma):
    def run(**options):
        test = perturbation_test(getattr(textbook, name), textbook.X, noise=Noise(sigma), **options)
        return test.levels[0].drift.mean_square

    truth = run(repeats=8000, seed=10**6).value
    intervals = [run(seed=seed) for seed in range(250)]
    assert 0.91 <= np.mean([one.low <= truth <= one.high for one in intervals]) <= 0.99


@pytest.mark.parametrize(
    ("model", "options", "reason"),
    [
        (first_column, {"noise": Noise(0)}, "no cell changed"),
        (first_column, {"repeats": 1}, "one repeat"),
        (lambda X: np.full(len(X), 0.1), {}, "constant"),
        (lambda X: np.zeros(len(X)), {"measure": "rms", "limit": 1}, "constant"),
        (lambda X: ["yes"] * len(X), {}, "constant"),
    ],
)
def test_a_test_that_shows_nothing_is_inconclusive_and_says_why(X, model, options, reason):
    test = perturbation_test(model, X, **options)
    assert test.verdict == "inconclusive"
    assert reason in test.sentence


def test_a_few_changed_cells_are_not_enough():
    X = pd.DataFrame({"plan": ["a", "b"] * 100})
    test = perturbation_test(lambda rows: 1.0 * (rows["plan"] == "a"), X, noise=Noise(0.1))
    assert 0 < test.changes["cells_changed"][0] < 10
    assert test.verdict == "inconclusive"
    assert "too few" in test.sentence


def test_a_tree_that_happened_not_to_move_on_a_few_rows_does_not_pass(textbook):
    test = perturbation_test(textbook.tree, textbook.X, noise=Noise(1e-7))
    assert (test.summary["mse"][0], test.verdict) == (0, "inconclusive")


def test_a_classifier_is_judged_by_its_worst_class(X):
    test = perturbation_test(
        lambda X: np.where(X[:, 0] > 1.8, "fraud", "fine"), X, noise=Noise(0.4), repeats=30
    )
    row = test.summary.iloc[0]
    assert row["flip_rate"] < 0.05 < 0.15 < row["worst_flip_rate"]
    assert (row["worst_class"], test.verdict) == ("fraud", "fail")


def test_every_form_of_a_classifier_gives_the_same_flips(X):
    y = (X[:, 0] + X[:, 1] > 0.5).astype(int)
    model = LogisticRegression().fit(X, y)
    forms = [model, model.predict, model.predict_proba, lambda X: model.predict_proba(X)[:, 1]]
    rows = [
        perturbation_test(one, X, y, noise=Noise(0.2), task="classification").summary.iloc[0] for one in forms
    ]
    assert len({(row["flip_rate"], row["perturbed_error"]) for row in rows}) == 1
    assert rows[0]["flip_rate"] > 0
    assert rows[0]["original_error"] == pytest.approx(1 - model.score(X, y))
    assert rows[0]["mse"] == pytest.approx(rows[3]["mse"])
    assert perturbation_test(model.predict, X).task == "regression"
    assert perturbation_test(SVC().fit(X, y), X, y).task == "classification"


def test_a_classifier_s_own_threshold_is_respected(X):
    y = X[:, 0] > 0
    tuned = FixedThresholdClassifier(LogisticRegression(), threshold=0.99).fit(X, y)
    own = perturbation_test(tuned, X, noise=Noise(0.2)).summary
    cut = perturbation_test(tuned.estimator_, X, noise=Noise(0.2), cutoff=0.99).summary
    plain = perturbation_test(tuned.estimator_, X, noise=Noise(0.2)).summary
    assert own["worst_flip_rate"][0] == cut["worst_flip_rate"][0] != plain["worst_flip_rate"][0]


def test_the_breaking_point_of_a_linear_model_is_about_the_limit(X):
    point = perturbation_test(first_column, X, noise=Noise([0.01, 0.5, 0.03]), limit=0.2).breaking_point
    assert (point.side, point.sigma) == ("at", pytest.approx(0.2, rel=0.03))
    assert find_breaking_point([(0.01, 0.001), (1, 10)], 0.1).sigma == pytest.approx(0.1)
    assert find_breaking_point([(0.1, 0.5), (0, 0)], 0.1).text == "σ < 0.1"
    assert find_breaking_point([(0.1, 0.05)], 0.1).text == "σ > 0.1"


def breaks_when_perturbed(answer):
    calls = []

    def model(X):
        calls.append(1)
        return X[:, 0] if len(calls) == 1 else answer(X)

    return model


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda X: 1 / 0, "ZeroDivisionError"),
        (lambda X: np.where(X[:, 0] > 2, np.nan, 1), "NaN"),
        (lambda X: np.where(X[:, 0] > 2, np.inf, 1), "infinite"),
        (lambda X: X[1:, 0], "shape"),
        (lambda X: X, "shape"),
        (lambda X: None, "shape"),
        (lambda X: 1.0, "shape"),
    ],
)
def test_a_faulty_model_gets_a_clear_error(X, answer, message):
    for model, rows in ((answer, "original"), (breaks_when_perturbed(answer), "perturbed")):
        with pytest.raises(InputError, match=message) as raised:
            perturbation_test(model, X)
        assert rows in str(raised.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": LinearRegression()}, "NotFitted"),
        ({"model": "model.joblib"}, "fitted estimator"),
        ({"X_test": np.empty((0, 2))}, "no rows"),
        ({"X_test": csr_matrix(np.eye(3))}, "sparse"),
        ({"y_test": [1, 2]}, "one for each row"),
        ({"y_test": ["a"] * 500}, "not numbers"),
        ({"repeats": 0}, "repeats"),
        ({"seed": -1}, "seed"),
        ({"noise": 0.01}, "must be a Noise"),
        ({"draws": np.zeros((1, 2, 500))}, "shape"),
        ({"task": "ranking"}, "task"),
        ({"task": "classification"}, "from 0 to 1"),
        ({"measure": "flip_rate"}, "cut-off"),
        ({"measure": "rms"}, "no default limit"),
        ({"limit": -1}, "limit"),
    ],
)
def test_bad_input_is_explained(X, options, message):
    with pytest.raises(InputError, match=message):
        perturbation_test(**{"model": first_column, "X_test": X, **options})


@pytest.mark.parametrize("wrap", [np.array, pd.DataFrame])
def test_a_model_that_works_in_place_harms_nothing(X, wrap):
    def doubles(rows):
        rows *= 2
        return np.asarray(rows)[:, 0]

    given = wrap(X)
    assert perturbation_test(doubles, given).summary["relative_move"][0] == pytest.approx(0.01, rel=0.05)
    assert np.array_equal(given, X)


def test_the_verdict_names_the_columns_that_the_scale_cannot_move(customers):
    X = customers[0].assign(joined=pd.date_range("2020", periods=2000))
    absolute, percent, usual = (
        perturbation_test(lambda rows: rows["income"], X, noise=Noise(scale=scale)).sentence
        for scale in ("absolute", "percent", "sd")
    )
    assert "none in “plan”, “member” and “joined”" in absolute
    assert "none in “joined”" in percent
    assert "none in" not in usual


def test_a_class_too_rare_to_bound_is_named_as_the_reason(X):
    def model(rows):
        return np.where(rows[:, 1] > 50, "fraud", np.where(rows[:, 0] > 0, "high", "low"))

    X = np.r_[X, [[0, 99.0], [0, 98.0]]]
    test = perturbation_test(model, X)
    assert test.verdict == "inconclusive"
    assert "“fraud” is predicted for only 2 rows" in test.sentence
    assert perturbation_test(model, X, repeats=30).verdict == "pass"


@pytest.mark.parametrize("values", [["a", "b"], [1, 2, 3]])
def test_large_jumps_that_the_draws_seldom_meet_do_not_pass(X, values):
    table = pd.DataFrame({"x": X[:300, 0], "plan": np.resize(values, 300), "copy": np.resize(values, 300)})

    def model(rows):
        return rows["x"] + 30 * (rows["plan"] != rows["copy"])

    tests = [perturbation_test(model, table, seed=seed) for seed in range(10)]
    assert "pass" not in [test.verdict for test in tests]
    assert any("changes too seldom" in test.sentence for test in tests)
    assert perturbation_test(lambda rows: rows["x"] + (rows["plan"] == values[0]), table).verdict == "pass"


def test_the_interval_allows_for_a_rare_flag_with_a_large_effect(X):
    table = pd.DataFrame({"x": X[:300, 0], "flag": np.arange(300) < 3})
    tests = (
        perturbation_test(lambda rows: rows["x"] + 50 * rows["flag"], table, noise=Noise(0.12), seed=seed)
        for seed in range(40)
    )
    # A sum of one effect for each column moves by σ of its spread.
    assert np.mean([test.levels[0].judged.high > 0.12 for test in tests]) > 0.9
