"""How a text file sets its cells apart."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from perturb_core.errors import InputError
from perturb_core.tables.grid import VALUES, Row, cell_kinds, column_profile
from perturb_core.tables.limits import MAX_COLUMNS, check_extent
from perturb_core.tables.shapes import BLANKS

# In order of preference: a comma is the likeliest to be part of a cell.
SEPARATORS = "\t;|,"
# Stands between the cells of a file that has only one column, or has spaces between its cells.
NO_SEPARATOR = "\x1f"
_SAMPLE_ROWS = 120
_SAMPLE_CELLS = 6000


@dataclass(frozen=True)
class Dialect:
    separator: str
    gap: int = 1
    """The fewest spaces that part two cells, where the separator is a space."""
    quote: str = '"'
    escape: str | None = None

    def rows(self, lines: Iterable[str], first_line: int = 1) -> Iterator[tuple[Row, int]]:
        """Each row, blank or not, with the line on which it ends."""
        taken: list[str] = []

        def recorded() -> Iterator[str]:
            for line in map(self._without_padding, lines) if self.separator == " " else lines:
                taken.append(line)
                yield line
            # An open quote swallows this, and so shows itself even on the last line.
            if taken:
                taken.append("")

        line = first_line
        try:
            for cells in self._reader(recorded(), strict=False):
                if len(taken) > 1:
                    # Stray quotes swallow whole rows, so a cell that spans lines must keep to the rules.
                    next(self._reader(taken, strict=True))
                yield Row(line, cells), line + len(taken) - 1
                line += len(taken)
                taken.clear()
        except csv.Error:
            raise InputError(
                f"A quotation mark on line {line} is not closed where its cell ends, or the cell is over "
                f"{csv.field_size_limit():,} characters long. Close or remove the mark."
            ) from None

    def follows_rules(self, lines: list[str]) -> bool:
        try:
            list(self._reader(lines, strict=True))
        except csv.Error as error:
            return "end of data" in str(error)
        return True

    def _reader(self, lines: Iterable[str], strict: bool) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=NO_SEPARATOR if self.separator == " " else self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )

    def _without_padding(self, line: str) -> str:
        if self.gap == 1 and '"' not in line:
            return NO_SEPARATOR.join(filter(None, line.strip().replace("\t", " ").split(" "))) + "\n"
        gaps = rf'("[^"]*")|[ \t]{{{self.gap},}}'
        return re.sub(gaps, lambda match: match[1] or NO_SEPARATOR, line.strip()) + "\n"


def find_dialect(head: str, separator: str | None) -> Dialect:
    """The dialect that makes the most regular table of a file's first lines."""
    lines = list(islice(io.StringIO(head, newline=""), 4 * _SAMPLE_ROWS))
    if not head.strip(BLANKS + SEPARATORS):
        return Dialect(separator or head.strip(BLANKS)[:1] or NO_SEPARATOR)
    marks = separator or f"{SEPARATORS} "
    candidates = [
        Dialect(mark, gap) if mark == " " else _quoting(Dialect(mark), lines)
        for mark in marks
        if mark == separator or mark in head
        for gap in ((1, 2) if mark == " " else (1,))
    ]
    scores = [_score(candidate, lines) for candidate in candidates]
    if separator is None and (max(scores, default=0) == 0 or _one_column_of_values(lines)):
        return Dialect(NO_SEPARATOR)
    return candidates[scores.index(max(scores))]


def usual_width(rows: list[Row]) -> int:
    """The number of cells in the rows that hold most of the cells."""
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width] > 1, counts[width] * width), default=0)


def _quoting(dialect: Dialect, lines: list[str]) -> Dialect:
    text, mark = "".join(lines), re.escape(dialect.separator)
    escaped = replace(dialect, escape="\\")
    if '\\"' in text and not dialect.follows_rules(lines) and escaped.follows_rules(lines):
        return escaped
    single = replace(dialect, quote="'")
    quoted_cell = re.compile(rf"(?:^|{mark})'[^']*'(?:{mark}|\s*$)")
    if "'" in text and '"' not in text and dialect.separator != "'":
        often = sum(bool(quoted_cell.search(line)) for line in lines) > len(lines) / 2
        return single if often and single.follows_rules(lines) else dialect
    return dialect


