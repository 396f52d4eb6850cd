"""Works out from a table's values how each column may move."""

from typing import Any

import numpy as np
import pandas as pd

from perturb_core.drift.features import CategoryFeature, Feature, NumberFeature
from perturb_core.drift.fixed_values import FEW_VALUES, fixed_values, has_at_most
from perturb_core.drift.noise import ColumnNoise, Noise
from perturb_core.drift.one_hot import one_hot_groups
from perturb_core.drift.storage import as_dates, typed
from perturb_core.errors import InputError
from perturb_core.tables.wording import counted, listed, quoted

# Past this, a float cannot hold every whole number.
_LARGEST_WHOLE = 2.0**53
# Past this a square overflows, so a number is as good as infinite.
_LARGEST = 1e150
_DEFAULT = ColumnNoise()


def find_features(frame: pd.DataFrame, noise: Noise) -> tuple[list[Feature], list[str], list[str]]:
    """The features that can move, in the table's order, notes, and the columns that the scale leaves out."""
    if unknown := [name for name in noise.columns if name not in frame.columns]:
        raise InputError(
            f"The noise has settings for {listed(unknown)}, but the model's columns are "
            f"{listed(frame.columns, 30)}. Check the names."
        )
    names = [str(name) for name in frame.columns]
    own = [noise.columns.get(name, _DEFAULT) for name in frame.columns]
    columns = [_as_treated(series, one) for (_, series), one in zip(frame.items(), own, strict=True)]
    kinds = [_kind(series, settings, noise.scale) for series, settings in zip(columns, own, strict=True)]
    pairs = ((position, _floats(columns[position])) for position, kind in enumerate(kinds) if kind == "flag")
    groups = one_hot_groups({position: values == 1 for position, values in pairs if _is_dummy(values)}, names)
    grouped = {position for group in groups for position in group}
    groups |= {(position,): name for position, name in enumerate(names) if position not in grouped}

    features: list[Feature | None] = []
    notes: list[str] = []
    unreached = []
    for positions, name in sorted(groups.items()):
        first, kind = positions[0], "one-hot" if len(positions) > 1 else kinds[positions[0]]
        chosen = [own[position] for position in positions if own[position] != _DEFAULT] or [_DEFAULT]
        if any(settings.frozen or settings.size == 0 for settings in chosen):
            continue
        if kind not in ("continuous", "whole") and (chosen[0].low, chosen[0].high) != (None, None):
            raise InputError(f"{quoted(name)} is a {kind} column, which takes no bounds. Remove them.")
        if not _reaches(noise, kind):
            unreached.append(name)
        elif kind in ("continuous", "whole", "date"):
            features.append(_number(columns[first], first, kind, chosen[0], noise.scale, notes))
        else:
            members = [columns[position] for position in positions]
            features.append(_category(name, positions, kind, members, chosen[0].size, noise.category_rate))
            if chosen[0].kind is None and _spells_numbers(columns[first]):
                notes.append(
                    f"{quoted(name)} holds numbers as text or objects, so it is redrawn as a category. If it "
                    "is an amount, convert it to numbers and test again."
                )
    if unreached:
        notes.append(f"Not tested, as the {noise.scale} scale has no noise for them: {listed(unreached)}.")
    if noise.scale == "absolute":
        notes.append(
            "Absolute noise is added as it is: whole numbers turn fractional, and ranges are not kept."
        )
    return [feature for feature in features if feature is not None], notes, unreached


def _as_treated(series: pd.Series, own: ColumnNoise) -> pd.Series:
    """Amounts stored as objects move as amounts. Redrawn as categories, they would hardly be tested."""
    values = typed(series)
    return values if values is series or own.kind or values.nunique() > FEW_VALUES else series


def _reaches(noise: Noise, kind: str) -> bool:
    if kind == "date":
        return noise.scale not in ("absolute", "percent")
    return kind in ("continuous", "whole") or noise.scale != "absolute" or noise.category_rate is not None


def _spells_numbers(series: pd.Series) -> bool:
    if series.dtype.kind in "biuf" or isinstance(series.dtype, pd.CategoricalDtype):
        return False
    texts = series.head(1000).dropna().astype(str).drop_duplicates()
    return len(texts) > FEW_VALUES and bool(pd.to_numeric(texts, errors="coerce").notna().all())


