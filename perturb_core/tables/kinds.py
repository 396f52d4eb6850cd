"""Gives each column of a grid its kind."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perturb_core.errors import InputError
from perturb_core.tables.date_columns import read_dates
from perturb_core.tables.dates import layout
from perturb_core.tables.evidence import FEW, Column, File
from perturb_core.tables.grid import as_text, is_numeric
from perturb_core.tables.labels import read_labels
from perturb_core.tables.markers import is_marker
from perturb_core.tables.notes import Notes
from perturb_core.tables.number_columns import clean_numbers, read_numbers
from perturb_core.tables.numbers import spelling
from perturb_core.tables.shapes import BLANKS, Cells, sample_shapes
from perturb_core.tables.threads import MANY_ROWS, side_by_side
from perturb_core.tables.wording import listed, quoted

_MOST_WORDS = 100
_MEASURED = re.compile(r"[-−]?[09][09.,]*\s?([^09.,\s][^09]{0,11})")


def typed_frame(file: File, names: list[str], notes: Notes) -> pd.DataFrame:
    """Empties the grid as it goes, so that text and numbers are never both held in full."""
    grid, kinds = file.grid, file.options.kinds
    if unknown := [name for name in kinds if name not in names]:
        raise InputError(
            f"A kind is set for {listed(unknown)}, but there is no such column. "
            f"The columns are {listed(names, 30)}."
        )
    own_notes = [Notes() for _ in names]
    waiting = dict(enumerate(grid.columns))
    grid.columns.clear()

    def typed(index: int) -> Any:
        kind = kinds.get(names[index], "category" if index in grid.labelled else None)
        return _typed(names[index], waiting.pop(index), kind, file, own_notes[index])

    pa.default_memory_pool().release_unused()
    large = len(grid.lines) > MANY_ROWS
    parts = side_by_side(typed, range(len(names)), large)
    parts = side_by_side(lambda part: part() if callable(part) else part, parts, large)
    for each in own_notes:
        notes.absorb(each)
    return pd.DataFrame(dict(zip(names, parts, strict=True)), copy=False)


def _typed(name: str, texts: pa.ChunkedArray, kind: str | None, file: File, notes: Notes) -> Any:
    """The typed column, or a function that makes it once the other columns have been seen."""
    missing = file.options.missing
    if is_numeric(texts):
        if kind in (None, "number"):
            return _already_numbers(name, texts, file, notes)
        texts = as_text(texts)
    cells = Cells.of(texts)
    if missing:
        chosen = pc.is_in(pc.utf8_trim(cells.values, BLANKS), pa.array(missing))
        if found := [text for text in cells.texts(chosen.to_numpy()) if text]:
            notes.add(f"read {listed(sorted(found))} as missing, as you chose.", name)
            cells = cells.respelt(pc.if_else(chosen, "", cells.values))
    if kind != "category" and (kind or _may_hold_values(cells)):
        column = _in_plain_digits(Column(name, cells, kind, file, notes))
        for read in (read_dates, read_numbers):
            if (typed := read(column)) is not None:
                return typed
    return read_labels(name, cells, notes)


def _already_numbers(name: str, column: pa.ChunkedArray, file: File, notes: Notes) -> np.ndarray:
    missing, whole = file.options.missing, pa.types.is_integer(column.type)
    parts = [chunk.to_numpy(zero_copy_only=False) for chunk in column.chunks]
    if whole and not (column.null_count or missing):
        return np.concatenate(parts, dtype=np.int64, casting="unsafe")
    file.marks.extend("" if whole else ".")
    return clean_numbers(name, np.concatenate(parts, dtype=float), ".", missing, notes)


def _may_hold_values(cells: Cells) -> bool:
    """Spares free text and keys, whose shapes are as many as their cells, a look at every shape."""
    words = 0
    for shape in sample_shapes(cells.values):
        words += not (is_marker(shape) or spelling(shape) or layout(shape))
        if words > _MOST_WORDS:
            return False
    return True


def _in_plain_digits(column: Column) -> Column:
    """Turns full-width digits into plain ones, and takes off a unit such as kg if numbers were asked for."""
    cells = column.cells
    measures = [_MEASURED.fullmatch(shape.strip(BLANKS)) for shape in cells.shapes if not is_marker(shape)]
    units = {match and match[1] for match in measures}
    if any(re.search("[０-９]", shape) for shape in cells.shapes):
        cells = cells.respelt(pc.utf8_normalize(cells.values, "NFKC"))
    elif len(units) == 1 and (unit := units.pop()) and not any(column.spellings):
        if column.kind == "number":
            column.note(f"removed {quoted(unit)}, and kept the numbers as they stand.")
            cells = cells.respelt(pc.replace_substring(cells.values, unit, ""))
        elif column.kind is None and len(cells.values) > FEW:
            column.caution(
                f"read as a category, because of the unit {quoted(unit)}. "
                "To drop it, make the column a number."
            )
    return (
        column
        if cells is column.cells
        else Column(column.name, cells, column.kind, column.file, column.notes)
    )
