"""The unperturbed predictions, against which all others are compared row by row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.drift.predictor import Outputs
from perturb_core.errors import InputError, check_number
from perturb_core.tables.wording import listed

# As a share of the predictions' SD for a regressor, and as a probability for a classifier.
DEFAULT_TOLERANCE = 0.1
# Differences this small, relative to the predictions, are rounding.
_DUST = 1e-13


@dataclass(frozen=True, eq=False)
class Moves:
    """Arrays of shape (repeats, rows)."""

    change: np.ndarray
    codes: np.ndarray | None
    """The class, or the side of the cut-off, after the change."""


@dataclass(frozen=True, eq=False)
class Baseline:
    task: str
    values: np.ndarray
    """The prediction. For a classifier, the probability of the second of two classes, or else of its own."""
    codes: np.ndarray | None
    truth: np.ndarray | None
    """The labels as numbers or class codes, NaN where unknown."""
    classes: tuple[Any, ...]
    cutoff: float | None
    spread: float
    dust: float
    tolerance: float
    subject: str
    """What `values` are, in words."""

    def at(self, rows: np.ndarray) -> "Baseline":
        codes, truth = (None if array is None else array[rows] for array in (self.codes, self.truth))
        return replace(self, values=self.values[rows], codes=codes, truth=truth)

    def moves(self, outputs: Outputs) -> Moves:
        """`outputs` holds these rows once for each repeat."""
        shape = -1, len(self.values)
        if outputs.numbers is not None:
            after = outputs.numbers.reshape(shape)
            return Moves(after - self.values, _side(after, self.cutoff))
        assert self.codes is not None
        codes = _class_codes(outputs, self.classes, self.cutoff).reshape(shape)
        own = np.tile(self.codes, len(codes))
        return Moves(_followed(outputs, own, codes.ravel(), self.classes).reshape(shape) - self.values, codes)

    def moved_by(self, change: np.ndarray) -> Moves:
        if self.task == "classification":
            assert self.codes is not None
            return Moves(change, np.broadcast_to(self.codes, change.shape))
        return Moves(change, None if self.cutoff is None else _side(self.values + change, self.cutoff))

    @cached_property
    def reciprocals(self) -> np.ndarray:
        """1 / abs(prediction), and 0 where the prediction is 0."""
        return np.divide(1, np.abs(self.values), out=np.zeros(len(self.values)), where=self.values != 0)

    @cached_property
    def known(self) -> Any:
        """Which rows have a label."""
        return np.zeros(len(self.values), dtype=bool) if self.truth is None else ~np.isnan(self.truth)

    @cached_property
    def errors(self) -> tuple[float, float] | None:
        """The model's error and the best constant's: an RMSE, or the share of rows in the wrong class."""
        if self.truth is None:
            return None
        known = self.known
        truth = self.truth[known]
        if self.task == "regression":
            return float(np.sqrt(np.mean((self.values[known] - truth) ** 2))), float(truth.std())
        assert self.codes is not None
        commonest = np.unique(truth, return_counts=True)[1].max()
        return float(np.mean(self.codes[known] != truth)), float(1 - commonest / len(truth))


def make_baseline(
    outputs: Outputs, classes: Sequence[Any] | None, y: Any, cutoff: float | None, tolerance: float | None
) -> Baseline:
    if cutoff is not None:
        check_number("The cut-off", cutoff)
    if tolerance is not None:
        check_number("The tolerance", tolerance, 0)
    rows = len(next(a for a in (outputs.numbers, outputs.probabilities, outputs.labels) if a is not None))
    labels = _check_labels(y, rows)
    if outputs.numbers is not None:
        task, subject, values = "regression", "prediction", outputs.numbers
        codes = _side(values, cutoff)
        named = () if cutoff is None else (f"under {cutoff:g}", f"{cutoff:g} or more")
        truth = None if labels is None else _as_numbers(labels)
    else:
        task, named = "classification", _classes(outputs, classes, labels)
        if cutoff is not None and (outputs.probabilities is None or len(named) != 2 or not 0 <= cutoff <= 1):
            raise InputError(
                "A classifier's cut-off is a probability from 0 to 1, and needs a model that gives "
                "probabilities for two classes. Remove the cut-off or change it."
            )
        codes = _class_codes(outputs, named, cutoff)
        values = _followed(outputs, codes, codes, named)
        subject = f"probability of “{named[1]}”" if len(named) == 2 else "probability of the predicted class"
        truth = None if labels is None else _as_codes(labels, named, len(set(codes)) > 1)
    dust = _DUST * float(np.abs(values).max())
    spread = float(values.std()) if values.std() > dust else 0.0
    if tolerance is None:
        tolerance = DEFAULT_TOLERANCE * (spread if task == "regression" else 1.0)
    return Baseline(task, values, codes, truth, named, cutoff, spread, dust, float(tolerance), subject)


def _side(values: np.ndarray, cutoff: float | None) -> np.ndarray | None:
    return None if cutoff is None else (values >= cutoff).astype(np.intp)


def _classes(outputs: Outputs, classes: Sequence[Any] | None, labels: pd.Series | None) -> tuple[Any, ...]:
    if classes is not None:
        return tuple(np.asarray(classes).tolist())
    seen = set() if labels is None else set(labels.dropna().unique().tolist())
    if outputs.labels is not None:
        predicted = set(pd.unique(outputs.labels).tolist())
        seen = predicted if seen.isdisjoint(predicted) else seen | predicted
    named = tuple(sorted(seen, key=lambda label: (isinstance(label, str), label)))
    if outputs.probabilities is None or len(named) == outputs.probabilities.shape[1]:
        return named
    return tuple(range(outputs.probabilities.shape[1]))


def _lookup(labels: Any, classes: tuple[Any, ...]) -> np.ndarray:
    """Each label's place among the classes. Other labels get places of their own after them."""
    codes, distinct = pd.factorize(labels)
    places = {label: place for place, label in enumerate(classes)}
    found = [places.setdefault(label, len(places)) for label in distinct.tolist()]
    return np.array([*found, -1])[codes]


