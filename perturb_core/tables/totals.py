"""Rows that sum up other rows. Left in, each would be the largest outlier of its table."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from perturb_core.tables.grid import Grid, Row, cell_kinds, column_profile
from perturb_core.tables.notes import Notes
from perturb_core.tables.numbers import evident_mark, number_in, parse_numbers, spelling
from perturb_core.tables.shapes import Cells, edged_with
from perturb_core.tables.threads import MANY_ROWS, side_by_side
from perturb_core.tables.wording import listed

_SUMS = (
    "(?:grand |sub[- ]?)?totals?|sum|summe|gesamt(?:summe|ergebnis)?|insgesamt|zwischensumme|ergebnis"
    "|totaal|totale|totalt|sous-total|somme|suma|razem|итого|всего|合計|合计|総計|总计"
)
_OTHER_SUMMARIES = "average|avg|mean|median|min(?:imum)?|max(?:imum)?|count|std ?dev|mittelwert|durchschnitt"
_SUM_LABEL = rf"^[\s*]*(?:(?:{_SUMS})(?:[\s:.(].*)?|.+ (?:sub)?total|.+ ergebnis)[\s:*]*$"
_SUMMARY = re.compile(rf"[\s*]*(?:{_SUMS}|{_OTHER_SUMMARIES}|all|overall)[\s:*.]*", re.IGNORECASE)
_LABEL_STARTS = " *tTgGsSiIzZeErRив合総总"
_TAIL_ROWS = 40
_COLUMNS_CHECKED = 6


def drop_totals(grid: Grid, notes: Notes) -> None:
    count = len(grid.lines)
    if count < 2:
        return
    start = max(count - _TAIL_ROWS, 0)
    tail = grid.rows(start, count)
    kinds = cell_kinds(row.cells for row in tail)
    profile = column_profile(kinds[:-1])
    numeric = [index for index, kind in enumerate(profile) if kind == "number"]
    labelled = _labelled_rows(grid)
    closing = count
    while closing > start + 1 and _is_summary(tail[closing - start - 1], kinds[closing - start - 1]):
        closing -= 1
    bare = closing == count and _could_be_bare_total(tail, profile)
    if not (len(labelled) or closing < count or bare):
        return

    filled = [index for index in numeric if kinds[-1][index] == "number"]
    numbers = _numbers(grid, (filled or numeric)[-_COLUMNS_CHECKED:])
    suspects = np.union1d(labelled, np.arange(closing - bare, count)).astype(int)
    data = numbers.copy()
    data[suspects] = np.nan
    running = np.vstack([np.zeros(data.shape[1]), np.nancumsum(data, axis=0)])
    gone, doubtful, previous = [], [], 0
    for row in suspects:
        agree = _agree(numbers[row], running[-1]) | _agree(numbers[row], running[row] - running[previous])
        if bare and row == count - 1 and row not in labelled:
            known = ~np.isnan(numbers[row]) & (numbers[row] != 0)
            if known.any() and np.allclose(numbers[row][known], running[-1][known], rtol=1e-6, atol=0.011):
                gone.append(row)
        elif (
            row >= closing
            and not _is_data(tail[row - start], tail[: closing - start], numbers[row], data, agree)
        ) or (agree.any() and 2 * agree.sum() >= np.count_nonzero(np.nan_to_num(numbers[row]))):
            gone.append(row)
        else:
            doubtful.append(row)
        previous = row
    # Where most rows that are called totals are none, the rest agree by chance.
    if len(doubtful) > len(gone):
        gone, doubtful = [row for row in gone if row >= closing], [row for row in doubtful if row >= closing]
    if doubtful:
        notes.caution(
            f"Kept {grid.at(doubtful)} ({_labels(grid, doubtful)}), which is named like a total but is "
            "not the sum of the other rows. If it is not data, remove it from the file."
        )
    if gone and len(gone) < count:
        notes.add(f"Left out the totals in {grid.at(gone)} ({_labels(grid, gone)}).")
        grid.drop(gone)


def _labelled_rows(grid: Grid) -> np.ndarray:
    def labelled(column: pa.ChunkedArray) -> np.ndarray:
        rows = edged_with(column, _LABEL_STARTS, "lLsS:* ", blank=False)
        cells = column.take(rows) if len(rows) else column[:0]
        distinct = cells.unique()
        labels = distinct.filter(pc.match_substring_regex(distinct, _SUM_LABEL, ignore_case=True))
        return rows[pc.is_in(cells, labels).to_numpy()] if len(labels) else rows[:0]

    return np.unique(np.concatenate(side_by_side(labelled, grid.columns[:2], len(grid.lines) > MANY_ROWS)))


def _is_summary(row: Row, kinds: list[str]) -> bool:
    words = [cell for cell, kind in zip(row.cells, kinds, strict=True) if kind == "word"]
    return bool(words and (_SUMMARY.fullmatch(words[0]) or re.match(_SUM_LABEL, words[0], re.IGNORECASE)))


def _could_be_bare_total(tail: list[Row], profile: list[str]) -> bool:
    """Whether the last row lacks the label that the others have, or outweighs them in several columns."""
    last = tail[-1].cells
    labels = [last[index] for index, kind in enumerate(profile) if kind in ("word", "date")]
    if len(tail) > 3 and not any(labels) and (labels or not last[0]):
        return True
    columns = [
        [number_in(row.cells[index], ".") or 0 for row in tail[-4:]]
        for index, kind in enumerate(profile)
        if kind == "number"
    ]
    return (
        len(tail) > 5
        and len(columns) > 1
        and all(column[-1] > max(sum(column[:-1]), 0) for column in columns)
    )


def _is_data(row: Row, above: list[Row], values: np.ndarray, data: np.ndarray, agree: np.ndarray) -> bool:
    """Whether a closing row named like a summary is ordinary, as the firm Total or a boy Max are."""
    label = next(
        cell for cell, kind in zip(row.cells, cell_kinds([row.cells])[0], strict=True) if kind == "word"
    )
    place = row.cells.index(label)
    if agree.any():
        return any(other.cells[place] == label for other in above)
    if any(other.cells[place] == label for other in above):
        return True
    among_values = column_profile(cell_kinds([other.cells[place]] for other in above)) != ["word"]
    thinner = len(row.filled) < min(len(other.filled) for other in above)
    if among_values or thinner:
        return False
    known = data[:, ~np.isnan(data).all(axis=0)]
    values = values[~np.isnan(data).all(axis=0)]
    if re.match(_SUM_LABEL, label, re.IGNORECASE):
        outsized = (values > np.nanmax(known, axis=0)).any() if known.size else False
        return not (outsized and _SUMMARY.fullmatch(label))
    summaries = (np.nanmean, np.nanmedian, np.nanmin, np.nanmax) if known.size else ()
    return not any(np.allclose(values, summary(known, axis=0), rtol=0.005) for summary in summaries)


def _agree(values: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Totals are often taken before the rows were rounded."""
    return np.isclose(values, sums, rtol=0.002, atol=0) & (values != 0)


def _numbers(grid: Grid, columns: list[int]) -> np.ndarray:
    numbers = np.empty((len(grid.lines), len(columns)))
    for place, index in enumerate(columns):
        cells = Cells.of(grid.columns[index])
        spellings = [spelling(shape) for shape in cells.shapes]
        mark = evident_mark(spellings, cells.shape_counts) or grid.decimal or "."
        numbers[:, place] = cells.expand(parse_numbers(cells, spellings, mark))
    return np.where(np.isinf(numbers), np.nan, numbers)


def _labels(grid: Grid, rows: list[int]) -> str:
    return listed([grid.rows(row, row + 1)[0].text for row in rows[:2]])
