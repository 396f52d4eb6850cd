"""Raw columns as a matrix of numbers. scikit-learn's encoders are slow on text and take no dates."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from perturb_core.drift.storage import as_dates, typed
from perturb_core.tables import check_frame, column_kind

_MOST_LEVELS = 40


class TableEncoder(TransformerMixin, BaseEstimator):
    """Numbers and dates are standardised, with the mean and a flag in their gaps.

    A category gets a 0/1 column for each of its commonest levels. Rare, unseen and missing ones get none.
    """

    def fit(self, X: Any, y: Any = None) -> "TableEncoder":
        self.numbers_: dict[Any, tuple[float, float, bool]] = {}
        self.levels_: dict[Any, pd.Index] = {}
        for name, stored in check_frame(X).items():
            series = typed(stored)
            if column_kind(series) == "category":
                counts = series.value_counts(sort=False)
                # Ties go by name, so that the model does not depend on how the column is stored.
                ranked = sorted(counts[counts > 0].items(), key=lambda item: (-item[1], str(item[0])))
                self.levels_[name] = pd.Index([level for level, _ in ranked[:_MOST_LEVELS]], dtype=object)
            else:
                values = _numbers(series)
                known = values[np.isfinite(values)]
                if len(known) and known.min() < known.max():
                    self.numbers_[name] = known.mean(), known.std(), len(known) < len(values)
                elif len(known):
                    self.numbers_[name] = known[0], np.inf, len(known) < len(values)
        return self

    def transform(self, X: Any) -> np.ndarray:
        frame = check_frame(X)
        width = sum(1 + flagged for *_, flagged in self.numbers_.values()) + sum(
            map(len, self.levels_.values())
        )
        matrix = np.zeros((max(width, 1), len(frame)))
        at = 0
        for name, (mean, sd, flagged) in self.numbers_.items():
            values = _numbers(typed(frame[name]))
            known = np.isfinite(values)
            np.divide(values - mean, sd, out=matrix[at], where=known)
            if flagged:
                matrix[at + 1] = ~known
            at += 1 + flagged
        for name, levels in self.levels_.items():
            codes, distinct = pd.factorize(frame[name])
            places = np.append(levels.get_indexer(distinct.astype(object)), -1)[codes]
            matrix[at : at + len(levels)] = places == np.arange(len(levels))[:, None]
            at += len(levels)
        return matrix.T


def _numbers(series: pd.Series) -> np.ndarray:
    if column_kind(series) == "date":
        return np.where(series.isna(), np.nan, as_dates(series.array).as_unit("us").asi8)
    return series.to_numpy(dtype=float, na_value=np.nan)
