"""Speed and score beside the peers: python -m benchmarks.learning FOLDER.

FOLDER holds tables as *.csv.gz, and may hold a scores.csv with best_peer and best_known for each.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import pandas as pd

from benchmarks.network_peers import bic, pyagrum_loop, pybnesian_climb
from perturb_core import Schedule, Search, data_perturbation, learn_network

CLIMB, DEFAULT = Search("hill-climbing", "bic"), Search(score="bic")


def timed(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """The median wall time, and the result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return median(seconds), result


def read_tables(folder: Path) -> dict[str, pd.DataFrame]:
    return {
        path.name.split(".")[0]: pd.read_csv(path, dtype="category", keep_default_na=False)
        for path in sorted(folder.glob("*.csv.gz"))
    }


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row("---", *["---:"] * (len(titles) - 1))


def compare_speed(name: str, table: pd.DataFrame) -> tuple[list[float], float]:
    """Our three ratios, and the better of the two peers' scores."""
    peer_climb, climbed = timed(lambda: pybnesian_climb(table), 3)
    peer_loop, looped = timed(lambda: pyagrum_loop(table), 1)
    ours = [
        timed(lambda: learn_network(table, CLIMB), 3)[0],
        timed(lambda: data_perturbation(table, CLIMB, refine=False), 3)[0],
        timed(lambda: data_perturbation(table, DEFAULT), 3)[0],
    ]
    ratios = [peer / own for peer, own in zip((peer_climb, peer_loop, peer_loop), ours, strict=True)]
    cells = [f"{own:.3f} s ({ratio:.1f}×)" for own, ratio in zip(ours, ratios, strict=True)]
    print_row(name, f"{peer_climb:.3f} s", cells[0], f"{peer_loop:.2f} s", *cells[1:])
    return ratios, min(bic(table, climbed), bic(table, looped))


def compare_score(name: str, table: pd.DataFrame, peer: float, known: float | None) -> float:
    """The share of the gap that a default run closes. With no best known score, 200 iterations stand in."""
    default = bic(table, data_perturbation(table, DEFAULT).network.arcs)
    long = bic(table, data_perturbation(table, DEFAULT, schedule=Schedule(200)).network.arcs)
    known = min(long, default) if known is None else known
    closed = min(1.0, (peer - round(default)) / (peer - known)) if peer > known + 1 else 1.0
    scores = [f"{score:,.0f}" for score in (peer, known, default)]
    print_row(name, *scores, f"{closed:.1%}", f"{long:,.0f} ({long / known - 1:+.3%})")
    return closed


def main(folder: Path) -> None:
    tables = read_tables(folder)
    data_perturbation(next(iter(tables.values())).head(100))
    print_header("Table", "PyBNesian climb", "Our climb", "pyAgrum loop", "Our loop", "Default run")
    ratios, peers = zip(*(compare_speed(name, table) for name, table in tables.items()), strict=True)
    climb, loop, default = (f"**{geometric_mean(column):.1f}×**" for column in zip(*ratios, strict=True))
    print_row("Geometric mean", "", f"{climb}, target 10", "", f"{loop}, target 20", f"{default}, target 4")

    scores = dict(zip(tables, ((peer, None) for peer in peers), strict=True))
    if (path := folder / "scores.csv").exists():
        scores |= {row.table: (row.best_peer, row.best_known) for row in pd.read_csv(path).itertuples()}
    print_header("Table", "Best peer", "Best known", "Default run", "Gap closed", "200 iterations")
    closed = [compare_score(name, table, *scores[name]) for name, table in tables.items()]
    print_row("Mean", "", "", "", f"**{sum(closed) / len(closed):.1%}**, target 95%", "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
