"""Search over variable orders: each variable takes the best parents it can find among those before it.

A step tries one variable in every place and leaves it in the best. At a local optimum, a few
neighbouring variables are thrown elsewhere and the damage is repaired; the result stays if it is no worse.
"""

from typing import NamedTuple

import numpy as np

from perturb_core.network.kernels.families import (
    FULL,
    MOVES_USED,
    REQUIRED,
    WORK,
    Scorer,
    change,
    interrupted,
    mix,
)
from perturb_core.network.kernels.jit import folded, helper, i64, inlined, kernel

UNRELATED, WANTED, PARENT = 0, 1, 2  # values of `Cache.ties`
ORDER, PLACE, FAMILY = 0, 1, 2  # rows of a state
HEAD, TAIL, DRAWS = 0, 1, 2  # places in `Ordering.cursors`
MOST_THROWN = 3
PINNED_PERCENT = 70
# Of as many throws as there are variables. In a wide table a graft seldom hits, and costs a count.
GRAFTS_PER_ROUND = 4


class Ordering(NamedTuple):
    best: np.ndarray  # each variable's family: the start, and then the result
    state: np.ndarray
    saved: np.ndarray
    passed: np.ndarray  # by place: the family of the variable there, once the moving one has passed it
    queue: np.ndarray  # a ring of the variables that are worth moving
    queued: np.ndarray
    cursors: np.ndarray


def new_ordering(start: np.ndarray, order: np.ndarray, seed: int) -> Ordering:
    size = len(start)
    state = np.array([order, np.argsort(order), start], np.int64)
    return Ordering(
        best=start,
        state=state,
        saved=state.copy(),
        passed=np.empty(size, np.int64),
        queue=np.empty(size, np.int64),
        queued=np.zeros(size, np.bool_),
        cursors=np.array([0, 0, seed], np.int64),
    )


@helper
def _draw(cursors: np.ndarray, below: int) -> int:
    cursors[DRAWS] += 1
    return i64((mix(cursors[DRAWS]) >> np.uint64(32)) * np.uint64(below) >> np.uint64(32))


@helper
def _list_moves(scorer: Scorer, family: int) -> None:
    """List the changes that improve a family, best first: a parent added, dropped or exchanged."""
    cache, tolerance = scorer.cache, scorer.rules.tolerance
    record, moves, gains, ties = cache.families[family], cache.moves, cache.gains[family], cache.ties[family]
    parents = cache.parents[family]
    none = i64(-1)
    first = last = cache.status[MOVES_USED]
    if first + len(gains) * (record.size + 1) > len(moves):
        cache.status[FULL] = 1
        return
    for v in range(len(ties)):
        ties[v] = UNRELATED
    for at in range(record.size):
        ties[parents[at]] = PARENT
    for at in range(-1, record.size):
        drop, base, offers = none, 0.0, gains
        if at >= 0:
            drop = i64(parents[at])
            base = gains[drop]
            if base == -np.inf:
                continue
            offers = cache.gains[change(scorer, family, none, drop)]
            if interrupted(cache):
                return
        for v in range(len(offers)):
            gain = base + offers[v]
            if gain <= tolerance or (at >= 0 and ties[v] == PARENT):
                continue
            place = last
            while place > first and moves[place - 1].gain < np.float32(gain):
                moves[place] = moves[place - 1]
                place -= 1
            last += 1
            move = moves[place]
            move.gain = gain
            if ties[v] == PARENT:
                move.add, move.drop = -1, v
            else:
                move.add, move.drop = v, drop
                ties[v] = WANTED
    record.first_move, record.last_move = first, last
    cache.status[MOVES_USED] = last


@inlined
def _settle(scorer: Scorer, family: int, drop: int, place: np.ndarray, limit: int) -> int:
    """Drop a parent (or -1), then improve the family with variables placed before `limit`."""
    cache = scorer.cache
    if drop >= 0:
        family = change(scorer, family, i64(-1), drop)
    while True:
        record = cache.families[family]
        if record.first_move < 0:
            _list_moves(scorer, family)
        if interrupted(cache):
            return family
        at = i64(record.first_move)
        while at < record.last_move and cache.moves[at].add >= 0 and place[cache.moves[at].add] >= limit:
            at += 1
        if at == record.last_move:
            return family
        move = cache.moves[at]
        family = change(scorer, family, i64(move.add), i64(move.drop))


@inlined
def _enqueue(ordering: Ordering, v: int) -> None:
    if not ordering.queued[v]:
        ordering.queued[v] = True
        ordering.queue[ordering.cursors[TAIL] % len(ordering.queue)] = v
        ordering.cursors[TAIL] += 1


@inlined
def _assign(parents: np.ndarray, ordering: Ordering, v: int, family: int, wake: bool) -> None:
    old = ordering.state[FAMILY, v]
    ordering.state[FAMILY, v] = family
    if wake and family != old:
        _enqueue(ordering, v)
        for members in (parents[old], parents[family]):
            for parent in members:
                if parent < 0:
                    break
                _enqueue(ordering, i64(parent))


