"""The body of a text file, a block at a time.

Arrow parses the blocks in which every line is one full row, on all cores. The others go through the `csv`
module, which knows on which line each row starts.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from perturb_core.tables.dialect import Dialect
from perturb_core.tables.grid import BATCH_CELLS, Row, transpose
from perturb_core.tables.limits import MEGABYTE, check_extent
from perturb_core.tables.notes import Notes
from perturb_core.tables.threads import side_by_side

_BLOCK = MEGABYTE
_LINE_END = re.compile(rb"\r\n?|\n")
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)?")


class Batch(NamedTuple):
    columns: list[pa.Array]
    lines: np.ndarray
    widths: np.ndarray


class Lines:
    """The lines of UTF-8 text from a position on, whatever ends them."""

    def __init__(self, text: bytes, position: int) -> None:
        self.text, self.position = text, position

    def __iter__(self) -> Iterator[str]:
        for match in _LINE.finditer(self.text, self.position):
            if line := match[0]:
                self.position += len(line)
                yield line.decode()

    def skip(self, count: int) -> "Lines":
        for _ in zip(range(count), self, strict=False):
            pass
        return self


def read_blocks(
    text: bytes, position: int, line: int, dialect: Dialect, width: int, named: int, notes: Notes
) -> Iterator[Batch]:
    """The rows from `position`, where `line` starts. The first `named` of the `width` cells have names."""
    cuts = [position]
    while cuts[-1] < len(text):
        line_end = _LINE_END.search(text, cuts[-1] + max(_BLOCK, 5000 * width))
        cuts.append(line_end.end() if line_end else len(text))
    spans = list(pairwise(cuts))
    parsed = side_by_side(lambda span: _regular_block(text, *span, dialect, width), spans)
    for (start, stop), columns in zip(spans, parsed, strict=True):
        # A quoted line break may have carried the block before this one past its end.
        if columns and start == position:
            count = len(columns[0])
            yield Batch(
                columns, np.arange(line, line + count, dtype=np.int32), np.full(count, width, np.int32)
            )
            position, line = stop, line + count
        elif position < stop:
            check_extent(line + text.count(b"\n", position, stop), width - (width > named))
            lines, rows = Lines(text, position), []
            for row, end in dialect.rows(lines, line):
                if end > row.line and _holds_rows(row, dialect, width):
                    notes.caution(
                        f"A quoted cell runs from line {row.line} to line {end}, and seems to hold "
                        "rows. If they are rows, remove the stray quotation marks."
                    )
                rows.append(row if row.cells else Row(row.line, [""] * width))
                position, line = lines.position, end + 1
                if position >= stop or len(rows) * width > BATCH_CELLS:
                    yield _batch(rows, width, named)
                    rows = []
                if position >= stop:
                    break


def _batch(rows: list[Row], width: int, named: int) -> Batch:
    # Spare separators at the end of a row do no harm, unless they push a value out from under the names.
    widths = [width if len(row.cells) > width and row.extent <= named else len(row.cells) for row in rows]
    lines = [row.line for row in rows]
    return Batch(transpose(rows, width), np.array(lines, np.int32), np.array(widths, np.int32))


def _holds_rows(row: Row, dialect: Dialect, width: int) -> bool:
    spanning = [cell.splitlines() for cell in row.cells if "\n" in cell or "\r" in cell]
    counts = [[line.count(dialect.separator) for line in lines] for lines in spanning]
    return width > 1 and any(
        len(marks) > 1 and marks[0] + marks[-1] == width - 1 and set(marks[1:-1]) <= {width - 1}
        for marks in counts
        if len(marks) > 2 or width > 3
    )


def _regular_block(text: bytes, start: int, stop: int, dialect: Dialect, width: int) -> list[pa.Array] | None:
    if dialect.separator == " " or dialect.escape:
        return None
    view = np.frombuffer(text, np.uint8, stop - start, start)
    ends = np.count_nonzero(view == ord("\n")) or np.count_nonzero(view == ord("\r"))
    count = ends + (text[stop - 1] not in b"\r\n")
    # Arrow would pad every blank line to the full width.
    if count * width > len(view) + 1 or _odd_quotes(text, start, stop, dialect):
        return None
    names = [str(index) for index in range(width)]
    try:
        table = csv.read_csv(
            pa.py_buffer(view),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(view) + 1),
            csv.ParseOptions(delimiter=dialect.separator, quote_char=dialect.quote, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != count:
        return None
    return [
        column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns
    ]


def _odd_quotes(text: bytes, start: int, stop: int, dialect: Dialect) -> bool:
    """Whether a quoted cell follows spaces, or may be open at the end. Arrow would pass over both."""
    quote = dialect.quote.encode()
    if text.find(quote, start, stop) < 0:
        return False
    view = np.frombuffer(text, np.uint8, stop - start, start)
    if ((view[1:] == ord(quote)) & (view[:-1] == ord(" "))).any():
        padded = re.compile(rb"(?:^|[%s\r\n]) +%s" % (re.escape(dialect.separator).encode(), quote))
        if padded.search(text[start:stop]):
            return True
    last = max(start, *(text.rfind(mark, start, stop - 2) for mark in (b"\n", b"\r")))
    return not dialect.closes_quotes(text[last:stop].decode(errors="replace").strip("\r\n"))
