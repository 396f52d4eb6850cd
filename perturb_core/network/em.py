"""Stochastic structural EM: learn a network, redraw the missing cells from it, and repeat."""

import itertools
import math
import threading
from dataclasses import replace

import numpy as np

from perturb_core.errors import Cancelled
from perturb_core.network.learner import REPLICATE_EFFORT, Learner
from perturb_core.network.probabilities import Probabilities
from perturb_core.network.problem import lay_out
from perturb_core.network.search import Search
from perturb_core.network.states import BINNED, PREPARED, States
from perturb_core.network.watch import Watch
from perturb_core.progress import OnProgress, Progress
from perturb_core.sampling import generator
from perturb_core.tables.wording import counted

MIN_ROUNDS, MAX_ROUNDS = 3, 30
SWEEPS = 2
LOWEST_COEFFICIENT = 0.25
MAX_EXTRA_CELLS = 5_000_000
"""Added by splitting counted rows."""
_BATCH_CELLS = 2**20

Gaps = dict[int, np.ndarray]
"""From a variable's place to the rows in which it is missing."""


def complete(
    states: States, search: Search, progress: OnProgress | None, stop: threading.Event | None
) -> States:
    """The seed is fixed, so that scores from any two searches on one table can be compared."""
    polls = itertools.count(1)
    with Watch(progress, stop) as watch:
        work = watch.submit(0, fill_gaps, states, search, generator(0), watch.halt)
        filled = watch.result(
            work,
            lambda: Progress(PREPARED - (PREPARED - BINNED) * 0.98 ** next(polls), "Filling missing cells"),
        )
        if watch.stopped:
            raise Cancelled
    return filled


def filling_notes(states: States) -> tuple[str, ...]:
    gaps = _find_gaps(states)
    cells = sum(map(len, gaps.values()))
    note = f"Filled {counted(cells, 'missing cell')} in {counted(len(gaps), 'column')} by structural EM."
    return (note,) if gaps else ()


def fill_gaps(states: States, search: Search, rng: np.random.Generator, halt: np.ndarray) -> States:
    """States without "(missing)". Setting `halt[0]` ends the rounds early."""
    if not (notes := filling_notes(states)):
        return states
    if states.counts:
        states = _split_counted_rows(states)
    gaps = _find_gaps(states)
    share = max(states.weights[rows].sum() for rows in gaps.values()) / states.weights.sum()
    variables = [
        replace(variable, mass=variable.mass[:-1], has_missing=False) if at in gaps else variable
        for at, variable in enumerate(states.variables)
    ]
    states = replace(states, variables=variables, codes=states.codes.copy(), notes=states.notes + notes)
    for at, rows in gaps.items():
        mass = variables[at].mass
        states.codes[at, rows] = rng.choice(len(mass), len(rows), p=mass / mass.sum())

    # A narrower class, such as a tree, would wipe from the filled cells what it cannot express.
    filler = Search("order", score=search.score, required=search.required)
    structure = None
    for step in range(_rounds(share)):
        if halt[0]:
            break
        problem = lay_out(states, filler)
        # The first filling is blind, and weakens every dependence. Later, a low α would fit the noise.
        alpha = 1.0 if step else max(LOWEST_COEFFICIENT, (1 - share) ** 2)
        learner = Learner(problem, halt).weigh(states.weights, alpha)
        structure = learner.learn(problem.start if structure is None else structure, rng, REPLICATE_EFFORT)
        tables = Probabilities(replace(states, codes=states.codes.copy()), problem.arcs(structure))
        for at, rows in [*gaps.items()] * SWEEPS:
            if not halt[0]:
                _redraw(states.codes, at, rows, tables, rng)
    for at in gaps:
        mass = np.bincount(states.codes[at], states.weights, variables[at].size)
        variables[at] = replace(variables[at], mass=mass)
    return states


def _find_gaps(states: States) -> Gaps:
    """In the order of the names, so that the draws do not depend on the order of the columns."""
    variables = sorted(enumerate(states.variables), key=lambda item: repr(item[1].name))
    return {
        at: np.flatnonzero(states.codes[at] == variable.size - 1)
        for at, variable in variables
        if variable.has_missing and variable.size > 1
    }


def _split_counted_rows(states: States) -> States:
    """One draw cannot stand for many rows, so a counted row with a gap becomes several."""
    incomplete = np.unique(np.concatenate(list(_find_gaps(states).values())))
    wanted = states.weights[incomplete]
    room = min(1.0, MAX_EXTRA_CELLS / len(states.variables) / max(1.0, (wanted - 1).clip(0).sum()))
    copies = (states.weights > 0).astype(np.intp)
    copies[incomplete] += (room * (wanted.round() - 1).clip(0)).astype(np.intp)
    source = np.repeat(np.arange(len(copies)), copies)
    return replace(
        states,
        codes=states.codes.take(source, axis=1),
        weights=states.weights[source] / copies[source],
        rows=states.rows[source],
    )


def _rounds(missing_share: float) -> int:
    """EM's error shrinks in each round to about the share of rows that lack one of a pair of columns."""
    rate = np.clip(1 - (1 - missing_share) ** 2, 1e-3, 0.99)
    return min(MAX_ROUNDS, MIN_ROUNDS + int(math.log(0.01) / math.log(rate)))


def _redraw(
    codes: np.ndarray, at: int, rows: np.ndarray, tables: Probabilities, rng: np.random.Generator
) -> None:
    """A Gibbs step: draw a variable in these rows, given the rest of each row."""
    size = tables.sizes[at]
    batch = _BATCH_CELLS // size
    for start in range(0, len(rows), batch):
        chosen = rows[start : start + batch]
        logs = np.zeros((size, len(chosen)))
        for family in tables.families_with(at):
            table = np.moveaxis(np.log(tables.table(family[-1])), family.index(at), 0).reshape(size, -1)
            others = [member for member in family if member != at]
            cells = tables.cells(others, codes[:, chosen])
            logs += table.take(cells, axis=1)
        cumulative = np.exp(logs - logs.max(axis=0)).cumsum(axis=0)
        codes[at, chosen] = (cumulative[:-1] < rng.random(len(chosen)) * cumulative[-1]).sum(axis=0)
