"""Coefficient analysis: what the network gains and loses as α changes, and which α to use."""

import math
import threading
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from perturb_core.errors import InputError, check_number
from perturb_core.network.binning import Binning
from perturb_core.network.graphs import to_structure
from perturb_core.network.learner import Learner
from perturb_core.network.probabilities import Probabilities
from perturb_core.network.problem import Problem, prepare
from perturb_core.network.resampling import split_into_folds
from perturb_core.network.scores import per_nat
from perturb_core.network.search import SCORE_UNITS, Arc, Search
from perturb_core.network.spread import Searches, relearn, spread
from perturb_core.network.states import States
from perturb_core.progress import OnProgress, Progress
from perturb_core.sampling import MAX_COEFFICIENT, generator

DEFAULT_COEFFICIENTS = (0.2, 0.3, 0.4, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0)
MAX_COEFFICIENTS = 100
FOLDS = 5
NEGLIGIBLE_GAIN = 0.01
"""As a share of what the best network gains over having no arcs."""


@dataclass(frozen=True, eq=False)
class CoefficientAnalysis:
    table: pd.DataFrame
    """A row for each α, rising.

    arcs, complexity: of the network learned on all rows. α multiplies the complexity.
    fit, held_out:    the log-likelihood of a row, on the rows learned from and by cross-validation.
    held_out_error:   the standard error of the gap between `held_out` and the best `held_out`.
    """
    appearances: pd.DataFrame
    """parent, child, and the `coefficient` at which the pair is first joined as α falls."""
    suggested: float
    """The α nearest to 1 whose held-out log-likelihood is not clearly worse than the best."""
    unit: str
    arcs: dict[float, list[Arc]] = field(repr=False)
    notes: tuple[str, ...]
    stopped: bool = False


def coefficient_analysis(
    data: Any,
    search: Search = Search(),
    *,
    coefficients: Iterable[float] = DEFAULT_COEFFICIENTS,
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
) -> CoefficientAnalysis:
    """Learn from scratch at each α. The other options are those of `arc_confidence`."""
    alphas = _falling(coefficients)
    rng = generator(seed, 0)
    problem = prepare(data, search, binning, keep, weights=weights, counts=counts, stop=stop)
    states = problem.states
    folds = split_into_folds(states.weights, states.counts, FOLDS, rng)
    if len(folds) < 2:
        raise InputError("There are too few rows to hold some out. Give more rows.")
    searches = _Fits(problem, alphas, folds, refine, seed)
    found = spread(
        searches, "Coefficient", threads=threads, scheduler=scheduler, progress=progress, stop=stop
    )
    fits = {alpha: _best_at(alpha, found) for alpha in sorted(alphas[: len(found)])}
    arcs = {alpha: whole.arcs for alpha, (whole, *_) in fits.items()}
    table = _tabulate(fits, folds, states)
    suggested = _suggest(table, problem)
    notes = states.notes
    if len(fits) > 1 and suggested != 1 and suggested in (min(fits), max(fits)):
        notes += ("The suggestion lies at an end of the range, so a value beyond it may do better still.",)
    result = CoefficientAnalysis(
        table=table,
        appearances=_appearances(arcs),
        suggested=suggested,
        unit=SCORE_UNITS[search.score],
        arcs=arcs,
        notes=notes,
        stopped=len(fits) < len(alphas),
    )
    if progress and not result.stopped:
        progress(Progress(1.0, "Finished", result))
    return result


class _Fit(NamedTuple):
    """A network learned on all rows but one fold. Scores are in the score's own unit."""

    arcs: list[Arc]
    complexity: float
    log_likelihood: float
    held_out: np.ndarray
    """The log-likelihood of each row in the fold."""


