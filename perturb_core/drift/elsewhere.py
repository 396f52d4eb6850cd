"""For a model in SAS, R or a vendor's system: perturbed rows go out, and predictions come back by key."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.drift.noise import Noise
from perturb_core.drift.plan import NoisePlan
from perturb_core.drift.predictor import Outputs, Predictor
from perturb_core.drift.rare import Probe, make_probe
from perturb_core.errors import InputError
from perturb_core.tables import check_frame
from perturb_core.tables.wording import counted, listed, quoted

KEY = "row_key"
MOST_CELLS = 30_000_000


def perturbed_rows(X: Any, *, noise: Noise | None = None, repeats: int = 10, seed: int = 0) -> pd.DataFrame:
    """The original rows, those of each level and repeat, then any rare changes, each with a `row_key`."""
    plan = NoisePlan(X, noise or Noise(), repeats, seed)
    if KEY in plan.frame.columns:
        raise InputError(f"The table already has a column {quoted(KEY)}. Rename it.")
    check_export(plan.frame.shape, plan.noise, plan.repeats)
    rows = len(plan.frame)
    tables, places = [plan.table(np.arange(rows), {})], [np.arange(rows)]
    for block in plan.blocks():
        for batch, draws in block.batches():
            for sigma in plan.noise.levels:
                copies = block.rows if plan.features else np.tile(block.rows, len(batch))
                tables.append(plan.table(copies, block.moved(draws, sigma)))
                places.append(_places(plan, sigma, batch, block.rows))
    first = np.unique(np.concatenate(places), return_index=True)
    table = pd.concat(tables, ignore_index=True).take(first[1]).reset_index(drop=True)
    if probe := make_probe(plan):
        table = pd.concat([table, plan.table(probe.rows, probe.moved)], ignore_index=True)
    table.insert(0, KEY, _keys(plan, probe))
    return table


def check_export(shape: tuple[int, int], noise: Noise, repeats: int) -> int:
    """The number of rows to score, without the rare changes, if that is within the limit."""
    rows, columns = shape
    total = rows * (1 + repeats * len(set(noise.levels)))
    if total * columns > MOST_CELLS:
        raise InputError(
            f"That makes {total:,} rows of {columns:,} columns to score, and the limit is {MOST_CELLS:,} "
            "cells. Use fewer repeats, levels or rows."
        )
    return total


@dataclass(frozen=True, eq=False)
class ScoredElsewhere:
    """Stands in for a model: each `row_key` with its prediction, or with each class's probability."""

    predictions: pd.DataFrame

    def matched(self, plan: NoisePlan, task: str | None) -> "Scores":
        table = check_frame(self.predictions)
        # SAS and many databases change the case of names.
        key = next((name for name in table.columns if str(name).lower() == KEY), None)
        if key is None:
            raise InputError(f"The predictions have no column {quoted(KEY)}. Keep it from the download.")
        inputs = {str(name).lower() for name in plan.frame.columns} | {KEY}
        names = [name for name in table.columns if str(name).lower() not in inputs]
        probe = make_probe(plan)
        answers = table[names].to_numpy()[_positions(table[key], _keys(plan, probe))]
        numeric = answers.dtype.kind in "iuf"
        if len(names) != 1 and not (numeric and np.allclose(answers.sum(axis=1), 1, atol=0.01)):
            raise InputError(
                f"Besides {quoted(KEY)}, the predictions need one column, or one probability for each "
                f"class, but they have {listed(names) or 'none'}. Keep only those."
            )
        reader = Predictor(np.asarray, task if len(names) == 1 else "classification")
        return Scores(plan, reader.read(answers, len(answers), "scored"), names, probe)


@dataclass(frozen=True, eq=False)
class Scores:
    plan: NoisePlan
    outputs: Outputs
    names: list[Any]
    probe: Probe | None

    def classes(self, y: Any) -> list[Any] | None:
        """Columns of probabilities are named after their classes, with any prefix: "yes" or "P_yes"."""
        if len(self.names) == 1:
            return None
        labels = [] if y is None else pd.Series(np.ravel(y)).dropna().unique().tolist()
        labels.sort(key=lambda label: -len(str(label)))
        return [
            next((label for label in labels if str(name).lower().endswith(str(label).lower())), name)
            for name in self.names
        ]

    @property
    def original(self) -> Outputs:
        return self._take(np.arange(len(self.plan.frame)))

    def perturbed(self, sigma: float, repeats: range, rows: np.ndarray) -> Outputs:
        return self._take(_places(self.plan, sigma, repeats, rows))

    def probed(self, probe: Probe) -> Outputs:
        return self._take(np.arange(-probe.size, 0))

    def _take(self, places: np.ndarray) -> Outputs:
        given = {name: array[places] for name, array in vars(self.outputs).items() if array is not None}
        return replace(self.outputs, **given)


def _places(plan: NoisePlan, sigma: float, repeats: range, rows: np.ndarray) -> np.ndarray:
    level = list(dict.fromkeys(plan.noise.levels)).index(sigma)
    copies = 1 + level * plan.repeats + np.array(repeats)
    return (copies[:, None] * len(plan.frame) + rows).ravel()


def _keys(plan: NoisePlan, probe: Probe | None) -> pd.Series:
    """The keys are stamped with the table and the settings, so that other scores cannot match them."""
    digest = hashlib.sha256(
        repr((plan.noise.levels, replace(plan.noise, sigma=0), plan.repeats, plan.seed)).encode()
    )
    digest.update(pd.util.hash_pandas_object(plan.frame, index=False).to_numpy().tobytes())
    total = check_export(plan.frame.shape, plan.noise, plan.repeats)
    if probe:
        total += probe.size
    return f"k{digest.hexdigest()[:8]}_" + pd.Series(np.arange(1, total + 1)).astype(str)


def _positions(given: pd.Series, wanted: pd.Series) -> np.ndarray:
    keys = pd.Index(given.astype(str).str.strip().str.lower())
    if not keys.is_unique:
        raise InputError(
            f"The key {quoted(keys[keys.duplicated()][0])} appears more than once. Give one prediction for "
            "each row."
        )
    positions = keys.get_indexer(pd.Index(wanted))
    missing = positions < 0
    if missing.all():
        raise InputError(
            "None of these keys belongs to the present table and noise settings. Put the settings back as "
            "they were at the download, or download the rows and score them again."
        )
    if missing.any():
        raise InputError(
            f"There is no prediction for {counted(missing.sum(), 'row')}, such as "
            f"{quoted(wanted[missing].iloc[0])}. Score every row of the download."
        )
    return positions
