"""From any DataFrame to a table of state numbers."""

import threading
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.errors import Cancelled, InputError
from perturb_core.network.binning import Binning, find_cuts
from perturb_core.network.limits import (
    MAX_COUNTED_ROWS,
    MAX_STATES,
    MAX_TOTAL_STATES,
    MAX_VARIABLES,
    MIN_ROWS,
)
from perturb_core.network.variables import OTHER_LABEL, Variable, as_numbers, with_plain_types
from perturb_core.progress import OnProgress, Progress
from perturb_core.tables import check_frame, column_kind, row_weights, unusable_columns
from perturb_core.tables.columns import check_columns
from perturb_core.tables.wording import listed, quoted

# Up to this many, a comparison for each is quicker than one `bincount`.
_FEW_CATEGORIES = 12
_SLOW_CELLS = 2_000_000
BINNED, PREPARED = 0.02, 0.05
"""Where a progress bar stands once the columns are binned, and once gaps are filled too."""


@dataclass(frozen=True, eq=False)
class States:
    variables: list[Variable]
    """In the order of the frame's columns."""
    codes: np.ndarray
    """The state of each cell, as bytes: variables × rows."""
    weights: np.ndarray
    counts: bool
    """Whether a weight is a number of identical rows."""
    rows: np.ndarray
    """The place in the frame of each row that was kept."""
    left_out: dict[Hashable, str]
    notes: tuple[str, ...]

    @property
    def names(self) -> list[Hashable]:
        return [variable.name for variable in self.variables]


