"""Where a graph's boxes and curves go: in layers from top to bottom, within a given width."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

BOX_GAP = 12.0
CURVE_WIDTH = 10.0
_BOX_SHARE = 0.86
"""Of a layer's width. The rest is for the curves that pass through."""
_ORDERING_EFFORT = 100_000

Pair = tuple[int, int]


@dataclass(frozen=True)
class Layout:
    """Points are the boxes, in the order given, and then the places where curves pass a layer."""

    x: np.ndarray
    layer: np.ndarray
    paths: list[list[int]]
    """For each link, its points from the first box to the second."""


def lay_out_graph(widths: Sequence[float], links: Sequence[Pair], width: float) -> Layout:
    """Links point down, except those that would close a cycle with the links before them."""
    down = _downward(len(widths), links)
    layer = _layers(np.add(widths, BOX_GAP), down, _BOX_SHARE * width)
    paths = []
    for top, bottom in down:
        between = range(layer[top] + 1, layer[bottom])
        paths.append([top, *range(len(layer), len(layer) + len(between)), bottom])
        layer += between
    steps = np.array([step for path in paths for step in pairwise(path)], int).reshape(-1, 2)
    layers = np.array(layer)
    sizes = np.append(np.add(widths, BOX_GAP), np.full(len(layer) - len(widths), CURVE_WIDTH))
    x = _across(_ordered(layers, steps), steps, sizes, len(widths), width)
    turned = [path if path[0] == link[0] else path[::-1] for path, link in zip(paths, links, strict=True)]
    return Layout(x, layers, turned)


def _downward(size: int, links: Sequence[Pair]) -> list[Pair]:
    reaches, result = np.eye(size, dtype=bool), []
    for top, bottom in links:
        if reaches[bottom, top]:
            top, bottom = bottom, top
        reaches[reaches[:, top]] |= reaches[bottom]
        result.append((top, bottom))
    return result


def _layers(widths: np.ndarray, links: list[Pair], room: float) -> list[int]:
    """The layers that make the links shortest. What does not fit moves down, and unlinked boxes come last."""
    from scipy.optimize import linprog

    size = len(widths)
    rises = np.zeros((len(links), size))
    for row, link in zip(rises, links, strict=True):
        row[list(link)] = 1, -1
    linked = np.abs(rises).sum(axis=0) > 0
    wanted = np.zeros(size, int)
    if links:
        wanted = linprog(1e-5 - rises.sum(axis=0), rises, -np.ones(len(links))).x.round().astype(int)
    parents = [[top for top, bottom in links if bottom == box] for box in range(size)]
    children = (rises > 0).sum(axis=0)
    layer, used = [0] * size, np.zeros(2 * size + 1)
    first_free = None
    for box in np.lexsort([-children, wanted, ~linked]):
        at = max([wanted[box], *(layer[parent] + 1 for parent in parents[box])])
        if not linked[box]:
            at = first_free = max(layer) + bool(links) if first_free is None else first_free
        while used[at] and used[at] + widths[box] > room:
            at += 1
        layer[box] = at
        used[at] += widths[box]
    return np.unique(layer, return_inverse=True)[1].tolist()


def _ordered(layer: np.ndarray, steps: np.ndarray) -> list[np.ndarray]:
    """Each layer's points from left to right, with few crossings: barycentre sweeps from several starts."""
    rows = [np.flatnonzero(layer == at) for at in range(layer.max() + 1)]
    gaps = [steps[layer[steps[:, 0]] == at] for at in range(len(rows) - 1)]
    down = [(row, *gap.T) for row, gap in zip(rows[1:], gaps, strict=True)]
    up = [(row, *gap.T[::-1]) for row, gap in zip(rows[:-1], gaps, strict=True)][::-1]
    rng, sweeps = np.random.default_rng(0), 5
    best, fewest = np.arange(len(layer), dtype=float), np.inf
    for _ in range(
        np.clip(_ORDERING_EFFORT // (sweeps * (40 * len(rows) + len(steps))), 1, 30) * bool(len(steps))
    ):
        place = rng.random(len(layer))
        for sweep in [down, up] * sweeps:
            for row, fixed, moving in sweep:
                # A trace of its own place holds a point that has no link on this side.
                pull = np.bincount(moving, place[fixed], len(place))[row] + 1e-6 * place[row]
                centre = pull / (np.bincount(moving, minlength=len(place))[row] + 1e-6)
                place[row[np.argsort(centre, kind="stable")]] = (np.arange(len(row)) + 0.5) / len(row)
            if (crossings := sum(_crossings(*place[gap].T) for gap in gaps)) < fewest:
                best, fewest = place.copy(), crossings
        if not fewest:
            break
    return [row[np.argsort(best[row], kind="stable")] for row in rows]


def _crossings(tops: np.ndarray, bottoms: np.ndarray) -> int:
    return int(np.count_nonzero((tops[:, None] < tops) & (bottoms[:, None] > bottoms)))


def _across(
    rows: list[np.ndarray], steps: np.ndarray, sizes: np.ndarray, boxes: int, width: float
) -> np.ndarray:
    """Pull each point towards its neighbours, as far as its layer's order and the width allow."""
    from scipy.optimize import isotonic_regression

    x, offsets = np.zeros(len(sizes)), []
    # Boxes spread out where there is room, and curves close up where there is none.
    spread = min(2.0, max(1.0, 0.9 * width / max(sizes[row].sum() for row in rows)))
    for row in rows:
        size, curves = sizes[row] * spread, row >= boxes
        if curves.any():
            size[curves] *= np.clip((width - size[~curves].sum()) / size[curves].sum(), 0, 1)
        offsets.append((np.cumsum(size) - size / 2, max(0.0, width - size.sum())))
        x[row] = offsets[-1][0] + offsets[-1][1] / 2
    ends, others = np.concatenate([steps, steps[:, ::-1]]).T
    stiffness = 1.0 + 3 * ((ends >= boxes) & (others >= boxes))
    weight = np.bincount(ends, stiffness, len(x)) + 1e-3
    layers = list(zip(rows, offsets, strict=True))
    for row, (offset, slack) in (layers + layers[::-1]) * 8:
        wish = (np.bincount(ends, stiffness * x[others], len(x)) + 1e-3 * x)[row] / weight[row]
        x[row] = isotonic_regression(wish - offset, weights=weight[row]).x.clip(0, slack) + offset
    return x + (width - (x - sizes / 2).min() - (x + sizes / 2).max()) / 2
