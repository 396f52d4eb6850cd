"""The distribution of any number of moves, in constant memory."""

from dataclasses import dataclass

import numpy as np

_BARS = 41
# A float32's first 16 bits are its sign, exponent and 7 more: bins that are under 0.8% wide.
_SHIFT = 16
_HALF = 1 << 15
_FINITE = 0x7F80


@dataclass(frozen=True)
class Histogram:
    """Shares of all predictions. Together with `unchanged`, `below` and `above`, they sum to 1."""

    edges: tuple[float, ...]
    shares: tuple[float, ...]
    unchanged: float
    below: float
    above: float
    """The few moves that lie too far out to be drawn to scale."""


def count_moves(change: np.ndarray, unit: float) -> np.ndarray:
    """Counts that add up over batches, for `MoveSizes`."""
    scaled = np.divide(change, unit, out=np.empty(change.shape, np.float32), casting="same_kind")
    return np.bincount((scaled.view(np.uint32) >> _SHIFT).ravel(), minlength=2 * _HALF)


class MoveSizes:
    def __init__(self, counts: np.ndarray, unit: float, dust: float) -> None:
        ups, downs = counts[:_FINITE], counts[_HALF : _HALF + _FINITE]
        used = np.flatnonzero(ups + downs)
        used = used[_lower_edge(used, unit) > dust]
        self.total = int(counts.sum())
        # Each bin gives two knots of the cumulative count, which is linear between them.
        self._sizes = np.column_stack([_lower_edge(used, unit), _lower_edge(used + 1, unit)]).ravel()
        self._ups, self._downs = (np.repeat(np.r_[0, side[used].cumsum()], 2)[1:-1] for side in (ups, downs))
        self.moved = int(ups[used].sum() + downs[used].sum())

    def quantile(self, share: float) -> float:
        """Of the absolute moves, the unchanged predictions included."""
        return self._size_at(share * self.total - (self.total - self.moved))

    def histogram(self) -> Histogram:
        if not self.moved:
            return Histogram((), (), 1.0, 0.0, 0.0)
        reach = min(1.4 * self._size_at(0.99 * self.moved), 1.03 * self._sizes[-1])
        edges = np.linspace(-reach, reach, _BARS + 1)
        ups, downs = (np.interp(np.abs(edges), self._sizes, side) for side in (self._ups, self._downs))
        below_edge = np.where(edges > 0, ups, -downs) + self._downs[-1]
        shares = np.diff(below_edge, prepend=0, append=self.moved).clip(min=0) / self.total
        unchanged = 1 - self.moved / self.total
        return Histogram(
            tuple(edges.tolist()),
            tuple(shares[1:-1].tolist()),
            unchanged,
            float(shares[0]),
            float(shares[-1]),
        )

    def _size_at(self, rank: float) -> float:
        if rank <= 0:
            return 0.0
        ranks = self._ups + self._downs
        end = int(np.searchsorted(ranks, rank))
        return float(np.interp(rank, ranks[end - 1 : end + 1], self._sizes[end - 1 : end + 1]))


def _lower_edge(bins: np.ndarray, unit: float) -> np.ndarray:
    return (bins.astype(np.uint32) << _SHIFT).view(np.float32).astype(float) * unit
