"""Default runs on long and wide tables: python -m benchmarks.scaling ALARM.bif PIGS.bif."""

import argparse
import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.learning import DEFAULT, print_header, print_row, timed
from benchmarks.network_peers import pybnesian_climb
from benchmarks.sample_tables import sample_bif
from perturb_core import data_perturbation


def _run(network: Path, rows: int) -> tuple[float, float]:
    """Seconds, and the process's peak memory in GB."""
    table = sample_bif(network, rows, seed=0)
    data_perturbation(table.iloc[:100, :5])
    seconds, _ = timed(lambda: data_perturbation(table, DEFAULT), 1)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def measure(network: Path, rows: int) -> tuple[float, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_run, network, rows).result()


def main(long: Path, wide: Path) -> None:
    print_header("Default run", "Time", "Peak memory", "Ratio", "Target")
    short, memory = measure(long, 100_000)
    print_row(f"{long.stem}, 100,000 rows", f"{short:.2f} s", f"{memory:.2f} GB", "", "")
    seconds, memory = measure(long, 1_000_000)
    ratio = f"{seconds / short:.1f}× the above"
    print_row(f"{long.stem}, 1,000,000 rows", f"{seconds:.2f} s", f"{memory:.2f} GB", ratio, "≤ 12×, 2 GB")
    seconds, memory = measure(wide, 5_000)
    table = sample_bif(wide, 5_000, seed=0)
    peer, _ = timed(lambda: pybnesian_climb(table), 1)
    ratio = f"{seconds / peer:.2f}× one PyBNesian climb ({peer:.1f} s)"
    print_row(f"{wide.stem}, 5,000 rows", f"{seconds:.2f} s", f"{memory:.2f} GB", ratio, "≤ 2×, 2 GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("long", type=Path)
    parser.add_argument("wide", type=Path)
    main(**vars(parser.parse_args()))
