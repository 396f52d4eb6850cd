"""The peers' searches under BIC, from a DataFrame of categories to the arcs."""

import os

import numpy as np
import pandas as pd
import pyagrum as gum
import pybnesian

from perturb_core.sampling import Schedule, weight_factor


def pybnesian_climb(table: pd.DataFrame) -> list[tuple[str, str]]:
    return pybnesian.hc(table, bn_type=pybnesian.DiscreteBNType(), score="bic", operators=["arcs"]).arcs()


def _learner(table: pd.DataFrame) -> gum.BNLearner:
    learner = gum.BNLearner(table)
    learner.useScoreBIC()
    learner.useNoPrior()
    learner.useGreedyHillClimbing()
    learner.setNumberOfThreads(os.cpu_count())
    # With no limit, a search on fractional weights can run for minutes and take gigabytes.
    learner.setMaxIndegree(10)
    return learner


def pyagrum_loop(table: pd.DataFrame) -> list[tuple[str, str]]:
    """Data Perturbation around hill climbing, each iteration starting from the one before."""
    learner, rng = _learner(table), np.random.default_rng(0)
    graphs = [learner.learnDAG()]
    for sigma in Schedule().sigmas:
        for row, factor in enumerate(weight_factor(sigma).draw(rng, len(table)).tolist()):
            learner.setRecordWeight(row, factor)
        learner.setInitialDAG(graphs[-1])
        graphs.append(learner.learnDAG())
    names = learner.names()

    def score(graph: gum.DAG) -> float:
        """On the original weights, which the last iteration has put back."""
        return sum(
            learner.score(names[v], [names[parent] for parent in graph.parents(v)]) for v in graph.nodes()
        )

    return [(names[parent], names[child]) for parent, child in max(graphs, key=score).arcs()]


def bic(table: pd.DataFrame, arcs: list[tuple[str, str]]) -> float:
    """PyBNesian's BIC, negated: one judge for everybody's arcs."""
    return -pybnesian.BIC(table).score(pybnesian.DiscreteBN(list(table.columns), list(arcs)))
