"""Arc confidence beside pyAgrum: python -m benchmarks.confidence TABLE.csv.gz [--truth NETWORK.bif].

Both sides learn a network by hill climbing under BIC on each bootstrap replicate, and count the arcs of
its equivalence class. With --truth, default runs on rows sampled from that network are checked against it.
"""

import argparse
import os
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
import pyagrum as gum

from benchmarks.sample_tables import sample_bif
from perturb_core import Search, arc_confidence

CORES = os.cpu_count() or 1
TARGET = 20
FIRM = 0.9
Pairs = set[frozenset[str]]


def pyagrum_replicates(table: pd.DataFrame, seeds: list[int], threads: int) -> Counter[frozenset[str]]:
    """The table is read once and resampled through its row weights, which is pyAgrum's quickest way."""
    learner = gum.BNLearner(table)
    learner.useScoreBIC()
    learner.useNoPrior()
    learner.useGreedyHillClimbing()
    learner.setNumberOfThreads(threads)
    names, seen = learner.names(), Counter[frozenset[str]]()
    for seed in seeds:
        drawn = np.random.default_rng(seed).integers(len(table), size=len(table))
        for row, count in enumerate(np.bincount(drawn, minlength=len(table)).tolist()):
            learner.setRecordWeight(row, count)
        shell = gum.BayesNet()
        for name in names:
            shell.add(name, 2)
        shell.addArcs(list(learner.learnDAG().arcs()))
        essential = gum.EssentialGraph(shell)
        seen.update(
            frozenset((names[one], names[other])) for one, other in essential.arcs() | essential.edges()
        )
    return seen


def firm_pairs(table: pd.DataFrame) -> Pairs:
    firm = table[table.presence > FIRM]
    return set(map(frozenset, zip(firm.parent, firm.child, strict=True)))


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def compare_speed(table: pd.DataFrame, replicates: int) -> None:
    def ours(algorithm: str) -> tuple[float, Pairs]:
        search = Search(algorithm, "bic")
        runs = [timed(lambda: arc_confidence(table, search, replicates=replicates)) for _ in range(3)]
        return median(seconds for seconds, _ in runs), firm_pairs(runs[0][1].table)

    seeds = list(range(replicates))
    peers = {"threads": timed(lambda: pyagrum_replicates(table, seeds, CORES))}
    with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:

        def in_processes(seeds: list[int]) -> Counter[frozenset[str]]:
            parts = [pool.submit(pyagrum_replicates, table, seeds[at::CORES], 1) for at in range(CORES)]
            return sum((part.result() for part in parts), Counter())

        in_processes(seeds[:CORES])  # starts the processes
        peers["processes"] = timed(lambda: in_processes(seeds))
    best = min(seconds for seconds, _ in peers.values())

    print(
        f"| {replicates} bootstrap replicates on {CORES} cores | Time | Ratio | Target | Pairs over {FIRM} |"
    )
    print("|---|--:|--:|--:|--:|")
    for way, (seconds, seen) in peers.items():
        firm = sum(count > FIRM * replicates for count in seen.values())
        print(f"| pyAgrum, hill climbing on {way} | {seconds:.2f} s | | | {firm} |")
    for name, algorithm, target in (("hill climbing", "hill-climbing", TARGET), ("refined tabu", "tabu", "")):
        seconds, pairs = ours(algorithm)
        print(f"| Perturb, {name} | {seconds:.2f} s | {best / seconds:.1f}× | {target} | {len(pairs)} |")


def compare_truth(path: Path, rows: int, samples: int) -> None:
    network = gum.loadBN(str(path))
    true = {frozenset(network.variable(node).name() for node in arc) for arc in network.arcs()}
    print(f"\n| {rows:,} rows of {path.stem} | True pairs over {FIRM}, of {len(true)} | False pairs ", end="")
    print("| Highest presence with shuffled columns |\n|---|--:|--:|--:|")
    for seed in range(samples):
        table, rng = sample_bif(path, rows, seed), np.random.default_rng(seed)
        found = firm_pairs(arc_confidence(table).table)
        shuffled = pd.DataFrame({name: rng.permutation(table[name]) for name in table})
        highest = max(arc_confidence(shuffled).table.presence, default=0)
        print(f"| Sample {seed + 1} | {len(found & true)} | {len(found - true)} | {highest:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, nargs="?", help="a CSV file of labels, such as alarm")
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--truth", type=Path, help="a BIF file, such as sachs")
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--samples", type=int, default=5)
    options = parser.parse_args()
    if options.table:
        compare_speed(pd.read_csv(options.table, dtype="category", keep_default_na=False), options.replicates)
    if options.truth:
        compare_truth(options.truth, options.rows, options.samples)


if __name__ == "__main__":
    main()
