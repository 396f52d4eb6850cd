"""What any DataFrame's columns are, and whether a model can use them."""

import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.errors import InputError
from perturb_core.tables.wording import listed

# Under this many rows, labels that never repeat are ordinary, unless the column is named like an ID.
_FEWEST_IDS = 20
# Up to this many labels (states, weeks, departments) may be thinly spread and still be a category.
_MOST_THIN_LABELS = 60
_ID_WORDS = frozenset({"id", "uid", "uuid", "guid", "idx", "rowid", "unnamed"})
_ID_NAME = re.compile(
    r"index|key|serial|row|no|nr|.+ key|(?:customer|cust|client|user|member|patient|subject|employee|emp"
    r"|student|passenger|account|order|invoice|policy|ticket|case|record|row|serial|product|item"
    r"|transaction|session|loan|claim|phone|reference|ref|sample|respondent) ?(?:id|no|nr|num|number|code)"
)
# Quantities that may well rise by one from row to row.
_STEPPED_WORDS = frozenset(
    {"age", "year", "month", "week", "day", "hour", "minute", "time", "period", "t", "x", "rank", "dose"}
    | {"years", "months", "weeks", "days", "hours", "size", "level", "quantity", "temperature", "score"}
)


def check_frame(data: Any) -> pd.DataFrame:
    """Return the data as a DataFrame with rows, columns and distinct names. It is never modified."""
    if isinstance(data, pd.DataFrame):
        frame = data
    else:
        try:
            frame = pd.DataFrame(data).infer_objects()
        except (TypeError, ValueError):
            raise InputError(
                f"The data must be a DataFrame or a two-dimensional array, not a {type(data).__name__}. "
                "For a file, pass read_table(path).frame."
            ) from None
    if 0 in frame.shape:
        lacking = "rows" if frame.shape[1] else "columns"
        raise InputError(f"The table has no {lacking}. Pass a table with data in it.")
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"More than one column is called {repeated!r}. Give each column its own name.")
    return frame


def check_columns(frame: pd.DataFrame, names: Iterable[Hashable]) -> None:
    """None stands for a role that no column has."""
    if unknown := {name for name in names if name is not None and name not in frame.columns}:
        raise InputError(
            f"There is no column {listed(sorted(unknown, key=str))}. "
            f"The columns are {listed(frame.columns, 30)}."
        )


def column_kind(series: pd.Series) -> str:
    """Return "number", "date" or "category", by dtype alone."""
    code = series.dtype.kind
    return "number" if code in "iuf" else "date" if code == "M" else "category"


def unusable_columns(frame: pd.DataFrame) -> dict[Any, str]:
    """The empty, constant, ID-like and free-text columns, each with its reason."""
    reasons = ((name, _scan(series)) for name, series in frame.items())
    return {name: reason for name, reason in reasons if reason}


def unusable_reason(series: pd.Series, distinct: int, present: int) -> str | None:
    """The rule for one column, given its counts of distinct values and of cells that are not missing."""
    if present == 0:
        return "empty"
    # One value among blanks is a tick box, and does vary.
    if distinct == 1 and present == len(series):
        return "constant"
    kind = column_kind(series)
    if kind == "date" or (
        distinct < _FEWEST_IDS and not (distinct == present > 2 and named_like_id(series.name))
    ):
        return None
    if kind == "number":
        return "ID-like" if distinct > 0.95 * present and _numbers_rows(series, distinct) else None
    if distinct <= present / 5 or (distinct <= _MOST_THIN_LABELS and distinct < 0.95 * present):
        return None
    spaces = np.mean([str(cell).count(" ") for cell in series.dropna().iloc[:100]])
    if distinct <= present / 2:
        return "free text" if spaces >= 6 else None
    return "free text" if spaces >= 2 else "ID-like"


