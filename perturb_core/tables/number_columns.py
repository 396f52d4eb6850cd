"""Whether a column holds numbers, and what reading it as such changes."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from perturb_core.errors import InputError
from perturb_core.tables.columns import name_words, named_like_id
from perturb_core.tables.dates import from_day_numbers
from perturb_core.tables.evidence import FEW, Column
from perturb_core.tables.notes import Notes
from perturb_core.tables.numbers import EXACT_DIGITS, Spelling, evident_mark, number_in, parse_numbers
from perturb_core.tables.shapes import BLANKS
from perturb_core.tables.wording import listed, quoted

_CODE_WORDS = frozenset({"code", "zip", "zipcode", "postcode", "phone", "sku", "icd"})
_ADDRESS = re.compile(r"(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.|$)){4}")
# RM101 may be ringgit or a room, and rs4680 is a gene variant.
_LETTERED = re.compile(r"[A-Za-z]+[09]+")
_MARK_NAMES = {".": "point", ",": "comma"}


def read_numbers(column: Column) -> np.ndarray | Callable[[], np.ndarray] | None:
    """The numbers, or a function that gives them once the other columns have been seen. None for text."""
    cells, spellings, file = column.cells, column.spellings, column.file
    found = [each for each in spellings if each]
    strays = cells.per_value([not (each or gap) for each, gap in zip(spellings, column.gaps, strict=True)])
    if not found and column.kind and strays.any():
        raise InputError(
            f"{quoted(column.name)} cannot be read as {column.kind}s: it holds cells such as "
            f"{quoted(cells.texts(strays, 1)[0])}. Make it a category."
        )
    if not (found or column.kind) and any(shape.strip(BLANKS) for shape in cells.shapes):
        return None
    if found and column.kind is None and (reason := _why_codes(column)):
        column.note(f"kept as text, because {reason}.")
        return None
    own = evident_mark(spellings, cells.shape_counts)
    known_mark = file.options.decimal or file.grid.decimal or own
    numbers = parse_numbers(cells, spellings, known_mark or ".")
    if strays.any() and column.kind is None and not _few_strays(column, numbers, strays):
        return None
    file.marks.extend(own or "")
    column.note_gaps(strays, "number")
    ambiguous = any(each.ambiguous for each in found)

    def finish() -> np.ndarray:
        mark = known_mark or (_settle_mark(column) if ambiguous else ".")
        values = numbers if known_mark or mark == "." else parse_numbers(cells, spellings, mark)
        _note_spellings(column, found, mark)
        values = clean_numbers(column.name, values, mark, file.options.missing, column.notes)
        return cells.expand(_as_dates(column, values) if column.kind == "date" else values)

    return finish if ambiguous and not known_mark else finish()


def clean_numbers(
    name: str, numbers: np.ndarray, mark: str, missing: tuple[str, ...] | None, notes: Notes
) -> np.ndarray:
    """Infinities and the user's markers become missing."""
    if (infinite := np.isinf(numbers)).any():
        notes.add("read infinite values as missing.", name)
        numbers[infinite] = np.nan
    for marker in missing or ():
        value = number_in(marker, mark)
        if value is not None and (chosen := numbers == value).any():
            notes.add(f"read {quoted(marker)} as missing, as you chose.", name)
            numbers[chosen] = np.nan
    # Whole numbers without gaps become integers, however they were written.
    whole = all((part == np.trunc(part)).all() for part in (numbers[:100], numbers))
    return numbers.astype(np.int64) if whole and np.abs(numbers).max() < 2**53 else numbers


def _why_codes(column: Column) -> str | None:
    """Why a column of digits is no quantity, if it is not."""
    found = [
        (each, count) for each, count in zip(column.spellings, column.cells.shape_counts, strict=True) if each
    ]
    if all(
        "+" in each.shape[: each.start] and len(each.body) > 9 and len(each.marks) == 2 for each, _ in found
    ):
        return "the cells look like telephone numbers"
    if all(each.body.count(".") == 3 for each, _ in found):
        examples = column.cells.texts(column.cells.per_value([bool(each) for each in column.spellings]))
        if all(map(_ADDRESS.fullmatch, examples)):
            return "the cells look like IP addresses"
    if all(_LETTERED.fullmatch(each.shape.strip(BLANKS)) for each, _ in found) and (
        _named_like_code(column.name) or any(each.unit == "rs" or each.body[:2] == "09" for each, _ in found)
    ):
        return "the cells look like codes, not amounts of money"
    if not all(each.digits_only for each, _ in found):
        return None
    if any(each.body[0] == "0" and len(each.body) > 1 for each, _ in found):
        return "the codes have leading zeros"
    long = sum(count for each, count in found if len(each.body) > EXACT_DIGITS)
    if long and (named_like_id(column.name) or 2 * long >= sum(count for _, count in found)):
        return f"the codes have more than {EXACT_DIGITS} digits, which a number would round"
    return None