def _sample(dialect: Dialect, lines: list[str]) -> list[Row]:
    rows: list[Row] = []
    cells = 0
    try:
        for row, _ in dialect.rows(lines):
            if row.extent:
                rows.append(row.trimmed())
                cells += len(row.cells)
            if len(rows) == _SAMPLE_ROWS or (cells > _SAMPLE_CELLS and len(rows) > 10):
                break
    except InputError:
        pass  # The sample may end inside a quoted cell. A real fault is met again when the file is read.
    return rows


def _score(dialect: Dialect, lines: list[str]) -> float:
    """0 if the lines are no table in this dialect. Otherwise higher the more regular and clean it is."""
    rows = _sample(dialect, lines)
    split = [row for row in rows if len(row.cells) > 1]
    if not split:
        return 0
    width = usual_width(split)
    if width > 2 * MAX_COLUMNS and dialect.separator != " ":
        check_extent(1, max(row.extent for row in split))
    regular = [row for row in split if len(row.cells) == width]
    kinds = cell_kinds(row.cells[:MAX_COLUMNS] for row in split)
    typed = any(kind in VALUES for kind in column_profile(kinds[1:] or kinds))
    unbroken = all(len(row.cells) == width for row in rows if regular[0].line <= row.line <= regular[-1].line)
    if dialect.separator == " ":
        if not _spaced_table(dialect, rows, regular, typed, unbroken):
            return 0
    elif len(rows[0].cells) == 1:
        prose = not typed and all(line.count(",") == line.count(", ") for line in lines)
        if dialect.separator == "," and prose and rows[0].line + 1 == rows[1].line:
            return 0
        if len(split) < len(rows) / 2 and not (typed and unbroken and len(regular) > 1):
            return 0
    other_marks = re.compile(f'[{SEPARATORS}"]')
    clean = sum(
        not any(
            kind == "word" and other_marks.search(cell) for cell, kind in zip(row.cells, of_row, strict=False)
        )
        for row, of_row in zip(split, kinds, strict=True)
    )
    score = (len(split) + len(regular) + clean / 2) / len(rows) + 0.1 * typed
    # Spaces are in all kinds of text, so they yield to any mark that sets values apart.
    if dialect.separator == " ":
        return score - 0.001
    only_in_numbers = dialect.separator == "," and not re.search(r"\D,|,\D", "".join(lines))
    return score + 3 * (typed and len(regular) > max(1, len(split) / 2) and not only_in_numbers)


def _spaced_table(dialect: Dialect, rows: list[Row], regular: list[Row], typed: bool, unbroken: bool) -> bool:
    if len(regular) < 2 or not (unbroken or len(regular) > 0.9 * len(rows)):
        return False
    if any(cell[-1:] in set(SEPARATORS) for cell in regular[-1].cells):
        return False
    # Under a one-word name, "12 High Street" is one cell.
    if len(rows[0].cells) == 1 and rows[0].line + 1 == rows[1].line and len(rows[1].cells) > 1:
        return not set(cell_kinds([rows[1].cells])[0]) & set(VALUES) and typed
    if typed:
        return len(regular) >= len(rows) / 2
    return len(regular) == len(rows) and (dialect.gap > 1 or (len(regular[0].cells) > 2 and len(rows) > 3))


def _one_column_of_values(lines: list[str]) -> bool:
    """Whether a name is followed by whole lines such as 1,5 or May 4, 2024."""
    texts = [text for line in lines[:_SAMPLE_ROWS] if (text := line.strip(BLANKS))]
    if len(texts) < 2 or any(mark in texts[0] for mark in SEPARATORS) or "\t" in "".join(texts):
        return False
    name, *kinds = cell_kinds([texts])[0]
    values = sum(kind in VALUES for kind in kinds)
    second_is_header = kinds[0] == "word" and "," in texts[1]
    return name == "word" and not second_is_header and values > 4 * kinds.count("word")
