"""From counts to a family's log-likelihood: as it is, less a parent, and with every other variable added."""

import numpy as np

from perturb_core.network.kernels.counting import Tally, add_commonest, add_rows
from perturb_core.network.kernels.jit import helper
from perturb_core.network.kernels.rows import Rows
from perturb_core.network.kernels.shelf import Shelf, add_cell
from perturb_core.network.kernels.simd import xlogx

ON_SHELF, NOT_KEPT = -2, -1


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
def extended_log_likelihoods(
    rows: Rows,
    tally: Tally,
    shelf: Shelf,
    keep: int,
    cells: int,
    states: int,
    most_states: int,
    result: np.ndarray,
) -> None:
    """The family's log-likelihood with each variable of at most `most_states` states as one more parent.

    `keep` is ON_SHELF after `take_down`. After `group_rows`, it is where to shelve the counts, or NOT_KEPT.
    """
    rank_start, bounds, table = rows.rank_start[: most_states + 1], tally.bounds, tally.table
    slots, width = rank_start[-1], rows.rank_start[-1] + 1
    # Whole vectors: the scalar end of a loop can cost more than all the rest. Sums past `slots` go unread.
    padded = (slots + 31) // 32 * 32
    counts, configuration, rest, sums = tally.sums[0], tally.sums[1], tally.sums[2], tally.sums[3, :padded]
    for slot in range(padded):
        rest[slot] = tally.margins[slot]
        sums[slot] = configuration[slot] = counts[slot] = 0.0
    for first in range(cells - states, -1, -states):
        occupied = 0
        for c in range(first, first + states):
            occupied += table[c] > 0
        for c in range(first + states - 1, first - 1, -1):
            if keep >= 0:
                shelf.ring[keep + c * width + slots] = table[c]
            if table[c] <= 0:
                continue
            if keep == ON_SHELF:
                add_cell(shelf, c, width, counts[:slots])
            elif c:
                add_rows(rows, tally, tally.grouped[bounds[c] : bounds[c + 1]], slots, counts)
                add_commonest(rank_start, table[c], counts)
            else:
                for slot in range(slots):
                    counts[slot] = rest[slot] - configuration[slot]
            if keep >= 0:
                stored = shelf.ring[keep + c * width :]
                for slot in range(slots):
                    stored[slot] = counts[slot]
            # A configuration with one occupied cell predicts the child perfectly, and adds nothing.
            if occupied > 1:
                _add_xlogx(counts, 1.0, sums)
            for slot in range(padded):
                configuration[slot] += counts[slot]
                counts[slot] = 0.0
        if occupied > 1:
            _add_xlogx(configuration, -1.0, sums)
        if occupied:
            for slot in range(padded):
                rest[slot] -= configuration[slot]
                configuration[slot] = 0.0
    for v in range(len(result)):
        result[v] = sums[v]
    for rank in range(1, len(rank_start) - 1):
        run = sums[rank_start[rank] : rank_start[rank + 1]]
        for v in range(len(run)):
            result[v] += run[v]
