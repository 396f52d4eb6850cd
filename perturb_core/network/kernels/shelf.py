"""The latest families' counts, from which a smaller family follows with no pass over the rows.

The order search mostly asks for a family and then for that family less one parent, or with its arc turned.
"""

from typing import NamedTuple

import numpy as np

from perturb_core.network.kernels.jit import helper, i64
from perturb_core.network.limits import MAX_CELLS, MAX_PARENTS

ENTRIES = 256
ENTRY = np.dtype(
    [
        ("signature", np.uint64),  # a bit for each member, modulo 64
        ("start", np.int64),  # counts on for ever; the place in the ring is the remainder
        ("cells", np.int32),
        ("size", np.int32),
        ("members", np.int16, MAX_PARENTS + 1),
    ],
    align=True,
)
WRITTEN, SHELVED, TERMS = 0, 1, 2  # places in `Shelf.status`


class Shelf(NamedTuple):
    ring: np.ndarray  # for each cell of each entry: its weight in every slot, and then in all
    entries: np.ndarray
    places: (
        np.ndarray
    )  # after `take_down`, cell c is the sum over t of the ring at places[0, c] + places[1, t]
    status: np.ndarray


def new_shelf(floats: int) -> Shelf:
    places = np.empty((2, MAX_CELLS if floats else 0), np.int32)
    return Shelf(np.empty(floats), np.zeros(ENTRIES, ENTRY), places, np.zeros(3, np.int64))


def clear(shelf: Shelf) -> None:
    shelf.status[:] = 0


@helper
def _signature(child: int, parents: np.ndarray) -> np.uint64:
    signature = 1 << (child & 63)
    for parent in parents:
        signature |= 1 << (parent & 63)
    return np.uint64(signature)


@helper
def reserve(shelf: Shelf, child: int, parents: np.ndarray, cells: int, width: int) -> int:
    """Where in the ring to write this family's cells, or -1 if it would crowd out too much."""
    length, capacity = cells * width, len(shelf.ring)
    if 8 * length > capacity:
        return -1
    start = shelf.status[WRITTEN]
    if start % capacity + length > capacity:
        start += capacity - start % capacity
    entry = shelf.entries[shelf.status[SHELVED] % ENTRIES]
    entry.signature, entry.start, entry.cells, entry.size = (
        _signature(child, parents),
        start,
        cells,
        len(parents) + 1,
    )
    entry.members[0] = child
    for at in range(len(parents)):
        entry.members[at + 1] = parents[at]
    shelf.status[WRITTEN] = start + length
    shelf.status[SHELVED] += 1
    return start % capacity


@helper
def _stride(members: np.ndarray, states: np.ndarray, v: int) -> int:
    """Of v in the members' table, or 0 if it is not one of them."""
    stride = 1
    for member in members:
        if member == v:
            return stride
        stride *= states[member]
    return 0


@helper
def _extend(places: np.ndarray, length: int, states: int, step: int) -> int:
    for at in range(length, length * states):
        places[at] = places[at - length] + step
    return length * states


@helper
def take_down(
    shelf: Shelf, states: np.ndarray, child: int, parents: np.ndarray, width: int, table: np.ndarray
) -> int:
    """Fill the family's table from the smallest entry that holds it. Gives its cells, or 0 if none does."""
    signature, oldest = _signature(child, parents), shelf.status[WRITTEN] - len(shelf.ring)
    best = -1
    for at in range(min(shelf.status[SHELVED], ENTRIES)):
        entry = shelf.entries[at]
        if entry.signature & signature == signature and entry.start >= oldest:
            members = entry.members[: entry.size]
            held = _stride(members, states, child)
            for parent in parents:
                held = min(held, _stride(members, states, i64(parent)))
            if held and (best < 0 or entry.cells < shelf.entries[best].cells):
                best = at
    if best < 0:
        return 0

    entry, firsts, terms = shelf.entries[best], shelf.places[0], shelf.places[1]
    members = entry.members[: entry.size]
    firsts[0], terms[0] = entry.start % len(shelf.ring), 0
    cells = count = i64(1)
    cells = _extend(firsts, cells, states[child], width * _stride(members, states, child))
    for parent in parents:
        cells = _extend(firsts, cells, states[parent], width * _stride(members, states, i64(parent)))
    for member in members:
        if member != child and not _stride(parents, states, i64(member)):
            count = _extend(terms, count, states[member], width * _stride(members, states, i64(member)))
    shelf.status[TERMS] = count
    for c in range(cells):
        table[c] = 0.0
        for term in terms[:count]:
            table[c] += shelf.ring[firsts[c] + term + width - 1]
    return cells


@helper
def add_cell(shelf: Shelf, cell: int, width: int, counts: np.ndarray) -> None:
    """After `take_down`: add a cell's weight in each slot."""
    for term in shelf.places[1, : shelf.status[TERMS]]:
        stored = shelf.ring[shelf.places[0, cell] + term :]
        if stored[width - 1] > 0:
            for slot in range(len(counts)):
                counts[slot] += stored[slot]
