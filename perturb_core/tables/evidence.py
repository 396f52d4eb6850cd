"""What the typing of a column has to go on: its own cells, and what the rest of the file shows."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from perturb_core.tables.columns import name_words
from perturb_core.tables.grid import Grid
from perturb_core.tables.markers import is_marker
from perturb_core.tables.notes import Notes
from perturb_core.tables.numbers import Spelling, spelling
from perturb_core.tables.options import ReadOptions
from perturb_core.tables.shapes import BLANKS, Cells
from perturb_core.tables.wording import counted, listed

FEW = 10
_DATE_WORDS = frozenset(
    {"date", "datum", "fecha", "data", "dt", "day", "dob", "yyyymmdd", "birthdate", "datetime", "timestamp"}
)


@dataclass
class File:
    """Columns add to the lists from several threads, so nothing may depend on their order."""

    grid: Grid
    options: ReadOptions
    marks: list[str] = field(default_factory=list)
    """The decimal mark of each column that shows its own."""
    day_orders: list[bool] = field(default_factory=list)
    markers: list[str] = field(default_factory=list)
    """The missing markers that were met among numbers and dates."""

    @property
    def decimal(self) -> str:
        return self.options.decimal or self.grid.decimal or max(".,", key=self.marks.count)

    @property
    def day_first(self) -> bool | None:
        if self.options.day_first is not None or not self.day_orders:
            return self.options.day_first
        return self.day_orders.count(True) >= self.day_orders.count(False)


@dataclass
class Column:
    name: str
    cells: Cells
    kind: str | None
    """The kind that was asked for."""
    file: File
    notes: Notes

    @cached_property
    def spellings(self) -> list[Spelling | None]:
        return [spelling(shape) for shape in self.cells.shapes]

    @cached_property
    def gaps(self) -> list[bool]:
        """For each shape, whether it is blank or a missing marker."""
        return [is_marker(shape) for shape in self.cells.shapes]

    def note(self, sentence: str) -> None:
        self.notes.add(sentence, self.name)

    def caution(self, sentence: str) -> None:
        self.notes.caution(sentence, self.name)

    def first(self, chosen: np.ndarray) -> str:
        """Where the first of the chosen values stands in the file."""
        return self.file.grid.at([int(self.cells.expand(chosen).argmax())])

    def note_gaps(self, strays: np.ndarray, kind: str) -> None:
        cells = self.cells
        marked = [
            gap and bool(shape.strip(BLANKS)) for gap, shape in zip(self.gaps, cells.shapes, strict=True)
        ]
        if any(marked):
            markers = cells.texts(cells.per_value(marked))
            self.file.markers.extend(markers)
            self.note(f"read {listed(sorted(markers))} as missing.")
        if strays.any():
            self.caution(
                f"read {counted(cells.count(strays), 'cell')} as missing for not being a {kind}: "
                f"{listed(cells.texts(strays), 3)} (first in {self.first(strays)}). Correct the file, or "
                "make the column a category to keep every cell."
            )


def named_like_date(name: str) -> bool:
    return not _DATE_WORDS.isdisjoint(name_words(name))
