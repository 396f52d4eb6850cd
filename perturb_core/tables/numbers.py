"""Numbers as people write them: grouped, signed, bracketed, and with either decimal mark."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from perturb_core.tables.shapes import BLANKS, Cells, from_raw, pieces, raw, shape_of

_CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|MX|[ACRS])?\$|[¢£¤¥฿₠-₿￥円元]|R(?=\s)|(?:[Rr]s|[Kk]r|S?Fr|Rp|руб)\.?|zł|Kč|Ft|RM|lei"
    r"|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|RMB|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|AED|TRY|RUB|KRW"
)
_UNIT = re.compile(f"{_CURRENCY}|[%％‰]")
_NUMBER = re.compile(
    rf"""
    (?P<before>(?:{_CURRENCY}|[-−–+(%\s]){{0,20}}+)
    (?P<body>[.,]?[09](?:[09.,'’\s]*[09])?\.?)(?P<exponent>[eE][-+]?[09]{{1,3}})?
    (?P<after>(?:{_CURRENCY}|[-−)%％‰\s]|[CD][Rr]|,[-–]){{0,20}}+)
    """,
    re.VERBOSE,
)
_SIGNS = {"": 1, "+": 1, "CR": 1, ",-": 1, ",–": 1, "-": -1, "−": -1, "–": -1, "()": -1, "(-)": -1, "DR": -1}
_ACCOUNTING_ZERO = re.compile(rf"(?:{_CURRENCY})\s*-|-\s*(?:{_CURRENCY})")
_BODIES = (
    (".", re.compile(r"(?:\d*|9\d{0,2}([,'’\s])\d{3}(?:\1\d{3})*|9\d?(?:,\d\d)+,\d{3})(?:\.\d*)?")),
    (",", re.compile(r"(?:\d*|9\d{0,2}([.'’\s])\d{3}(?:\1\d{3})*)(?:,\d+)?")),
)
_COMMA_TO_POINT = bytes.maketrans(b",", b".")
_PLAIN = re.compile(r"(?:-?[09]+(?:\.[09]+)?(?:e[-+]?[09]+)?)?")
_LONGEST = 400
# A float holds every whole number of this many digits.
EXACT_DIGITS = 15


@dataclass(frozen=True)
class Spelling:
    """How the numbers of one shape are written."""

    shape: str
    start: int
    body: str
    exponent: str
    marks: str
    """The decimal marks with which it makes sense: one or both."""
    sign: int
    unit: str

    @property
    def ambiguous(self) -> bool:
        """Such as 10.306, which has a different value with each mark."""
        return len(self.marks) == 2 and ("." in self.body or "," in self.body)

    @property
    def digits_only(self) -> bool:
        return self.shape.strip(BLANKS).isdigit()

    def mark(self, preferred: str) -> str:
        return preferred if preferred in self.marks else self.marks

    def grouped(self, preferred: str) -> bool:
        return bool(self.body.replace(self.mark(preferred), "").strip("09"))

    def mask(self, preferred: str) -> bytes:
        """255 for each byte that belongs to the plain number, and 0 for the rest."""
        kept = {"0", "9", self.mark(preferred)}
        flags = [self.shape[: self.start] == "-"] * self.start
        flags += [char in kept for char in self.body] + [True] * len(self.exponent)
        flags += [False] * (len(self.shape) - len(flags))
        return b"".join(
            (b"\xff" if flag else b"\0") * len(char.encode())
            for char, flag in zip(self.shape, flags, strict=True)
        )

    @property
    def factor(self) -> int:
        """The sign, unless the mask keeps it."""
        return 1 if self.shape[: self.start] == "-" else self.sign


def spelling(shape: str) -> Spelling | None:
    text = shape.strip(BLANKS)
    if len(text) > _LONGEST:
        return None
    if _ACCOUNTING_ZERO.fullmatch(text):
        return Spelling(shape, 0, "", "", ".,", 0, text.strip("-" + BLANKS))
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    before, body, exponent, after = match.groups("")
    units = _UNIT.findall(f"{before} {after}")
    sign = _SIGNS.get("".join(_UNIT.sub("", f"{before} {after}").upper().split()))
    marks = "".join(mark for mark, pattern in _BODIES if pattern.fullmatch(body))
    if exponent:
        marks = "".join(mark for mark in marks if not body.replace(mark, "").strip("09"))
    is_part_number = re.fullmatch(r"\d{2,}E\d+", text)
    if sign is None or len(units) > 1 or not marks or is_part_number:
        return None
    return Spelling(shape, shape.index(text) + len(before), body, exponent, marks, sign, "".join(units))


def number_in(cell: str, mark: str) -> float | None:
    """The value of a single cell, if it is a number."""
    found = spelling(shape_of(cell))
    if found is None:
        return None
    kept = bytes(byte for byte, flag in zip(cell.encode(), found.mask(mark), strict=True) if flag)
    return found.factor * float(kept.translate(_COMMA_TO_POINT) or 0)


def evident_mark(spellings: list[Spelling | None], counts: np.ndarray) -> str | None:
    """The decimal mark that most of the telling cells have, if there are any."""
    points, commas = (
        sum(count for found, count in zip(spellings, counts, strict=True) if found and found.marks == mark)
        for mark in ".,"
    )
    return None if points == commas == 0 else "." if points >= commas else ","


def parse_numbers(cells: Cells, spellings: list[Spelling | None], mark: str) -> np.ndarray:
    """A float for each of the column's values: NaN where its shape has no spelling."""
    masks = [
        found.mask(mark) if found else bytes(len(shape.encode()))
        for shape, found in zip(cells.shapes, spellings, strict=True)
    ]
    lengths = np.array([mask.count(255) for mask in masks], np.int32)
    plain = all(
        0 not in mask and "," not in found.body for mask, found in zip(masks, spellings, strict=True) if found
    )
    stencils = pa.array(masks, pa.binary())
    numbers = np.empty(len(cells.values))
    for span, texts in pieces(cells.values):
        codes = cells.shape_codes[span]
        data, offsets = raw(texts)
        valid = None if lengths.all() else (lengths > 0)[codes]
        if plain:
            bare = from_raw(data, offsets, valid)
        else:
            kept = (data & raw(stencils.take(codes))[0]).tobytes().translate(_COMMA_TO_POINT, b"\0")
            np.cumsum(lengths[codes], out=offsets[1:])
            bare = from_raw(kept, offsets, valid)
        numbers[span] = bare.cast(pa.float64()).to_numpy(zero_copy_only=False)
    factors = [found.factor if found else 1 for found in spellings]
    if set(factors) != {1}:
        signs = cells.per_value(factors)
        numbers *= signs
        numbers[signs == 0] = 0
    return numbers


def plain_mark(cells: Iterable[str]) -> str | None:
    """For cells such as a program writes: "." if they plainly have fractions, or "" if they are whole."""
    shapes = set(shape_of("\0".join(set(cells))).split("\0"))
    if not any(shapes) or not all(map(_PLAIN.fullmatch, shapes)):
        return None
    if any((found := spelling(shape)) and found.marks == "." for shape in shapes):
        return "."
    return None if any("." in shape for shape in shapes) else ""


def all_finite(numbers: pa.Array) -> bool:
    """Blanks aside."""
    finite = np.count_nonzero(np.isfinite(numbers.to_numpy(zero_copy_only=False)))
    return bool(finite + numbers.null_count == len(numbers))


def plain_numbers(texts: pa.Array, fractions: bool) -> pa.Array | None:
    """A shortcut past the shapes. It gives None wherever they might lead to another reading or a note."""
    data, offsets = raw(texts)
    lengths = offsets[1:] - offsets[:-1]
    if not lengths.all():
        texts = from_raw(data, offsets, lengths > 0)
    try:
        if fractions:
            numbers = texts.cast(pa.float64())
            return numbers if all_finite(numbers) else None
        longest = lengths.max(initial=0)
        if len(data) == len(texts) > 0 and longest == 1 and (data - ord("0")).max() < 10:
            return pc.subtract(data.view(np.int8), pa.scalar(ord("0"), pa.int8()))
        if longest > 1 and ((data.take(offsets[:-1], mode="clip") == ord("0")) & (lengths > 1)).any():
            return None
        # Flags and scores would take more room as int64 than as text.
        narrowest = pa.int8() if longest <= 2 else pa.int32() if longest <= 9 else pa.int64()
        return texts.cast(narrowest) if longest <= EXACT_DIGITS else None
    except pa.ArrowInvalid:
        return None
