"""The searches, on one set of row weights and one α. A learner belongs to one thread."""

from collections.abc import Callable

import numpy as np

from perturb_core.network.constraints import parent_limit
from perturb_core.network.graphs import best_branching, cross, random_order, to_matrix, to_structure
from perturb_core.network.kernels import families, shelf
from perturb_core.network.kernels.counting import new_tally
from perturb_core.network.kernels.families import FORBIDDEN, FULL, REQUIRED, WORK, Rules, Scorer
from perturb_core.network.kernels.order import new_ordering, order_search
from perturb_core.network.kernels.tabu import new_walk, tabu_search
from perturb_core.network.limits import MAX_CELLS, MAX_PARENTS
from perturb_core.network.network import Network
from perturb_core.network.problem import Problem
from perturb_core.network.scores import graph_costs, parameter_cost, per_nat
from perturb_core.tables.wording import listed

CACHE_BYTES = 200_000_000
MAX_FAMILIES = 500_000
SHELF_FLOATS = 2**20
TABU_PATIENCE, TABU_TENURE = 20, 10
QUICK_EFFORT, REPLICATE_EFFORT, FULL_EFFORT = 0.5, 3.0, 20.0
# The order search's budget for each variable, at an effort of 1. Its first descent may take more.
IDLE_KICKS, KICKING_WORK, DESCENT_WORK = 3, 500, 15_000
FEWEST_BUDGETED = 15
_TIE = 1e-10
"""Scores that differ by less than this for each row are equal."""


