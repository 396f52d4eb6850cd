"""One variable's exact probabilities given the others, for many rows at once."""

import math
from collections.abc import Iterable, Iterator, Sequence
from graphlib import TopologicalSorter

import numpy as np

from perturb_core.errors import InputError
from perturb_core.network.limits import MAX_CELLS
from perturb_core.network.probabilities import Probabilities
from perturb_core.tables.wording import quoted

MAX_ROW_CELLS = 50 * MAX_CELLS
_BATCH_CELLS = 250_000

Factor = tuple[list[int], np.ndarray]
"""Unknown variables, rising, and log-probabilities with an axis for each of them and a last for the rows."""


def posterior(model: Probabilities, target: int, codes: np.ndarray) -> np.ndarray:
    """Rows × the target's states. `codes` is variables × rows, with -1 for what is unknown.

    Where the target's Markov blanket is known, nothing else is read.
    """
    families = model.families_with(target)
    gaps = (codes[model.blanket(target)] < 0).any(axis=0)
    if not gaps.any():
        return _solve(model, target, families, {target}, codes)
    result = np.empty((codes.shape[1], model.sizes[target]))
    result[~gaps] = _solve(model, target, families, {target}, codes[:, ~gaps])
    places = np.flatnonzero(gaps)
    for rows, relevant, unknown in _alike(model, target, codes[:, places] < 0):
        result[places[rows]] = _solve(model, target, relevant, unknown, codes[:, places[rows]])
    return result


def elimination(
    scopes: Iterable[Iterable[int]], sizes: Sequence[int], kept: int | None = None
) -> Iterator[tuple[int, int]]:
    """Variables in an order to sum them out, the cheapest first, each with the cells that its step takes."""
    around: dict[int, set[int]] = {}
    for scope in map(set, scopes):
        for member in scope:
            around.setdefault(member, set()).update(scope)

    def cells(variable: int) -> int:
        return math.prod(sizes[member] for member in around[variable])

    costs = {variable: cells(variable) for variable in sorted(around) if variable != kept}
    while costs:
        variable = min(costs, key=costs.__getitem__)
        yield variable, costs.pop(variable)
        neighbours = around.pop(variable) - {variable}
        for member in neighbours:
            around[member] = (around[member] | neighbours) - {variable}
            if member != kept:
                costs[member] = cells(member)


def _alike(
    model: Probabilities, target: int, unknown: np.ndarray
) -> Iterator[tuple[np.ndarray, list[list[int]], set[int]]]:
    """Groups of rows that need the same sum: the rows, the families that matter, and their unknowns."""
    unknown[target] = False
    # A variable with nothing known at or below it sums to 1.
    informed = ~unknown
    parents_first = list(
        TopologicalSorter({family[-1]: family[:-1] for family in model.families}).static_order()
    )
    for at in reversed(parents_first):
        informed[model.families[at][:-1]] |= informed[at]

    reached, relevant = np.zeros_like(unknown), np.zeros_like(unknown)
    reached[target] = True
    waiting = {target}
    while waiting:
        for family in model.families_with(waiting.pop()):
            relevant[family[-1]] = informed[family[-1]] & reached[family].any(axis=0)
            new = unknown[family] & relevant[family[-1]] & ~reached[family]
            reached[family] |= new
            waiting.update(np.compress(new.any(axis=1), family).tolist())

    bits = np.ascontiguousarray(np.packbits(np.concatenate([reached, relevant]), axis=0).T)
    _, group, sizes = np.unique(
        bits.view(f"V{bits.shape[1]}").ravel(), return_inverse=True, return_counts=True
    )
    for rows in np.split(np.argsort(group, kind="stable"), np.cumsum(sizes)[:-1]):
        families = [model.families[at] for at in np.flatnonzero(relevant[:, rows[0]])]
        yield rows, families, set(np.flatnonzero(reached[:, rows[0]]).tolist())


def _solve(
    model: Probabilities, target: int, families: list[list[int]], unknown: set[int], codes: np.ndarray
) -> np.ndarray:
    order, largest = [], model.sizes[target]
    for variable, cells in elimination(
        (unknown.intersection(family) for family in families), model.sizes, target
    ):
        if cells > MAX_ROW_CELLS:
            raise InputError(
                f"Some rows lack so many values that predicting {quoted(model.variables[target].name)} "
                "exactly would not fit in memory. Give more of their values, or lower the parent limit."
            )
        order.append(variable)
        largest = max(largest, cells)

    tables = [_split_table(model, family, unknown) for family in families]
    result = np.empty((codes.shape[1], model.sizes[target]))
    step = max(1, _BATCH_CELLS // max(largest, len(tables) * model.sizes[target]))
    for start in range(0, len(result), step):
        batch = codes[:, start : start + step]
        factors = [(scope, logs.take(model.cells(known, batch), axis=-1)) for scope, known, logs in tables]
        for variable in order:
            scope, logs = _product([factor for factor in factors if variable in factor[0]], model.sizes)
            factors = [factor for factor in factors if variable not in factor[0]]
            axis = scope.index(variable)
            top = logs.max(axis=axis, keepdims=True)
            summed = np.log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis)
            factors.append(([member for member in scope if member != variable], summed))
        _, logs = _product(factors, model.sizes)
        odds = np.exp(logs - logs.max(axis=0))
        result[start : start + step] = (odds / odds.sum(axis=0)).T
    return result


def _split_table(
    model: Probabilities, family: list[int], unknown: set[int]
) -> tuple[list[int], list[int], np.ndarray]:
    """A family's unknown and known members, and its table with the known ones as one last axis."""
    scope, known = (
        sorted(unknown.intersection(family)),
        [member for member in family if member not in unknown],
    )
    table = model.table(family[-1]).transpose([family.index(member) for member in scope + known])
    return scope, known, np.log(table.reshape(*table.shape[: len(scope)], -1))


def _product(factors: list[Factor], sizes: Sequence[int]) -> Factor:
    scope = sorted({member for members, _ in factors for member in members})
    total = np.zeros([*(sizes[member] for member in scope), factors[0][1].shape[-1]])
    for members, logs in factors:
        total += logs.reshape([*(sizes[member] if member in members else 1 for member in scope), -1])
    return scope, total