class _Fits(Searches[list[_Fit]]):
    """For one α: a fit on all rows, then one for each fold."""

    def __init__(
        self, problem: Problem, alphas: list[float], folds: list[np.ndarray], refine: bool, seed: int
    ) -> None:
        super().__init__(problem, len(alphas))
        self._alphas, self._folds, self._refine, self._seed = alphas, folds, refine, seed

    def search(self, number: int, learner: Learner) -> list[_Fit]:
        problem, alpha, fits = self.problem, self._alphas[number], []
        states = problem.states
        for part, fold in enumerate([np.zeros_like(states.weights), *self._folds]):
            training = (states.weights - fold).clip(0)
            # As in the jackknife, α shrinks with the rows, so that an arc needs the same strength.
            share, rng = training.sum() / states.weights.sum(), generator(self._seed, 1, number, part)
            structure = relearn(learner.weigh(training, share * alpha), rng, self._refine)
            if learner.halted:
                break
            network, held_out = learner.network(structure), np.zeros(0)
            if fold.any():
                nats = Probabilities(states, network.arcs, training).log_likelihood(states.codes[:, fold > 0])
                # Rounded, so that the order in which the columns were summed leaves no trace.
                held_out = (nats * per_nat(problem.search.score)).round(8)
            arcs = problem.arcs(to_structure(self.wanted_arcs(problem, structure)))
            complexity = float(share * network.complexity)
            fits.append(_Fit(arcs, complexity, alpha * complexity - network.score, held_out))
        return fits


def _best_at(alpha: float, found: list[list[_Fit]]) -> list[_Fit]:
    """For each fold, the best network that any α led to. This takes the search's luck out of the curves."""
    return [
        min(rivals, key=lambda fit: alpha * fit.complexity - fit.log_likelihood)
        for rivals in zip(*found, strict=True)
    ]


def _falling(coefficients: Iterable[float]) -> list[float]:
    """High values first: they are quick, so a stopped analysis has more to show."""
    alphas = list(coefficients) if isinstance(coefficients, Iterable) else []
    if not 1 <= len(alphas) <= MAX_COEFFICIENTS:
        raise InputError(
            f"`coefficients` must be a list of 1 to {MAX_COEFFICIENTS} numbers, such as [0.5, 1, 2]."
        )
    for alpha in alphas:
        check_number("Each coefficient", alpha, 0, MAX_COEFFICIENT)
    return sorted(set(map(float, alphas)), reverse=True)


def _tabulate(fits: dict[float, list[_Fit]], folds: list[np.ndarray], states: States) -> pd.DataFrame:
    weights = np.concatenate([fold[fold > 0] for fold in folds])
    total = weights.sum()

    def held_out(alpha: float) -> np.ndarray:
        return np.concatenate([fit.held_out for fit in fits[alpha]])

    best = held_out(max(fits, key=lambda alpha: held_out(alpha) @ weights))

    def error(gaps: np.ndarray) -> float:
        squares = (gaps - gaps @ weights / total) ** 2
        return math.sqrt(squares @ (weights if states.counts else weights**2)) / total

    return pd.DataFrame(
        {
            "coefficient": alpha,
            "arcs": len(whole.arcs),
            "complexity": whole.complexity,
            "fit": whole.log_likelihood / total,
            "held_out": held_out(alpha) @ weights / total,
            "held_out_error": error(held_out(alpha) - best),
        }
        for alpha, (whole, *_) in fits.items()
    )


def _suggest(table: pd.DataFrame, problem: Problem) -> float:
    masses = np.concatenate([variable.mass for variable in problem.states.variables])
    shares = masses[masses > 0] / problem.states.weights.sum()
    best, without_arcs = table.held_out.max(), shares @ np.log(shares) * per_nat(problem.search.score)
    slack = np.maximum(2 * table.held_out_error, NEGLIGIBLE_GAIN * (best - without_arcs))
    close = table.coefficient[table.held_out >= best - slack]
    return min(close, key=lambda alpha: (abs(math.log(alpha)) if alpha else math.inf, -alpha))


def _appearances(arcs: dict[float, list[Arc]]) -> pd.DataFrame:
    first: dict[frozenset[Hashable], tuple[Any, Any, float]] = {}
    for alpha in reversed(arcs):
        for arc in arcs[alpha]:
            first.setdefault(frozenset(arc), (*arc, alpha))
    columns = ["parent", "child", "coefficient"]
    return pd.DataFrame(list(first.values()), columns=columns, dtype=object).astype({"coefficient": float})
