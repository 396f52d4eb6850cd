"""Write tables that the search was not tuned on: python -m benchmarks.sample_tables FOLDER [--seed N]."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pyagrum as gum

# name: rows, variables, fewest and most states
SHAPES = {
    "binary-40": (20_000, 40, 2, 2),
    "binary-120": (5_000, 120, 2, 2),
    "few-states-30": (50_000, 30, 2, 4),
    "few-states-60": (3_000, 60, 2, 5),
    "many-states-25": (20_000, 25, 5, 12),
    "many-states-50": (10_000, 50, 3, 20),
}


def _draw(rng: np.random.Generator, table: np.ndarray, parents: list[np.ndarray], rows: int) -> np.ndarray:
    """`table` has an axis for each parent, and the child's states last."""
    return (
        (rng.random((rows, 1)) > table.cumsum(axis=-1)[..., :-1][tuple(parents)]).sum(axis=1).astype(np.int8)
    )


def _frame(columns: dict[str, np.ndarray], rng: np.random.Generator) -> pd.DataFrame:
    labels = [f"s{state}" for state in range(128)]
    return pd.DataFrame(
        {
            str(name): pd.Categorical.from_codes(columns[name], labels).remove_unused_categories()
            for name in rng.permutation(list(columns))
        }
    )


def sample_random(rows: int, variables: int, fewest: int, most: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    sizes = rng.integers(fewest, most + 1, variables)
    columns: list[np.ndarray] = []
    for child in range(variables):
        parents = rng.choice(child, min(child, rng.integers(1, 4 if most < 6 else 3)), replace=False)
        table = rng.dirichlet(np.full(sizes[child], 0.5), tuple(sizes[parents]))
        columns.append(_draw(rng, table, [columns[parent] for parent in parents], rows))
    return _frame({f"v{at}": column for at, column in enumerate(columns)}, rng)


def sample_bif(path: Path, rows: int, seed: int) -> pd.DataFrame:
    rng, network = np.random.default_rng(seed), gum.loadBN(str(path))
    columns: dict[str, np.ndarray] = {}
    for node in network.topologicalOrder():
        table = network.cpt(node)
        child, *parents = table.names
        columns[child] = _draw(rng, table.toarray(), [columns[name] for name in reversed(parents)], rows)
    return _frame(columns, rng)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for at, (name, shape) in enumerate(SHAPES.items()):
        table = sample_random(*shape, seed=arguments.seed * len(SHAPES) + at)
        table.to_csv(arguments.folder / f"{name}.csv.gz", index=False)