def _scan(series: pd.Series) -> str | None:
    """Count a column's values only where a glance at it leaves doubt."""
    values = series.array
    if isinstance(values, pd.Categorical):
        few = len(values.categories) < max(min(_FEWEST_IDS, len(values)), len(values) // 1000)
        head = values.codes[:256].tobytes()
        if few and head != head[: values.codes.itemsize] * min(256, len(values)):
            return None
    elif isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        first = series.to_numpy()[:256]
        varies = (first != first[0]).any() and not np.isnan(first).all()
        if varies and ((first != np.trunc(first)).all() or len(np.unique(first)) < len(first) / 2):
            return None
    try:
        distinct = series.nunique()
    except TypeError:
        return "holds lists or other nested values"
    return unusable_reason(series, distinct, int(series.count()))


def _numbers_rows(series: pd.Series, distinct: int) -> bool:
    """Whether numbers that hardly repeat label the rows, rather than measure them."""
    values = series.dropna().to_numpy(dtype=float)
    if (values != np.trunc(values)).any():
        return False
    if named_like_id(series.name):
        return True
    words = name_words(series.name)
    consecutive = values.max() - values.min() + 1 == distinct == len(values)
    return bool(
        consecutive and (values.min() in (0, 1) or distinct > 500) and _STEPPED_WORDS.isdisjoint(words)
    )


def named_like_id(name: Hashable) -> bool:
    words = name_words(name)
    return bool(_ID_NAME.fullmatch(" ".join(words))) or not _ID_WORDS.isdisjoint(words[:1] + words[-1:])


def name_words(name: Hashable) -> list[str]:
    """The words of a column name, in lower case: "customerID" gives customer and id."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower())


def sentinel(series: pd.Series) -> float | None:
    """A repeated extreme such as -200 or 9999 that stands apart and probably means "missing"."""
    if column_kind(series) != "number":
        return None
    plain = isinstance(series.dtype, np.dtype)
    values = series.to_numpy() if plain else series.to_numpy(dtype=float, na_value=np.nan)
    if not len(values):
        return None
    ends = np.fmin.reduce(values), np.fmax.reduce(values)
    if not np.isfinite(ends).all():
        return sentinel(pd.Series(values[np.isfinite(values)]))
    for extreme in map(float, ends):
        nines = re.fullmatch(r"-9+(\.9+)?|99+(\.9+)?", f"{extreme:.15g}") is not None
        if not (nines or (extreme < 0 and extreme.is_integer())):
            continue
        if np.count_nonzero(values == extreme) < (2 if nines else 3):
            continue
        # The next whole number is a neighbour, and is found much sooner than all the distances.
        if extreme != -1 and (values == extreme - np.sign(extreme)).any():
            continue
        if _stands_apart(extreme, values[(values != extreme) & ~np.isnan(values)].astype(float), nines):
            return extreme
    return None


def _stands_apart(extreme: float, others: np.ndarray, nines: bool) -> bool:
    distances = np.unique(np.abs(others - extreme))
    if len(distances) < 2:
        return False
    gap, spread = distances[0], distances[-1] - distances[0]
    if len(distances) < 10:
        return bool(gap > (3 if nines else 10) * spread)
    step = np.median(np.diff(distances[:10]))
    if nines:
        return bool(gap > 5 * step)
    if others.min() >= 0:
        return bool(gap > 5 * step or (others.min() > 0 and gap >= 2 * step))
    return bool(gap > spread and extreme < others.min())


def row_weights(frame: pd.DataFrame, weights: Any, counts: bool = False) -> np.ndarray:
    """A checked weight per row, from a column name, an array or None. Their mean is 1, except for counts."""
    if weights is None:
        return np.ones(len(frame))
    label = "The row weights"
    if np.ndim(weights) == 0:
        check_columns(frame, [weights])
        label, weights = f"The row weights in {weights!r}", frame[weights]
    try:
        series = pd.Series(weights)
        if series.dtype.kind in "mM":
            raise TypeError
        values = series.to_numpy(dtype=float, na_value=np.nan, copy=True)
    except (TypeError, ValueError):
        raise InputError(f"{label} are not all numbers. Give one number for each row.") from None
    if len(values) != len(frame):
        raise InputError(f"There are {len(values):,} row weights for {len(frame):,} rows. Give one for each.")
    for fault, rows in (
        ("missing", np.isnan(values)),
        ("infinite", np.isinf(values)),
        ("negative", values < 0),
    ):
        if rows.any():
            raise InputError(
                f"{label} are {fault} in {rows.sum():,} of the rows, first in row {rows.argmax() + 1:,}. "
                "Give every row a weight of 0 or more."
            )
    if not values.any():
        raise InputError(f"{label} are all 0. Give at least one row a positive weight.")
    if counts:
        return values
    values /= values.max()  # so that the sum cannot overflow
    return values / values.mean()
