"""Gives each column of a grid its kind, and says what that changed."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perturb_core.errors import InputError
from perturb_core.tables.columns import name_words, named_like_id
from perturb_core.tables.dates import Layout, from_day_numbers, layout, parse_dates
from perturb_core.tables.grid import Grid
from perturb_core.tables.labels import read_labels
from perturb_core.tables.markers import is_marker
from perturb_core.tables.notes import Notes
from perturb_core.tables.numbers import (
    EXACT_DIGITS,
    Spelling,
    evident_mark,
    number_in,
    parse_numbers,
    plain_numbers,
    spelling,
)
from perturb_core.tables.options import ReadOptions
from perturb_core.tables.shapes import BLANKS, Cells, sample_shapes
from perturb_core.tables.threads import side_by_side
from perturb_core.tables.wording import counted, listed, quoted

_DATE_WORDS = frozenset({"date", "datum", "fecha", "data", "dt", "day", "dob", "yyyymmdd", "birthdate"})
_FEW = 10
_MANY_ROWS = 20_000
_MOST_TIMES_AS_LABELS = 100
_MARK_NAMES = {".": "point", ",": "comma"}


@dataclass
class Typist:
    """Types the columns of one file. What one column cannot tell, the others settle."""

    grid: Grid
    options: ReadOptions
    notes: Notes
    marks: list[str] = field(default_factory=list)
    """The decimal mark of each column that shows its own."""
    day_orders: list[bool] = field(default_factory=list)
    markers: set[str] = field(default_factory=set)
    """The markers that were met among numbers and dates."""

    def frame(self, names: list[str]) -> pd.DataFrame:
        """Empties the grid as it goes, so that text and numbers are never both held in full."""
        if unknown := [name for name in self.options.kinds if name not in names]:
            raise InputError(
                f"A kind is set for {listed(unknown)}, but there is no such column. "
                f"The columns are {listed(names, 30)}."
            )
        typists = [replace(self, notes=Notes()) for _ in names]
        waiting = dict(enumerate(self.grid.columns))
        self.grid.columns.clear()

        def typed(index: int) -> Any:
            kind = self.options.kinds.get(names[index], "category" if index in self.grid.labelled else None)
            return typists[index]._column(names[index], waiting.pop(index), kind)

        parts = side_by_side(typed, range(len(names)), worthwhile=len(self.grid.lines) > _MANY_ROWS)
        columns = [part() if callable(part) else part for part in parts]
        for typist in typists:
            self.notes.absorb(typist.notes)
        return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)

    @property
    def decimal(self) -> str:
        return self.options.decimal or self.grid.decimal or max(".,", key=self.marks.count)

    @property
    def day_first(self) -> bool | None:
        if self.options.day_first is not None or not self.day_orders:
            return self.options.day_first
        return self.day_orders.count(True) >= self.day_orders.count(False)

    def _column(self, name: str, column: pa.ChunkedArray, kind: str | None) -> Any:
        """The typed column, or a function that makes it once the other columns have been seen."""
        if not pa.types.is_string(column.type):
            if kind in (None, "number"):
                return self._finish(name, column.to_numpy().astype(float), ".")
            column = pc.if_else(pc.is_nan(column), None, column).cast(pa.string()).fill_null("")
        if kind is None and not (self.options.missing or self.options.decimal or _named_like_date(name)):
            numbers, mark = plain_numbers(column)
            if numbers is not None:
                self.marks.extend(mark)
                return _whole_if_possible(numbers)
        cells = Cells(column)
        self._blank_out_chosen_markers(name, cells)
        typed = None
        if kind != "category" and (kind or _may_hold_values(cells)):
            spellings = [spelling(shape) for shape in cells.shapes]
            gaps = [is_marker(shape) for shape in cells.shapes]
            typed = self._dates(name, cells, spellings, gaps, kind)
            if typed is None:
                typed = self._numbers(name, cells, spellings, gaps, kind)
        return read_labels(name, cells, self.notes) if typed is None else typed

    def _blank_out_chosen_markers(self, name: str, cells: Cells) -> None:
        if self.options.missing:
            chosen = pc.is_in(pc.utf8_trim(cells.values, BLANKS), pa.array(self.options.missing))
            if found := [text for text in cells.texts(chosen.to_numpy()) if text]:
                self.notes.add(f"read {listed(sorted(found))} as missing, as you chose.", name)
                cells.values = pc.if_else(chosen, "", cells.values)

    def _numbers(
        self, name: str, cells: Cells, spellings: list[Spelling | None], gaps: list[bool], kind: str | None
    ) -> Any:
        found = [each for each in spellings if each]
        if not found:
            if kind and not all(gaps):
                example = cells.texts(~cells.per_value(gaps), 1)[0]
                raise InputError(
                    f"{quoted(name)} cannot be read as {kind}s: it holds cells such as {quoted(example)}. "
                    "Make it a category."
                )
            empty = kind or not any(shape.strip(BLANKS) for shape in cells.shapes)
            return cells.expand(np.full(len(cells.values), np.nan)) if empty else None
        if kind is None and (reason := _why_codes(name, spellings, cells.shape_counts)):
            self.notes.add(f"kept as text, because {reason}.", name)
            return None
        own = evident_mark(spellings, cells.shape_counts)
        mark = own or self.options.decimal or self.grid.decimal
        # Cells that can be read only one way are, but not against the user's word.
        if (
            self.options.decimal
            and own != self.options.decimal
            and len({each.marks for each in found} - {".,"}) > 1
        ):
            mark = self.options.decimal
        numbers = parse_numbers(cells, spellings, mark or ".")
        strays = cells.per_value([not (each or gap) for each, gap in zip(spellings, gaps, strict=True)])
        if strays.any() and kind is None and not self._few_strays(name, cells, numbers, strays):
            return None
        if own:
            self.marks.append(own)
        self._note_gaps(name, cells, gaps, strays, "number")

        def finish(numbers: np.ndarray, mark: str) -> np.ndarray:
            self._note_spellings(name, found, mark)
            if kind == "date":
                return self._day_numbers(name, cells, numbers)
            return cells.expand(self._finish(name, numbers, mark))

        if mark or not any(each.ambiguous for each in found):
            return finish(numbers, mark or ".")

        def settle() -> np.ndarray:
            mark = self._settle_mark(name, cells, spellings)
            return finish(numbers if mark == "." else parse_numbers(cells, spellings, mark), mark)

        return settle

    def _settle_mark(self, name: str, cells: Cells, spellings: list[Spelling | None]) -> str:
        """The decimal mark for a column in which 10.306 might be ten or ten thousand."""
        example = cells.texts(cells.per_value([bool(each and each.ambiguous) for each in spellings]), 1)[0]
        shown = set(self.marks)
        mark = self.decimal if shown else "," if "," in example and self.grid.separator == ";" else "."
        reading = f"{number_in(example, mark):.15g}"
        if len(shown) == 1:
            if mark not in example:
                self.notes.add(f"read {quoted(example)} as {reading}, going by the other columns.", name)
        elif shown or "," in example or self.grid.separator == ";":
            self.notes.caution(
                f"read {quoted(example)} as {reading}, but nothing in the file shows whether its mark is "
                "decimal or groups thousands. If this is wrong, set the decimal mark.",
                name,
            )
        return mark

    def _few_strays(self, name: str, cells: Cells, numbers: np.ndarray, strays: np.ndarray) -> bool:
        """Whether the column is numbers with a few words in it, rather than labels such as 1, 2 and 3+."""
        known = ~np.isnan(numbers)
        count, words = cells.count(strays), cells.texts(strays)
        share = count / (count + cells.count(known))
        varied = len(pd.unique(numbers[known][:10_000])) > _FEW
        if varied and not named_like_id(name):
            coded = sum(word.isalnum() and not word.isalpha() for word in words) > 2
            if (share <= 0.1 and not coded and (len(words) <= 2 * _FEW or share <= 0.01)) or (
                share <= 0.5 and len(words) <= 2
            ):
                return True
        elif count <= 2 and share <= 0.1 and not named_like_id(name):
            return True
        if share <= (0.5 if varied else 0.2):
            self.notes.caution(
                f"read as a category, because its numbers are mixed with {listed(words, 3)} (first in "
                f"{self._first(cells, strays)}). If those mean missing, make it a number.",
                name,
            )
        return False

    def _note_spellings(self, name: str, found: list[Spelling], mark: str) -> None:
        marks = {each.mark(mark) for each in found if each.mark(mark) in each.body}
        units = sorted({each.unit for each in found} - {""})
        if len(marks) > 1 or len({each.marks for each in found} - {".,"}) > 1:
            self.notes.caution(
                "has both decimal points and decimal commas. Cells that could be either were read with a "
                f"decimal {_MARK_NAMES[mark]}.",
                name,
            )
        elif marks == {","}:
            self.notes.add("read with a decimal comma.", name)
        if any(each.grouped(mark) for each in found):
            self.notes.add("removed thousands separators.", name)
        if units:
            self.notes.add(f"removed {listed(units)}, and kept the numbers as they stand.", name)
        if len(units) > 1 or ("%" in units and any(not each.unit and each.body != "0" for each in found)):
            self.notes.caution("the cells are not all in one unit, and were not converted.", name)
        if any(each.sign < 0 and "-" not in each.shape[: each.start] for each in found):
            self.notes.add("read brackets, DR and other minus signs as negative.", name)
        if any(each.digits_only and len(each.body) > EXACT_DIGITS for each in found):
            self.notes.add(f"rounded whole numbers of more than {EXACT_DIGITS} digits.", name)
        if any(each.sign == 0 for each in found):
            self.notes.add("read a dash beside a currency sign as 0.", name)

    def _finish(self, name: str, numbers: np.ndarray, mark: str) -> np.ndarray:
        if (infinite := np.isinf(numbers)).any():
            self.notes.add("read infinite values as missing.", name)
            numbers[infinite] = np.nan
        for marker in self.options.missing or ():
            value = number_in(marker, mark)
            if value is not None and (chosen := numbers == value).any():
                self.notes.add(f"read {quoted(marker)} as missing, as you chose.", name)
                numbers[chosen] = np.nan
        return _whole_if_possible(numbers)

    def _day_numbers(self, name: str, cells: Cells, numbers: np.ndarray) -> np.ndarray:
        moments = from_day_numbers(numbers)
        if (lost := np.isnat(moments) & ~np.isnan(numbers)).any():
            raise InputError(
                f"{quoted(name)} cannot be read as dates: {quoted(cells.texts(lost, 1)[0])} is neither a year "
                "nor a spreadsheet's day number. Make it a number or a category."
            )
        self.notes.add("read years, or a spreadsheet's day numbers, as dates.", name)
        return cells.expand(moments)

    def _dates(
        self, name: str, cells: Cells, spellings: list[Spelling | None], gaps: list[bool], kind: str | None
    ) -> np.ndarray | Callable[[], np.ndarray] | None:
        # 20240131 is a number unless something else says that it is a date.
        hinted = kind == "date" or _named_like_date(name)
        layouts = [
            None if number and not hinted else layout(shape)
            for shape, number in zip(cells.shapes, spellings, strict=True)
        ]
        found = [each for each in layouts if each]
        if kind == "number" or not found:
            return None
        unordered = any("one" in each.spans for each in found)
        orders = [self.options.day_first] if self.options.day_first is not None else [True, False]
        readings = {order: parse_dates(cells, layouts, order) for order in orders[: 1 + unordered]}
        counts = {order: cells.count(~np.isnat(moments)) for order, moments in readings.items()}
        order = max(counts, key=counts.__getitem__)
        strays = np.isnat(readings[order]) & ~cells.per_value(gaps)
        lost = cells.count(strays)
        times_only = not any("year" in each.spans for each in found)
        if not counts[order] or (kind is None and lost > max(0.05 * counts[order], counts[order] >= _FEW)):
            if unordered and counts[order] >= lost:
                self.notes.caution(
                    f"read as a category, because {quoted(cells.texts(strays, 1)[0])} "
                    f"({self._first(cells, strays)}) does not fit the other dates. Write them all one way.",
                    name,
                )
            return None
        if times_only and kind is None and len(pd.unique(readings[order])) <= _MOST_TIMES_AS_LABELS:
            return None
        self._note_gaps(name, cells, gaps, strays, "date")
        self._note_layouts(name, found, times_only)
        if not unordered:
            return cells.expand(readings[order])
        if len(counts) == 1 or counts[True] != counts[False]:
            self.day_orders.append(order)
            self.notes.add(f"read with the {'day' if order else 'month'} first.", name)
            return cells.expand(readings[order])
        return lambda: cells.expand(readings[self._settle_order(name, cells, found, readings)])

    def _settle_order(
        self, name: str, cells: Cells, found: list[Layout], readings: dict[bool, np.ndarray]
    ) -> bool:
        """Whether the day comes first, for a column in which no day is above 12."""
        if len(set(self.day_orders)) == 1:
            order = self.day_orders[0]
            self.notes.add(f"read with the {'day' if order else 'month'} first, like the other dates.", name)
            return order
        order = any(each.dotted for each in found) or self.decimal == "," or self.grid.separator == ";"
        # Monthly figures are dated on the first of each month, not on twelve days of each January.
        for candidate, moments in readings.items():
            known = moments[~np.isnat(moments)].astype("datetime64[D]")
            if (known == known.astype("datetime64[M]")).all() and len(
                np.unique(known.astype("datetime64[Y]"))
            ) > 1:
                order = candidate
        differ = (readings[True] != readings[False]) & ~np.isnat(readings[order])
        if differ.any():
            moment = pd.Timestamp(readings[order][differ][0])
            self.notes.caution(
                f"read {quoted(cells.texts(differ, 1)[0])} as {moment.day} {moment.month_name()} {moment.year}, "
                "but nothing in the file shows whether the day or the month comes first. If this is wrong, "
                "set the date order.",
                name,
            )
        return order

    def _note_layouts(self, name: str, found: list[Layout], times_only: bool) -> None:
        self.notes.add(
            "read as times of day, all on 1 January 1970." if times_only else "read as dates.", name
        )
        if any(each.short_year for each in found):
            self.notes.add("read two-digit years as 1969 to 2068.", name)
        if any(each.side for each in found):
            self.notes.add("converted times to UTC.", name)

    def _note_gaps(self, name: str, cells: Cells, gaps: list[bool], strays: np.ndarray, kind: str) -> None:
        marked = [gap and bool(shape.strip(BLANKS)) for gap, shape in zip(gaps, cells.shapes, strict=True)]
        if any(marked):
            markers = cells.texts(cells.per_value(marked))
            self.markers.update(markers)
            self.notes.add(f"read {listed(sorted(markers))} as missing.", name)
        if strays.any():
            self.notes.caution(
                f"read {counted(cells.count(strays), 'cell')} as missing for not being a {kind}: "
                f"{listed(cells.texts(strays), 3)} (first in {self._first(cells, strays)}). Correct the file, or "
                "make the column a category to keep every cell.",
                name,
            )

    def _first(self, cells: Cells, chosen: np.ndarray) -> str:
        return self.grid.at([int(cells.expand(chosen).argmax())])


def _named_like_date(name: str) -> bool:
    return not _DATE_WORDS.isdisjoint(name_words(name))


def _whole_if_possible(numbers: np.ndarray) -> np.ndarray:
    """Whole numbers without gaps become integers, however they were written."""
    whole = numbers.dtype == float and all(
        (part == np.trunc(part)).all() for part in (numbers[:100], numbers)
    )
    return numbers.astype(np.int64) if whole and np.abs(numbers).max() < 2**53 else numbers


def _may_hold_values(cells: Cells) -> bool:
    """Spares free text and keys, whose shapes are as many as their cells, a look at every shape."""
    words = 0
    for shape in sample_shapes(cells.values):
        words += not (is_marker(shape) or spelling(shape) or layout(shape))
        if words > 100:
            return False
    return True


def _why_codes(name: str, spellings: list[Spelling | None], counts: np.ndarray) -> str | None:
    """Why a column of digits is no quantity, if it is not."""
    found = [(each, count) for each, count in zip(spellings, counts, strict=True) if each]
    if all(
        each.shape.strip(BLANKS)[0] == "+" and len(each.body) > 8 and not each.ambiguous for each, _ in found
    ):
        return (
            "its cells look like telephone numbers"
            if all("." not in each.body for each, _ in found)
            else None
        )
    if not all(each.digits_only for each, _ in found):
        return None
    if any(each.body[0] == "0" and len(each.body) > 1 for each, _ in found):
        return "its codes have leading zeros"
    long = sum(count for each, count in found if len(each.body) > EXACT_DIGITS)
    if long and (named_like_id(name) or 2 * long >= sum(count for _, count in found)):
        return f"its codes have more than {EXACT_DIGITS} digits, which a number would round"
    return None
