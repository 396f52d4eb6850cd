"""Rows are grouped by their cell in a family's table, and each group's states are summed for all variables.

Cell 0, where every member is in its commonest state, is skipped and found by subtraction.
"""

from typing import NamedTuple

import numpy as np

from perturb_core.network.kernels.jit import helper, kernel
from perturb_core.network.kernels.rows import WORD_SLOTS, Rows
from perturb_core.network.kernels.simd import (
    BIT_VALUES,
    BLOCK_BITS,
    BLOCK_BYTES,
    LANES,
    add_bytes,
    add_to,
    add_where,
    load,
    repeat,
    store,
    zeros,
)
from perturb_core.network.limits import MAX_CELLS

u64 = np.uint64
# Keeps a weight times the smallest of BIT_VALUES clear of the slow, inexact subnormal floats.
_HEADROOM = 2.0**500
_RESTORE = tuple((1 / (BIT_VALUES * _HEADROOM)).tolist())


class Tally(NamedTuple):
    """Row weights, their sums, and the buffers of one thread."""

    weights: np.ndarray
    unit_rows: int  # this many leading rows weigh exactly 1
    total: float
    margins: np.ndarray  # the weight in each slot
    cell: np.ndarray
    picked: np.ndarray
    grouped: np.ndarray
    bounds: np.ndarray  # cell c holds grouped[bounds[c]:bounds[c + 1]]
    table: np.ndarray  # the weight in each cell
    sums: np.ndarray  # four vectors over the slots
    lanes: np.ndarray


def new_tally(rows: Rows, weights: np.ndarray) -> Tally:
    size, slots = len(weights), int(rows.rank_start[-1])
    unit = weights == 1
    tally = Tally(
        weights=weights,
        unit_rows=size if unit.all() else int(unit.argmin()),
        total=float(weights.sum()),
        margins=np.zeros(slots + BLOCK_BITS),
        cell=np.empty(size, np.uint32),
        picked=np.empty(size + 1, np.uint32),
        grouped=np.arange(size, dtype=np.uint32),
        bounds=np.empty(MAX_CELLS + 2, np.uint32),
        table=np.empty(MAX_CELLS),
        sums=np.empty((4, slots + BLOCK_BITS)),
        lanes=np.empty(BLOCK_BITS, np.uint8),
    )
    _count_margins(rows, tally)
    return tally


@helper
def _add_unit_rows(
    bits: np.ndarray, used: int, members: np.ndarray, lanes: np.ndarray, counts: np.ndarray
) -> None:
    """Count 256 slots at a time: in 4-bit counters for 15 rows, then in bytes for 255."""
    ones, nibbles = repeat(0x1111111111111111), repeat(0x0F0F0F0F0F0F0F0F)
    width = bits.shape[1]
    for start in range(0, len(members), 255):
        stop = min(start + 255, len(members))
        for block in range(0, used, BLOCK_BYTES):
            b0 = b1 = b2 = b3 = b4 = b5 = b6 = b7 = repeat(0)
            for run in range(start, stop, 15):
                n0 = n1 = n2 = n3 = repeat(0)
                for at in range(run, min(run + 15, stop)):
                    row = load(bits, members[u64(at)] * width + block)
                    n0 = n0 + (row & ones)
                    n1 = n1 + (row >> repeat(1) & ones)
                    n2 = n2 + (row >> repeat(2) & ones)
                    n3 = n3 + (row >> repeat(3) & ones)
                b0, b4 = b0 + (n0 & nibbles), b4 + (n0 >> repeat(4) & nibbles)
                b1, b5 = b1 + (n1 & nibbles), b5 + (n1 >> repeat(4) & nibbles)
                b2, b6 = b2 + (n2 & nibbles), b6 + (n2 >> repeat(4) & nibbles)
                b3, b7 = b3 + (n3 & nibbles), b7 + (n3 >> repeat(4) & nibbles)
            for bit, counted in enumerate((b0, b1, b2, b3, b4, b5, b6, b7)):
                store(lanes, bit * BLOCK_BYTES, counted)
            for byte in range(0, min(BLOCK_BYTES, used - block), LANES):
                for bit in range(8):
                    add_bytes(counts, 8 * (block + byte) + bit * LANES, lanes, bit * BLOCK_BYTES + byte)


