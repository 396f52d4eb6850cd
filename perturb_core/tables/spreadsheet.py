"""Tables as CSV that a spreadsheet opens without running anything."""

import pandas as pd

# A plain signed number is harmless, and stays a number.
_FORMULA = r"^(?![+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\Z)(?=\s*[=+\-@]|[\t\r])"


def to_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that would start a formula gets a leading apostrophe."""
    safe = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufmM":
            safe.isetitem(position, _as_text(frame.iloc[:, position]).array)
    header = list(_as_text(pd.Series(frame.columns, dtype=object)))
    return safe.to_csv(index=False, header=header, lineterminator="\r\n").encode("utf-8-sig")


def _as_text(cells: pd.Series) -> pd.Series:
    codes, values = pd.factorize(cells)
    guarded = pd.Series([str(value) for value in values], dtype=object).str.replace(_FORMULA, "'", regex=True)
    return guarded.reindex(codes)
