"""From raw rows to a network's predictions of one variable."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.errors import InputError
from perturb_core.network.inference import posterior
from perturb_core.network.probabilities import Probabilities
from perturb_core.network.variables import Variable
from perturb_core.tables.wording import listed, quoted


def encode(model: Probabilities, frame: pd.DataFrame, places: Iterable[int]) -> np.ndarray:
    """Variables × rows. -1 marks an absent column, a cell with no state, and what is not in `places`."""
    names = [variable.name for variable in model.variables]
    if not any(name in frame.columns for name in names):
        raise InputError(
            f"The rows have none of the network's columns: {listed(names, 30)}. Check their names."
        )
    codes = np.full((len(names), len(frame)), -1, np.int16)
    for at in places:
        if names[at] in frame.columns:
            codes[at] = model.variables[at].encode(frame[names[at]])
    return codes


def chances_of_rows(model: Probabilities, target: int, frame: pd.DataFrame) -> np.ndarray:
    blanket = model.blanket(target)
    codes = encode(model, frame, blanket)
    if (gaps := (codes[blanket] < 0).any(axis=0)).any():
        codes[:, gaps] = encode(model, frame[gaps], (at for at in range(len(codes)) if at != target))
    return chances(model, target, codes)


def chances(model: Probabilities, target: int, codes: np.ndarray) -> np.ndarray:
    """Rows × the target's outcomes. "(missing)" is never one: a prediction is of the value behind a gap."""
    variable = model.variables[target]
    if variable.size == variable.has_missing:
        raise InputError(f"{quoted(variable.name)} was empty in the data, so it cannot be predicted.")
    result = posterior(model, target, codes)
    if variable.has_missing:
        result = result[:, :-1] / result[:, :-1].sum(axis=1, keepdims=True)
    return result


def is_binned(variable: Variable) -> bool:
    """Whether some state stands for a range of numbers or dates, rather than for one value."""
    return variable.ranges is not None and bool((variable.ranges[:, 0] < variable.ranges[:, 2]).any())


def outcomes(variable: Variable) -> pd.Index:
    """The value behind each column of `chances`, or its label where it has no one value."""
    labels = variable.labels[: variable.size - variable.has_missing]
    if variable.ranges is None:
        values: Any = [*variable.categories, *labels[len(variable.categories) :]]
    elif is_binned(variable):
        values = labels
    elif variable.kind == "date":
        values = pd.to_datetime(variable.ranges[:, 0], unit="s")
    else:
        values = variable.ranges[:, 0]
        if np.abs(values).max() < 2**53 and (values == np.trunc(values)).all():
            values = values.astype(np.int64)
    return pd.Index(values, name=variable.name, tupleize_cols=False)


def expected_values(variable: Variable, odds: np.ndarray) -> np.ndarray:
    assert variable.ranges is not None
    return odds @ variable.ranges[:, 1]


def best_guesses(variable: Variable, odds: np.ndarray) -> Any:
    if not is_binned(variable):
        return outcomes(variable).take(odds.argmax(axis=1))
    means = expected_values(variable, odds)
    return pd.to_datetime(means.round(), unit="s") if variable.kind == "date" else means
