"""Rows and columns of a grid that are not data: blanks, rules, repeated headers and closing notes."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from perturb_core.errors import InputError
from perturb_core.tables.grid import VALUES, Grid, Row, as_text, cell_kinds, column_profile, is_numeric
from perturb_core.tables.header import RULE
from perturb_core.tables.notes import Notes
from perturb_core.tables.shapes import BLANKS, edged_with
from perturb_core.tables.wording import counted, listed, quoted

_TAIL_ROWS = 80
_MOST_GAPS = 20
_NOTE = re.compile(
    r"""
    (?:(?:data\ )?sources?|(?:foot)?notes?|quelle|fuente|fonte|bron|hinweis|anmerkung|stand|legend)\s*\d*\s*:
    | (?:generated|exported|printed|created|downloaded|extracted|retrieved|last\ updated|data\ from)\b
      (?::|\ (?:on|by|at|from|with|in|database)\b|\ \d)
    | end\ of\ | copyright\b | confidential\b | ©|\*+\s*\w|\#\ |```|\(?\d+\ (?:rows?|records?)\b|page\ \d+\ of
    """,
    re.IGNORECASE | re.VERBOSE,
)


def drop_blank_rows(grid: Grid, notes: Notes, only_last: bool) -> None:
    if len(grid.lines) == 0:
        return
    blank = _matching(
        grid, edged_with(grid.columns[0], "", BLANKS, blank=True), lambda _, cells: pc.equal(cells, "")
    )
    if only_last:
        blank = blank[blank == np.arange(len(grid.lines) - len(blank), len(grid.lines))]
    if len(blank):
        notes.add(f"Left out {counted(len(blank), 'blank row')} ({grid.at(blank)}).")
        grid.drop(blank)


def drop_rules_and_headers(grid: Grid, notes: Notes) -> None:
    """Drops ruled lines, and copies of the header that joining or paging leaves behind."""
    if len(grid.lines) == 0:
        return
    suspects = edged_with(grid.columns[0], "", BLANKS + "-=_+|:`" + grid.header[0][-1:], blank=True)
    ruled = _matching(grid, suspects, lambda _, cells: pc.match_substring_regex(cells, f"^(?:{RULE}|)$"))
    repeated = ruled[:0]
    if len(set(grid.header) - {""}) > 1:
        repeated = _matching(grid, suspects, lambda index, cells: pc.equal(cells, grid.header[index]))
    # Tick boxes are often exported with their own names as ticks, so other rows have the first name too.
    if (
        len(repeated)
        and grid.header[0]
        and pc.sum(pc.equal(as_text(grid.columns[0]), grid.header[0])).as_py() > len(repeated)
    ):
        repeated = repeated[:0]
    if len(ruled):
        notes.add(f"Left out the ruling in {grid.at(ruled)}.")
    if len(repeated):
        notes.add(f"Left out {grid.at(repeated)}, where the column names come again.")
    if len(gone := np.concatenate([ruled, repeated])):
        grid.drop(gone)


def _matching(
    grid: Grid, rows: np.ndarray, test: Callable[[int, pa.ChunkedArray], pa.ChunkedArray]
) -> np.ndarray:
    """Those of the rows in which every cell passes. A row that overflows never does."""
    if grid.widths is not None:
        rows = rows[grid.widths[rows] <= len(grid.header)]
    for index, column in enumerate(grid.columns):
        if len(rows):
            rows = rows[test(index, pc.utf8_trim(as_text(column.take(rows)), BLANKS)).to_numpy()]
    return rows


def drop_comments(grid: Grid, notes: Notes) -> None:
    if grid.widths is not None and len(grid.header) > 1 and len(lone := np.flatnonzero(grid.widths == 1)):
        comments = lone[pc.starts_with(as_text(grid.columns[0].take(lone)), "#").to_numpy()]
        if len(comments):
            notes.add(f"Left out the comments in {grid.at(comments)}.")
            grid.drop(comments)


def drop_second_table(grid: Grid, notes: Notes) -> None:
    """Drops what follows a gap and a new row of names."""
    after_gaps = np.flatnonzero(np.diff(grid.lines[:-1]) > 1) + 1
    for start in after_gaps.tolist() if len(after_gaps) <= _MOST_GAPS else ():
        above, (names, first) = grid.rows(max(start - 20, 0), start), grid.rows(start, start + 2)
        *kinds, of_names, of_first = cell_kinds(row.cells for row in (*above, names, first))
        columns = zip(names.cells, of_names, of_first, column_profile(kinds), strict=True)
        headings = {
            cell for cell, kind, below, usual in columns if kind == "word" and {below, usual} <= {*VALUES}
        }
        if len(headings) > 1 and {*of_names} <= {"word", "blank"}:
            notes.caution(
                f"Left out everything from {grid.at([start])} on, where another table seems to start: "
                f"{quoted(names.text)}. To read that one, set the header row to {names.line}."
            )
            grid.drop(np.arange(start, len(grid.lines)))
            return


def drop_closing_notes(grid: Grid, notes: Notes) -> None:
    """Drops the lines of prose that follow the table."""
    count = len(grid.lines)
    rows = grid.rows(max(count - _TAIL_ROWS, 0), count)
    kinds = cell_kinds(row.cells for row in rows)
    body = [of_row for row, of_row in zip(rows, kinds, strict=True) if len(row.filled) > 1] or kinds
    profile = column_profile(body[: len(body) // 2 + 1])
    start = len(rows)
    for index in range(len(rows) - 1, 0, -1):
        is_note = _is_note(rows[index], kinds[index], profile, rows[:index])
        if is_note is False:
            break
        start = index if is_note else start
    if start < len(rows):
        gone = np.arange(count - len(rows) + start, count)
        notes.add(
            f"Left out {grid.at(gone)} below the table: {listed([row.text for row in rows[start:]], 3)}."
        )
        grid.drop(gone)


def _is_note(row: Row, kinds: list[str], profile: list[str], above: list[Row]) -> bool | None:
    """None for a row that is a note only if one comes before it."""
    if not row.filled:
        return None
    width = sum(kind != "blank" for kind in profile)
    pairs = [(kind, column) for kind, column in zip(kinds, profile, strict=True) if kind != "blank"]
    fits = sum(kind == column and column in VALUES for kind, column in pairs)
    misfits = sum(kind == "word" and column in VALUES for kind, column in pairs)
    complete = len(pairs) >= width > 1 and not misfits
    familiar = any(
        cell and cell == other.cells[place]
        for place, cell in enumerate(row.cells)
        if place
        for other in above
    )
    adjacent = row.line - above[-1].line == 1
    # "End of Watch" and "*NSYNC" only start as notes do.
    entry = adjacent and ":" not in row.filled[0] and len(pairs) >= width and not misfits
    like_data = (
        entry or (familiar and len(pairs) > 1) or (complete and width > 2) or (fits > 1 and not misfits)
    )
    if _NOTE.match(row.filled[0]) and not like_data and not _is_habit(above):
        return True
    place = row.cells.index(row.filled[0])
    leftmost = set(profile[:place]) <= {"blank"}
    if fits or complete or not leftmost or pairs[0][0] != "word" or (width == 1 and not misfits):
        return None if len(pairs) == 2 and row.filled[0].endswith(":") else False
    if any(other.cells[place] == row.cells[place] for other in above):
        return False
    set_apart = not adjacent and _evenly_spaced(above)
    words, usual = (
        len(row.filled[0].split()),
        max(len(other.cells[place].split()) for other in above[: len(above) // 2 + 1]),
    )
    is_name = 2 * sum(word[0].isupper() for word in row.filled[0].split()) > words
    sentence = not is_name and words >= max(2 * usual, 3 if row.filled[0].endswith(".") else 5)
    if len(pairs) == 1 and (sentence or (misfits and width > 1)):
        return True
    return True if set_apart and (misfits or words > usual or {*VALUES} & {*profile}) and width > 1 else None


def _evenly_spaced(rows: list[Row]) -> bool:
    """Whether rows follow each other line by line, so that a gap means something."""
    return sum(np.diff([row.line for row in rows]) > 1) <= len(rows) / 4


def _is_habit(rows: list[Row]) -> bool:
    """Whether the data's own cells start as notes do."""
    return sum(bool(row.filled and _NOTE.match(row.filled[0])) for row in rows[: len(rows) // 2 + 1]) > 1


def check_widths(grid: Grid, notes: Notes) -> None:
    if grid.widths is None:
        return
    width, named = len(grid.header), Row(0, grid.header).extent or len(grid.header)
    model = "the header has" if grid.header_row else "the other lines have"
    if len(long := np.flatnonzero(grid.widths > width)):
        more = f" So do {len(long) - 1:,} more lines." if len(long) > 2 else ""
        raise InputError(
            f"Line {grid.lines[long[0]]} has too many cells: {grid.widths[long[0]]:,}, where {model} "
            f"{width:,}.{more} Put cells that hold the separator in quotes, or choose another separator or "
            "header row."
        )
    if len(short := np.flatnonzero(grid.widths < named)):
        if grid.separator == " ":
            raise InputError(
                f"Line {grid.lines[short[0]]} has too few cells: {grid.widths[short[0]]:,}, where {model} "
                f"{width:,}. Spaces cannot show which is missing, so write NA in the gaps or save as CSV."
            )
        notes.caution(
            f"There are fewer cells in {grid.at(short)} than {model}. The cells at the end were read as "
            "missing. Check that the file is complete."
        )


def drop_blank_columns(grid: Grid, notes: Notes) -> None:
    """A column with a name is kept even when it is empty."""
    kept = [index for index, name in enumerate(grid.header) if name or not _is_blank(grid.columns[index])]
    if gone := len(grid.header) - len(kept):
        notes.add(f"Left out {counted(gone, 'blank column')}.")
        grid.header, grid.columns = [grid.header[i] for i in kept], [grid.columns[i] for i in kept]


def _is_blank(column: pa.ChunkedArray) -> bool:
    if is_numeric(column):
        return column.null_count == len(column)
    return not pc.any(pc.not_equal(pc.utf8_trim(as_text(column), BLANKS), "")).as_py()


def column_names(header: list[str], notes: Notes) -> list[str]:
    """Distinct names, each on one line."""
    tidy = [" ".join(unicodedata.normalize("NFC", name).split()) for name in header]
    taken, names = set(tidy), []
    seen: set[str] = set()
    for position, given in enumerate(tidy, 1):
        name, copy = given, 1
        if not given or given in seen:
            stem = name = given or f"column {position}"
            while name in taken:
                copy += 1
                name = f"{stem} ({copy})"
            taken.add(name)
            if given:
                notes.add(f"named so because an earlier column is also called {quoted(given)}.", name)
            elif any(tidy):
                notes.add("named by position, because the header gives no name.", name)
        seen.add(given)
        names.append(name)
    return names
