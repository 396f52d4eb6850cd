"""The iterations of Data Perturbation, on two lanes.

Iterations take turns on the lanes, and each uses the results of fixed earlier ones. So two cores are
busy, yet the result never depends on which lane is ahead.
"""

from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perturb_core.network.graphs import to_matrix
from perturb_core.network.learner import QUICK_EFFORT, Learner
from perturb_core.network.network import Network
from perturb_core.network.problem import Problem
from perturb_core.network.watch import Watch
from perturb_core.sampling import Coefficient, Schedule, generator, weight_factor

LANES = 2


class Iteration(NamedTuple):
    sigma: float
    coefficient: float
    learned: Network
    refined: Network
    handed_on: np.ndarray
    """The structure that later iterations start from: the best known when refining, or else this one's."""


class Iterations:
    def __init__(
        self,
        problem: Problem,
        schedule: Schedule,
        coefficient: Coefficient,
        refine: bool,
        seed: int,
        watch: Watch,
    ) -> None:
        self._problem, self._refine, self._seed, self._watch = problem, refine, seed, watch
        self._default, self._sigmas = coefficient.default, schedule.sigmas
        self._alphas = coefficient.distribution.draw(generator(seed, 0), schedule.iterations)
        if schedule.final_sigma == 0:
            self._alphas[-1] = coefficient.default
        self._futures: list[Future[Iteration | None]] = []
        self._make_learners()

    @property
    def work(self) -> int:
        return sum(learner.work for learner in (*self._judges, *self._explorers))

    @property
    def tolerance(self) -> float:
        return self._judges[0].tolerance

    def learn_baseline(self) -> Future[Network]:
        def learn() -> Network:
            judge = self._judges[0]
            self._baseline = judge.learn(self._problem.start, generator(self._seed))
            return judge.network(self._baseline, judge.halted)

        return self._watch.submit(0, learn)

    def start(self) -> list[Future[Iteration | None]]:
        """After the baseline. An iteration that was stopped gives None."""
        problem = self._problem
        if problem.search.algorithm == "markov-blanket":
            # A spurious member would win the score for its own parents, so the members are fixed here.
            self._problem = replace(problem, rules=problem.blanket_rules(to_matrix(self._baseline)))
            self._make_learners()
        for step in range(len(self._sigmas)):
            self._futures.append(self._watch.submit(step % LANES, self._iterate, step))
        return self._futures

    def _make_learners(self) -> None:
        problem, halt = self._problem, self._watch.halt
        self._judges = [
            Learner(problem, halt, self._refine).weigh(problem.states.weights, self._default)
            for _ in range(LANES)
        ]
        self._explorers = [Learner(problem, halt) for _ in range(LANES)]

    def _handed_on(self, step: int) -> np.ndarray:
        iteration = self._futures[step].result() if step >= 0 else None
        return self._baseline if iteration is None else iteration.handed_on

    def _iterate(self, step: int) -> Iteration | None:
        problem, judge = self._problem, self._judges[step % LANES]
        if judge.halted:
            return None
        sigma, alpha, rng = (
            float(self._sigmas[step]),
            float(self._alphas[step]),
            generator(self._seed, 1, step),
        )
        weights = problem.states.weights
        factors = weight_factor(sigma).draw(rng, len(weights))
        explorer = self._explorers[step % LANES].weigh(weights * factors, alpha)
        if self._refine:
            best = judge.cross(self._handed_on(step - LANES), self._handed_on(step - LANES - 1))
            learned = explorer.learn(best, rng, QUICK_EFFORT)
            refined = judge.cross(judge.refine(learned, rng, QUICK_EFFORT / 2), best)
            # Some optima lie too far from the best so far. A descent from a random order can find them.
            if step % 3 < 2:
                refined = judge.cross(judge.refine(problem.start, rng, QUICK_EFFORT / 2), refined)
            refined = judge.refine(refined, rng, 1.5 * QUICK_EFFORT)
        else:
            # Most families will be those of two iterations ago: count them while the last one ends.
            explorer.count_ahead(self._handed_on(step - LANES))
            refined = learned = explorer.learn(self._handed_on(step - 1), rng, QUICK_EFFORT)
        if judge.halted:
            return None
        network = judge.network(learned)
        return Iteration(sigma, alpha, network, judge.network(refined) if self._refine else network, refined)
