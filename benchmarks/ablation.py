"""Perturbation against refinement, at equal time: python -m benchmarks.ablation FOLDER.

Every variant gets the time of a default run. A cell is the share of the gap from plain tabu search to the
best score seen that the variant has closed by then, averaged over seeds.
"""

import argparse
import threading
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.learning import DEFAULT, print_header, print_row, read_tables, timed
from perturb_core import Coefficient, Schedule, data_perturbation, learn_network

SEEDS = range(3)
VARIANTS: dict[str, tuple[float, dict[str, Any]]] = {
    "Perturbation alone": (Schedule().sigma, {"refine": False}),
    "Refinement alone": (0.0, {"coefficient": Coefficient(sd=0)}),
    "Both (the default)": (Schedule().sigma, {}),
}


def score_within(seconds: float, table: pd.DataFrame, sigma: float, seed: int, **options: Any) -> float:
    """With as many iterations as fit, on a schedule of the default's shape."""
    trial, _ = timed(lambda: data_perturbation(table, DEFAULT, schedule=Schedule(sigma=sigma), **options), 1)
    iterations = max(2, round(20 * seconds / trial))
    schedule = Schedule(iterations, sigma, Schedule().decay ** (20 / iterations))
    stop = threading.Event()
    timer = threading.Timer(1.2 * seconds, stop.set)
    timer.start()
    run = data_perturbation(table, DEFAULT, schedule=schedule, seed=seed, stop=stop, **options)
    timer.cancel()
    return run.network.score


def compare(table: pd.DataFrame) -> tuple[float, np.ndarray]:
    plain = learn_network(table, DEFAULT).score
    seconds, _ = timed(lambda: data_perturbation(table, DEFAULT), 1)
    scores = [
        [score_within(seconds, table, sigma, seed, **options) for seed in SEEDS]
        for sigma, options in VARIANTS.values()
    ]
    gains = plain - np.array(scores)
    return gains.max(), gains.mean(axis=1) / max(gains.max(), 1e-9)


def main(folder: Path) -> None:
    tables = read_tables(folder)
    data_perturbation(next(iter(tables.values())).head(100))
    print_header("Table", "Gap (nats)", *VARIANTS)
    rows = []
    for name, table in tables.items():
        gap, shares = compare(table)
        print_row(name, f"{gap:,.0f}", *(f"{share:.0%}" for share in shares))
        rows.append(shares)
    print_row("Mean", "", *(f"**{share:.0%}**" for share in np.mean(rows, axis=0)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
