"""Any estimator or function behind one door, with its answers checked."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.errors import InputError, check_choice
from perturb_core.tables.wording import counted

TASKS = ("regression", "classification")
_LARGEST_PREDICTION = 1e70
# Models from these packages always predict their most probable class, which saves a second call.
_MOST_PROBABLE = (
    "sklearn.ensemble",
    "sklearn.linear_model",
    "sklearn.neighbors",
    "sklearn.tree",
    "perturb_core",
)


@dataclass(frozen=True, eq=False)
class Outputs:
    """Predictions for some rows. A classifier has probabilities, labels or both."""

    numbers: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    labels: np.ndarray | None = None


class Predictor:
    """Unless `task` is given, the model's first answer settles it."""

    def __init__(self, model: Any, task: str | None) -> None:
        if task is not None:
            check_choice("The task", task, TASKS)
        if isinstance(model, type) or not (hasattr(model, "predict") or callable(model)):
            raise InputError(
                "The model must be a fitted estimator with a predict method, or a function from rows to "
                f"predictions, but it is {model!r:.80}."
            )
        self._predict = getattr(model, "predict", model)
        self.model, self.classes = model, getattr(model, "classes_", None)
        final = final_step(model)
        self.stacks = all(part and part != "FunctionTransformer" for part in known_parts(model))
        """Whether several copies of the rows may go in one call. Unknown code gets one copy at a time."""
        has_probabilities = hasattr(model, "predict_proba") and getattr(final, "task", None) != "regression"
        self.task = task or ("classification" if has_probabilities or self.classes is not None else None)
        self._probabilities = model.predict_proba if has_probabilities and task != "regression" else None
        self._most_probable = type(final).__module__.startswith(_MOST_PROBABLE)
        self._gives_labels: bool | None = None

    def __call__(self, data: Any, which: str = "perturbed") -> Outputs:
        with thread_limit(self.model):
            return self._ask(data, which)

    def _ask(self, data: Any, which: str) -> Outputs:
        rows = len(data)
        if self._probabilities is None:
            return self.read(_call(self._predict, data, which), rows, which)
        labels = (
            None if self._most_probable else _column(_call(self._predict, data.copy(), which), rows, which)
        )
        return Outputs(None, _probabilities(_call(self._probabilities, data, which), rows, which), labels)

    def read(self, answer: np.ndarray, rows: int, which: str) -> Outputs:
        if self.task == "classification" and answer.ndim == 2 and answer.shape[1] > 1:
            return Outputs(probabilities=_probabilities(answer, rows, which))
        answer = _column(answer, rows, which)
        if answer.dtype == object:
            answer = pd.Series(answer).infer_objects().to_numpy()
        numeric = answer.dtype.kind in "iuf"
        if self.task is None:
            self.task = "regression" if numeric else "classification"
        if self.task == "regression":
            return Outputs(numbers=_numbers(answer, which))
        if self._gives_labels is None:
            self._gives_labels = self.classes is not None or not numeric or bool((answer % 1 == 0).all())
        if self._gives_labels:
            return Outputs(labels=answer)
        return Outputs(probabilities=_probabilities(answer, rows, which))


def thread_limit(model: Any) -> AbstractContextManager[Any]:
    """One thread for the models made here. With more, they stall whenever another job holds a core."""
    made_here = "TableEncoder" in known_parts(model)
    return _thread_pools().limit(limits=1) if made_here else nullcontext()


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def final_step(model: Any) -> Any:
    steps = getattr(model, "steps", None)
    return final_step(steps[-1][1]) if isinstance(steps, list) and hasattr(model, "named_steps") else model


def known_parts(model: Any) -> Iterator[str | None]:
    """The class names of a pipeline's parts, with None for those not from scikit-learn or from here."""
    kind = type(model)
    if isinstance(model, str) or model is None:  # A step that is dropped or passed through.
        return
    if not kind.__module__.startswith(("sklearn.", "perturb_core.")):
        yield None
    elif kind.__name__ in ("Pipeline", "ColumnTransformer"):
        for part in getattr(model, "steps", None) or [*model.transformers, ("", model.remainder)]:
            yield from known_parts(part[1])
    else:
        yield kind.__name__


def join(parts: Sequence[Outputs]) -> Outputs:
    fields = zip(*((part.numbers, part.probabilities, part.labels) for part in parts), strict=True)
    try:
        return Outputs(*(None if arrays[0] is None else np.concatenate(arrays) for arrays in fields))
    except ValueError:
        raise InputError("The model's answers changed shape from one call to the next.") from None


def _call(predict: Callable[[Any], Any], data: Any, which: str) -> np.ndarray:
    try:
        index = data.index if isinstance(data, pd.DataFrame | pd.Series) else None
        return np.array(_in_order(predict(data), index))
    except MemoryError:
        raise
    except Exception as error:
        remedy = (
            "Check that it is fitted, and on these columns."
            if which == "original"
            else "If some values are not allowed, give their column bounds or a kind, or freeze it."
        )
        raise InputError(
            f"The model failed on the {which} rows ({type(error).__name__}: {str(error)[:400]}). {remedy}"
        ) from error


def _in_order(answer: Any, index: pd.Index | None) -> Any:
    """A model that groups or sorts its rows returns them under their labels, in another order."""
    if index is None or not isinstance(answer, pd.DataFrame | pd.Series) or len(answer) != len(index):
        return answer
    renumbered = answer.index.equals(pd.RangeIndex(len(index)))
    if renumbered or answer.index.equals(index) or not index.isin(answer.index).all():
        return answer
    if not index.is_unique:
        raise ValueError("it returned its rows in another order, and their index has repeats; reset it")
    return answer.loc[index]


def _column(answer: np.ndarray, rows: int, which: str) -> np.ndarray:
    if answer.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"The model returned the shape {answer.shape} for {counted(rows, f'{which} row')}. It must "
            "return one prediction for each row. If these are class probabilities, set the task to "
            "classification."
        )
    answer = answer.reshape(rows)
    if missing := int(pd.isna(answer).sum()):
        raise InputError(
            f"The model returned NaN for {missing:,} of {counted(rows, f'{which} row')}. Make it predict "
            "every row, for example by filling missing cells or bounding the columns."
        )
    return answer


def _numbers(answer: np.ndarray, which: str) -> np.ndarray:
    try:
        numbers = answer.astype(
            float, copy=False, casting="unsafe" if answer.dtype == object else "same_kind"
        )
    except (TypeError, ValueError):
        raise InputError(
            f"The model returned {str(answer.flat[0])[:40]!r} where a number is needed. "
            "If it predicts classes, set the task to classification."
        ) from None
    if not np.abs(numbers).max() < _LARGEST_PREDICTION:
        raise InputError(
            f"The model returned NaN or an infinite value for some {which} rows. Make it return finite "
            "numbers."
        )
    return numbers


def _probabilities(answer: np.ndarray, rows: int, which: str) -> np.ndarray:
    """A matrix of rows × classes. A single column is the chance of the second of two classes."""
    if answer.ndim != 2 or len(answer) != rows:
        chance = _numbers(_column(answer, rows, which), which)
        answer = np.column_stack([1 - chance, chance])
    numbers = _numbers(answer, which)
    if numbers.min() < -1e-6 or numbers.max() > 1 + 1e-6:
        raise InputError(
            "A classifier must return labels or probabilities from 0 to 1, but the model returned "
            f"{numbers.min():g} to {numbers.max():g}. To test a score, use regression with a cut-off."
        )
    return numbers