@helper
def _add_weighted_rows(
    bits: np.ndarray, used: int, members: np.ndarray, weights: np.ndarray, counts: np.ndarray
) -> None:
    """Add 64 slots at a time. A bit costs an AND and a multiply-add, with no branch."""
    width = bits.shape[1]
    for start in range(0, len(members), 256):
        for byte in range(0, used, LANES):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = zeros()
            for row in members[start : start + 256]:
                at, weight = row * width + byte, weights[row] * _HEADROOM
                s0, s1 = add_where(s0, bits, at, 0, weight), add_where(s1, bits, at, 1, weight)
                s2, s3 = add_where(s2, bits, at, 2, weight), add_where(s3, bits, at, 3, weight)
                s4, s5 = add_where(s4, bits, at, 4, weight), add_where(s5, bits, at, 5, weight)
                s6, s7 = add_where(s6, bits, at, 6, weight), add_where(s7, bits, at, 7, weight)
            for bit, sums in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
                add_to(counts, 8 * byte + bit * LANES, sums, _RESTORE[bit])


@helper
def add_rows(rows: Rows, tally: Tally, members: np.ndarray, wanted: int, counts: np.ndarray) -> None:
    """Add the weight that `members` hold in the first `wanted` slots, apart from the commonest states."""
    weights, slots = tally.weights, rows.slots
    if rows.bits.shape[1]:
        units = _leading_units(members, tally.unit_rows)
        used = (wanted - len(rows.states) + WORD_SLOTS - 1) // WORD_SLOTS * LANES
        _add_unit_rows(rows.bits, used, members[:units], tally.lanes, counts[len(rows.states) :])
        _add_weighted_rows(rows.bits, used, members[units:], weights, counts[len(rows.states) :])
    else:
        for row in members:
            weight = weights[row]
            for v in range(slots.shape[1]):
                counts[slots[row, v]] += weight


@helper
def _leading_units(members: np.ndarray, unit_rows: int) -> int:
    low, high = 0, len(members) if unit_rows else 0
    while low < high:
        middle = (low + high) // 2
        if members[middle] < unit_rows:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def add_commonest(rank_start: np.ndarray, total: float, counts: np.ndarray) -> None:
    for v in range(rank_start[1]):
        counts[v] = total
    for rank in range(1, len(rank_start) - 1):
        run = counts[rank_start[rank] : rank_start[rank + 1]]
        for v in range(len(run)):
            counts[v] -= run[v]


@kernel
def _count_margins(rows: Rows, tally: Tally) -> None:
    add_rows(rows, tally, tally.grouped, rows.rank_start[-1], tally.margins)
    add_commonest(rows.rank_start, tally.total, tally.margins)


@helper
def group_rows(rows: Rows, tally: Tally, child: int, parents: np.ndarray) -> int:
    """Sort the rows into the family's cells (the child's state runs fastest) and fill its table."""
    cell, picked, grouped, bounds, table = tally.cell, tally.picked, tally.grouped, tally.bounds, tally.table
    size = len(cell)
    column = rows.codes[child]
    for i in range(size):
        cell[i] = column[i]
    cells = rows.states[child]
    for parent in parents:
        column = rows.codes[parent]
        stride = np.uint32(cells)
        for i in range(size):
            cell[i] += column[i] * stride
        cells *= rows.states[parent]

    kept = u64(0)
    for i in range(size):
        picked[kept] = i
        kept += u64(cell[i] != 0)
    for c in range(cells + 2):
        bounds[c] = 0
    for at in range(kept):
        bounds[cell[picked[at]] + u64(2)] += 1
    for c in range(cells):
        bounds[c + 2] += bounds[c + 1]
    for at in range(kept):
        row = picked[at]
        cursor = cell[row] + u64(1)
        place = bounds[cursor]
        grouped[place] = row
        bounds[cursor] = place + 1

    weights = tally.weights
    rest = tally.total
    for c in range(1, cells):
        members = grouped[bounds[c] : bounds[c + 1]]
        units = _leading_units(members, tally.unit_rows)
        weight = float(units)
        for row in members[units:]:
            weight += weights[row]
        table[c] = weight
        rest -= weight
    table[0] = rest
    return cells
