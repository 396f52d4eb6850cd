"""What every file format is turned into before its cells are given a meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from perturb_core.tables.dates import layout
from perturb_core.tables.markers import is_marker
from perturb_core.tables.notes import places
from perturb_core.tables.numbers import spelling
from perturb_core.tables.shapes import BLANKS, shape_of

VALUES = ("number", "date")
# Rows become columns in batches of this many cells, as Python strings are ten times the size.
BATCH_CELLS = 200_000


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def extent(self) -> int:
        """The number of cells up to the last that is not blank."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1].strip(BLANKS)), 0)

    @property
    def text(self) -> str:
        return ", ".join(self.filled)

    def trimmed(self) -> "Row":
        return Row(self.line, [cell.strip(BLANKS) for cell in self.cells])


def cell_kinds(rows: Iterable[Sequence[str]]) -> list[list[str]]:
    """For each trimmed cell: "blank", "marker", "number", "date" or "word"."""
    known = {"": "blank"}

    def kind(cell: str) -> str:
        if cell not in known:
            shape = shape_of(cell)
            known[cell] = known[shape] = known.get(shape) or _kind(shape)
        return known[cell]

    return [[kind(cell) for cell in row] for row in rows]


def _kind(shape: str) -> str:
    return (
        "marker" if is_marker(shape) else "number" if spelling(shape) else "date" if layout(shape) else "word"
    )


def column_profile(kinds: list[list[str]]) -> list[str]:
    """For each column of these rows of kinds: "number", "date", "word" or "blank"."""
    profile = []
    for column in zip_longest(*kinds, fillvalue="blank"):
        numbers, dates, words = (column.count(kind) for kind in (*VALUES, "word"))
        values = "number" if numbers >= dates else "date"
        profile.append(values if numbers + dates > 1.5 * words else "word" if words else "blank")
    return profile


@dataclass
class Grid:
    """The cells below the header, as text, as one dictionary array of texts, or as plain numbers."""

    header: list[str]
    """A name for each column, blank where the file gives none."""
    columns: list[pa.ChunkedArray]
    lines: np.ndarray
    """Where each row stands in the file."""
    unit: str = "line"
    widths: np.ndarray | None = None
    """The number of cells that each row had. It is above the header's only where a value would be lost."""
    decimal: str | None = None
    """The decimal mark, if the format fixes it."""
    separator: str | None = None
    header_row: int | None = None
    labelled: set[int] = field(default_factory=set)
    """The columns that the file itself declares to be categories."""

    def at(self, rows: Sequence[int] | np.ndarray) -> str:
        return places(self.unit, self.lines[rows])

    def rows(self, start: int, stop: int) -> list[Row]:
        cells = zip(*(as_text(column[start:stop]).to_pylist() for column in self.columns), strict=True)
        lines = self.lines[start:stop].tolist()
        return [Row(line, list(row)).trimmed() for line, row in zip(lines, cells, strict=True)]

    def drop(self, rows: Sequence[int] | np.ndarray) -> None:
        keep = np.ones(len(self.lines), bool)
        keep[rows] = False
        left = int(keep.sum())
        for index, column in enumerate(self.columns):
            column = column[:left] if keep[:left].all() else column.filter(keep)
            self.columns[index] = _without_unused(column) if left else column
        self.lines = self.lines[keep]
        self.widths = None if self.widths is None else self.widths[keep]


def is_numeric(column: pa.Array | pa.ChunkedArray) -> bool:
    return pa.types.is_integer(column.type) or pa.types.is_floating(column.type)


def _without_unused(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A dropped "Total" must not live on in a column's dictionary."""
    if not pa.types.is_dictionary(column.type):
        return column
    used, cells = column.chunk(0).indices.dictionary_encode(), column.chunk(0).dictionary
    return pa.chunked_array(
        [pa.DictionaryArray.from_arrays(used.indices, cells.take(used.dictionary), safe=False)]
    )


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    return column.cast(pa.string()).fill_null("")


def transpose(rows: list[Row], width: int) -> list[pa.Array]:
    """The rows as `width` columns, padded with blanks."""
    cells = pa.array(
        [row.cells if len(row.cells) == width else (row.cells + [""] * width)[:width] for row in rows],
        pa.list_(pa.string()),
    ).flatten()
    return [cells.take(np.arange(start, len(cells), width)) for start in range(width)]
