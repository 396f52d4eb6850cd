"""Arc confidence: how often each arc comes back when the network is learned again on replicates."""

import threading
from collections import Counter
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.errors import check_whole
from perturb_core.network.binning import Binning
from perturb_core.network.em import fill_gaps, filling_notes
from perturb_core.network.equivalence import compelled_arcs
from perturb_core.network.graphs import to_matrix
from perturb_core.network.kernels.families import FORBIDDEN, REQUIRED
from perturb_core.network.learner import Learner
from perturb_core.network.problem import Problem, lay_out, prepare
from perturb_core.network.resampling import Resampling
from perturb_core.network.search import Arc, Search
from perturb_core.network.spread import Searches, relearn, spread
from perturb_core.progress import OnProgress, Progress
from perturb_core.sampling import Coefficient, generator

MAX_REPLICATES = 10_000
COLUMNS = ["parent", "child", "presence", "direction", "presence_low", "presence_high", "unoriented"]
_Z_95 = 1.959963984540054

Pattern = dict[Arc, bool]
"""A network's arcs, each with whether its equivalence class orients it."""


@dataclass(frozen=True, eq=False)
class ArcConfidence:
    table: pd.DataFrame
    """A row for each pair that some replicate joined, most often first, in its commoner direction.

    presence:   the share of replicates that join the pair, with a 95% interval (`presence_low`, `_high`).
    direction:  the share of those that point from parent to child. An unoriented arc counts half.
    unoriented: the share of those in which the data cannot orient it.
    """
    nodes: list[Any]
    patterns: list[Pattern] = field(repr=False)
    """What each replicate learned."""
    notes: tuple[str, ...]
    stopped: bool = False

    @property
    def replicates(self) -> int:
        return len(self.patterns)


def arc_confidence(
    data: Any,
    search: Search = Search(),
    *,
    replicates: int = 100,
    method: str | Resampling = "bootstrap",
    coefficient: float | Coefficient = 1.0,
    refine: bool = True,
    seed: int = 0,
    weights: Any = None,
    counts: bool = False,
    binning: Binning = Binning(),
    keep: Collection[Hashable] = (),
    threads: int | None = None,
    scheduler: Any = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> ArcConfidence:
    """Learn from scratch on each replicate, and count the arcs. The table's options are `learn_network`'s.

    method:      "bootstrap", "jackknife" or "perturbation", or a Resampling that also gives its size.
    coefficient: α. With a Coefficient, each replicate draws its own.
    refine:      follow each tabu search with a short order search on the same replicate.
    scheduler:   a Dask scheduler's address, client or cluster, to use in place of `threads`.
    """
    check_whole("The number of replicates", replicates, 1, MAX_REPLICATES)
    resampling = method if isinstance(method, Resampling) else Resampling(method)
    if not isinstance(coefficient, Coefficient):
        coefficient = Coefficient(coefficient, sd=0.0)
    alphas = coefficient.distribution.draw(generator(seed, 0), replicates)
    # Each replicate fills its own gaps, or else filled cells would pass for evidence.
    fill = isinstance(binning, Binning) and binning.missing == "em"
    binning = replace(binning, missing="state") if fill else binning
    problem = prepare(data, search, binning, keep, weights=weights, counts=counts, stop=stop)
    filling = filling_notes(problem.states) if fill else ()
    searches = _Replicates(problem, resampling, alphas, refine, bool(filling), seed)
    patterns = spread(
        searches, "Replicate", threads=threads, scheduler=scheduler, progress=progress, stop=stop
    )
    table = count_arcs(patterns)
    notes = problem.states.notes + filling
    if table.empty:
        notes += (
            "No replicate has an arc: within the constraints, no relationship pays for itself. "
            "A lower coefficient is more sensitive.",
        )
    result = ArcConfidence(table, problem.states.names, patterns, notes, len(patterns) < replicates)
    if progress and not result.stopped:
        progress(Progress(1.0, "Finished", result))
    return result


def count_arcs(patterns: list[Pattern]) -> pd.DataFrame:
    seen = Counter(item for pattern in patterns for item in pattern.items())
    rows = []
    for first, second in {tuple(sorted(arc, key=_by_name)) for arc, _ in seen}:
        forward, backward = seen[(first, second), True], seen[(second, first), True]
        unoriented = seen[(first, second), False] + seen[(second, first), False]
        joined = forward + backward + unoriented
        rows.append(
            (
                *((first, second) if forward >= backward else (second, first)),
                joined / len(patterns),
                (max(forward, backward) + unoriented / 2) / joined,
                *wilson_interval(joined, len(patterns)),
                unoriented / joined,
            )
        )
    rows.sort(key=lambda row: (-row[2], _by_name(row[0]), _by_name(row[1])))
    # As objects first, so that names such as 1 and 2.5 keep their types.
    return pd.DataFrame(rows, columns=COLUMNS, dtype=object).astype(dict.fromkeys(COLUMNS[2:], float))


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    def low(count: int) -> float:
        margin = _Z_95 * (count * (trials - count) / trials + _Z_95**2 / 4) ** 0.5
        return (count + _Z_95**2 / 2 - margin) / (trials + _Z_95**2) if count else 0.0

    return low(successes), 1 - low(trials - successes)


class _Replicates(Searches[Pattern]):
    def __init__(
        self,
        problem: Problem,
        resampling: Resampling,
        alphas: np.ndarray,
        refine: bool,
        fill: bool,
        seed: int,
    ) -> None:
        super().__init__(problem, len(alphas))
        self._resampling, self._alphas, self._seed = resampling, alphas, seed
        self._refine, self._fill = refine, fill

    def search(self, number: int, learner: Learner) -> Pattern:
        problem, rng = self.problem, generator(self._seed, 1, number)
        weights, scale = self._resampling.draw(problem.states.weights, problem.states.counts, rng)
        if self._fill:
            counts = problem.states.counts or self._resampling.method == "bootstrap"
            states = replace(problem.states, weights=weights, counts=counts)
            problem = lay_out(fill_gaps(states, problem.search, rng, self.halt), problem.search)
            learner, weights = Learner(problem, self.halt), problem.states.weights
        structure = relearn(learner.weigh(weights, scale * self._alphas[number]), rng, self._refine)
        return _pattern(problem, structure, self.wanted_arcs(problem, structure))


def _pattern(problem: Problem, structure: np.ndarray, wanted: np.ndarray) -> Pattern:
    names, rules, matrix = problem.names, problem.rules, to_matrix(structure)

    def arcs(chosen: np.ndarray) -> list[Arc]:
        return [(names[parent], names[child]) for child, parent in np.argwhere(chosen).tolist()]

    fixed = matrix & ((rules == REQUIRED) | (rules.T == FORBIDDEN))
    oriented = compelled_arcs(arcs(matrix), set(arcs(fixed)))
    return {arc: arc in oriented for arc in arcs(wanted)}


def _by_name(name: Hashable) -> tuple[str, str]:
    return str(name), repr(name)
