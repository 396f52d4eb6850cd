"""Dates and times in their usual spellings, read by the places that their digits have in a shape."""

import re
from dataclasses import dataclass

import numpy as np

from perturb_core.tables.shapes import BLANKS, Cells, pieces, raw

# English, German, French, Spanish, Italian, Portuguese and Dutch. Any start of three letters or more counts.
_MONTHS = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,:](?P<fraction>\d{1,6})\d*)?)?"
    r"(?:\s*(?P<half>[ap])\.?m\.?)?"
)
_ZONE = (
    r"\s*(?:Z|UTC|GMT|(?P<zone>(?-i:[A-Z]{2,3}T|MES?Z)))?"
    r"\s*(?:(?P<side>[-+])(?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d))?)?"
)
_DAYS = (
    r"(?P<year>\d{4})(?P<gap>[-/.])\s?(?P<month>\d\d?)(?P=gap)\s?(?P<day>\d\d?)\.?",
    r"(?P<year>\d{4})\s?[年년]\s?(?P<month>\d\d?)\s?[月월]\s?(?P<day>\d\d?)\s?[日일]",
    r"(?P<one>\d\d?)(?P<gap>[-/.])\s?(?P<two>\d\d?)(?P=gap)\s?(?P<year>\d{4})",
    r"(?P<one>\d\d?)(?P<gap>[-/])(?P<two>\d\d?)(?P=gap)(?P<year>\d\d)",
    r"(?P<one>\d\d)(?P<gap>\.)(?P<two>\d\d)\.(?P<year>\d\d)",
    rf"{_DAY}(?:\sde\s|[-/\s])?{_NAME}(?:\sde\s|,\s|[-/\s])?{_YEAR}",
    rf"{_NAME}[-/\s]{_DAY}(?:,\s?|[-/\s]){_YEAR}",
    rf"(?P<year>\d{{4}})[-/\s]{_NAME}[-/\s]{_DAY}",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s)?"
_PATTERNS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        *(rf"{_WEEKDAY}{day}(?:(?:[T:_-]|,?\s+(?:at\s)?){_CLOCK}{_ZONE})?" for day in _DAYS),
        rf"{_WEEKDAY}{_NAME}\s+{_DAY}\s{_CLOCK}{_ZONE}\s(?P<year>\d{{4}})",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)T?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)Z?",
        r"(?P<year>\d{4})[-/M](?P<month>\d\d)",
        r"(?P<month>\d\d?)[-/](?P<year>\d{4})",
        rf"{_NAME}(?:[-/\s]|,\s)?(?P<year>\d{{4}}|(?<=-)\d\d)",
        rf"(?P<year>\d{{4}})[-\s]{_NAME}",
        r"(?P<year>\d{4})[-\s]?Q(?P<quarter>\d)",
        r"Q(?P<quarter>\d)[-/\s](?P<year>\d{4})",
        rf"(?=.*:){_CLOCK}",
    )
)
_FIELDS = ("year", "month", "day", "one", "two", "quarter", "hour", "minute", "second", "fraction")
_ZONE_FIELDS = ("zone_hour", "zone_minute")
_LONGEST = 60
# Spreadsheets put two-digit years from 30 on in the 1900s, and POSIX those from 69 on.
_EARLIEST_TURN, _CENTURY_TURN = 30, 69
_CENTURY = np.timedelta64(36_525, "D")


@dataclass(frozen=True)
class Layout:
    """Where the parts of a date stand in the cells of one shape."""

    spans: dict[str, range]
    """Byte positions. `one` and `two` are the day and the month, in an order that the shape cannot tell."""
    month: int
    half: str
    side: int
    """The sign of the offset from UTC."""
    zone: str
    dotted: bool

    @property
    def short_year(self) -> bool:
        return len(self.spans.get("year", ())) == 2


