"""From the bytes of a text file to a grid."""

import codecs
import re
from collections.abc import Iterator
from itertools import zip_longest

import chardet
import numpy as np

from perturb_core.errors import InputError
from perturb_core.tables.blocks import Lines, Text, read_body
from perturb_core.tables.dialect import NO_SEPARATOR, Dialect, find_dialect, usual_width
from perturb_core.tables.evidence import named_like_date
from perturb_core.tables.grid import Grid, Row
from perturb_core.tables.header import HEAD_ROWS, Heading, find_heading
from perturb_core.tables.limits import MAX_COLUMNS, MEGABYTE, check_extent
from perturb_core.tables.notes import Notes
from perturb_core.tables.numbers import plain_mark
from perturb_core.tables.options import SEPARATOR_NAMES, ReadOptions
from perturb_core.tables.wording import quoted

_AS_IT_IS = ("ascii", "utf-8", "utf-8-sig")
_ENCODINGS = (*_AS_IT_IS, "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp932")
_ENCODING_SAMPLE = 2 * MEGABYTE
_HEAD_CELLS = 40_000
_SEPARATOR_LINE = re.compile(r'"?sep=([!#-/:-@\[-`{-~\t ])"?[,;\t]*(?=[\r\n]|$)', re.IGNORECASE)
_MARKUP = re.compile(r'\s*(?:<(?:\?xml|!doctype|html|table)|\[\s*[\[{]|\{\s*"|\{\\rtf)', re.IGNORECASE)


def find_encoding(data: Text) -> str:
    # The only accent may be on the last line, and chardet takes longer over a whole file than parsing does.
    view = np.frombuffer(data, np.uint8)
    start = next((at for at in range(0, len(view), MEGABYTE) if view[at : at + MEGABYTE].max() > 127), 0)
    sample = data[start : start + _ENCODING_SAMPLE]
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=_ENCODING_SAMPLE)["encoding"]
    if encoding is None:
        raise InputError(
            "This is a binary file, not a table as text. Save the table as CSV, Excel (.xlsx) or Parquet. "
            "If it is text after all, choose its encoding."
        )
    return encoding.lower()


def read_delimited(data: Text, encoding: str, options: ReadOptions, notes: Notes) -> Grid:
    try:
        if codecs.lookup(encoding).name in _AS_IT_IS:
            return _read(data, options, notes)
        notes.add(f"Read the text as {encoding}. If letters look wrong, choose another encoding.")
        return _read(str(data, encoding).encode(), options, notes)
    except UnicodeError:
        line = str(data, encoding, "replace").partition("\ufffd")[0].count("\n") + 1
        raise InputError(f"Line {line} is not valid {encoding} text. Choose another encoding.") from None


def _read(text: Text, options: ReadOptions, notes: Notes) -> Grid:
    top = len(codecs.BOM_UTF8) * (text[:3] == codecs.BOM_UTF8)
    start = text[top : top + MEGABYTE].decode(errors="ignore")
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

    head, ends = _head(dialect.rows(Lines(text, top).skip(skipped), skipped + 1), options.header_row or 0)
    heading = find_heading(head, options, "line", notes)
    end = ends.get(heading.end, max(heading.end, skipped))
    position = Lines(text, top).skip(end).position
    body = [row for row in head if row.line > end]
    header = _header(heading, body, dialect, text[position : position + 1] == b'"', notes)
    named = Row(0, header).extent if heading.names else len(header)
    plain = _plain_columns(header, body, options)
    columns, lines, widths = read_body(text, position, end + 1, dialect, len(header), named, plain, notes)
    return Grid(
        header,
        columns,
        lines,
        widths=widths,
        separator=None if dialect.separator == NO_SEPARATOR else dialect.separator,
        header_row=heading.names.line if heading.names else 0,
    )


def _plain_columns(header: list[str], body: list[Row], options: ReadOptions) -> dict[int, bool]:
    """The columns that start as numbers which a program wrote, and whether they have fractions."""
    if options.kinds or options.decimal:
        return {}
    columns = zip(header, zip_longest(*(row.cells for row in body), fillvalue=""), strict=False)
    marks = [None if named_like_date(name) else plain_mark(cells) for name, cells in columns]
    return {index: mark == "." for index, mark in enumerate(marks) if mark is not None}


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


def _header(
    heading: Heading, body: list[Row], dialect: Dialect, starts_quoted: bool, notes: Notes
) -> list[str]:
    """A name, or a blank, for each cell of an ordinary row."""
    width = usual_width(body)
    if heading.names is None:
        return [""] * width
    names = heading.names.cells
    if dialect.separator == " " and len(names) == width + 1 and names[0] == "#":
        return names[1:]
    if (starts_quoted or dialect.separator == " ") and all(len(row.cells) == len(names) + 1 for row in body):
        labels = [row.cells[0] for row in body]
        if len(set(labels)) == len(labels) > 1 and any(row.cells[-1] for row in body):
            notes.add("The first cell of each row has no name in the header, and was read as R's row name.")
            return ["row id", *names]
    # Rows that end in a separator are one cell wider than a header that does not.
    if width > len(names) and all(row.extent <= len(names) for row in body):
        return names + [""] * (width - len(names))
    return names
