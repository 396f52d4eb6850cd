"""A bounded cache of families (a child with its parents), each with the gain of every one-arc change.

Scores here are in nats, and a gain is a fall in the score.
"""

from typing import NamedTuple

import numpy as np

from perturb_core.network.kernels.counting import Tally, group_rows
from perturb_core.network.kernels.jit import folded, helper, i64, inlined, kernel
from perturb_core.network.kernels.likelihood import (
    NOT_KEPT,
    ON_SHELF,
    extended_log_likelihoods,
    log_likelihood,
)
from perturb_core.network.kernels.rows import Rows
from perturb_core.network.kernels.shelf import Shelf, reserve, take_down
from perturb_core.network.limits import MAX_CELLS, MAX_PARENTS

FREE, FORBIDDEN, REQUIRED = 0, 1, 2
USED, MOVES_USED, WORK, FULL = 0, 1, 2, 3  # places in `Cache.status`
COUNTING_WORK = 64  # the least work of counting a family, where trying one variable in every place is 1

FAMILY = np.dtype(
    [
        ("key", np.uint64),
        ("score", np.float64),
        ("best_gain", np.float64),
        ("first_move", np.int32),  # -1 until the order search lists its moves
        ("last_move", np.int32),
        ("child", np.int16),
        ("size", np.int16),
        ("capped", np.bool_),  # a parent that would pay was refused for the size of the table
    ],
    align=True,
)
MOVE = np.dtype([("gain", np.float32), ("add", np.int16), ("drop", np.int16)], align=True)


class Rules(NamedTuple):
    arcs: np.ndarray  # child × parent: FREE, FORBIDDEN or REQUIRED
    max_parents: int
    parameter_cost: float
    graph_cost: np.ndarray  # by the number of parents
    tolerance: float  # gains that differ by less are ties


class Cache(NamedTuple):
    lookup: np.ndarray  # open addressing: family + 1, or 0
    families: np.ndarray
    parents: np.ndarray
    gains: np.ndarray  # family × variable: of adding or dropping that parent; -inf where not allowed
    ties: np.ndarray  # family × variable, for the order search
    moves: np.ndarray
    status: np.ndarray
    halt: np.ndarray  # another thread sets halt[0] to end the search


class Scorer(NamedTuple):
    rows: Rows
    tally: Tally
    shelf: Shelf
    rules: Rules
    cache: Cache