def _class_codes(outputs: Outputs, classes: tuple[Any, ...], cutoff: float | None) -> np.ndarray:
    chances = outputs.probabilities
    if chances is not None and chances.shape[1] != len(classes):
        raise InputError(
            f"The model returned {chances.shape[1]} probabilities a row for {len(classes)} classes. "
            "It must return one for each class."
        )
    if chances is None or (outputs.labels is not None and cutoff is None):
        return _lookup(outputs.labels, classes)
    return chances.argmax(axis=1) if cutoff is None else (chances[:, 1] >= cutoff).astype(np.intp)


def _followed(outputs: Outputs, own: np.ndarray, codes: np.ndarray, classes: tuple[Any, ...]) -> np.ndarray:
    followed = np.ones_like(own) if len(classes) == 2 else own.clip(max=len(classes) - 1)
    if outputs.probabilities is None:
        return (codes == followed).astype(float)
    return outputs.probabilities[np.arange(len(own)), followed]


def _check_labels(y: Any, rows: int) -> pd.Series | None:
    if y is None:
        return None
    if np.shape(y) not in ((rows,), (rows, 1)):
        raise InputError(
            f"The labels have the shape {np.shape(y)}, but there are {rows:,} rows. Give one for each row."
        )
    labels = pd.Series(y) if np.ndim(y) == 1 else pd.DataFrame(y).iloc[:, 0]
    return labels if labels.notna().any() else None


def _as_numbers(labels: pd.Series) -> np.ndarray:
    try:
        numbers = labels.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(
            "The labels are not numbers, but the model is tested as a regressor. Set the task to "
            "classification."
        ) from None
    if np.isinf(numbers).any():
        raise InputError("Some labels are infinite. Mark them as missing, or leave those rows out.")
    return numbers


def _as_codes(labels: pd.Series, classes: tuple[Any, ...], model_varies: bool) -> np.ndarray:
    codes = _lookup(labels, classes)
    known = codes >= 0
    if model_varies and codes[known].min() >= len(classes):
        raise InputError(
            f"The labels ({listed(labels.dropna().unique(), 3)}) are none of the model's classes "
            f"({listed(classes, 3)}). Spell them as the model does, or leave the labels out."
        )
    return np.where(known, codes, np.nan)
