"""One pass over the rows gives a family's log-likelihood with every other variable added to it.

Rows are grouped by their cell in the family's table, and each group's states are summed for all
variables at once. The cost hardly depends on the size of the table. Cell 0, where every member is in
its commonest state, is skipped and found by subtraction.
"""

from typing import NamedTuple

import numpy as np

from perturb_core.network.kernels.jit import helper, kernel
from perturb_core.network.kernels.rows import Rows
from perturb_core.network.kernels.simd import BLOCK_BITS, BLOCK_BYTES, load, repeat, store, xlogx
from perturb_core.network.limits import MAX_CELLS

u64 = np.uint64


class Tally(NamedTuple):
    """Row weights, their sums, and the buffers of one thread."""

    weights: np.ndarray
    unit_rows: int  # this many leading rows weigh exactly 1 and have bit sets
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
        unit_rows=0 if not rows.bits.size else size if unit.all() else int(unit.argmin()),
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
def _add_bit_sets(bits: np.ndarray, members: np.ndarray, lanes: np.ndarray, counts: np.ndarray) -> None:
    """Count 256 slots at a time: in 4-bit counters for 15 rows, then in bytes for 255."""
    ones, nibbles = repeat(0x1111111111111111), repeat(0x0F0F0F0F0F0F0F0F)
    width = bits.shape[1]
    for start in range(0, len(members), 255):
        stop = min(start + 255, len(members))
        for block in range(width // BLOCK_BYTES):
            b0 = b1 = b2 = b3 = b4 = b5 = b6 = b7 = repeat(0)
            for run in range(start, stop, 15):
                n0 = n1 = n2 = n3 = repeat(0)
                for at in range(run, min(run + 15, stop)):
                    row = load(bits, members[u64(at)] * width + block * BLOCK_BYTES)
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
            part = counts[block * BLOCK_BITS :]
            for lane in range(BLOCK_BITS):
                part[lane] += lanes[lane]


@helper
def _add_rows(rows: Rows, tally: Tally, members: np.ndarray, counts: np.ndarray) -> None:
    """Add the weight that `members` hold in each slot, apart from the commonest states."""
    weights, slot_start, slots = tally.weights, rows.slot_start, rows.slots
    units = _leading_units(members, tally.unit_rows)
    if units < 4:
        units = 0
    _add_bit_sets(rows.bits, members[:units], tally.lanes, counts[len(rows.states) :])
    for row in members[units:]:
        weight = weights[row]
        if weight:
            for at in range(slot_start[row], slot_start[row + u64(1)]):
                counts[slots[at]] += weight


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
def _add_commonest(rank_start: np.ndarray, total: float, counts: np.ndarray) -> None:
    for v in range(rank_start[1]):
        counts[v] = total
    for rank in range(1, len(rank_start) - 1):
        run = counts[rank_start[rank] : rank_start[rank + 1]]
        for v in range(len(run)):
            counts[v] -= run[v]


@kernel
def _count_margins(rows: Rows, tally: Tally) -> None:
    _add_rows(rows, tally, tally.grouped, tally.margins)
    _add_commonest(rows.rank_start, tally.total, tally.margins)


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


@helper
def log_likelihood(table: np.ndarray, states: int, stride: int, dropped: int) -> float:
    """Of a family's table, summed over the parent that has `dropped` states and this stride."""
    total = 0.0
    for outer in range(0, len(table), stride * dropped):
        for configuration in range(outer, outer + stride, states):
            weight = 0.0
            for c in range(configuration, configuration + states):
                count = 0.0
                for state in range(dropped):
                    count += table[c + state * stride]
                if count > 0:
                    total += xlogx(count)
                    weight += count
            total -= xlogx(weight)
    return total


@helper
def _add_xlogx(counts: np.ndarray, sign: float, sums: np.ndarray) -> None:
    for slot in range(len(sums)):
        sums[slot] += sign * xlogx(counts[slot])


@helper
def extended_log_likelihoods(rows: Rows, tally: Tally, cells: int, states: int, result: np.ndarray) -> None:
    """After `group_rows`: the family's log-likelihood with each variable as one more parent."""
    rank_start, bounds, table = rows.rank_start, tally.bounds, tally.table
    slots = rank_start[-1]
    counts, configuration, rest, sums = tally.sums[0], tally.sums[1], tally.sums[2], tally.sums[3, :slots]
    for slot in range(slots):
        rest[slot] = tally.margins[slot]
        sums[slot] = configuration[slot] = counts[slot] = 0.0
    for first in range(cells - states, -1, -states):
        occupied = 0
        for c in range(first, first + states):
            occupied += table[c] > 0
        for c in range(first + states - 1, first - 1, -1):
            if table[c] <= 0:
                continue
            if c:
                _add_rows(rows, tally, tally.grouped[bounds[c] : bounds[c + 1]], counts)
                _add_commonest(rank_start, table[c], counts)
            else:
                for slot in range(slots):
                    counts[slot] = rest[slot] - configuration[slot]
            # A configuration with one occupied cell predicts the child perfectly, and adds nothing.
            if occupied > 1:
                _add_xlogx(counts, 1.0, sums)
            for slot in range(slots):
                configuration[slot] += counts[slot]
                counts[slot] = 0.0
        if occupied > 1:
            _add_xlogx(configuration, -1.0, sums)
        if occupied:
            for slot in range(slots):
                rest[slot] -= configuration[slot]
                configuration[slot] = 0.0
    for v in range(len(result)):
        result[v] = sums[v]
    for rank in range(1, len(rank_start) - 1):
        run = sums[rank_start[rank] : rank_start[rank + 1]]
        for v in range(len(run)):
            result[v] += run[v]
