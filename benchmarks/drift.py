"""The perturbation test beside the textbook's plain loop. Run: python -m benchmarks.drift"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.datasets import make_regression
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error

from perturb_core import Noise, perturbation_test
from perturb_core.progress import Progress

ROWS, FEATURES, REPEATS = 20_000, 20, 10
SIGMAS = (0.01, 0.02, 0.05, 0.1, 0.2)


def plain_loop(model: Any, X: np.ndarray) -> None:
    original = model.predict(X)
    for sigma in SIGMAS:
        for _ in range(REPEATS):
            perturbed = model.predict(X + np.random.normal(0, sigma, X.shape))
            mean_squared_error(original, perturbed)
            np.mean(np.abs((perturbed - original) / original))


def bare_predicts(model: Any, X: np.ndarray) -> None:
    for _ in range(1 + REPEATS * len(SIGMAS)):
        model.predict(X)


def ours(model: Any, X: np.ndarray, y: np.ndarray, repeats: int = REPEATS, sigmas: Any = SIGMAS) -> Any:
    test = perturbation_test(model, X, y, noise=Noise(sigmas), repeats=repeats)
    return test.summary, test.verdict


def first_answer(model: Any, X: np.ndarray, y: np.ndarray) -> float:
    """Seconds until the page would be handed a result with an interval."""
    start, answers = time.perf_counter(), []

    def note(progress: Progress) -> None:
        if progress.partial is not None and progress.partial.levels[0].judged.high is not None:
            answers.append(time.perf_counter() - start)

    perturbation_test(model, X, y, progress=note)
    return answers[0]


def fastest(rounds: int, *works: Callable[[], Any]) -> list[float]:
    """The works take turns, so that a busy moment does not favour one of them."""
    best = [float("inf")] * len(works)
    for _ in range(rounds):
        for place, work in enumerate(works):
            start = time.perf_counter()
            work()
            best[place] = min(best[place], time.perf_counter() - start)
    return best


def peak_megabytes(work: Callable[[], Any]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=1_000_000, help="rows of the large table")
    large = parser.parse_args().large
    X_all, y_all = make_regression(large + ROWS, FEATURES, n_informative=FEATURES, noise=10, random_state=0)
    linear = LinearRegression().fit(X_all[large:], y_all[large:])
    boosting = HistGradientBoostingRegressor(random_state=0).fit(X_all[large:], y_all[large:])
    X, y, X_large, y_large = X_all[:ROWS], y_all[:ROWS], X_all[:large], y_all[:large]

    def report(work: str, measured: str, beside: str, ratio: str, target: str, met: bool) -> None:
        print(
            f"| {work} | {measured} | {beside} | {ratio} | {target} | {'yes' if met else 'no'} |", flush=True
        )

    print("| Work | Perturb | Beside | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    small, loop = fastest(7, lambda: ours(linear, X, y), lambda: plain_loop(linear, X))
    gain = loop / small
    report(
        "Linear model", f"{small:.3f} s", f"plain loop {loop:.3f} s", f"{gain:.1f}× faster", "5×", gain >= 5
    )

    taken, bare = fastest(3, lambda: ours(boosting, X, y), lambda: bare_predicts(boosting, X))
    cost = taken / bare
    report(
        "Gradient boosting", f"{taken:.2f} s", f"predict {bare:.2f} s", f"{cost:.2f}×", "1.1×", cost <= 1.1
    )
    wait = first_answer(boosting, X, y)
    report("Its first answer with an interval", f"{wait:.2f} s", "", "", "1 s", wait <= 1)

    (taken,) = fastest(2, lambda: ours(linear, X_large, y_large))
    growth = taken / small / (large / ROWS)
    beside = f"{ROWS:,} rows {small:.3f} s"
    report(
        f"Linear, {large:,} rows",
        f"{taken:.2f} s",
        beside,
        f"{growth:.2f}× per row",
        "about 1×",
        growth <= 1.3,
    )

    few = peak_megabytes(lambda: ours(linear, X_large, y_large, 2, SIGMAS[:2]))
    many = peak_megabytes(lambda: ours(linear, X_large, y_large, 20, np.linspace(0.01, 0.2, 10)))
    beside = f"2 × 2: {few:.0f} MB"
    ratio = many / few
    report(
        "Its memory, 20 repeats × 10 levels",
        f"{many:.0f} MB",
        beside,
        f"{ratio:.2f}×",
        "about 1×",
        ratio <= 1.2,
    )


if __name__ == "__main__":
    main()
