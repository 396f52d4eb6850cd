"""Standard-normal draws, at under half the cost of NumPy's. Drawing is most of a linear model's test."""

from functools import cache

import numpy as np

# 32 random bits make a draw: 12 choose a cell of the inverse distribution function, and 20 a place in it.
_PLACE_BITS = 20
_CELLS = 1 << (32 - _PLACE_BITS)
# Within this, a straight line across a cell is off by under 0.0002. Beyond it, the inverse is exact.
_TAIL = 2.65
_CACHED_DRAWS = 1 << 15


def fill_with_normals(rng: np.random.Generator, out: np.ndarray) -> None:
    """`out` is a flat float32 array."""
    from scipy.special import ndtri

    starts, slopes = _inverse_table()
    for first in range(0, len(out), _CACHED_DRAWS):
        part = out[first : first + _CACHED_DRAWS]
        bits = rng.bit_generator.random_raw((len(part) + 1) // 2).view(np.uint32)[: len(part)]
        cells = (bits >> _PLACE_BITS).astype(np.intp)
        part[:] = (bits & ((1 << _PLACE_BITS) - 1)).view(np.int32)
        part *= slopes.take(cells, mode="wrap")
        part += starts.take(cells, mode="wrap")
        tails = np.flatnonzero(np.abs(part) > _TAIL)
        part[tails] = ndtri((bits[tails] + 0.5) / 2**32)


@cache
def _inverse_table() -> tuple[np.ndarray, np.ndarray]:
    from scipy.special import ndtri

    edges = ndtri(np.arange(_CELLS + 1).clip(1, _CELLS - 1) / _CELLS)
    return edges[:-1].astype(np.float32), (np.diff(edges) / (1 << _PLACE_BITS)).astype(np.float32)
