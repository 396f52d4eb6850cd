"""Slow, obvious twins of the scores and the search, and random tables to try them on."""

import math
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter
from itertools import combinations

import numpy as np
import pandas as pd


def sample(rows, sizes, seed, most_parents=2):
    """Rows of labels from a random network whose variables have these numbers of states."""
    rng = np.random.default_rng(seed)
    columns = []
    for child, size in enumerate(sizes):
        parents = rng.choice(child, min(child, rng.integers(1, most_parents + 1)), replace=False)
        table = rng.dirichlet(np.full(size, 0.6), [sizes[parent] for parent in parents]).cumsum(axis=-1)
        bounds = table[..., :-1][tuple(columns[parent] for parent in parents)]
        columns.append((rng.random((rows, 1)) > bounds).sum(axis=1))
    return pd.DataFrame({f"v{at}": [f"s{code}" for code in codes] for at, codes in enumerate(columns)})


def family_score(frame, child, parents, score="mdl", alpha=1.0, weights=None):
    weights = np.ones(len(frame)) if weights is None else weights
    cells, configurations = Counter(), Counter()
    for row, weight in zip(frame[[child, *parents]].to_numpy().tolist(), weights, strict=True):
        cells[tuple(row)] += weight
        configurations[tuple(row[1:])] += weight
    fit = sum(count * math.log(count / configurations[cell[1:]]) for cell, count in cells.items() if count)
    parameters = (frame[child].nunique() - 1) * math.prod(frame[parent].nunique() for parent in parents)
    penalty = parameters * math.log(sum(weights)) / 2
    if score == "bic":
        return alpha * penalty - fit
    graph = math.log(frame.shape[1]) + math.log(math.comb(frame.shape[1], len(parents)))
    return (alpha * (penalty + graph) - fit) / math.log(2)


def network_score(frame, arcs, **options):
    return sum(family_score(frame, child, parents_of(arcs, child), **options) for child in frame.columns)


def parents_of(arcs, node):
    return [parent for parent, child in arcs if child == node]


def is_acyclic(arcs):
    try:
        TopologicalSorter({child: parents_of(arcs, child) for _, child in arcs}).prepare()
    except ValueError:
        return False
    return True


def exhaustive_score(frame, most_parents=99, required=(), forbidden=(), **options):
    """The lowest of any network: some variable comes last, and takes its best parents among the rest."""

    @cache
    def family(child, parents):
        arcs = {(parent, child) for parent in parents}
        if arcs & set(forbidden) or not set(parents) >= set(parents_of(required, child)):
            return math.inf
        return family_score(frame, child, parents, **options)

    @cache
    def best(names):
        scores = []
        for last in names:
            rest = tuple(name for name in names if name != last)
            sizes = range(min(len(rest), most_parents) + 1)
            scores.append(
                best(rest) + min(family(last, set_) for k in sizes for set_ in combinations(rest, k))
            )
        return min(scores, default=0.0)

    return best(tuple(frame.columns))


def neighbours(nodes, arcs):
    """Every network that is one addition, deletion or reversal away."""
    arcs = set(arcs)
    for parent in nodes:
        for child in nodes:
            if (parent, child) in arcs:
                changed = [arcs - {(parent, child)}, arcs - {(parent, child)} | {(child, parent)}]
            else:
                changed = [arcs | {(parent, child)}]
            yield from filter(is_acyclic, changed)
