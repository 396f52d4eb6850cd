"""The body of a text file, a block at a time.

Arrow parses the blocks that keep to the rules, on all cores. The others go through the `csv`
module, which knows on which line each row starts. Plain numbers and repeated texts are converted block by
block, so that their text is never held in full.
"""

import mmap
import re
from collections.abc import Iterator, Mapping
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from perturb_core.tables.dialect import Dialect
from perturb_core.tables.grid import BATCH_CELLS, Row, is_numeric, transpose
from perturb_core.tables.limits import MAX_LINE_BYTES, MEGABYTE, check_extent, check_line
from perturb_core.tables.notes import Notes
from perturb_core.tables.numbers import all_finite, plain_numbers
from perturb_core.tables.shapes import SAMPLE, repeats
from perturb_core.tables.threads import side_by_side

Text = bytes | mmap.mmap

_BLOCK = 4 * MEGABYTE
_LINE_END = re.compile(rb"\r\n?|\n")
_LINE = re.compile(rb"[^\r\n]{0,%d}+(?:\r\n?|\n)?" % (MAX_LINE_BYTES + 3))


class Batch(NamedTuple):
    columns: list[pa.Array]
    lines: np.ndarray
    widths: np.ndarray


class Block(NamedTuple):
    columns: list[pa.Array]
    starts: np.ndarray
    lines: int


class Lines:
    """The lines of UTF-8 text from a position on, whatever ends them."""

    def __init__(self, text: Text, position: int) -> None:
        self.text, self.position = text, position

    def __iter__(self) -> Iterator[str]:
        for match in _LINE.finditer(self.text, self.position):
            if line := match[0]:
                check_line(len(line))
                self.position += len(line)
                yield line.decode()

    def skip(self, count: int) -> "Lines":
        for _ in zip(range(count), self, strict=False):
            pass
        return self


