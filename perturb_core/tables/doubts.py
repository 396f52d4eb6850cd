"""What the reader leaves as it is, but the user should look at."""

import pandas as pd

from perturb_core.tables.columns import column_kind, name_words, sentinel
from perturb_core.tables.notes import Notes
from perturb_core.tables.wording import quoted

_GAP_LABELS = ("?", "N/A", "n/a", "NULL", "null", "NaN", "nan")
# A spreadsheet's day numbers for the years 1954 to 2064.
_DAY_NUMBERS = (20_000, 60_000)


def point_out_doubts(frame: pd.DataFrame, markers: set[str], notes: Notes) -> None:
    """`markers` are those that the file uses for missing numbers."""
    suspects = sorted({*_GAP_LABELS, *markers} - {"None", "none", "Unknown", "unknown"})
    for name, series in zip(map(str, frame.columns), (column for _, column in frame.items()), strict=True):
        if isinstance(series.dtype, pd.CategoricalDtype):
            labels = series.cat.categories
            for label in labels[labels.isin(suspects)]:
                notes.likely_missing.append(label)
                notes.caution(
                    f"kept {quoted(label)} as a category. If it means missing, add it to the missing markers.",
                    name,
                )
        elif (value := sentinel(series)) is not None:
            notes.likely_missing.append(f"{value:.15g}")
            notes.caution(
                f"{value:.15g} is repeated and far from the other values, so it may be a sentinel that means "
                "missing. If so, add it to the missing markers.",
                name,
            )
        if column_kind(series) == "number" and "date" in name_words(name):
            if _DAY_NUMBERS[0] < series.min() and series.max() < _DAY_NUMBERS[1]:
                notes.caution("the numbers may be a spreadsheet's day numbers. If so, make it a date.", name)
