"""From an Excel workbook to a grid."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from perturb_core.errors import InputError
from perturb_core.tables.grid import BATCH_CELLS, Grid, Row, transpose
from perturb_core.tables.header import HEAD_ROWS, find_heading
from perturb_core.tables.limits import MEGABYTE, check_extent, check_unpacked_size
from perturb_core.tables.notes import Notes
from perturb_core.tables.numbers import evident_mark, spelling
from perturb_core.tables.options import ReadOptions
from perturb_core.tables.shapes import shape_of
from perturb_core.tables.wording import counted, listed, quoted

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb""" r=["']([A-Z]{1,7})([0-9]{1,10})["'][^>/]*>""")


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_EXCEL))


def sheet_names(data: bytes) -> tuple[str, ...]:
    """The sheets to choose from, even where the first of them cannot be read. Other files have none."""
    try:
        with _opened(data) as book:
            return _worksheets(book)
    except InputError:
        return ()


def read_workbook(data: bytes, options: ReadOptions, notes: Notes) -> tuple[Grid, str, tuple[str, ...]]:
    """The grid, the name of its sheet, and the names of all sheets."""
    with _opened(data) as book:
        names = _worksheets(book)
        if options.sheet is not None and options.sheet not in names:
            raise InputError(
                f"There is no sheet {quoted(options.sheet)}. The sheets are {listed(names, 30)}."
            )
        sheet = _choose(book, names if options.sheet is None else (options.sheet,))
        if others := [name for name in names if name != sheet.name]:
            notes.add(f"Read the sheet {quoted(sheet.name)}. The workbook also has {listed(others)}.")
        return _grid(sheet, options, notes), sheet.name, names


@contextmanager
def _opened(data: bytes) -> Iterator[CalamineWorkbook]:
    try:
        if data.startswith(_ZIP):
            _check_archive(data)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            yield book
    except PasswordError:
        raise InputError("The workbook is protected by a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError):
        raise InputError(
            "The file is not a workbook, or it is damaged. Save it again from Excel, as .xlsx or CSV."
        ) from None


def _check_archive(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(
                "The file is a ZIP archive, but not an .xlsx workbook. "
                "Unpack it, or save the table as .xlsx or CSV."
            )
        check_unpacked_size(sum(member.file_size for member in archive.infolist()))
        # Reading each part to its end proves the size that it claims.
        for member in archive.infolist():
            with archive.open(member) as part:
                _check_span(iter(partial(part.read, MEGABYTE), b""))


def _check_span(blocks: Iterator[bytes]) -> None:
    """A sheet is loaded as a full rectangle, so one cell far from the others could take all memory."""
    rows, columns, carried = 0, 0, b""
    for block in blocks:
        if found := _FILLED_CELL.findall(carried + block):
            letters, digits = map(set, zip(*found, strict=True))
            rows = max(rows, *map(int, digits))
            last = max(letters, key=lambda name: (len(name), name))
            columns = max(columns, sum((code - 64) * 26**place for place, code in enumerate(last[::-1])))
            check_extent(rows, columns)
        carried = block[-200:]


def _worksheets(book: CalamineWorkbook) -> tuple[str, ...]:
    """The visible sheets, then the hidden ones."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    return tuple(sheet.name for sheet in sorted(sheets, key=lambda s: s.visible != SheetVisibleEnum.Visible))


def _choose(book: CalamineWorkbook, names: tuple[str, ...]) -> CalamineSheet:
    """The first sheet that looks like a table rather than a cover, or else the largest."""
    largest = None
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        if sheet.width > 1 and sheet.height > 10:
            return sheet
        if sheet.height * sheet.width > (largest.height * largest.width * 2 if largest else 0):
            largest = sheet
    if largest is None:
        empty = f"The sheet {quoted(names[0])}" if len(names) == 1 else "The workbook"
        raise InputError(f"{empty} is empty. Choose a sheet or a file that holds the table.")
    return largest


def _grid(sheet: CalamineSheet, options: ReadOptions, notes: Notes) -> Grid:
    mark = options.decimal or _mark_in_text(sheet)
    rows = (row for row in _rows(sheet, mark, notes) if row.extent)
    head = list(islice(rows, HEAD_ROWS + (options.header_row or 0)))
    if not head:
        raise InputError(f"The sheet {quoted(sheet.name)} is empty. Choose a sheet that holds the table.")
    heading = find_heading([row.trimmed() for row in head], options, "row", notes)
    width = len(head[0].cells)
    body = (row for row in chain(head, rows) if row.line > heading.end)
    batches, lines = [], []
    while batch := list(islice(body, BATCH_CELLS // width)):
        batches.append(transpose(batch, width))
        lines += [row.line for row in batch]
    return Grid(
        heading.names.cells if heading.names else [""] * width,
        [pa.chunked_array([batch[index] for batch in batches], pa.string()) for index in range(width)],
        np.array(lines, int),
        unit="row",
        decimal=mark,
        header_row=heading.names.line if heading.names else 0,
    )


def _mark_in_text(sheet: CalamineSheet) -> str:
    """The decimal mark of the numbers that are stored as text."""
    texts = {cell for row in sheet.to_python(nrows=HEAD_ROWS) for cell in row if isinstance(cell, str)}
    spellings = [spelling(shape) for shape in {shape_of(text) for text in texts}]
    return evident_mark(spellings, np.ones(len(spellings))) or "."


def _rows(sheet: CalamineSheet, mark: str, notes: Notes) -> Iterator[Row]:
    left = sheet.start[1] if sheet.start else 0
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        if bottom > top and 0 <= column - left < sheet.width:
            merged.setdefault(top, []).append((column - left, bottom))
    if merged:
        blocks = counted(sum(map(len, merged.values())), "merged cell")
        notes.add(f"Repeated the value of {blocks} in each row that it covers.")
    running: dict[int, tuple[str, int]] = {}
    rows: Any = sheet.iter_rows(preserve_errors=True)
    for index, values in enumerate(rows):
        cells = [cell if type(cell) is str else _text(cell, mark) for cell in values]
        if any(cells):
            running = {column: held for column, held in running.items() if held[1] >= index}
            running |= {column: (cells[column], bottom) for column, bottom in merged.get(index, ())}
            for column, (text, _) in running.items():
                cells[column] = text
        yield Row(index + 1, cells)


def _text(cell: Any, mark: str) -> str:
    """The cell as a CSV file would hold it, with no digit lost."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", mark)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