def read_body(
    text: Text,
    position: int,
    line: int,
    dialect: Dialect,
    width: int,
    named: int,
    plain: Mapping[int, bool],
    notes: Notes,
) -> tuple[list[pa.ChunkedArray], np.ndarray, np.ndarray]:
    """The columns, and each row's line and number of cells, from `position`, where `line` starts.

    The first `named` of the `width` cells have names. `plain` holds the columns that may be plain numbers,
    and whether they have fractions.
    """
    # A trial run finds most columns that only start as plain numbers, and spares the second pass below.
    trial = _LINE_END.search(text, position + _BLOCK // 4)
    if trial and (block := _regular_block(text, position, trial.end(), dialect, width, plain)):
        plain = {index: plain[index] for index in plain if is_numeric(block.columns[index])}
    batches = list(_batches(text, position, line, dialect, width, named, plain, notes))
    chunks = [[batch.columns[index] for batch in batches] for index in range(width)]
    if mixed := {index for index in plain if len({is_numeric(chunk) for chunk in chunks[index]}) > 1}:
        # Something else turned up among the numbers, so their text is needed after all.
        del batches, chunks
        rest = {index: plain[index] for index in plain.keys() - mixed}
        return read_body(text, position, line, dialect, width, named, rest, notes)
    nothing = np.zeros(0, np.int32)
    return (
        side_by_side(_joined, chunks, len(batches) > 1),
        np.concatenate([nothing, *(batch.lines for batch in batches)]),
        np.concatenate([nothing, *(batch.widths for batch in batches)]),
    )


def _joined(chunks: list[pa.Array]) -> pa.ChunkedArray:
    types = {chunk.type for chunk in chunks}
    if types == {pa.int8()}:
        # Flags grow eightfold as int64. Memory that is mapped goes back as soon as its column has grown.
        if not any(chunk.null_count for chunk in chunks):
            flags = np.frombuffer(mmap.mmap(-1, sum(map(len, chunks))), np.int8)
            return pa.chunked_array([np.concatenate([chunk.to_numpy() for chunk in chunks], out=flags)])
    elif types == {pa.dictionary(pa.int32(), pa.string())}:
        return pa.chunked_array([pa.concat_arrays(pa.chunked_array(chunks).unify_dictionaries().chunks)])
    common = max(types, key=lambda kind: kind.bit_width) if chunks and is_numeric(chunks[0]) else pa.string()
    return pa.chunked_array(
        [chunk if chunk.type == common else chunk.cast(common) for chunk in chunks], common
    )


def _batches(
    text: Text,
    position: int,
    line: int,
    dialect: Dialect,
    width: int,
    named: int,
    plain: Mapping[int, bool],
    notes: Notes,
) -> Iterator[Batch]:
    spans = list(pairwise(_cuts(text, position, max(_BLOCK, 5000 * width), dialect.quote.encode())))
    parsed = side_by_side(lambda span: _regular_block(text, *span, dialect, width, plain), spans)
    for (start, stop), block in zip(spans, parsed, strict=True):
        # A quoted line break may have carried the block before this one past its end.
        if block and start == position:
            yield Batch(block.columns, line + block.starts, np.full(len(block.starts), width, np.int32))
            position, line = stop, line + block.lines
        elif position < stop:
            check_extent(line + text[position:stop].count(b"\n"), width - (width > named))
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
                    yield _batch(rows, width, named, plain)
                    rows = []
                if position >= stop:
                    break


def _converted(columns: list[pa.Array], plain: Mapping[int, bool]) -> list[pa.Array]:
    def converted(index: int, texts: pa.Array) -> pa.Array:
        if is_numeric(texts):
            return texts
        if index in plain and (numbers := plain_numbers(texts, plain[index])) is not None:
            return numbers
        return texts.dictionary_encode() if repeats(texts[:SAMPLE]) else texts

    return [converted(index, texts) for index, texts in enumerate(columns)]


def _batch(rows: list[Row], width: int, named: int, plain: Mapping[int, bool]) -> Batch:
    # Spare separators at the end of a row do no harm, unless they push a value out from under the names.
    widths = [width if len(row.cells) > width and row.extent <= named else len(row.cells) for row in rows]
    lines = [row.line for row in rows]
    return Batch(
        _converted(transpose(rows, width), plain), np.array(lines, np.int32), np.array(widths, np.int32)
    )


def _holds_rows(row: Row, dialect: Dialect, width: int) -> bool:
    spanning = [cell.splitlines() for cell in row.cells if "\n" in cell or "\r" in cell]
    counts = [[line.count(dialect.separator) for line in lines] for lines in spanning]
    return width > 1 and any(
        len(marks) > 1 and marks[0] + marks[-1] == width - 1 and set(marks[1:-1]) <= {width - 1}
        for marks in counts
        if len(marks) > 2 or width > 3
    )


def _cuts(text: Text, position: int, size: int, quote: bytes) -> list[int]:
    """Line ends about `size` apart, outside quotes where there is such a place nearby."""
    cuts = [position]
    while (start := cuts[-1]) < len(text):
        ends = [match.end() for match in islice(_LINE_END.finditer(text, start + size), 50)] or [len(text)]
        quotes = 0
        if text.find(quote, start, ends[0]) >= 0:
            quotes = int(
                np.count_nonzero(np.frombuffer(text, np.uint8, ends[0] - start, start) == ord(quote))
            )
        cuts.append(
            next((end for end in ends if (quotes + text[ends[0] : end].count(quote)) % 2 == 0), ends[0])
        )
    return cuts


def _regular_block(
    text: Text, start: int, stop: int, dialect: Dialect, width: int, plain: Mapping[int, bool]
) -> Block | None:
    """None unless every row is complete and every quote is where it belongs. Arrow would let both pass."""
    view = np.frombuffer(text, np.uint8, stop - start, start)
    has_quotes = text.find(dialect.quote.encode(), start, stop) >= 0
    if dialect.escape or (dialect.separator == " " and (has_quotes or dialect.gap > 1)):
        return None
    if dialect.separator == " ":
        view = _single_spaced(view)
    breaks = view == ord("\n" if text.find(b"\n", start, stop) >= 0 else "\r")
    lines = int(np.count_nonzero(breaks)) + (text[stop - 1] not in b"\r\n")
    columns, floats = None, [index for index, fractions in plain.items() if fractions]
    # Arrow would pad every blank line to the full width.
    most_rows = (len(view) + 1) // width
    if lines <= most_rows and not (has_quotes and _has_loose_quotes(view, dialect)):
        columns = _parse(view, dialect, width, has_quotes, floats)
        if columns is None:
            return None
        if len(columns[0]) == lines and not str(columns[-1][-1].as_py()).endswith(("\n", "\r")):
            return Block(_converted(columns, plain), np.arange(lines, dtype=np.int32), lines)
    starts = _row_starts(view, breaks, lines, dialect, width) if has_quotes else None
    if starts is None or len(starts) > most_rows:
        return None
    columns = columns or _parse(view, dialect, width, has_quotes, floats)
    if columns is None or len(columns[0]) != len(starts):
        return None
    return Block(_converted(columns, plain), starts.astype(np.int32), lines)


def _parse(
    view: np.ndarray, dialect: Dialect, width: int, has_quotes: bool, floats: list[int]
) -> list[pa.Array] | None:
    """The columns as text, but those at `floats` as numbers if they all hold nothing else."""
    names = [str(index) for index in range(width)]
    types = dict.fromkeys(names, pa.string()) | dict.fromkeys(map(str, floats), pa.float64())
    try:
        table = csv.read_csv(
            pa.py_buffer(view),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(view) + 1),
            csv.ParseOptions(
                delimiter=dialect.separator,
                newlines_in_values=has_quotes,
                quote_char=has_quotes and dialect.quote,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                column_types=types, null_values=[""], check_utf8=bool(view.max(initial=0) > 127)
            ),
        )
        columns = [each.chunk(0) if each.num_chunks == 1 else each.combine_chunks() for each in table.columns]
        if all(all_finite(columns[index]) for index in floats):
            return columns
    except pa.ArrowInvalid:
        pass
    return _parse(view, dialect, width, has_quotes, []) if floats else None


