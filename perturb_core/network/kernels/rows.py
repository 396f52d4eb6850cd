"""The table as the counting kernel reads it: distinct rows, each listing its uncommon states.

Variables come in falling order of their number of states, and each variable's commonest state is 0.
Every (variable, state) pair has a *slot*, `rank_start[state] + variable`, so that the same state of
all variables is one contiguous run. State 0 is never counted: it follows by subtraction.
"""

from typing import NamedTuple

import numpy as np

from perturb_core.network.kernels.jit import kernel
from perturb_core.network.kernels.simd import BLOCK_BITS, BLOCK_BYTES


class Rows(NamedTuple):
    codes: np.ndarray  # variables × rows
    states: np.ndarray  # the number of states of each variable
    rank_start: np.ndarray
    slot_start: np.ndarray  # row i lists slots[slot_start[i]:slot_start[i + 1]]
    slots: np.ndarray
    bits: np.ndarray  # the same lists as bit sets, rows × bytes; no bytes where lists are quicker


def merge_rows(codes: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> tuple[Rows, np.ndarray]:
    """Merge equal rows. `ranks[v, code]` renumbers v's states. Also gives each row's merged row."""
    variables, size = codes.shape
    states = ranks.max(axis=1).astype(np.int64) + 1
    keys = np.random.SFC64(0).random_raw((variables, int(states.max())))
    # The low bits of a row's hash add up its uncommon states.
    count_bits = np.uint64(variables.bit_length())
    keys = (keys >> count_bits << count_bits) + (ranks[:, : keys.shape[1]] > 0)
    hashes = np.zeros(size, np.uint64)
    first, merged = np.empty(size, np.uint32), np.empty(size, np.uint32)
    distinct = _find_distinct(codes, keys, hashes, np.zeros(2 << size.bit_length(), np.uint32), first, merged)
    first = first[:distinct]
    lengths = (hashes[first] & np.uint64((1 << variables.bit_length()) - 1)).astype(np.uint16)

    # Rows of weight 1 come first, for the bit sets; then by length, so that branches are predictable.
    heavy = np.bincount(merged, weights) != 1
    order = np.argsort(lengths | heavy.astype(np.uint16) << 15, kind="stable")
    place = np.empty(distinct, np.intp)
    place[order] = np.arange(distinct)
    slot_start = np.zeros(distinct + 1, np.uint64)
    np.cumsum(lengths[order], out=slot_start[1:])
    rank_start = np.concatenate([[0], np.cumsum((states > np.arange(states.max())[:, None]).sum(axis=1))])
    blocks = -(-(rank_start[-1] - variables) // BLOCK_BITS)
    worth_packing = 3 * blocks * distinct < slot_start[-1]
    rows = Rows(
        codes=np.empty((variables, distinct), np.uint8),
        states=states,
        rank_start=rank_start,
        slot_start=slot_start,
        slots=np.empty(int(slot_start[-1]) + 1, np.uint16),
        bits=np.zeros((distinct, blocks * BLOCK_BYTES * worth_packing), np.uint8),
    )
    _list_slots(codes, ranks, first[order], rows)
    return rows, place[merged]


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
    for v in range(variables):
        for i in range(size):
            hashes[i] += keys[v, codes[v, i]]
    mask = len(table) - 1
    distinct = 0
    for i in range(size):
        at = np.int64(hashes[i] >> np.uint64(24)) & mask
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
def _list_slots(codes: np.ndarray, ranks: np.ndarray, source: np.ndarray, rows: Rows) -> None:
    variables, size = rows.codes.shape
    ranked, rank_start, slots, bits = rows.codes, rows.rank_start, rows.slots, rows.bits
    for v in range(variables):
        for i in range(size):
            ranked[v, i] = ranks[v, codes[v, source[i]]]
    at = np.uint64(0)
    for i in range(size):
        for v in range(variables):
            slots[at] = rank_start[ranked[v, i]] + v
            at += np.uint64(ranked[v, i] != 0)
        if bits.shape[1]:
            for listed in range(rows.slot_start[i], at):
                # Bit j of every byte in a block holds a run of 32 slots, as `_add_bit_sets` unpacks them.
                slot = slots[listed] - variables
                byte = slot // BLOCK_BITS * BLOCK_BYTES + slot % BLOCK_BYTES
                bits[i, np.uint64(byte)] |= 1 << (slot % BLOCK_BITS // BLOCK_BYTES)