@folded
def _relocate(scorer: Scorer, ordering: Ordering, v: int, forced: int) -> float:
    """Move v to its best place, chosen at random among ties, or towards place `forced`. Gives the gain."""
    cache, arcs, tolerance = scorer.cache, scorer.rules.arcs, scorer.rules.tolerance
    families, ties, passed = cache.families, cache.ties, ordering.passed
    order, place, family_of = ordering.state[ORDER], ordering.state[PLACE], ordering.state[FAMILY]
    size, home, none = len(order), place[v], i64(-1)
    best_gain, best_place, best_family, tied = 0.0, home, family_of[v], 1
    cache.status[WORK] += 1
    for step in (-1, 1):
        end = -1 if step < 0 else size
        place[v] = end
        if forced >= 0:
            end = forced + step
        own, gain = family_of[v], 0.0
        for at in range(home + step, end, step):
            other = order[at]
            theirs = family_of[other]
            # Going left, v loses a possible parent and `other` gains one; going right, the reverse.
            mine_changes = ties[own, other] == (PARENT if step < 0 else WANTED)
            theirs_changes = ties[theirs, v] == (WANTED if step < 0 else PARENT)
            if mine_changes or theirs_changes:
                if arcs[v, other] == REQUIRED or arcs[other, v] == REQUIRED:
                    break
                gain += families[own].score + families[theirs].score
                if mine_changes:
                    own = _settle(scorer, own, other if step < 0 else none, place, at + (step > 0))
                if theirs_changes:
                    theirs = _settle(scorer, theirs, v if step > 0 else none, place, at)
                if interrupted(cache):
                    return 0.0
                gain -= families[own].score + families[theirs].score
            passed[at] = theirs
            if forced >= 0 or gain > best_gain + tolerance:
                best_gain, best_place, best_family, tied = gain, at, own, 1
            elif gain > best_gain - tolerance:
                tied += 1
                if _draw(ordering.cursors, tied) == 0:
                    best_gain, best_place, best_family = gain, at, own

    wake = abs(best_gain) > 2 * tolerance or forced >= 0
    step = 1 if best_place > home else -1
    for at in range(home + step, best_place + step, step):
        other = order[at]
        order[at - step], place[other] = other, at - step
        if passed[at] != family_of[other]:
            _assign(cache.parents, ordering, other, passed[at], wake)
    order[best_place], place[v] = v, best_place
    _assign(cache.parents, ordering, v, best_family, wake)
    return best_gain


@folded
def _graft(scorer: Scorer, ordering: Ordering, v: int) -> float:
    """Force a random parent on v, and let it settle. That finds parents which only pay together."""
    cache, state = scorer.cache, ordering.state
    old, place = state[FAMILY, v], state[PLACE, v]
    parent = state[ORDER, _draw(ordering.cursors, place)]
    if interrupted(cache) or cache.gains[old, parent] == -np.inf or cache.ties[old, parent] == PARENT:
        return 0.0
    new = _settle(scorer, change(scorer, old, parent, i64(-1)), i64(-1), state[PLACE], place)
    if interrupted(cache):
        return 0.0
    _assign(cache.parents, ordering, v, new, place > 0)
    return cache.families[old].score - cache.families[new].score


@helper
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for row in range(len(source)):
        for v in range(source.shape[1]):
            target[row, v] = source[row, v]


@kernel
def order_search(
    scorer: Scorer, ordering: Ordering, patience: int, deadline: int, hard_deadline: int
) -> None:
    """Reach a local optimum, then go on from kick to kick until `patience` of them gain nothing.

    No kick starts once the cache's work has reached `deadline`, and no move once it has reached the hard one.
    """
    cache, state, cursors, tolerance = scorer.cache, ordering.state, ordering.cursors, scorer.rules.tolerance
    size, none = len(ordering.best), i64(-1)
    for at in range(size):
        v = state[ORDER, at]
        if cache.status[WORK] < hard_deadline:
            family = _settle(scorer, state[FAMILY, v], none, state[PLACE], at)
            if interrupted(cache):
                break
            state[FAMILY, v] = family
        _enqueue(ordering, v)
    gain, idle, kicks, v, pinned = np.inf, 0, 0, none, none
    while True:
        while kicks or cursors[HEAD] < cursors[TAIL]:
            if interrupted(cache) or cache.status[WORK] >= hard_deadline:
                break
            forced = none
            if kicks:
                kicks -= 1
                forced = _draw(cursors, size)
            else:
                v = ordering.queue[cursors[HEAD] % size]
                cursors[HEAD] += 1
                ordering.queued[v] = False
                if v == pinned and cursors[HEAD] < cursors[TAIL]:
                    _enqueue(ordering, v)
                    continue
            gain += _relocate(scorer, ordering, v, forced)
            if forced >= 0 and _draw(cursors, size) < GRAFTS_PER_ROUND:
                gain += _graft(scorer, ordering, v)
            if kicks:
                waiting = cursors[TAIL] - cursors[HEAD]
                v = (
                    ordering.queue[(cursors[HEAD] + _draw(cursors, waiting)) % size]
                    if waiting
                    else _draw(cursors, size)
                )
        if gain > -tolerance:
            _copy(state, ordering.saved)
        else:
            _copy(ordering.saved, state)
        idle += 1
        if gain > tolerance:
            idle = 0
            for v in range(size):
                ordering.best[v] = state[FAMILY, v]
        if interrupted(cache) or idle > patience or cache.status[WORK] >= deadline:
            return
        gain, kicks, v = 0.0, 1 + _draw(cursors, MOST_THROWN), _draw(cursors, size)
        # Left free, the first variable thrown would mostly go straight back before its neighbours adapt.
        pinned = v if _draw(cursors, 100) < PINNED_PERCENT else none