def _has_loose_quotes(view: np.ndarray, dialect: Dialect) -> bool:
    """Whether a quote lacks its partner, or opens a cell after spaces, where Arrow would not see it."""
    quotes = view == ord(dialect.quote)
    spaces = np.flatnonzero(quotes[1:] & (view[:-1] == ord(" ")))
    padded = np.isin(view.take(spaces - 1, mode="clip"), list(f"{dialect.separator} \r\n".encode()))
    return bool(np.count_nonzero(quotes) % 2 or padded.any())


def _single_spaced(view: np.ndarray) -> np.ndarray:
    """The block with one space between cells, and none at the ends of lines."""
    view = np.where(view == ord("\t"), np.uint8(ord(" ")), view)
    follows_cell = np.concatenate(([False], view[:-1] > ord(" ")))
    view = view[(view != ord(" ")) | follows_cell]
    precedes_cell = np.concatenate((view[1:] > ord(" "), [False]))
    return view[(view != ord(" ")) | precedes_cell]


def _row_starts(
    view: np.ndarray, breaks: np.ndarray, lines: int, dialect: Dialect, width: int
) -> np.ndarray | None:
    """The lines on which rows start, counted from 0, if all quotes open and close whole cells."""
    quotes = np.flatnonzero(view == ord(dialect.quote))
    opening, closing = quotes[::2], quotes[1::2]
    borders = np.zeros(256, bool)
    borders[list(f"{dialect.separator}{dialect.quote}\r\n".encode())] = True
    neighbours = view.take(np.concatenate((opening - 1, closing + 1)), mode="clip")
    if len(quotes) % 2 or not borders.take(neighbours).all():
        return None
    quotes_before = np.searchsorted(quotes, np.flatnonzero(breaks))
    inside = quotes_before % 2 == 1
    if inside.any():
        # Whether a cell that spans lines has swallowed rows is for the other path to say.
        spanning = quotes_before[inside] // 2
        marks = np.flatnonzero(view == ord(dialect.separator))
        held = np.searchsorted(marks, closing[spanning]) - np.searchsorted(marks, opening[spanning])
        if width > 1 and (held == (width - 1) * np.bincount(spanning)[spanning]).any():
            return None
    starts = np.concatenate(([0], np.flatnonzero(~inside) + 1))
    return starts[starts < lines]
