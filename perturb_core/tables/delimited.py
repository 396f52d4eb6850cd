"""From the bytes of a text file to a grid."""

import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import TextIO

import chardet
import numpy as np
import pyarrow as pa
from pyarrow import csv

from perturb_core.errors import InputError
from perturb_core.tables.dialect import NO_SEPARATOR, Dialect, find_dialect, usual_width
from perturb_core.tables.grid import Grid, Row, transpose
from perturb_core.tables.header import HEAD_ROWS, Heading, find_heading
from perturb_core.tables.limits import MAX_COLUMNS, check_extent
from perturb_core.tables.notes import Notes
from perturb_core.tables.options import SEPARATOR_NAMES, ReadOptions
from perturb_core.tables.wording import quoted

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp932")
_BLOCK = 2**21
_HEAD_CELLS = 40_000
_BATCH_CELLS = 200_000
_SEPARATOR_LINE = re.compile(r'\ufeff?"?sep=([^\w"\r\n])"?[,;\t]*(?=[\r\n]|$)', re.IGNORECASE)
_MARKUP = re.compile(r'\s*(?:<(?:\?xml|!doctype|html|table)|\[\s*[\[{]|\{\s*"|\{\\rtf)', re.IGNORECASE)

Batch = tuple[list[pa.Array], np.ndarray, np.ndarray]
"""Columns, with the line and the width of each row."""


def find_encoding(data: bytes) -> str:
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data))["encoding"]
    if encoding is None:
        raise InputError(
            "This is a binary file, not a table as text. Save the table as CSV, Excel (.xlsx) or Parquet. "
            "If it is text after all, choose its encoding."
        )
    return encoding.lower()


def read_delimited(data: bytes, encoding: str, options: ReadOptions, notes: Notes) -> Grid:
    if not (encoding.startswith("utf-8") or data.isascii()):
        notes.add(f"Read the text as {encoding}. If letters look wrong, choose another encoding.")
    try:
        return _read(data, encoding, options, notes)
    except UnicodeError:
        line = data.decode(encoding, "replace").partition("\ufffd")[0].count("\n") + 1
        raise InputError(f"Line {line} is not valid {encoding} text. Choose another encoding.") from None