def layout(shape: str) -> Layout | None:
    text = shape.strip(BLANKS)
    if len(text) > _LONGEST or "9" not in text:
        return None
    for pattern in _PATTERNS:
        match = pattern.fullmatch(text)
        if not match:
            continue
        parts = match.groupdict()
        month = _month(parts["name"]) if parts.get("name") else 1
        if month is None or not all(char.isascii() for char in text if char.isdigit()):
            continue
        spans = {}
        for name in (*_FIELDS, *_ZONE_FIELDS):
            if parts.get(name):
                start = len(shape[: shape.index(text) + match.start(name)].encode())
                spans[name] = range(start, start + len(parts[name]))
        side = {"+": 1, "-": -1}.get(parts.get("side") or "", 0)
        return Layout(
            spans,
            month,
            (parts.get("half") or "").lower(),
            side,
            parts.get("zone") or "",
            parts.get("gap") == ".",
        )
    return None


def _month(name: str) -> int | None:
    start = f" {name.lower()}"
    return next((number for number, names in enumerate(_MONTHS, 1) if start in f" {names}"), None)


def parse_dates(cells: Cells, layouts: list[Layout | None], day_first: bool) -> np.ndarray:
    """A moment for each of the column's values: NaT where it has no layout, or is not in the calendar."""
    moments = np.full(len(cells.values), np.datetime64("NaT", "us"))
    for span, texts in pieces(cells.values):
        data, offsets = raw(texts)
        codes = cells.shape_codes[span]
        order = np.argsort(codes, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
            if found := layouts[codes[rows[0]]]:
                moments[span][rows] = _moments(data, offsets[rows], found, day_first)
    return moments


def _moments(data: np.ndarray, starts: np.ndarray, found: Layout, day_first: bool) -> np.ndarray:
    def part(name: str, default: int = 0) -> np.ndarray:
        value = np.full(len(starts), 0 if name in found.spans else default)
        for position in found.spans.get(name, ()):
            value = 10 * value + data[starts + position] - ord("0")
        return value

    year, month, day = part("year", 1970), part("month", found.month), part("day", 1)
    if found.short_year:
        year += np.where(year < _CENTURY_TURN, 2000, 1900)
    if "one" in found.spans:
        day, month = (part("one"), part("two")) if day_first else (part("two"), part("one"))
    if "quarter" in found.spans:
        month = 3 * part("quarter") - 2
    hour, minute, second = part("hour"), part("minute"), part("second")
    if found.half:
        hour = hour % 12 + 12 * (found.half == "p")
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    # Codes such as 4711-03 have the shape of a date, but not its years. 9999 means "until further notice".
    valid = ((year >= 1500) & (year < 2300)) | (year == 9999)
    valid &= (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    valid &= (60 * hour + minute <= 24 * 60) & (minute < 60) & (second <= 60)
    minutes = 60 * hour + minute - found.side * (60 * part("zone_hour") + part("zone_minute"))
    micros = (60 * minutes + second) * 10**6
    micros += part("fraction") * 10 ** (6 - len(found.spans.get("fraction", ())))
    return np.where(valid, days + micros.astype("timedelta64[us]"), np.datetime64("NaT", "us"))


def settle_century(moments: np.ndarray) -> np.ndarray:
    """For dates with two-digit years: the century turns at the widest gap among the disputed years."""
    years = moments.astype("datetime64[Y]").astype(int) + 1970
    seen = np.unique(years % 100)
    early, late = seen[seen < _EARLIEST_TURN], seen[seen >= _CENTURY_TURN]
    marks = [
        max(early, default=late[-1] - 100 if len(late) else _EARLIEST_TURN - 1),
        *seen[len(early) : len(seen) - len(late)],
        min(late, default=_CENTURY_TURN),
    ]
    return np.where(years > 2000 + marks[np.diff(marks).argmax()], moments - _CENTURY, moments)


def from_day_numbers(numbers: np.ndarray) -> np.ndarray:
    """Years as their first day, and other numbers as a spreadsheet's count of days."""
    known = (numbers >= 1) & (numbers < 150_000)
    numbers = np.where(known, numbers, 2000)
    if ((numbers >= 1500) & (numbers < 2300) & (numbers % 1 == 0)).all():
        moments = (numbers.astype(int) - 1970).astype("datetime64[Y]").astype("datetime64[us]")
    else:
        seconds = np.round(numbers * 86_400).astype(int).astype("timedelta64[s]")
        moments = np.datetime64("1899-12-30", "us") + seconds
    return np.where(known, moments, np.datetime64("NaT", "us"))
