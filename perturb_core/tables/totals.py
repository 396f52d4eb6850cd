"""Rows that sum up other rows. Left in, each would be the largest outlier of its table."""

import re
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from perturb_core.tables.grid import VALUES, Grid, Row, cell_kinds, column_profile, is_numeric
from perturb_core.tables.notes import Notes
from perturb_core.tables.numbers import evident_mark, number_in, parse_numbers, spelling
from perturb_core.tables.shapes import Cells, edged_with
from perturb_core.tables.wording import listed

_SUMS = (
    "(?:grand |sub[- ]?)?totals?|sum|summe|gesamt(?:summe|ergebnis)?|insgesamt|zwischensumme|ergebnis"
    "|totaal|totale|totalt|sous-total|somme|suma|razem|итого|всего|合計|合计|総計|总计"
)
_STATISTICS: Mapping[str, Callable[[np.ndarray], Any]] = MappingProxyType(
    {
        "average|avg|mean|mittelwert|durchschnitt|all|overall": np.mean,
        "median": np.median,
        "min(?:imum)?": np.min,
        "max(?:imum)?": np.max,
        "count": len,
        "std ?dev": lambda values: np.std(values, ddof=1),
    }
)
_SUM_LABEL = rf"^[\s*]*(?:(?:{_SUMS})(?:[\s:.(].*)?|.+ (?:sub)?total|.+ ergebnis)[\s:*]*$"
_PLAIN_SUM = re.compile(rf"[\s*]*(?:{_SUMS})[\s:*.]*", re.IGNORECASE)
_SUMMARY = re.compile(rf"[\s*]*(?:{_SUMS}|{'|'.join(_STATISTICS)})[\s:*.]*", re.IGNORECASE)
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
    # Row numbers that run on through the suspects say nothing, although 1 + 2 = 3.
    numbers = numbers[:, ~(np.diff(numbers, axis=0) == 1).all(axis=0) | (numbers.shape[1] == 1)]
    data = numbers.copy()
    data[suspects] = np.nan
    zeros = np.zeros(data.shape[1])
    running = np.vstack([zeros, np.nancumsum(data, axis=0)])
    terms = np.vstack([zeros, np.cumsum(np.nan_to_num(data) != 0, axis=0)])
    gone: list[int] = []
    doubtful: list[int] = []
    previous, proven = 0, False
    for row in suspects:
        values = numbers[row]
        filled_cells = int(np.count_nonzero(np.nan_to_num(values)))
        of_all, of_group = _agree(values, running[-1]), _agree(values, running[row] - running[previous])
        # To equal a single other cell is no sign of a sum.
        adds_up = ((of_all & (terms[-1] > 1)) | (of_group & (terms[row] - terms[previous] > 1))).any()
        agreeing = np.count_nonzero(of_all | of_group)
        if bare and row == count - 1 and row not in labelled:
            exact = np.isclose(values, running[-1], rtol=1e-6, atol=0.011) & (values != 0)
            if adds_up and exact.sum() == filled_cells:
                gone.append(row)
        elif row >= closing:
            above, alone = tail[: closing - start], closing == count - 1
            label = _label(tail[row - start], kinds[row - start])
            in_full = agreeing == filled_cells and (adds_up or agreeing > 1) and _PLAIN_SUM.fullmatch(label)
            evident = not doubtful and (in_full or (agreeing and proven))
            if evident or _sums_up(tail[row - start], label, above, values, data, adds_up, alone):
                gone.append(row)
            elif _PLAIN_SUM.fullmatch(label):
                doubtful.append(row)
        elif agreeing and 2 * agreeing >= filled_cells:
            gone.append(row)
            proven |= bool(adds_up) and (row > 0 or filled_cells > 1)
        else:
            doubtful.append(row)
        previous = row
    # Where many rows that are called totals are none, the rest agree by chance.
    if 4 * len(doubtful) > len(gone) or not (proven or gone[-1:] == [count - 1]):
        gone, doubtful = ([row for row in rows if row >= closing] for rows in (gone, doubtful))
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
        if is_numeric(column):
            return np.zeros(0, int)
        cells = Cells.of(column)
        places = edged_with(cells.values, _LABEL_STARTS, "lLsS:* ", blank=False)
        if len(places):
            places = places[
                pc.match_substring_regex(cells.values.take(places), _SUM_LABEL, ignore_case=True).to_numpy()
            ]
        return cells.rows_of(places)

    return np.unique(np.concatenate([labelled(column) for column in grid.columns[:2]]))


def _label(row: Row, kinds: list[str]) -> str:
    return next((cell for cell, kind in zip(row.cells, kinds, strict=True) if kind == "word"), "")


def _is_summary(row: Row, kinds: list[str]) -> bool:
    label = _label(row, kinds)
    return bool(_SUMMARY.fullmatch(label) or re.match(_SUM_LABEL, label, re.IGNORECASE))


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


def _sums_up(
    row: Row, label: str, above: list[Row], values: np.ndarray, data: np.ndarray, adds_up: bool, alone: bool
) -> bool:
    """Whether a closing row named like a summary is one, unlike the firm Total or a boy called Max."""
    place = row.cells.index(label)
    if any(other.cells[place] == label for other in above):
        return False
    if column_profile(cell_kinds([other.cells[place]] for other in above))[0] in VALUES:
        return True
    columns = [column[~np.isnan(column)] for column in data.T]
    pairs = [
        (value, column)
        for value, column in zip(values, columns, strict=True)
        if len(column) > 1 and not np.isnan(value)
    ]
    if _PLAIN_SUM.fullmatch(label):
        thinner = len(row.filled) < min(len(other.filled) for other in above)
        # The total of a longer list, or of rounded figures.
        outweighs = any(
            len(column) > 2 and value > max(0.97 * column.sum(), column.max()) > 0 for value, column in pairs
        )
        return adds_up or thinner or outweighs
    name = label.strip(" :*.").lower()
    statistic = next((each for names, each in _STATISTICS.items() if re.fullmatch(names, name)), None)
    if statistic is None:
        return adds_up
    if name in ("all", "overall") and adds_up:
        return True
    if cell_kinds([row.cells])[0].count("word") > 1 or not pairs:
        return False
    # One whole number is often the mean or the largest of a few others by chance.
    evidence = len(pairs) + any(value % 1 for value, _ in pairs) + (not alone)
    return evidence >= (3 if alone and name in ("max", "min") else 2) and all(
        abs(value - statistic(column)) <= max(0.005, min(0.005 * abs(value), 0.05 * np.ptp(column)))
        for value, column in pairs
    )


def _agree(values: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Totals are often taken before the rows were rounded."""
    return np.isclose(values, sums, rtol=0.002, atol=0) & (values != 0)


def _numbers(grid: Grid, columns: list[int]) -> np.ndarray:
    numbers = np.empty((len(grid.lines), len(columns)))
    for place, index in enumerate(columns):
        if is_numeric(grid.columns[index]):
            numbers[:, place] = grid.columns[index].to_numpy()
            continue
        cells = Cells.of(grid.columns[index])
        spellings = [spelling(shape) for shape in cells.shapes]
        mark = evident_mark(spellings, cells.shape_counts) or grid.decimal or "."
        numbers[:, place] = cells.expand(parse_numbers(cells, spellings, mark))
    return np.where(np.isinf(numbers), np.nan, numbers)


def _labels(grid: Grid, rows: list[int]) -> str:
    return listed([grid.rows(row, row + 1)[0].text for row in rows[:2]])
