"""Which of a file's first rows holds the column names, and where the data starts."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from perturb_core.errors import InputError
from perturb_core.tables.grid import VALUES, Row, cell_kinds, column_profile
from perturb_core.tables.notes import Notes, places
from perturb_core.tables.numbers import number_in
from perturb_core.tables.options import ReadOptions
from perturb_core.tables.wording import listed

HEAD_ROWS = 200
RULE = r"[-=_+|: ]*[-=_]{3}[-=_+|: ]*|```\w*"
_BRACKETED = re.compile(r"[(\[{].*[)\]}]")
_UNIT = re.compile(r"[µmckMG]?(?:m|g|s|l|L|W|Wh|V|A|Pa|Hz|t|h)|min|days|years|pcs|EUR|USD|GBP|.*[/%°$€£²³].*")
# What the first column is called where the others are called by years, doses or wavelengths.
_ROW_NAME = re.compile(
    r"(?:.*[ _])?(?:id|name|country|region|state|city|store|product|item|category|group"
    r"|sample|gene|subject|units?)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Heading:
    names: Row | None
    end: int
    """The last line that is not data."""


def find_heading(head: list[Row], options: ReadOptions, unit: str, notes: Notes) -> Heading:
    """`head` holds the first rows that are not blank, trimmed."""
    header_row = options.header_row
    rows = [row for row in head if not all(re.fullmatch(RULE, cell) for cell in row.filled)] or head
    if header_row == 0:
        return Heading(None, 0)
    if header_row is not None:
        names = next((row for row in head if row.line == header_row), None)
        if names is None:
            raise InputError(
                f"There are no column names in {unit} {header_row}: it is blank, or past the end. "
                "Choose another header row."
            )
        _note_skipped([row for row in head if row.line < header_row], unit, notes)
        return Heading(names, header_row)
    top = _Top(rows, {row.line for row in head})
    index = top.header()
    first = top.first_data() if index is None else index
    _note_skipped([row for row in head if row.line < rows[first].line], unit, notes)
    if index is None:
        notes.caution(
            f"{unit.capitalize()} {rows[first].line} looks like data, not column names, so the columns are "
            "numbered. If it does hold names, set the header row."
        )
        return Heading(None, rows[first].line - 1)
    last = index
    while not options.keep_rows and last < index + 2 and top.describes_columns(last + 1):
        last += 1
        notes.caution(
            f"Left out {unit} {rows[last].line} ({listed(rows[last].filled, 3)}), which looks like units or "
            "descriptions under the column names. If it is data, choose to keep every row."
        )
    return Heading(top.names(index), rows[last].line)


def _note_skipped(rows: list[Row], unit: str, notes: Notes) -> None:
    if rows:
        where = places(unit, [row.line for row in rows])
        notes.add(f"Skipped {where} above the table: {listed([row.text for row in rows], 3)}.")


def _is_unit(cell: str) -> bool:
    return bool(_BRACKETED.fullmatch(cell) or _UNIT.fullmatch(cell))


def _rises(cells: list[str]) -> bool:
    numbers = [number for cell in cells if (number := number_in(cell, ".")) is not None]
    return len(numbers) == len(cells) > 1 and all(earlier < later for earlier, later in pairwise(numbers))


class _Top:
    """The first rows of a file, measured against what its columns hold further down."""

    def __init__(self, rows: list[Row], lines: set[int]) -> None:
        self.rows, self.lines = rows, lines
        self.kinds = cell_kinds(row.cells for row in rows)
        several = [index for index, row in enumerate(rows) if len(row.filled) > 1]
        indexes = several if len(several) > 1 else list(range(len(rows)))
        self.body = indexes[max(1, len(indexes) // 2) :]
        self.profile = column_profile([self.kinds[index] for index in self.body])
        self.width = sum(kind != "blank" for kind in self.profile)
        self.typed = any(kind in VALUES for kind in self.profile)

    def header(self) -> int | None:
        """The fullest row of names before the data. Titles and export details are thinner, or set apart."""
        best, widest, data_run = None, 0, 0
        for index, row in enumerate(self.rows[: HEAD_ROWS // 2]):
            size = self._size(row)
            fresh_start = row.line - 1 not in self.lines
            if self._could_name(index):
                settled = best is not None and not self.typed and self._wide(best) and widest > 1
                after_details = fresh_start and size >= widest and self._ends_details(index, best)
                # "Sales, 2020" is a title if names follow it.
                after_title = (
                    best == index - 1
                    and size >= widest
                    and self._under_values(best) == ["number"]
                    and not self.describes_columns(index)
                    and _ROW_NAME.fullmatch(self.rows[best].cells[0]) is None
                )
                if after_details or after_title or (size > widest and (fresh_start or not settled)):
                    best, data_run = index, 0
            elif self._wide(index) and (size > 2 or self.width <= 2):
                data_run += 1
            if data_run > 3 or (
                not self.typed and best is not None and self._wide(best) and index > best + 20
            ):
                break
            widest = max(widest, size if self._could_name(index) or size == 1 else len(row.filled))
        if best is not None and not self._wide(best) and not self._heads_data(best):
            return None
        return best

    def first_data(self) -> int:
        """In a file without a header, the first row that is no title."""
        for index, row in enumerate(self.rows):
            stands_apart = len(row.cells) < self.width or row.line + 1 not in self.lines
            if self._wide(index) or not (stands_apart or self._under_values(index) == ["word"]):
                return index
        return 0

    def names(self, index: int) -> Row:
        row = self.rows[index]
        cells = [re.sub(r"^#\s+(?!of\b)", "", row.cells[0]), *row.cells[1:]]
        above = self.rows[index - 1] if index else None
        # Under a row of group names, a name that spans both rows stands in the upper one.
        if above and above.line == row.line - 1 and len(above.filled) > 1 and len(above.cells) == len(cells):
            cells = [cell or upper for cell, upper in zip(cells, above.cells, strict=True)]
        return Row(row.line, cells)

    def describes_columns(self, index: int) -> bool:
        """Whether this row, just below the names, gives units or questions."""
        if index + 1 >= len(self.rows) or set(self.kinds[index]) & set(VALUES):
            return False
        cells = self._cells(index)
        words = [cell for cell, kind, column in cells if kind == "word" and column in VALUES]
        labels = [cell for cell, kind, column in cells if kind == "word" and column not in VALUES]
        if set(self.rows[index].filled) == {"-"} and "" in self.rows[index].cells:
            return True
        if not words or self._recurring(index):
            return False
        if all(map(_is_unit, words)):
            # Beside a label, one odd cell is a stray in a row of data.
            return len(words) > 1 or all(_is_unit(label) or _ROW_NAME.fullmatch(label) for label in labels)
        if labels:
            return (
                len(set(words)) == len(words) > 1
                and sum(len(text.split()) > 2 for text in words) > len(words) / 3
            )
        # Codes and censored readings, such as A1 and <5, are data.
        return len(set(words)) > 1 and not all(re.fullmatch(r"\S*\d\S*", word) for word in words)

    def _size(self, row: Row) -> int:
        """How many names the row could give. A comment or a "key: value" line gives way to any other row."""
        first, last = row.filled[0], row.filled[-1]
        if first.endswith(":") and not last.endswith(":"):
            return 1
        if first.startswith(("#", "//")) and len(first) > 2 and (self.typed or len(row.filled) != self.width):
            return 1
        return len(set(row.filled) if self.typed else row.filled)

    def _cells(self, index: int) -> list[tuple[str, str, str]]:
        """Each cell with its own kind and its column's."""
        return list(zip(self.rows[index].cells, self.kinds[index], self.profile, strict=False))

    def _under_values(self, index: int) -> list[str]:
        return [kind for _, kind, column in self._cells(index) if column in VALUES and kind != "blank"]

    def _wide(self, index: int) -> bool:
        return 2 * len(self.rows[index].filled) > self.width

    def _heads_data(self, index: int) -> bool:
        """Whether a thin row is still a header, in which most names are blank or lacking."""
        row = self.rows[index]
        adjacent = row.line + 1 in self.lines
        return adjacent and (len(row.filled) > 1 or not row.cells[0] or len(row.cells) == self.width == 2)

    def _ends_details(self, index: int, best: int | None) -> bool:
        """Whether the rows above the gap are pairs such as "Account, 1234", and not a table's start."""
        above = range(index)
        if any(len(self.rows[other].filled) > 2 for other in above) or index + 1 == len(self.rows):
            return False
        if best is None or len(self.rows[best].filled) == 1:
            return index <= 20 and (self.width > 1 or index <= 3)
        alike = all(
            kind == column
            for other in above[best + 1 :]
            for _, kind, column in self._cells(other)
            if column in VALUES and kind not in ("blank", "marker")
        )
        return self.typed and not alike and index <= 20

    def _could_name(self, index: int) -> bool:
        kinds = self._under_values(index)
        if "word" in kinds or self._counts_up(index):
            if kinds.count("word") == 1 < len(kinds) - 1 and self._recurring(index) > 1:
                return False
            return index == 0 or self._counts_up(index) or 2 * kinds.count("word") >= len(kinds)
        if any(kind in VALUES for kind in kinds):
            return False
        if self.typed and index and len(self.rows[index].cells) >= len(self.profile):
            return len(self.rows[index].filled) == 1
        return self._recurring(index) < max(0.75 * len(self.rows[index].filled), 1)

    def _recurring(self, index: int) -> int:
        """How many of the row's words come again further down their columns."""
        cells = self.rows[index].cells
        below = [row.cells for row in self.rows[index + 1 :] if row.cells != cells or len(cells) == 1]
        count = 0
        for place, cell in enumerate(cells):
            if self.kinds[index][place] == "word":
                column = {row[place] for row in below if place < len(row)}
                # A tick box is often exported with its own name as the tick.
                count += cell in column and column != {cell, ""}
        return count

    def _heads_matrix(self) -> bool:
        """Whether rising numbers follow a blank corner above the rows' names, as R and pandas write them."""
        first, *others = (row.cells for row in self.rows)
        if first[0] or len(first) < 5 or not all(cells[0] for cells in others):
            return False
        return _rises(first[1:]) and not any(_rises(cells[1:]) for cells in others)

    def _counts_up(self, index: int) -> bool:
        """Whether the row's values are years, dates or serial numbers that name the columns."""
        cells = self.rows[index].cells
        spots = [place for place, kind in enumerate(self.kinds[index]) if kind in VALUES]
        names = [cells[place] for place in spots]
        columns = [self.profile[place] for place in spots if place < len(self.profile)]
        if not names or self._recurring(index) or len(set(names)) < len(names) / 2:
            return False
        if all(self.kinds[index][place] == "date" for place in spots):
            return "date" not in columns and "number" in columns
        if index == 0 and self._heads_matrix():
            return True
        if not all(re.fullmatch(r"[0-9]{1,4}", name) for name in names):
            return False
        numbers = [int(name) for name in names]
        steps = Counter(later - earlier for earlier, later in pairwise(numbers))
        below = [
            cell
            for other in self.body
            for place in spots
            for cell in self.rows[other].cells[place : place + 1]
            if cell and other > index
        ]
        rising = len(numbers) > 1 and min(steps) > 0
        if rising and _ROW_NAME.fullmatch(cells[0]) and index == 0:
            return True
        if all(1800 <= number <= 2200 for number in numbers):
            yearlike = sum(bool(re.fullmatch(r"(18|19|20|21)\d\d([.,]\d+)?", cell)) for cell in below)
            in_steps = len(numbers) > 2 and len(steps) == 1 and 0 not in steps
            return in_steps or yearlike <= (len(below) / 4 if steps else 0)
        fractions = any(not cell.isdigit() for cell in below)
        if index or not rising:
            return False
        # pandas numbers unnamed columns from 0.
        serial = numbers[0] <= 1 and set(steps) == {1} and (len(numbers) > 2 + 2 * numbers[0] or fractions)
        return serial or (len(numbers) > 2 and len(below) > 5 and not any(cell.isdigit() for cell in below))
