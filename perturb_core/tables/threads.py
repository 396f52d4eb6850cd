"""Spreads work that releases the interpreter over the cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")

MANY_ROWS = 20_000
# Each thread holds a column's temporary arrays.
_MOST_THREADS = 8


def side_by_side(
    work: Callable[[Item], Result], items: Sequence[Item], worthwhile: bool = True
) -> list[Result]:
    if len(items) < 2 or not worthwhile:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
        return list(pool.map(work, items))
