import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from perturb_core import InputError, Noise, perturbation_test
from perturb_core.drift import ColumnNoise, perturbed_rows
from perturb_core.drift.features import reflect
from perturb_core.drift.normals import fill_with_normals
from perturb_core.sampling import generator


def every_kind(rows, seed):
    rng = np.random.default_rng(seed)

    def gappy(values, dtype=None):
        return pd.Series(values, dtype=dtype).mask(rng.random(rows) < 0.1)

    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D")
    frame = pd.DataFrame(
        {
            "float": gappy(rng.lognormal(size=rows)),
            "float32": rng.random(rows).astype("float32"),
            "arrow": gappy(rng.random(rows), "float64[pyarrow]"),
            "uint8": rng.integers(0, 256, rows).astype("uint8"),
            "nullable": gappy(rng.integers(-5, 40, rows), "Int32"),
            "whole float": gappy(rng.integers(1, 6, rows).astype(float)),
            7: rng.integers(0, 2, rows),
            "bool": rng.random(rows) < 0.5,
            "boolean": gappy(rng.random(rows) < 0.5, "boolean"),
            "str": gappy(rng.choice(list("abc"), rows), "str"),
            "object": gappy(rng.choice(list("abc"), rows), object),
            "category": gappy(rng.choice(list("abc"), rows), "category"),
            "date": gappy(days),
            "zoned": days.tz_localize("Europe/Paris"),
            "duration": days - days[0],
            "constant": 3.5,
            "empty": np.nan,
        }
    )
    frame = frame.join(pd.get_dummies(rng.choice(list("xyz"), rows), prefix="hot", dtype=int))
    return frame.set_axis(rng.integers(0, 5, rows))


@given(
    st.integers(1, 80),
    st.integers(0, 1000),
    st.sampled_from([0.01, 0.3, 1.0, 7.0]),
    st.sampled_from(["sd", "percent", "quantile"]),
    st.booleans(),
)
def test_no_perturbed_row_is_invalid(rows, seed, sigma, scale, correlated):
    X, seen = every_kind(rows, seed), []
    untouched = X.copy(deep=True)
    noise = Noise(sigma, scale, correlated=correlated)
    perturbation_test(lambda table: seen.append(table) or np.arange(rows), X, noise=noise, repeats=1)
    pd.testing.assert_frame_equal(X, untouched)
    after = seen[-1]
    pd.testing.assert_series_equal(after.dtypes, X.dtypes)
    pd.testing.assert_frame_equal(after.isna(), X.isna())
    for name in X.select_dtypes(["number", "datetime", "datetimetz"]):
        assert after[name].dropna().between(X[name].min(), X[name].max()).all()
    for name in ("str", "object", "category", 7):
        assert set(after[name].dropna()) <= set(X[name].dropna())
    assert (after["whole float"].dropna() % 1 == 0).all()
    assert (after["date"].dropna().dt.hour == 0).all()
    assert (after.filter(like="hot_").sum(axis=1) == 1).all()


@pytest.mark.parametrize(("sigma", "repeats"), [(0.02, 150), (0.1, 10)])
def test_every_kind_moves_by_sigma_times_its_sd(rows_seen, sigma, repeats):
    rng, rows = np.random.default_rng(1), 20_000
    X = pd.DataFrame(
        {
            "continuous": rng.normal(5, 300, rows),
            "few whole": rng.integers(1, 6, rows),
            "some whole": rng.normal(50, 12, rows).round(),
            "many whole": rng.normal(0, 1000, rows).round(),
            "by twelves": 12 * rng.integers(1, 6, rows),
            "flag": (rng.random(rows) < 0.3).astype(int),
            "coded": pd.Categorical(rng.choice([0, 3, 10], rows, p=[0.6, 0.3, 0.1])),
        }
    )
    before = X.astype(float)
    squares = sum(
        ((after.astype(float) - before) ** 2).mean() for after in rows_seen(X, Noise(sigma), repeats)
    )
    assert (np.sqrt(squares / repeats) / before.std()).to_numpy() == pytest.approx(sigma, rel=0.09)


def test_structural_zeros_caps_and_sentinels_stay_fixed_and_out_of_the_sd(rows_seen):
    rng = np.random.default_rng(2)
    amounts, odd = rng.normal(500, 20, 4000), rng.random(4000)
    fixed = {"gain": (odd < 0.8, 0), "capped": (odd < 0.3, 900), "sensor": (odd < 0.05, -200)}
    X = pd.DataFrame({name: np.where(held, value, amounts) for name, (held, value) in fixed.items()})
    (after,) = rows_seen(X, Noise(0.1), 1)
    for name, (held, value) in fixed.items():
        assert ((after[name] == value) == held).all()
        assert (after[name] - X[name])[~held].std() == pytest.approx(2, rel=0.1)
    notes = perturbation_test(lambda rows: rows["gain"], X).notes
    assert [name in note for name, note in zip(fixed, notes, strict=True)] == [True] * 3


@pytest.mark.parametrize("naming", ["prefixed", "array", "shuffled"])
@pytest.mark.parametrize("drop_first", [False, True])
def test_one_hot_groups_are_redrawn_whole(rows_seen, naming, drop_first):
    rng = np.random.default_rng(3)
    labels = pd.DataFrame({"colour": rng.choice(list("abcd"), 500), "size": rng.choice(list("xyz"), 500)})
    X = pd.get_dummies(labels, drop_first=drop_first, dtype=float)
    X = X.sample(frac=1, axis=1, random_state=0) if naming == "shuffled" else X
    after = rows_seen(X if naming == "prefixed" else X.to_numpy(), Noise(1.0))[0]
    after = pd.DataFrame(np.asarray(after), columns=X.columns)
    assert (after != X).any(axis=1).mean() > 0.3
    for group in labels:
        assert set(after.filter(like=group).sum(axis=1)) == ({0, 1} if drop_first else {1})


