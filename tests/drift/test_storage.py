"""The answer must not depend on how a table happens to be stored."""

from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from perturb_core import InputError, Noise, perturbation_test
from perturb_core.drift import make_model

CENTS = np.random.default_rng(0).integers(0, 100_000, 300).tolist()
DAYS = [date(2020, 1, 1) + timedelta(cents // 100) for cents in CENTS]
DECIMALS = [Decimal(cents) / 100 for cents in CENTS]


@pytest.mark.parametrize(
    ("cells", "dtype", "plain"),
    [
        ([cents / 100 for cents in CENTS], object, float),
        (DECIMALS, object, float),
        (DECIMALS, pd.ArrowDtype(pa.decimal128(9, 2)), float),
        (DAYS, object, "M8[s]"),
        (DAYS, "date32[pyarrow]", "M8[s]"),
        ([datetime(2020, 1, 1) + timedelta(minutes=cents) for cents in CENTS], object, "M8[s]"),
    ],
)
def test_amounts_and_dates_move_alike_however_they_are_stored(rows_seen, cells, dtype, plain):
    X = pd.DataFrame({"x": pd.Series([*cells, None], dtype=dtype)})
    usual = X.astype(plain)
    after, expected = (rows_seen(table, Noise(), 1)[0]["x"] for table in (X, usual))
    assert after.dtype == X["x"].dtype
    assert {type(cell) for cell in after[:-1]} == {type(cells[0])}
    assert pd.isna(after.iloc[-1])
    assert (after.astype(plain) - expected).abs().max() < usual["x"].std() / 10_000

    y = np.r_[CENTS, 0]
    tests = [perturbation_test(make_model("linear", "regression").fit(one, y), one) for one in (X, usual)]
    assert tests[0].changes["rms_change"][0] == pytest.approx(tests[1].changes["rms_change"][0])
    assert tests[0].summary["relative_move"][0] == pytest.approx(0.01, rel=0.1)


def test_numbers_stored_as_text_are_pointed_out():
    X = pd.DataFrame({"amount": map(str, CENTS), "plan": ["a", "b"] * 150})
    (note,) = perturbation_test(lambda rows: rows["amount"].astype(int), X).notes
    assert "“amount” holds numbers as text" in note


def test_the_order_and_names_of_the_columns_change_nothing(customers):
    X = pd.get_dummies(customers[0], dtype=float).fillna(0).astype(float)
    model = make_model("tree", "regression").fit(X, customers[1])
    noise = Noise([0.01, 0.4], correlated=True)
    forms = (
        (model, X),
        (lambda rows: model.predict(rows[X.columns]), X.iloc[:, ::-1]),
        (lambda rows: model.predict(pd.DataFrame(rows, columns=X.columns)), X.to_numpy()),
    )
    first, *others = (list(perturbation_test(*form, noise=noise).summary["mse"]) for form in forms)
    assert others == [pytest.approx(first)] * 2


def test_placeholder_dates_stay_fixed_and_out_of_the_sd(rows_seen):
    X = pd.DataFrame({"ends": pd.to_datetime([*DAYS, *[date(1900, 1, 1), date(9999, 12, 31)] * 5])})
    shift = rows_seen(X, Noise(0.1), 1)[0]["ends"] - X["ends"]
    assert (shift[300:] == pd.Timedelta(0)).all()
    assert shift[:300].std() / X["ends"][:300].std() == pytest.approx(0.1, rel=0.15)
    assert "9999-12-31 stays fixed in 5 rows" in perturbation_test(lambda rows: rows.index, X).notes[1]


def test_the_largest_float_does_not_empty_its_column(rows_seen):
    X = pd.DataFrame({"x": [*np.divide(CENTS, 7), np.finfo(float).max]})
    shift = rows_seen(X, Noise(0.1), 1)[0]["x"] - X["x"]
    assert shift.std(skipna=False) == pytest.approx(0.1 * X["x"][:-1].std(), rel=0.15)


def test_predictions_that_come_back_in_another_order_are_matched_by_index(customers):
    def jumpy(rows):
        return np.sin(99 * rows["income"])

    X = customers[0].sample(frac=1, random_state=0)
    expected = perturbation_test(jumpy, X).summary["mse"][0]
    for model in (lambda rows: jumpy(rows).sort_values(), lambda rows: jumpy(rows).reset_index(drop=True)):
        assert perturbation_test(model, X).summary["mse"][0] == expected
    with pytest.raises(InputError, match="another order"):
        perturbation_test(lambda rows: jumpy(rows).sort_values(), X.set_axis(X.index // 2))
