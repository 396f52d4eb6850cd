from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_regression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeRegressor


@pytest.fixture(scope="session")
def textbook():
    X, y = make_regression(n_samples=100, n_features=5, noise=10, random_state=42)
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, random_state=42)
    return SimpleNamespace(
        X_train=X_train,
        y_train=y_train,
        X=X_test,
        y=y_test,
        linear=LinearRegression().fit(X_train, y_train),
        tree=DecisionTreeRegressor(random_state=0).fit(X_train, y_train),
    )


@pytest.fixture
def customers():
    """A table with most kinds of column, and an amount that is linear in them."""
    rng, rows = np.random.default_rng(0), 2000
    X = pd.DataFrame(
        {
            "income": rng.normal(50, 10, rows),
            "age": rng.integers(18, 80, rows),
            "plan": rng.choice(["basic", "team", "enterprise"], rows, p=[0.5, 0.3, 0.2]),
            "member": rng.random(rows) < 0.3,
            "debt": np.where(rng.random(rows) < 0.1, np.nan, rng.gamma(3, 2, rows)),
        }
    )
    y = X["income"] + 0.2 * X["age"] + 30 * (X["plan"] == "team") + rng.normal(0, 2, rows)
    return X, y.rename("spend")


@pytest.fixture
def rows_seen():
    """The perturbed tables that a model is given, one for each repeat and level."""
    from perturb_core import perturbation_test

    def run(X, noise, repeats=2, **options):
        seen = []

        def spy(rows):
            seen.append(rows)
            return np.arange(len(rows))

        perturbation_test(spy, X, noise=noise, repeats=repeats, **options)
        return seen[1:]

    return run