def _named_like_code(name: str) -> bool:
    return named_like_id(name) or not _CODE_WORDS.isdisjoint(name_words(name))


def _few_strays(column: Column, numbers: np.ndarray, strays: np.ndarray) -> bool:
    """Whether the column is numbers with a few words in it, rather than labels such as 1, 2 and 3+."""
    cells, known = column.cells, ~np.isnan(numbers)
    count, words = cells.count(strays), cells.texts(strays)
    share = count / (count + cells.count(known))
    varied = len(pd.unique(numbers[known][:10_000])) > FEW
    if _named_like_code(column.name):
        return False
    if not varied:
        few = count <= 2 and share <= 0.1
    elif len(words) <= 2:
        few = share <= 0.5
    else:
        coded = sum(word.isalnum() and not word.isalpha() for word in words) > 2
        few = not coded and share <= (0.1 if len(words) <= 2 * FEW else 0.01)
    if not few and share <= (0.5 if varied else 0.25):
        column.caution(
            f"read as a category, because the numbers are mixed with {listed(words, 3)} (first in "
            f"{column.first(strays)}). If those mean missing, make the column a number."
        )
    return few


def _settle_mark(column: Column) -> str:
    """The decimal mark for a column in which 10.306 might be ten or ten thousand."""
    cells, file = column.cells, column.file
    example = cells.texts(cells.per_value([bool(each and each.ambiguous) for each in column.spellings]), 1)[0]
    shown, separator = set(file.marks), file.grid.separator
    mark = file.decimal if shown else "," if "," in example and separator == ";" else "."
    as_decimal = any(each and each.ambiguous and mark in each.body for each in column.spellings)
    reading = f"read {quoted(example)} as {number_in(example, mark):.15g}"
    # 955 beside 1.046 is more often a count that passes a thousand than a fraction.
    beside_hundreds = as_decimal and any(each and each.body == "999" for each in column.spellings)
    usual = not shown and as_decimal and mark == "." and separator != ";"
    if beside_hundreds or not (len(shown) == 1 or usual):
        column.caution(
            f"{reading}, but the file leaves open whether that mark is decimal or groups thousands. "
            "If this is wrong, set the decimal mark."
        )
    elif not as_decimal:
        column.note(f"{reading}, going by the other columns.")
    return mark


def _note_spellings(column: Column, found: list[Spelling], mark: str) -> None:
    marks = {each.mark(mark) for each in found if each.mark(mark) in each.body or each.grouped(mark)}
    units = sorted({each.unit for each in found} - {""})
    if len(marks) > 1:
        column.caution(
            "has both decimal points and decimal commas. Cells that could be either were read with a "
            f"decimal {_MARK_NAMES[mark]}."
        )
    elif marks and column.file.options.decimal not in (None, *marks):
        column.caution(
            f"read with a decimal {_MARK_NAMES[marks.pop()]}, as the cells allow no other reading."
        )
    elif any(each.mark(mark) == "," and "," in each.body for each in found):
        column.note("read with a decimal comma.")
    if any(each.grouped(mark) for each in found):
        column.note("removed thousands separators.")
    if units:
        column.note(f"removed {listed(units)}, and kept the numbers as they stand.")
    if len(units) > 1 or ("%" in units and any(not each.unit and each.body != "0" for each in found)):
        column.caution("the cells are not all in one unit, and were not converted.")
    if any(each.sign < 0 and "-" not in each.shape[: each.start] for each in found):
        column.note("read brackets, DR and other minus signs as negative.")
    if any(each.digits_only and len(each.body) > EXACT_DIGITS for each in found):
        column.note(f"rounded whole numbers of more than {EXACT_DIGITS} digits.")
    if any(each.sign == 0 for each in found):
        column.note("read a dash beside a currency sign as 0.")


def _as_dates(column: Column, numbers: np.ndarray) -> np.ndarray:
    moments = from_day_numbers(numbers)
    if (lost := np.isnat(moments) & ~np.isnan(numbers)).any():
        raise InputError(
            f"{quoted(column.name)} cannot be read as dates: {quoted(column.cells.texts(lost, 1)[0])} "
            "is neither a year nor a spreadsheet's day number. Make it a number or a category."
        )
    column.note("read years, or a spreadsheet's day numbers, as dates.")
    return moments
