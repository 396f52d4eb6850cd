"""Tabu search over additions, deletions and reversals of arcs. With no patience it is hill climbing."""

from typing import NamedTuple

import numpy as np

from perturb_core.network.kernels.families import Cache, Scorer, change, interrupted
from perturb_core.network.kernels.jit import helper, i64, kernel

ADD, DELETE, REVERSE = 0, 1, 2


class Walk(NamedTuple):
    best: np.ndarray  # each variable's family: the start, and then the result
    current: np.ndarray
    ancestors: np.ndarray  # a bit set for each variable
    barred_until: np.ndarray  # the step from which a pair of variables may change again
    stack: np.ndarray
    visited: np.ndarray


def new_walk(start: np.ndarray) -> Walk:
    size = len(start)
    return Walk(
        best=start,
        current=start.copy(),
        ancestors=np.empty((size, size // 64 + 1), np.int64),
        barred_until=np.zeros((size, size), np.int32),
        stack=np.empty(size, np.int64),
        visited=np.empty(size, np.bool_),
    )


@helper
def _trace_ancestors(parents: np.ndarray, walk: Walk) -> None:
    ancestors, stack, visited = walk.ancestors, walk.stack, walk.visited
    for v in range(len(stack)):
        visited[v] = False
    for root in range(len(stack)):
        depth = 0 if visited[root] else 1
        stack[0] = root
        while depth:
            v = stack[depth - 1]
            members = parents[walk.current[v]]
            waiting = -1
            for parent in members:
                if parent < 0:
                    break
                if not visited[parent]:
                    waiting = parent
            if waiting >= 0:
                stack[depth] = waiting
                depth += 1
                continue
            for word in range(ancestors.shape[1]):
                ancestors[v, word] = 0
            for parent in members:
                if parent < 0:
                    break
                ancestors[v, parent >> 6] |= 1 << (parent & 63)
                for word in range(ancestors.shape[1]):
                    ancestors[v, word] |= ancestors[parent, word]
            visited[v] = True
            depth -= 1


@helper
def _descends(ancestors: np.ndarray, v: int, ancestor: int) -> bool:
    return ancestors[v, ancestor >> 6] >> (ancestor & 63) & 1 != 0


@helper
def _best_move(
    cache: Cache, walk: Walk, step: int, floor: float, record: float, tolerance: float
) -> tuple[int, int, int, float]:
    """The move that gains most, above `floor`. A barred move counts only if it gains over `record`."""
    current, ancestors, barred_until = walk.current, walk.ancestors, walk.barred_until
    move = (-1, -1, -1, floor)
    # Deletions and reversals first: they are few, and raise the bar that additions must pass.
    for child in range(len(current)):
        parents = cache.parents[current[child], : cache.families[current[child]].size]
        for member in parents:
            parent = i64(member)
            least = record if barred_until[child, parent] > step else -np.inf
            gain = cache.gains[current[child], parent]
            if gain > max(move[3], least) + tolerance:
                move = (DELETE, parent, child, gain)
            gain += cache.gains[current[parent], child]
            if gain > max(move[3], least) + tolerance:
                detours = 0
                for other in parents:
                    detours += _descends(ancestors, i64(other), parent)
                if not detours:
                    move = (REVERSE, parent, child, gain)
    for child in range(len(current)):
        bar = move[3] + tolerance
        if cache.families[current[child]].best_gain <= bar:
            continue
        gains = cache.gains[current[child]]
        for parent in range(len(gains)):
            # A present parent never passes: its gain was weighed as a deletion, on the same terms.
            if (
                gains[parent] > bar
                and not _descends(ancestors, parent, child)
                and (barred_until[child, parent] <= step or gains[parent] > record + tolerance)
            ):
                move = (ADD, parent, child, gains[parent])
                bar = gains[parent] + tolerance
    return move


@kernel
def tabu_search(scorer: Scorer, walk: Walk, patience: int, tenure: int) -> None:
    """End after `patience` steps with no new best. A changed pair is barred for `tenure` steps."""
    cache, current, tolerance = scorer.cache, walk.current, scorer.rules.tolerance
    none = i64(-1)
    behind = 0.0
    step = last_record = i64(0)
    while True:
        _trace_ancestors(cache.parents, walk)
        floor = -np.inf if step - last_record < patience else behind
        kind, parent, child, gain = _best_move(cache, walk, step, floor, behind, tolerance)
        if kind < 0:
            return
        add, drop = (parent, none) if kind == ADD else (none, parent)
        current[child] = change(scorer, current[child], add, drop)
        if kind == REVERSE:
            current[parent] = change(scorer, current[parent], child, none)
        if interrupted(cache):
            return
        step += 1
        walk.barred_until[child, parent] = walk.barred_until[parent, child] = step + tenure
        behind -= gain
        if behind < -tolerance / 2:
            behind, last_record = 0.0, step
            for v in range(len(current)):
                walk.best[v] = current[v]
