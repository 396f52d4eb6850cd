"""A bounded cache of families (a child with its parents), each with the gain of every one-arc change.

Scores here are in nats, and a gain is a fall in the score. A network is an array of variables ×
MAX_PARENTS that lists each variable's parents in rising order, padded with -1.
"""

from typing import NamedTuple

import numpy as np

from perturb_core.network.kernels.counting import (
    Tally,
    extended_log_likelihoods,
    group_rows,
    log_likelihood,
)
from perturb_core.network.kernels.jit import helper, kernel
from perturb_core.network.kernels.rows import Rows
from perturb_core.network.limits import MAX_CELLS, MAX_PARENTS

FREE, FORBIDDEN, REQUIRED = 0, 1, 2
USED, MOVES_USED, WORK, FULL = 0, 1, 2, 3  # places in `Cache.status`
COUNTING_WORK = 64  # the work of counting one family, where trying one variable in every place is 1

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
MOVE = np.dtype(
    [("gain", np.float32), ("add", np.int16), ("drop", np.int16), ("family", np.int32)], align=True
)


class Rules(NamedTuple):
    arcs: np.ndarray  # child × parent: FREE, FORBIDDEN or REQUIRED
    max_parents: int
    parameter_cost: float
    graph_cost: np.ndarray  # by the number of parents
    tolerance: float  # gains that differ by less are ties


class Cache(NamedTuple):
    index: np.ndarray  # open addressing: family + 1, or 0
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
    rules: Rules
    cache: Cache


def new_cache(variables: int, capacity: int, halt: np.ndarray) -> Cache:
    return Cache(
        index=np.zeros(2 << capacity.bit_length(), np.int32),
        families=np.empty(capacity, FAMILY),
        parents=np.empty((capacity, MAX_PARENTS), np.int16),
        gains=np.empty((capacity, variables)),
        ties=np.empty((capacity, variables), np.uint8),
        moves=np.empty(capacity * (4 + variables // 8) + 4 * variables * variables, MOVE),
        status=np.zeros(4, np.int64),
        halt=halt,
    )


def clear(cache: Cache) -> None:
    cache.index[:] = 0
    cache.status[[USED, MOVES_USED, FULL]] = 0


@helper
def mix(value: int) -> np.uint64:
    """SplitMix64: well-spread bits from a counter."""
    bits = (np.uint64(value) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@helper
def interrupted(cache: Cache) -> bool:
    """Once true, look-ups give arbitrary families, and a search must return its last sound network."""
    return cache.status[FULL] != 0 or cache.halt[0] != 0


@helper
def _evaluate(scorer: Scorer, family: int) -> None:
    rows, tally, rules, cache = scorer
    record = cache.families[family]
    child, size = np.int64(record.child), record.size
    parents, gains = cache.parents[family, :size], cache.gains[family]
    states = rows.states[child]
    cells = group_rows(rows, tally, child, parents)
    table = tally.table[:cells]
    fit = log_likelihood(table, states, states, np.int64(1))
    cost = rules.parameter_cost * (cells - cells // states)
    record.score = cost + rules.graph_cost[size] - fit
    record.capped = False

    # No parent can win more than the whole misfit, and the last variable has the fewest states.
    growth = rules.graph_cost[size + 1] - rules.graph_cost[size]
    may_grow = size < rules.max_parents and cost * (rows.states[-1] - 1) + growth + fit < -rules.tolerance
    if may_grow:
        extended_log_likelihoods(rows, tally, cells, states, gains)
    for v in range(len(gains)):
        gain = -np.inf
        if may_grow and rules.arcs[child, v] != FORBIDDEN:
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
    cache.status[WORK] += COUNTING_WORK


@helper
def find(scorer: Scorer, child: int, parents: np.ndarray, add: int, drop: int) -> int:
    """The family with these parents, one added and one dropped (-1 for none). Counted if it is new."""
    cache = scorer.cache
    family = cache.status[USED]
    if family == len(cache.families) - 1:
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
    key = mix(child + (1 << 20))
    for at in range(MAX_PARENTS):
        if at < size:
            key ^= mix(np.int64(members[at]))
        else:
            members[at] = -1
    mask = len(cache.index) - 1
    at = np.int64(key >> np.uint64(1)) & mask
    while cache.index[at]:
        if cache.families[cache.index[at] - 1].key == key:
            return cache.index[at] - 1
        at = (at + 1) & mask
    cache.index[at] = family + 1
    cache.status[USED] += 1
    record = cache.families[family]
    record.key, record.child, record.size, record.first_move = key, child, size, -1
    _evaluate(scorer, family)
    return family


@kernel
def find_all(scorer: Scorer, network: np.ndarray, found: np.ndarray) -> None:
    none = np.int64(-1)
    for child in range(len(network)):
        found[child] = find(scorer, child, network[child], none, none)
