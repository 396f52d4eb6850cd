"""Whether a column holds dates, and whether their day or their month comes first."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from perturb_core.tables.dates import Layout, layout, parse_dates, settle_century
from perturb_core.tables.evidence import FEW, Column, named_like_date
from perturb_core.tables.shapes import BLANKS
from perturb_core.tables.wording import listed, quoted

_MOST_TIMES_AS_LABELS = 100
_SEASON = re.compile(r"(\d{4})[-/](\d\d)")
_FIRST = {True: "day", False: "month"}


def read_dates(column: Column) -> np.ndarray | Callable[[], np.ndarray] | None:
    """The dates, or a function that gives them once the other columns have been seen. None if it has none."""
    cells, chosen_order = column.cells, column.file.options.day_first
    # 20240131 is a number unless something else says that it is a date.
    hinted = column.kind == "date" or named_like_date(column.name)
    layouts = [
        None if number and not hinted else layout(shape)
        for shape, number in zip(cells.shapes, column.spellings, strict=True)
    ]
    found = [each for each in layouts if each]
    if column.kind == "number" or not found:
        return None
    if column.kind is None and _holds_seasons(column):
        column.note("kept as text, because each cell is a year and the next, such as a season or a tax year.")
        return None
    unordered = any("one" in each.spans for each in found)
    orders = [True, False] if unordered and chosen_order is None else [bool(chosen_order)]
    readings = {order: parse_dates(cells, layouts, order) for order in orders}
    counts = {order: cells.count(~np.isnat(moments)) for order, moments in readings.items()}
    order = max(counts, key=counts.__getitem__)
    strays = np.isnat(readings[order]) & ~cells.per_value(column.gaps)
    read, lost = counts[order], cells.count(strays)
    times_only = not any("year" in each.spans for each in found)
    if not read or (column.kind is None and lost > max(0.05 * read, read >= FEW)):
        if (read >= lost > 0 and not times_only) or (unordered and chosen_order is not None and lost):
            column.caution(
                f"read as a category, because {quoted(cells.texts(strays, 1)[0])} ({column.first(strays)}) "
                "does not fit the dates. Correct the file or the date order, or make the column a date."
            )
        return None
    if times_only and column.kind is None and len(pd.unique(readings[order])) <= _MOST_TIMES_AS_LABELS:
        return None
    column.note_gaps(strays, "date")

    def finish(order: bool) -> np.ndarray:
        if times_only:
            column.note("read as times of day, all on 1 January 1970.")
        else:
            column.note(f"read as dates, with the {_FIRST[order]} first." if unordered else "read as dates.")
        if any(each.short_year for each in found):
            _settle_short_years(column, layouts, readings[order])
        if any(each.side for each in found):
            column.note("converted times to UTC.")
        if zones := sorted({each.zone for each in found} - {""}):
            column.note(f"dropped {listed(zones)}, and kept the local times.")
        if unordered and order and all(each.short_year for each in found):
            _doubt_year_last(column, readings[order])
        return cells.expand(readings[order])

    if len(counts) == 2 and counts[True] == counts[False]:
        return lambda: finish(_settle_order(column, found, readings))
    if unordered:
        column.file.day_orders.append(order)
    return finish(order)


def _holds_seasons(column: Column) -> bool:
    """Whether the cells run 2001-02, 2002-03 and so on, which would pass for February and March."""
    cells = column.cells
    if not any(_SEASON.fullmatch(shape.strip(BLANKS)) for shape in cells.shapes):
        return False
    spans = [
        match for text in cells.texts(~cells.per_value(column.gaps)) if (match := _SEASON.fullmatch(text))
    ]
    return len(spans) > 1 and all((int(span[1]) + 1) % 100 == int(span[2]) for span in spans)


def _settle_short_years(column: Column, layouts: list[Layout | None], moments: np.ndarray) -> None:
    """Changes `moments` in place."""
    short = column.cells.per_value([bool(each and each.short_year) for each in layouts]) & ~np.isnat(moments)
    if short.any():
        settled = moments[short] = settle_century(moments[short])
        first, last = (pd.Timestamp(moment).year for moment in (settled.min(), settled.max()))
        column.note(f"read two-digit years as {first}{f' to {last}' * (last > first)}.")


def _settle_order(column: Column, found: list[Layout], readings: dict[bool, np.ndarray]) -> bool:
    """Whether the day comes first, for a column in which no day is above 12."""
    file = column.file
    if len(set(file.day_orders)) == 1:
        return file.day_orders[0]
    order = any(each.dotted for each in found) or file.decimal == "," or file.grid.separator == ";"
    # Monthly figures are dated on the first of each month, not on twelve days of each January.
    for candidate, moments in readings.items():
        days = moments[~np.isnat(moments)].astype("datetime64[D]")
        if (days == days.astype("datetime64[M]")).all() and len(np.unique(days.astype("datetime64[Y]"))) > 1:
            order = candidate
    differ = (readings[True] != readings[False]) & ~np.isnat(readings[order])
    if differ.any():
        moment = pd.Timestamp(readings[order][differ][0])
        column.caution(
            f"read {quoted(column.cells.texts(differ, 1)[0])} as {moment.day} {moment.month_name()} "
            f"{moment.year}, but the file leaves open whether the day or the month comes first. "
            "If this is wrong, set the date order."
        )
    return order


def _doubt_year_last(column: Column, moments: np.ndarray) -> None:
    """24-01-31 may be year first. It then shows as few days of the month, in many years from 2001 to 2031."""
    known = pd.DatetimeIndex(moments).dropna()
    if known.day.nunique() < known.year.nunique() and known.year.min() > 2000 and known.year.max() < 2032:
        column.caution(
            f"took the last number of {quoted(column.cells.texts(~np.isnat(moments), 1)[0])} as the year. "
            "If the year comes first, save the file with four-digit years."
        )
