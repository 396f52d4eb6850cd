"""Graph algorithms on *structures*: arrays that list each variable's parents, rising, padded with -1."""

import numpy as np

from perturb_core.network.limits import MAX_PARENTS


def to_structure(arcs: np.ndarray) -> np.ndarray:
    """From a child × parent matrix of booleans."""
    children, parents = np.nonzero(arcs)
    structure = np.full((len(arcs), MAX_PARENTS), -1, np.int16)
    structure[children, np.arange(len(children)) - np.searchsorted(children, children)] = parents
    return structure


def to_matrix(structure: np.ndarray) -> np.ndarray:
    arcs = np.zeros((len(structure), len(structure) + 1), bool)
    arcs[np.arange(len(structure))[:, None], structure] = True
    return arcs[:, :-1]


def random_order(structure: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An order of the variables in which parents come first."""
    size = len(structure)
    keys = np.append(rng.permutation(size) * size, -1)
    while ((least := keys[structure].max(axis=1) + 1) > keys[:-1]).any():
        keys[:-1] = np.maximum(keys[:-1], least)
    return np.argsort(keys[:-1], kind="stable")


def cross(first: np.ndarray, second: np.ndarray, lead: np.ndarray) -> np.ndarray:
    """The best parts of two structures. `lead` is how much better each variable scores in the second.

    A cycle could only lie within a strongly connected part of their union, so each such part is taken whole.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    both = np.hstack([first, second])
    starts = np.append(0, np.cumsum((both >= 0).sum(axis=1))).astype(np.int32)
    union = csr_array((np.ones(starts[-1]), both[both >= 0].astype(np.int32), starts), (len(both), len(both)))
    union.sum_duplicates()
    _, part = connected_components(union, connection="strong")
    return np.where((np.bincount(part, lead) > 0)[part, None], second, first)


def best_branching(gains: np.ndarray) -> np.ndarray:
    """Each variable's parent in the forest of the highest gain, by Chu, Liu and Edmonds' algorithm.

    `gains` is child × parent, with a last column for having no parent. The result is an index into it.
    """
    size = len(gains)
    gains, group = gains.copy(), np.arange(size + 1)
    # For each group of contracted variables, the member by which each parent enters best.
    entry = np.repeat(np.arange(size)[:, None], size + 1, axis=1)
    choice = gains.argmax(axis=1)
    cycles = []
    for start in range(size):
        path = [group[start]]
        while path[-1] != size:
            following = group[choice[path[-1]]]
            if following not in path:
                path.append(following)
                continue
            cycle, path = path[path.index(following) :], path[: path.index(following) + 1]
            inside = np.isin(group, cycle)
            cycles.append(
                [(group == member, entry[member, choice[member]], choice[member]) for member in cycle]
            )
            relative = gains[cycle] - gains[cycle, choice[cycle]][:, None]
            entry[following] = entry[np.array(cycle)[relative.argmax(axis=0)], np.arange(size + 1)]
            gains[following] = np.where(inside, -np.inf, relative.max(axis=0))
            group[inside], choice[following] = following, gains[following].argmax()

    parents = np.full(size + 1, -1)
    for top in np.unique(group[:-1]):
        parents[entry[top, choice[top]]] = choice[top]
    for members in reversed(cycles):
        for variables, child, parent in members:
            if (parents[variables] < 0).all():
                parents[child] = parent
    return parents[:-1]
