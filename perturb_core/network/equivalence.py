"""Which arcs point the same way in every network that the data cannot tell from a given one."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from itertools import combinations

from perturb_core.network.search import Arc


def compelled_arcs(arcs: Sequence[Arc], fixed: Collection[Arc] = ()) -> set[Arc]:
    """The oriented arcs of an acyclic graph's equivalence class, by Meek's four rules.

    `fixed` holds the arcs that a constraint does not allow to turn.
    """
    parents: dict[Hashable, set[Hashable]] = defaultdict(set)
    neighbours: dict[Hashable, set[Hashable]] = defaultdict(set)
    for parent, child in arcs:
        parents[child].add(parent)
        neighbours[child].add(parent)
        neighbours[parent].add(child)

    known: dict[Hashable, set[Hashable]] = defaultdict(set)
    for parent, child in arcs:
        collides = len(parents[child] - neighbours[parent]) > 1
        if collides or (parent, child) in fixed:
            known[child].add(parent)

    def follows(parent: Hashable, child: Hashable) -> bool:
        """Whether the opposite direction would force a new collider or a cycle."""
        shared = known[child] & neighbours[parent]
        return bool(
            known[parent] - neighbours[child]
            or any(parent in known[middle] for middle in shared)
            or any(
                first not in neighbours[second] for first, second in combinations(shared - known[parent], 2)
            )
            or any((known[middle] & neighbours[parent]) - neighbours[child] for middle in shared)
        )

    while found := [arc for arc in arcs if arc[0] not in known[arc[1]] and follows(*arc)]:
        for parent, child in found:
            known[child].add(parent)
    return {(parent, child) for parent, child in arcs if parent in known[child]}
