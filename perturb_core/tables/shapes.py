"""A column of text, seen through the few shapes that its cells have.

A cell's shape is its text with the digits turned into 9, except for a 0 that starts a run of digits:
"$1,204.05" has the shape "$9,999.09". A million amounts have a dozen shapes, so every cell of a column is
judged while regular expressions run a dozen times.
"""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BLANKS = " \t\r\n\v\f\0\x1a\u00a0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
SAMPLE = 2000
_PIECE = 2**17
_SHAPED_DIGIT = re.compile(r"[1-8]|0(?<=[0-9]0)")


def shape_of(cell: str) -> str:
    return _SHAPED_DIGIT.sub("9", cell)


def pieces(values: pa.ChunkedArray) -> Iterator[tuple[slice, pa.Array]]:
    """The column in runs that fit the processor's cache, and keep temporary arrays small."""
    if len(values) < values.num_chunks * _PIECE // 32:
        runs = (values.slice(start, _PIECE).combine_chunks() for start in range(0, len(values), _PIECE))
    else:
        runs = (chunk[at : at + _PIECE] for chunk in values.chunks for at in range(0, len(chunk), _PIECE))
    start = 0
    for run in runs:
        yield slice(start, start + len(run)), run
        start += len(run)


def raw(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of all cells end to end, and the offsets at which the cells start and the last one ends."""
    _, offsets, data = texts.buffers()
    starts = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]], starts - starts[0]


def edged_with(column: pa.ChunkedArray, starts: str, ends: str, blank: bool) -> np.ndarray:
    """The rows whose cell may start or end with one of these characters, going by one byte of each."""
    if pa.types.is_dictionary(column.type):
        cells = Cells.of(column)
        return cells.rows_of(edged_with(cells.values, starts, ends, blank))
    if not pa.types.is_string(column.type):
        return np.flatnonzero(column.is_null().to_numpy() if blank and column.null_count else [])
    firsts, lasts = np.zeros((2, 256), bool)
    firsts[[char.encode()[0] for char in starts]] = True
    lasts[[char.encode()[-1] for char in ends]] = True
    found = np.full(len(column), blank)
    for span, texts in pieces(column):
        data, offsets = raw(texts)
        if len(data):
            edged = firsts.take(data.take(offsets[:-1], mode="clip")) | lasts.take(data.take(offsets[1:] - 1))
            found[span] = np.where(offsets[1:] == offsets[:-1], blank, edged)
    return np.flatnonzero(found)


def from_raw(data: np.ndarray | bytes, offsets: np.ndarray, valid: np.ndarray | None = None) -> pa.Array:
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data), bitmap)


def encode(values: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The distinct cells in order of appearance, and each cell's place among them."""
    chunks = values.dictionary_encode().chunks
    return chunks[-1].dictionary, np.concatenate([chunk.indices.to_numpy() for chunk in chunks])


def repeats(sample: pa.Array) -> bool:
    """Whether a column with such cells is better held as its distinct cells and a code for each row."""
    if len(sample) < SAMPLE:
        return True
    blanks = int(np.count_nonzero(np.diff(raw(sample)[1]) == 0))
    return len(sample.unique()) <= 0.9 * (len(sample) - blanks) + 1


class Cells:
    """One column. Where cells repeat, `values` holds each of them once, and `expand` restores the rows."""

    def __init__(self, values: pa.ChunkedArray, rows: np.ndarray | None) -> None:
        self.values, self.rows = values, rows

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Cells":
        if pa.types.is_dictionary(column.type):
            distinct, rows = column.chunk(0).dictionary, column.chunk(0).indices.to_numpy()
        elif repeats(_spread(column)):
            distinct, rows = encode(column)
        else:
            return cls(column, None)
        return cls(pa.chunked_array([distinct]), rows)

    def respelt(self, values: pa.ChunkedArray) -> "Cells":
        return Cells(values, self.rows)

    def expand(self, per_value: np.ndarray) -> np.ndarray:
        return per_value if self.rows is None else per_value.take(self.rows)

    def rows_of(self, places: np.ndarray) -> np.ndarray:
        """The rows that hold the values at these places."""
        if self.rows is None or not len(places):
            return places
        return np.flatnonzero(np.isin(self.rows, places, kind="table"))

    def count(self, chosen: np.ndarray) -> int:
        """The number of rows whose value is chosen."""
        return int(np.count_nonzero(chosen) if self.rows is None else self._repeats[chosen].sum())

    def texts(self, chosen: np.ndarray, most: int = 50) -> list[str]:
        """The first few distinct texts among the chosen values."""
        early = self.values.filter(chosen)[: 1000 * most]
        return pc.utf8_trim(early, BLANKS).unique()[:most].to_pylist()

    @property
    def shapes(self) -> list[str]:
        return self._shaped[0]

    @property
    def shape_codes(self) -> np.ndarray:
        """For each value, its place in `shapes`."""
        return self._shaped[1]

    @cached_property
    def shape_counts(self) -> np.ndarray:
        return np.bincount(self.shape_codes, None if self.rows is None else self._repeats).astype(int)

    def per_value(self, per_shape: list) -> np.ndarray:
        return np.asarray(per_shape)[self.shape_codes]

    @cached_property
    def _repeats(self) -> np.ndarray:
        return np.bincount(self.expand(np.arange(len(self.values))))

    @cached_property
    def _shaped(self) -> tuple[list[str], np.ndarray]:
        shapes, codes = encode(pa.chunked_array([_masked(piece) for _, piece in pieces(self.values)]))
        return shapes.to_pylist(), codes


def sample_shapes(values: pa.ChunkedArray) -> list[str]:
    return _masked(_spread(values)).unique().to_pylist()


def _spread(values: pa.ChunkedArray) -> pa.Array:
    """Runs of cells from all the way down the column."""
    if len(values) <= SAMPLE:
        return values.combine_chunks()
    run = SAMPLE // 10
    starts = np.linspace(0, len(values) - run, 10, dtype=int)
    return pa.concat_arrays([chunk for start in starts for chunk in values.slice(start, run).chunks])


def _masked(texts: pa.Array) -> pa.Array:
    data, offsets = raw(texts)
    digit = data - np.uint8(ord("0")) < 10
    follows_digit = np.concatenate(([False], digit))
    follows_digit[offsets] = False
    digit &= follows_digit[:-1] | (data != ord("0"))
    return from_raw(np.maximum(data, digit.view(np.uint8) * np.uint8(ord("9"))), offsets)