class Learner:
    def __init__(self, problem: Problem, halt: np.ndarray | None = None, refining: bool = False) -> None:
        """Setting `halt[0]` from another thread ends a search, which then gives the best that it has."""
        self.problem = problem
        size = len(problem.names)
        # A climb meets few families, and a small cache is quicker to set up.
        wide = refining or problem.search.algorithm in ("order", "markov-blanket")
        capacity = min(MAX_FAMILIES if wide else 2_000 + 50 * size, CACHE_BYTES // (11 * size + 120))
        self._cache = families.new_cache(size, capacity, np.zeros(1, np.int64) if halt is None else halt)
        self._shelf = shelf.new_shelf(SHELF_FLOATS if wide else 0)
        self._graph_costs = graph_costs(problem.search.score, size)

    def weigh(self, weights: np.ndarray, coefficient: float) -> "Learner":
        """Take a weight for each row of the problem's states, and α. Call this first."""
        problem = self.problem
        tally = new_tally(problem.rows, problem.merge(weights))
        rules = Rules(
            arcs=problem.rules,
            max_parents=parent_limit(problem.search),
            parameter_cost=coefficient * parameter_cost(tally.total),
            graph_cost=coefficient * self._graph_costs,
            tolerance=_TIE * tally.total,
        )
        families.clear(self._cache)
        shelf.clear(self._shelf)
        self._scorer = Scorer(problem.rows, tally, self._shelf, rules, self._cache)
        self._tree: np.ndarray | None = None
        return self

    @property
    def work(self) -> int:
        """The effort so far, counted the same on every machine."""
        return int(self._cache.status[WORK])

    @property
    def halted(self) -> bool:
        return bool(self._cache.halt[0])

    @property
    def tolerance(self) -> float:
        return self._scorer.rules.tolerance * per_nat(self.problem.search.score)

    def learn(self, start: np.ndarray, rng: np.random.Generator, effort: float = FULL_EFFORT) -> np.ndarray:
        """Run the problem's algorithm from a structure. `effort` scales the order search's budget."""
        search = self.problem.search
        if search.algorithm == "spanning-tree":
            return self._span()
        structure = self._climb(start, 0 if search.algorithm == "hill-climbing" else TABU_PATIENCE)
        if search.algorithm in ("order", "markov-blanket"):
            structure = self.refine(structure, rng, effort)
        if search.algorithm == "markov-blanket":
            structure = to_structure(self.problem.blanket(to_matrix(structure)))
        return structure

    def refine(self, start: np.ndarray, rng: np.random.Generator, effort: float) -> np.ndarray:
        """The best structure of the algorithm's class that an order search finds from `start`."""
        if self.problem.search.algorithm == "spanning-tree":
            return self._span()
        size = max(len(start), FEWEST_BUDGETED)
        deadline = self.work + int(effort * KICKING_WORK * size)
        hard_deadline = deadline + DESCENT_WORK * size

        def search(found: np.ndarray) -> None:
            ordering = new_ordering(
                found, random_order(self._cache.parents[found], rng), int(rng.integers(2**62))
            )
            order_search(self._scorer, ordering, int(effort * IDLE_KICKS * size), deadline, hard_deadline)

        return self._resume(start, search, lambda: self.work < deadline)

    def cross(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """A structure that is at least as good as either."""
        if self.halted or np.array_equal(first, second):
            return first
        return cross(first, second, self._family_scores(first) - self._family_scores(second))

    def count_ahead(self, structure: np.ndarray) -> None:
        """Put a structure's families in the cache."""
        self._find(structure)

    def score(self, structure: np.ndarray) -> float:
        """Exact, in the score's own unit."""
        return float(self._family_scores(structure).sum()) * per_nat(self.problem.search.score)

    def network(self, structure: np.ndarray, stopped: bool = False) -> Network:
        problem, sizes = self.problem, np.append(self.problem.rows.states, 1)
        parameters = int(sizes[structure].prod(axis=1) @ (sizes[:-1] - 1))
        graph = self._graph_costs[(structure >= 0).sum(axis=1)].sum()
        complexity = parameters * parameter_cost(self._scorer.tally.total) + float(graph)
        return Network(
            nodes=problem.states.names,
            arcs=problem.arcs(structure),
            score=self.score(structure),
            complexity=complexity * per_nat(problem.search.score),
            notes=problem.states.notes + (() if stopped else self._explain(structure)),
            search=problem.search,
            states=problem.states,
            stopped=stopped,
        )

    def _explain(self, structure: np.ndarray) -> tuple[str, ...]:
        problem, notes = self.problem, []
        if not (structure >= 0).any():
            if parent_limit(problem.search) and (problem.rules != FORBIDDEN).any():
                notes.append(
                    "The network has no arcs: no relationship in this data pays for itself. "
                    "A lower coefficient is more sensitive."
                )
            else:
                notes.append("The network has no arcs, because the columns and the constraints allow none.")
        capped = self._cache.families["capped"][self._find(structure)]
        if problem.search.parent_limit != MAX_PARENTS:
            capped |= structure[:, -1] >= 0
        if capped.any() and not self.halted:
            notes.append(
                f"The bound on a probability table ({MAX_CELLS:,} cells, {MAX_PARENTS} parents) was "
                f"reached for {listed([problem.names[at] for at in np.flatnonzero(capped)])}. "
                "A higher coefficient gives smaller tables."
            )
        return tuple(notes)

    def _family_scores(self, structure: np.ndarray) -> np.ndarray:
        found, cache = self._find(structure), self._cache
        if self.halted:
            # Scores alone are quick, with no further parent to try, so they need not heed the halt.
            cache = families.new_cache(len(structure), len(structure), np.zeros(1, np.int64))
            rules = self._scorer.rules._replace(max_parents=0)
            families.find_all(self._scorer._replace(rules=rules, cache=cache), structure, found)
        return cache.families["score"][found]

    def _find(self, structure: np.ndarray) -> np.ndarray:
        """Each variable's family in the cache. After a halt, the result is meaningless."""
        found, scorer = np.empty(len(structure), np.int64), self._scorer
        families.find_all(scorer, structure, found)
        if self._cache.status[FULL]:
            families.clear(self._cache)
            families.find_all(scorer, structure, found)
        return found

    def _resume(
        self, structure: np.ndarray, search: Callable[[np.ndarray], None], worth_it: Callable[[], bool]
    ) -> np.ndarray:
        """Run a search, which updates the families that it is given, and go on if the cache fills."""
        while True:
            found = self._find(structure)
            if self.halted:
                return structure
            search(found)
            before, structure = structure, self._cache.parents[found]
            if not self._cache.status[FULL]:
                return structure
            families.clear(self._cache)
            if np.array_equal(before, structure) and not worth_it():
                return structure

    def _climb(self, start: np.ndarray, patience: int) -> np.ndarray:
        def search(found: np.ndarray) -> None:
            tabu_search(self._scorer, new_walk(found), patience, TABU_TENURE)

        return self._resume(start, search, lambda: False)

    def _span(self) -> np.ndarray:
        """The best tree is exact, so it is found once for each weighing."""
        if self._tree is not None:
            return self._tree
        start = self.problem.start
        found = self._find(start)
        if self.halted:
            return start
        required = self.problem.rules == REQUIRED
        # Rounding makes the two directions of an arc tie exactly. An arc must gain more than a tie.
        gains = np.round(self._cache.gains[found] / self._scorer.rules.tolerance) - 2
        gains = np.column_stack([np.where(required, 0, gains), np.where(required.any(axis=1), -np.inf, 0)])
        self._tree = to_structure(best_branching(gains)[:, None] == np.arange(len(start)))
        return self._tree
