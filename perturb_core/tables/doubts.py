"""What the reader leaves as it is, but the user should look at."""

import unicodedata

import pandas as pd

from perturb_core.tables.columns import column_kind, name_words, sentinel
from perturb_core.tables.notes import Notes
from perturb_core.tables.threads import MANY_ROWS, side_by_side
from perturb_core.tables.wording import listed, quoted

_GAP_LABELS = frozenset({"?", "N/A", "n/a", "NULL", "null", "NaN", "nan"})
_REAL_ANSWERS = frozenset({"None", "none", "Unknown", "unknown"})
_MOST_COMPARED = 500
# A spreadsheet's day numbers for the years 1927 to 2064.
_FIRST_DAY, _LAST_DAY = 10_000, 60_000


def point_out_doubts(frame: pd.DataFrame, markers: list[str], notes: Notes) -> None:
    """`markers` are those that the file uses for missing numbers."""
    suspects = sorted(_GAP_LABELS.union(markers) - _REAL_ANSWERS)
    if frame.shape[1] == 1:
        _doubt_separator(frame.iloc[:100, 0], notes)
    columns = [series for _, series in frame.items()]
    sentinels = side_by_side(sentinel, columns, len(frame) > MANY_ROWS)
    for name, series, value in zip(frame.columns, columns, sentinels, strict=True):
        if isinstance(series.dtype, pd.CategoricalDtype):
            _doubt_labels(name, series.cat.categories, suspects, notes)
        elif column_kind(series) == "number":
            _doubt_numbers(name, series, value, notes)


def _doubt_separator(series: pd.Series, notes: Notes) -> None:
    for mark in ",;\t|:~^":
        if (count := str(series.name).count(mark)) and all(str(cell).count(mark) == count for cell in series):
            notes.caution(
                f"The table has only one column, and every cell holds {mark!r}. If that is the separator, "
                "choose it, and remove any quotes around whole lines."
            )


def _doubt_labels(name: str, labels: pd.Index, suspects: list[str], notes: Notes) -> None:
    for label in labels[labels.isin(suspects)]:
        notes.likely_missing.append(label)
        notes.caution(
            f"kept {quoted(label)} as a category. If it means missing, add it to the missing markers.", name
        )
    alike: dict[str, list[str]] = {}
    for label in labels.tolist() if len(labels) <= _MOST_COMPARED else ():
        alike.setdefault("".join(unicodedata.normalize("NFKC", label).rstrip(".").split()), []).append(label)
    if twins := next((group for key, group in alike.items() if key and len(group) > 1), None):
        notes.caution(
            f"kept {listed(twins)} apart. If they are one label, spell them alike in the file.", name
        )


def _doubt_numbers(name: str, series: pd.Series, value: float | None, notes: Notes) -> None:
    if value is not None:
        notes.likely_missing.append(f"{value:.15g}")
        notes.caution(
            f"{value:.15g} is repeated and far from the other values, so it may be a sentinel that means "
            "missing. If so, add it to the missing markers.",
            name,
        )
    if "date" in name_words(name) and series.min() > _FIRST_DAY and series.max() < _LAST_DAY:
        notes.caution("the numbers may be a spreadsheet's day numbers. If so, make the column a date.", name)