def _kind(series: pd.Series, own: ColumnNoise, scale: str) -> str:
    code = series.dtype.kind
    if own.kind not in (None, "category") and code not in "iuf":
        raise InputError(f"{quoted(series.name)} does not hold numbers, so it cannot be {own.kind}.")
    if own.kind == "category" or code not in "iufmM":
        return "flag" if code == "b" else "category"
    if code in "mM":
        return "date"
    if own.kind == "continuous" or (own.kind is None and scale == "absolute"):
        return "continuous"
    values = _floats(series)
    # Two values make a flag however they are coded, unless there are hardly more cells than that.
    if own.kind is None and has_at_most(values, 2) and (series.count() > FEW_VALUES or _is_dummy(values)):
        return "flag"
    whole = all(((part == np.rint(part)) | np.isnan(part)).all() for part in (values[:64], values))
    if own.kind == "whole" and not whole:
        raise InputError(f"{quoted(series.name)} holds fractions, so it cannot be whole. Make it continuous.")
    return "whole" if whole else "continuous"


def _floats(series: pd.Series) -> np.ndarray:
    if series.dtype == np.float64:
        return series.to_numpy()
    return series.to_numpy(dtype=float, na_value=np.nan)


def _is_dummy(values: np.ndarray) -> bool:
    ones = values == 1
    return bool(ones.any() and (ones | (values == 0) | np.isnan(values)).all())


def _category(
    name: str,
    positions: tuple[int, ...],
    kind: str,
    members: list[pd.Series],
    size: float,
    rate: float | None,
) -> CategoryFeature | None:
    if len(members) == 1:
        try:
            codes = pd.factorize(members[0])[0]
        except TypeError:  # Lists and the like are not categories.
            return None
    else:
        cells = np.array([_floats(member) for member in members])
        codes = pd.factorize(np.arange(1, len(members) + 1) @ cells)[0]
    present = np.flatnonzero(codes >= 0)
    counts = np.bincount(codes[present])
    if len(counts) < 2:
        return None
    examples = np.empty(len(counts), dtype=np.intp)
    examples[codes[present]] = present
    return CategoryFeature(name, positions, kind, codes, examples, counts / counts.sum(), size, rate)


def _number(
    series: pd.Series, position: int, kind: str, own: ColumnNoise, scale: str, notes: list[str]
) -> NumberFeature | None:
    day = None
    if kind == "date":
        dates = as_dates(series.array)
        values = np.where(series.isna(), np.nan, dates.asi8)
        day = np.timedelta64(1, "D") / np.timedelta64(1, dates.unit)
    else:
        values = _floats(series)
    free = np.ascontiguousarray(values)
    movable = (free > -_LARGEST) & (free < _LARGEST)
    if scale != "absolute":
        for value, reason in fixed_values(free if movable.all() else free[movable], len(free), day):
            held = free == value
            movable &= ~held
            shown = f"{value:,.10g}" if day is None else str(dates[held.argmax()]).removesuffix(" 00:00:00")
            notes.append(
                f"{quoted(series.name)}: {shown} stays fixed in {counted(held.sum(), 'row')}, as {reason}."
            )
    if (own.low, own.high) != (None, None):
        outside = movable & ((free < _or(own.low, -np.inf)) | (free > _or(own.high, np.inf)))
        if outside.any():
            notes.append(
                f"{quoted(series.name)}: {counted(outside.sum(), 'cell')} outside your bounds stay fixed."
            )
        movable &= ~outside
    has_gaps = not movable.all()
    if has_gaps:
        values, free = np.where(movable, free, np.nan), free[movable]
    if not len(free):
        return None
    least, most = float(free.min()), float(free.max())
    if kind == "whole" and max(-least, most) > _LARGEST_WHOLE:
        if series.dtype.kind != "f":
            notes.append(f"{quoted(series.name)} holds numbers as long as identifiers, and stays fixed.")
            return None
        kind = "continuous"
    low = _or(own.low, -np.inf if scale == "absolute" else least)
    high = _or(own.high, np.inf if scale == "absolute" else most)
    dtype: Any = series.dtype
    step = 0.0
    if kind != "continuous":
        # Terms of 12, 24 or 36 months move by 12, just as they would by 1 if they were given in years.
        step = 1.0 if own.kind else float(np.gcd.reduce((free - least).astype(np.int64)) or 1)
        if dtype.kind in "iu":
            limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
            low, high = max(low, limits.min), min(high, limits.max)
        low, high = (
            least - np.floor((least - low) / step) * step,
            most + np.floor((high - most) / step) * step,
        )
    elif dtype.kind != "f":
        dtype = np.dtype(float)
    if low == high or (least == most and scale in ("sd", "quantile")):
        return None
    name, sd = str(series.name), float(free.std())
    return NumberFeature(
        name, position, kind, values, has_gaps, sd, low, high, step, scale, own.size, dtype, day
    )


def _or(bound: float | None, otherwise: float) -> float:
    return otherwise if bound is None else bound
