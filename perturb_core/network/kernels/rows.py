"""The table as the counting kernel reads it: distinct rows, each a set of its uncommon states.

Variables come in falling order of their number of states, and each variable's commonest state is 0.
Every (variable, state) pair has a *slot*, `rank_start[state] + variable`, so that the same state of
all variables is one contiguous run. State 0 is never counted: it follows by subtraction.
"""

from typing import NamedTuple

import numpy as np

from perturb_core.network.kernels.jit import kernel
from perturb_core.network.kernels.simd import BLOCK_BYTES, LANES

WORD_SLOTS = 8 * LANES
"""Eight bytes hold 64 slots: bit j of every byte holds the j-th run of eight."""


class Rows(NamedTuple):
    codes: np.ndarray  # variables × rows
    states: np.ndarray  # the number of states of each variable
    rank_start: np.ndarray
    bits: np.ndarray  # rows × bytes: a bit for each slot past the commonest states
    slots: np.ndarray  # rows × variables, in place of `bits` where the states are too many for them


def merge_rows(
    codes: np.ndarray, order: np.ndarray, ranks: np.ndarray, weights: np.ndarray
) -> tuple[Rows, np.ndarray]:
    """Merge equal rows, and give each row's merged row too.

    Variable v is `codes[order[v]]`, and `ranks[v, code]` renumbers its states.
    """
    variables, size = codes.shape
    states = ranks.max(axis=1).astype(np.int64) + 1
    first, merged = np.empty(size, np.uint32), np.empty(size, np.uint32)
    keys = np.random.SFC64(0).random_raw(variables)
    table = np.zeros(2 << size.bit_length(), np.uint32)
    first = first[: _find_distinct(codes, keys, np.zeros(size, np.uint64), table, first, merged)]

    # Rows of weight 1 come first, as they are the quickest to count.
    sequence = np.argsort(np.bincount(merged, weights) != 1, kind="stable")
    place = np.empty(len(first), np.intp)
    place[sequence] = np.arange(len(first))
    rank_start = np.append(0, np.cumsum((states > np.arange(states.max())[:, None]).sum(axis=1)))
    words = max(1, -(-(rank_start[-1] - variables) // WORD_SLOTS))
    packed = 2 * words <= variables
    width = words * LANES * packed
    rows = Rows(
        codes=np.empty((variables, len(first)), np.uint8),
        states=states,
        rank_start=rank_start,
        # The last row is read a whole block at a time too.
        bits=np.zeros((len(first) + BLOCK_BYTES // LANES, width), np.uint8),
        slots=np.empty((len(first), 0 if packed else variables), np.uint16),
    )
    _fill(codes, order, ranks, first[sequence], rows, np.empty((2, states.max()), np.uint16))
    return rows, place.take(merged)


@kernel
def _find_distinct(
    codes: np.ndarray,
    keys: np.ndarray,
    hashes: np.ndarray,
    table: np.ndarray,
    first: np.ndarray,
    merged: np.ndarray,
) -> int:
    variables, size = codes.shape
    for v, key in enumerate(keys):
        for i in range(size):
            hashes[i] += key * codes[v, i]
    mask = len(table) - 1
    distinct = 0
    for i in range(size):
        at = np.int64(hashes[i] >> np.uint64(32)) & mask
        while table[at]:
            other = first[table[at] - 1]
            if hashes[other] == hashes[i]:
                differences = 0
                for v in range(variables):
                    differences += codes[v, i] != codes[v, other]
                if not differences:
                    break
            at = (at + 1) & mask
        if not table[at]:
            first[distinct] = i
            distinct += 1
            table[at] = distinct
        merged[i] = table[at] - 1
    return distinct


@kernel
def _fill(
    codes: np.ndarray,
    order: np.ndarray,
    ranks: np.ndarray,
    source: np.ndarray,
    rows: Rows,
    scratch: np.ndarray,
) -> None:
    variables, size = rows.codes.shape
    ranked, rank_start, slots, bits = rows.codes, rows.rank_start, rows.slots, rows.bits
    byte, mask = scratch[0], scratch[1]
    for v in range(variables):
        column = codes[order[v]]
        for rank in range(rows.states[v]):
            slot = rank_start[rank] + v - variables
            byte[rank] = slot // WORD_SLOTS * LANES + slot % LANES if rank else 0
            mask[rank] = 1 << (slot % WORD_SLOTS // LANES) if rank else 0
        for i in range(size):
            rank = ranked[v, i] = ranks[v, column[source[i]]]
            if bits.shape[1]:
                bits[i, byte[rank]] |= mask[rank]
            else:
                slots[i, v] = rank_start[rank] + v