def test_categories_are_redrawn_by_frequency_at_the_rate_that_the_verdict_states(rows_seen):
    X = pd.DataFrame({"c": ["a"] * 7000 + ["b"] * 2000 + ["c"] * 1000})
    noise = Noise(category_rate=0.2)
    after = pd.concat(rows_seen(X, noise, 5))["c"]
    from_a = after[after.index < 7000].value_counts(normalize=True)
    assert from_a[["b", "c"]].to_numpy() == pytest.approx([0.04, 0.02], rel=0.1)
    assert "20% of categories" in perturbation_test(lambda rows: rows["c"], X, noise=noise).sentence


def test_the_scales_follow_their_definitions(rows_seen):
    rng = np.random.default_rng(4)
    X, draws = rng.lognormal(size=(5000, 1)), rng.standard_normal((1, 5000, 1))
    middle = (np.abs(np.log(X)) < 1)[:, 0]
    after = {
        scale: rows_seen(X, Noise(0.01, scale), 1, draws=draws)[0][middle]
        for scale in ("sd", "absolute", "percent", "quantile")
    }
    x, z = X[middle], draws[0, middle]
    assert after["absolute"] == pytest.approx(x + 0.01 * z)
    assert after["sd"] == pytest.approx(x + 0.01 * X.std() * z)
    assert after["percent"] == pytest.approx(x * (1 + 0.01 * z))
    rank = stats.ecdf(X[:, 0]).cdf.evaluate
    assert rank(after["quantile"]) == pytest.approx(rank(x) + 0.01 * z, abs=3e-4)


def test_all_levels_share_the_draws(rows_seen):
    X = np.random.default_rng(5).normal(size=(50, 3))
    weak, strong = rows_seen(X, Noise([0.01, 0.05], "absolute"), 1)
    assert strong - X == pytest.approx(5 * (weak - X))


def test_columns_have_their_own_size_bounds_and_kind_or_are_frozen(rows_seen, customers):
    X, _ = customers
    columns = {
        "income": ColumnNoise(size=0.1),
        "debt": ColumnNoise(low=2, high=9),
        "age": ColumnNoise(kind="continuous"),
        "plan": ColumnNoise(frozen=True),
    }
    after = rows_seen(X, Noise(0.5, columns=columns))[0]
    inside = X["debt"].between(2, 9)
    assert (after["income"] - X["income"]).std() == pytest.approx(0.05 * X["income"].std(), rel=0.05)
    assert after["debt"][inside].between(2, 9).all()
    assert after["debt"][~inside].equals(X["debt"][~inside])
    assert (after["age"] % 1 != 0).all()
    assert after["plan"].equals(X["plan"])


def test_noise_can_follow_the_correlations(rows_seen):
    X = np.random.default_rng(6).multivariate_normal([0, 0], [[1, -8], [-8, 100]], 5000)
    for correlated, expected in ((False, 0), (True, -0.8)):
        shift = rows_seen(X, Noise(correlated=correlated))[0] - X
        assert np.corrcoef(shift.T)[0, 1] == pytest.approx(expected, abs=0.04)
        assert shift.std(axis=0) == pytest.approx([0.01, 0.1], rel=0.05)


def test_the_table_of_changes_matches_the_rows(customers):
    X, _ = customers
    noise = Noise(0.2)
    changes = perturbation_test(lambda rows: rows["income"], X, noise=noise, repeats=3).changes.set_index(
        "column"
    )
    after = perturbed_rows(X, noise=noise, repeats=3).iloc[len(X) : 4 * len(X)].reset_index(drop=True)
    before = pd.concat([X] * 3, ignore_index=True)
    for name in X:
        assert changes["cells_changed"][name] == ((after[name] != before[name]) & before[name].notna()).sum()
    assert changes["rms_change"]["debt"] == pytest.approx(
        ((after["debt"] - before["debt"]) ** 2).mean() ** 0.5
    )


@given(st.floats(-50, 50))
def test_reflection_equals_bouncing_between_the_ends(value):
    bounced = value
    while not 1 <= bounced <= 4:
        bounced = 2 - bounced if bounced < 1 else 8 - bounced
    assert reflect(np.array([value]), 1.0, 4.0)[0] == pytest.approx(bounced)


def test_the_draws_are_the_normal_quantiles_of_their_bits():
    draws = np.empty(200_001, dtype=np.float32)
    fill_with_normals(generator(0), draws)
    bits = generator(0).bit_generator.random_raw(100_001).view(np.uint32)[:-1]
    assert np.abs(draws - stats.norm.ppf((bits + 0.5) / 2**32)).max() < 2e-4


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Noise(-0.1), "σ must be"),
        (lambda: Noise([]), "no σ"),
        (lambda: Noise("0.1"), "σ must be"),
        (lambda: Noise(scale="z"), "scale must be"),
        (lambda: Noise(category_rate=2), "from 0 to 1"),
        (lambda: Noise(columns={"age": 2}), "ColumnNoise"),
        (lambda: Noise(columns={"age": ColumnNoise(low=2, high=1)}), "wrong way round"),
        (lambda: Noise(columns={"agee": ColumnNoise()}), "agee"),
        (lambda: Noise(columns={"plan": ColumnNoise(low=0)}), "takes no bounds"),
        (lambda: Noise(columns={"income": ColumnNoise(kind="whole")}), "fractions"),
    ],
)
def test_impossible_noise_is_explained(customers, make, message):
    with pytest.raises(InputError, match=message):
        perturbation_test(lambda rows: rows["income"], customers[0], noise=make())