def _read(data: bytes, encoding: str, options: ReadOptions, notes: Notes) -> Grid:
    def lines_after(skipped: int) -> TextIO:
        stream = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        for _ in zip(range(skipped), stream, strict=False):
            pass
        return stream

    start = lines_after(0).read(_BLOCK // 2)
    if _MARKUP.match(start):
        raise InputError(
            "This file holds JSON, HTML or other markup, not a table. Export it as CSV or .xlsx."
        )
    skipped, separator = 0, options.separator
    if declared := _SEPARATOR_LINE.match(start):
        notes.add("Skipped line 1, which tells Excel the separator.")
        skipped, separator, start = 1, separator or declared[1], start[declared.end() :]
    dialect = find_dialect(start, separator)
    if dialect.separator not in (",", NO_SEPARATOR):
        notes.add(f"Split the cells at {SEPARATOR_NAMES.get(dialect.separator, quoted(dialect.separator))}.")

    head, ends = _head(dialect.rows(lines_after(skipped), skipped + 1), options.header_row or 0)
    heading = find_heading(head, options.header_row, "line", notes)
    end = ends.get(heading.end, max(heading.end, skipped))
    body = [row for row in head if row.line > end]
    header = _header(heading, body, dialect, lines_after(end).readline(_BLOCK), notes)
    check_extent(data.count(b"\n") or data.count(b"\r"), len(header) - (not header[-1]))

    named = Row(0, header).extent if heading.names else len(header)
    batches = list(_batches(lines_after(end), end + 1, dialect, len(header), named, notes))
    columns = [pa.chunked_array([batch[0][i] for batch in batches], pa.string()) for i in range(len(header))]
    lines, widths = (
        np.concatenate([np.zeros(0, np.int32), *(batch[i] for batch in batches)]) for i in (1, 2)
    )
    return Grid(
        header,
        columns,
        lines,
        widths=widths,
        separator=None if dialect.separator == NO_SEPARATOR else dialect.separator,
        header_row=heading.names.line if heading.names else 0,
    )


def _head(rows: Iterator[tuple[Row, int]], header_row: int) -> tuple[list[Row], dict[int, int]]:
    """The first rows that are not blank, and the line on which each of them ends."""
    head, ends, cells = [], {}, 0
    for row, end in rows:
        if extent := row.extent:
            check_extent(1, extent)
            head.append(Row(row.line, row.cells[: MAX_COLUMNS + 1]).trimmed())
            ends[row.line] = end
            cells += len(row.cells)
            if row.line > header_row + 10 and (len(head) >= HEAD_ROWS or cells > _HEAD_CELLS):
                break
    if not head:
        raise InputError("The file is empty: it holds only blanks. Check that the export finished.")
    return head, ends


def _header(heading: Heading, body: list[Row], dialect: Dialect, first_line: str, notes: Notes) -> list[str]:
    """A name, or a blank, for each cell of an ordinary row."""
    width = usual_width(body)
    if heading.names is None:
        return [""] * width
    names = heading.names.cells
    if dialect.separator == " " and len(names) == width + 1 and names[0] in ("#", ""):
        return names[1:]
    if body and all(row.extent > len(names) - 1 and len(row.cells) == len(names) + 1 for row in body):
        labels = [row.cells[0] for row in body]
        marked = first_line.startswith('"') or dialect.separator == " "
        if marked and len(set(labels)) == len(labels) > 1 and any(row.cells[-1] for row in body):
            notes.add("The first cell of each row has no name in the header, and was read as R's row name.")
            return ["row id", *names]
    # Rows that end in a separator are one cell wider than a header that does not.
    if width > len(names) and all(row.extent <= len(names) for row in body[:10]):
        return names + [""] * (width - len(names))
    return names


def _batches(
    stream: TextIO, line: int, dialect: Dialect, width: int, named: int, notes: Notes
) -> Iterator[Batch]:
    """The rest of the file. Arrow parses the blocks in which every line is a full row, and `csv` the others."""
    while block := stream.read(_BLOCK) + stream.readline():
        if columns := _regular_block(block, dialect, width):
            count = len(columns[0])
            yield columns, np.arange(line, line + count, dtype=np.int32), np.full(count, width, np.int32)
            line += count
            continue
        lines = io.StringIO(block, newline="").readlines()
        last, rows = line + len(lines) - 1, []
        for row, end in dialect.rows(chain(lines, stream), line):
            if end > row.line and width > 1 and _holds_rows(row, dialect, width):
                notes.caution(
                    f"A quoted cell runs from line {row.line} to line {end}, and what it holds looks like "
                    "rows. If they are rows, remove the stray quotation marks."
                )
            if row.cells:
                rows.append(row)
            line = end + 1
            if end >= last:
                break
        remaining = iter(rows)
        while batch := list(islice(remaining, max(_BATCH_CELLS // width, 1))):
            widths = [_width(row, width, named) for row in batch]
            yield (
                transpose(batch, width),
                np.array([row.line for row in batch], np.int32),
                np.array(widths, np.int32),
            )


def _width(row: Row, width: int, named: int) -> int:
    """Spare separators at the end of a row do no harm, unless they push a value out from under the names."""
    return width if len(row.cells) > width and row.extent <= named else len(row.cells)


def _holds_rows(row: Row, dialect: Dialect, width: int) -> bool:
    inner = [line for cell in row.cells for line in cell.splitlines()[1:-1]]
    return bool(inner) and all(line.count(dialect.separator) == width - 1 for line in inner)


def _regular_block(block: str, dialect: Dialect, width: int) -> list[pa.Array] | None:
    quote, separator = dialect.quote, dialect.separator
    data = block.encode()
    view = np.frombuffer(data, np.uint8)
    ends = np.count_nonzero(view == ord("\n")) or np.count_nonzero(view == ord("\r"))
    count = ends + (block[-1] not in "\r\n")
    if separator == " " or dialect.escape or count * width > len(data) + 1:
        return None
    if quote in block:
        last_line = block.rstrip("\r\n").rpartition("\n")[2].rpartition("\r")[2]
        padded = f" {quote}" in block and re.search(f"[{re.escape(separator)}\n] +{quote}", f"\n{block}")
        if padded or last_line.count(quote) % 2:
            return None
    names = [str(index) for index in range(width)]
    try:
        table = csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(delimiter=separator, quote_char=quote, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != count:
        return None
    return [
        column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns
    ]