def make_states(
    data: Any,
    *,
    binning: Binning = Binning(),
    weights: Any = None,
    counts: bool = False,
    target: Hashable | None = None,
    keep: Collection[Hashable] = (),
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> States:
    """Columns in `keep`, and the target, stay even where they look like IDs, free text or constants."""
    frame = with_plain_types(check_frame(data))
    if frame.shape[1] > MAX_VARIABLES:
        raise InputError(
            f"The table has {frame.shape[1]:,} columns, and the limit is {MAX_VARIABLES:,}. Leave some out."
        )
    check_columns(frame, (*keep, target))
    weight = row_weights(frame, weights, counts)
    if weights is not None and np.ndim(weights) == 0:
        frame = frame.drop(columns=[weights])
    rows, notes = np.arange(len(frame)), []
    if not weight.all():
        notes.append(f"Left out {np.sum(weight == 0):,} rows of weight 0.")
        frame, weight, rows = frame[weight > 0], weight[weight > 0], rows[weight > 0]
    _check_rows(weight, counts, "The table has")

    left_out = _unusable(frame, weight if counts else None)
    left_out = {name: why for name, why in left_out.items() if name not in (target, *keep)}
    notes += left_out_notes(left_out)
    if len(left_out) == frame.shape[1]:
        raise InputError(f"No column is usable. {' '.join(notes)} Pass columns whose values vary and repeat.")
    if left_out:
        frame = frame.drop(columns=list(left_out))
    if binning.missing == "drop":
        complete = frame.replace([np.inf, -np.inf], np.nan).notna().all(axis=1).to_numpy()
        if not complete.all():
            notes.append(f"Dropped {np.sum(~complete):,} of {len(frame):,} rows for a missing value.")
            frame, weight, rows = frame[complete], weight[complete], rows[complete]
            _check_rows(weight, counts, "Dropping the rows with a missing value leaves")
    if not counts:
        weight = weight / weight.mean()

    variables, codes = _encode(frame, None if weights is None else weight, binning, target, progress, stop)
    notes += [
        f"{quoted(variable.name)} has too many categories, so its {len(variable.merged):,} rarest share "
        f"the state {OTHER_LABEL}."
        for variable in variables
        if len(variable.merged)
    ]
    return States(variables, codes, weight, counts, rows, left_out, tuple(notes))


def _check_rows(weight: np.ndarray, counts: bool, subject: str) -> None:
    size = weight.sum() if counts else len(weight)
    if size < MIN_ROWS:
        raise InputError(f"{subject} too few rows ({size:g}). A network needs at least {MIN_ROWS}.")
    if size > MAX_COUNTED_ROWS:
        raise InputError(
            f"The counts add up to {size:.3g} rows, and the limit is {MAX_COUNTED_ROWS:.0e}. "
            "If they are weights, do not declare them to be counts."
        )


def _unusable(frame: pd.DataFrame, counts: np.ndarray | None) -> dict[Hashable, str]:
    reasons = unusable_columns(frame)
    if counts is not None and reasons:
        # A label seen once may stand for many rows. Past this size, no repeat changes the judgement.
        repeats = np.ceil(counts).clip(max=2 * len(frame) + 1).astype(int)
        repeats = repeats[np.cumsum(repeats) - repeats <= 2 * len(frame)]
        extra = np.repeat(np.arange(len(repeats)), repeats - 1)
        reasons = unusable_columns(
            frame[list(reasons)].iloc[np.sort(np.append(np.arange(len(frame)), extra))]
        )
    return reasons


def left_out_notes(left_out: Mapping[Any, str]) -> list[str]:
    return [
        f"Left out {listed([name for name, why in left_out.items() if why == reason])}: {reason}."
        for reason in dict.fromkeys(left_out.values())
    ]


def _encode(
    frame: pd.DataFrame,
    weight: np.ndarray | None,
    binning: Binning,
    target: Hashable | None,
    progress: OnProgress | None,
    stop: threading.Event | None,
) -> tuple[list[Variable], np.ndarray]:
    classes = None
    if binning.method == "tree":
        if target not in frame.columns:
            raise InputError("Binning by a tree needs a target. Choose one, or another binning method.")
        _, classes = _encode_column(frame[target], weight, binning, None)
    variables, codes = [], np.empty(frame.shape[::-1], np.uint8)
    for at, (name, cells) in enumerate(frame.items()):
        if stop is not None and stop.is_set():
            raise Cancelled
        if progress and frame.size > _SLOW_CELLS:
            progress(Progress(BINNED * (at + 1) / frame.shape[1], "Binning the columns"))
        variable, codes[at] = _encode_column(cells, weight, binning, None if name == target else classes)
        variables.append(variable)
    if (total := sum(variable.size for variable in variables)) > MAX_TOTAL_STATES:
        raise InputError(
            f"The columns have {total:,} states in all, and the limit is {MAX_TOTAL_STATES:,}. "
            "Leave out some of those with many categories."
        )
    return variables, codes


def _encode_column(
    cells: pd.Series, weight: np.ndarray | None, binning: Binning, classes: np.ndarray | None
) -> tuple[Variable, np.ndarray]:
    if column_kind(cells) == "category":
        return _encode_categories(cells, weight)
    return _encode_numbers(cells, weight, binning, classes)


def _encode_categories(cells: pd.Series, weight: np.ndarray | None) -> tuple[Variable, np.ndarray]:
    array = cells.array
    if isinstance(array, pd.Categorical):
        codes, categories = array.codes, array.categories.tolist()
        order = np.arange(len(categories))
    else:
        try:
            codes, seen = pd.factorize(array)
        except TypeError:
            raise InputError(
                f"{quoted(cells.name)} holds lists or other nested values. Leave it out."
            ) from None
        categories = seen.tolist()
        order = np.argsort([str(category) for category in categories], kind="stable")
    if weight is None and len(categories) <= _FEW_CATEGORIES:
        mass = np.array([np.count_nonzero(codes == code) for code in range(-1, len(categories))])
    else:
        mass = np.bincount(np.add(codes, 1, dtype=np.intp), weight, len(categories) + 1)
    gaps, mass = mass[0], mass[1:]
    if not gaps and len(mass) < MAX_STATES and mass.all() and isinstance(array, pd.Categorical):
        return Variable(cells.name, "category", mass, categories), codes

    order = order[mass[order] > 0]
    rare = np.zeros(len(order), bool)
    if len(order) + bool(gaps) > MAX_STATES:
        rare[np.argsort(-mass[order], kind="stable")[MAX_STATES - 2 :]] = True
    kept, merged = order[~rare], order[rare]
    masses = [*mass[kept], *[mass[merged].sum()] * bool(len(merged)), *[gaps] * bool(gaps)]
    states = np.full(len(categories) + 1, len(masses) - 1, np.uint8)
    states[kept], states[merged] = np.arange(len(kept)), min(len(kept), MAX_STATES - 1)
    variable = Variable(
        cells.name,
        "category",
        np.array(masses),
        categories=[categories[at] for at in kept],
        merged=[categories[at] for at in merged],
        has_missing=bool(gaps),
    )
    return variable, states.take(codes)


def _encode_numbers(
    cells: pd.Series, weight: np.ndarray | None, binning: Binning, classes: np.ndarray | None
) -> tuple[Variable, np.ndarray]:
    numbers = as_numbers(cells)
    present = np.isfinite(numbers)
    if not present.any():
        return _encode_categories(cells.where(present), weight)
    by_class = None
    if weight is None and classes is None:
        values, mass = np.unique(numbers[present], return_counts=True)
    else:
        values, places = np.unique(numbers[present], return_inverse=True)
        present_weight = None if weight is None else weight[present]
        mass = np.bincount(places, present_weight)
        if classes is not None:
            width = int(classes.max()) + 1
            by_class = np.bincount(places * width + classes[present], present_weight, len(values) * width)
            by_class = by_class.reshape(-1, width)
    cuts = find_cuts(values, mass, binning, by_class)
    starts = np.append(0, np.searchsorted(values, cuts, side="right"))
    totals = np.add.reduceat(mass, starts)
    sizes = np.diff(starts, append=len(values))
    means = np.add.reduceat(values * (mass / np.repeat(totals, sizes)), starts)
    ranges = np.column_stack([values[starts], means, values[starts + sizes - 1]])
    variable = Variable(cells.name, column_kind(cells), totals, cuts=cuts, ranges=ranges)
    codes = np.zeros(len(numbers), np.uint8)
    for cut in cuts:
        codes += numbers > cut
    if not present.all():
        codes[~present] = len(totals)
        gaps = np.sum(~present) if weight is None else weight[~present].sum()
        variable = replace(variable, mass=np.append(totals, gaps), has_missing=True)
    return variable, codes