def new_cache(variables: int, capacity: int, halt: np.ndarray) -> Cache:
    return Cache(
        lookup=np.zeros(2 << capacity.bit_length(), np.int32),
        families=np.empty(capacity, FAMILY),
        parents=np.empty((capacity, MAX_PARENTS), np.int16),
        gains=np.empty((capacity, variables)),
        ties=np.empty((capacity, variables), np.uint8),
        moves=np.empty(capacity * (4 + variables // 8) + 4 * variables * variables, MOVE),
        status=np.zeros(4, np.int64),
        halt=halt,
    )


def clear(cache: Cache) -> None:
    cache.lookup[:] = 0
    cache.status[[USED, MOVES_USED, FULL]] = 0


@helper
def mix(value: int) -> np.uint64:
    """SplitMix64: well-spread bits from a counter. It maps -1 to 0, so "no parent" changes no key."""
    bits = (np.uint64(value) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def interrupted(cache: Cache) -> bool:
    """Once true, look-ups give arbitrary families, and a search must return its last sound network."""
    return cache.status[FULL] != 0 or cache.halt[0] != 0


@folded
def _evaluate(scorer: Scorer, family: int) -> None:
    rows, tally, shelf, rules, cache = scorer
    record = cache.families[family]
    child, size = i64(record.child), record.size
    parents, gains = cache.parents[family, :size], cache.gains[family]
    states = rows.states[child]
    width = rows.rank_start[-1] + 1
    cells, keep = take_down(shelf, rows.states, child, parents, width, tally.table), i64(ON_SHELF)
    if not cells:
        cells, keep = group_rows(rows, tally, child, parents), i64(NOT_KEPT)
    table = tally.table[:cells]
    fit = log_likelihood(table, states, states, i64(1))
    cost = rules.parameter_cost * (cells - cells // states)
    record.score = cost + rules.graph_cost[size] - fit
    record.capped = False

    # No parent can win more than the whole misfit, so only those with few enough states are worth counting.
    growth = rules.graph_cost[size + 1] - rules.graph_cost[size]
    most_states = i64(0)
    if size < rules.max_parents:
        for candidate in rows.states:
            if candidate > 1 and cost * (candidate - 1) + growth + fit < -rules.tolerance:
                most_states = candidate
                if keep == NOT_KEPT and most_states == rows.states[0]:
                    keep = reserve(shelf, child, parents, cells, width)
                extended_log_likelihoods(rows, tally, shelf, keep, cells, states, most_states, gains)
                break
    for v in range(len(gains)):
        gain = -np.inf
        if rows.states[v] <= most_states and rules.arcs[child, v] != FORBIDDEN:
            gain = gains[v] - fit - cost * (rows.states[v] - 1) - growth
            if cells * rows.states[v] > MAX_CELLS:
                record.capped |= gain > rules.tolerance
                gain = -np.inf
        gains[v] = gain
    stride = states
    for parent in parents:
        dropped = rows.states[parent]
        gains[parent] = -np.inf
        if rules.arcs[child, parent] != REQUIRED:
            saved = cost - cost / dropped + rules.graph_cost[size] - rules.graph_cost[size - 1]
            gains[parent] = log_likelihood(table, states, stride, dropped) - fit + saved
        stride *= dropped
    record.best_gain = -np.inf
    for gain in gains:
        record.best_gain = max(record.best_gain, gain)
    # A large table costs more than the pass over the rows.
    size_of_rows = len(tally.weights)
    table_work = cells * size + (min(cells, size_of_rows) * width if most_states else 0)
    cache.status[WORK] += COUNTING_WORK + COUNTING_WORK * table_work // (50_000 + 4 * size_of_rows)


@helper
def _enter(
    scorer: Scorer, place: int, key: np.uint64, child: int, parents: np.ndarray, add: int, drop: int
) -> int:
    cache = scorer.cache
    family = cache.status[USED]
    if family == len(cache.families):
        cache.status[FULL] = 1
    if interrupted(cache):
        return 0
    members = cache.parents[family]
    size = 0
    for parent in parents:
        if parent < 0:
            break
        if 0 <= add < parent:
            members[size] = add
            size += 1
            add = -1
        if parent != drop:
            members[size] = parent
            size += 1
    if add >= 0:
        members[size] = add
        size += 1
    for at in range(size, MAX_PARENTS):
        members[at] = -1
    cache.lookup[place] = family + 1
    cache.status[USED] += 1
    record = cache.families[family]
    record.key, record.child, record.size, record.first_move = key, child, size, -1
    _evaluate(scorer, family)
    return family


@inlined
def _place(index: np.ndarray, families: np.ndarray, key: np.uint64) -> int:
    """Where the key is in the index, or would go."""
    mask = len(index) - 1
    place = i64(key >> np.uint64(1)) & mask
    while index[place] and families[index[place] - 1].key != key:
        place = (place + 1) & mask
    return place


@folded
def change(scorer: Scorer, family: int, add: int, drop: int) -> int:
    """The family with one parent added and one dropped (-1 for none). It is counted if it is new."""
    cache = scorer.cache
    record = cache.families[family]
    key = record.key ^ mix(add) ^ mix(drop)
    place = _place(cache.lookup, cache.families, key)
    if cache.lookup[place]:
        return i64(cache.lookup[place] - 1)
    return _enter(scorer, place, key, i64(record.child), cache.parents[family], add, drop)


@kernel
def find_all(scorer: Scorer, structure: np.ndarray, found: np.ndarray) -> None:
    cache, none = scorer.cache, i64(-1)
    for child in range(len(structure)):
        key = mix(child + (1 << 20))
        for parent in structure[child]:
            key ^= mix(i64(parent))
        place = _place(cache.lookup, cache.families, key)
        found[child] = cache.lookup[place] - 1
        if found[child] < 0:
            found[child] = _enter(scorer, place, key, child, structure[child], none, none)
