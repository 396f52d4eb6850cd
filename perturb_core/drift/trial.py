"""A model set up against a noise plan: where the moves of its predictions come from."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from perturb_core.drift.baseline import Baseline, Moves, make_baseline
from perturb_core.drift.elsewhere import ScoredElsewhere
from perturb_core.drift.linear import Effects, LinearChanges, find_effects, is_built_linear
from perturb_core.drift.plan import Block, Moved, NoisePlan
from perturb_core.drift.predictor import Outputs, Predictor, join
from perturb_core.drift.rare import make_probe


class Trial:
    def __init__(
        self,
        model: Any,
        plan: NoisePlan,
        y: Any,
        task: str | None,
        cutoff: float | None,
        tolerance: float | None,
    ) -> None:
        self.plan = plan
        self._scores = model.matched(plan, task) if isinstance(model, ScoredElsewhere) else None
        if self._scores:
            outputs, classes = self._scores.original, self._scores.classes(y)
        else:
            self._predictor = Predictor(model, task)
            outputs, classes = self._predict_original(), self._predictor.classes
        self.baseline = make_baseline(outputs, classes, y, cutoff, tolerance)
        self._shortcut = self.effects if is_built_linear(model) else None

    @property
    def has_model(self) -> bool:
        return self._scores is None

    @cached_property
    def effects(self) -> Effects | None:
        """The model's slopes and category effects, if it is linear."""
        return find_effects(self.plan, self._predictor, self.baseline) if self.has_model else None

    @cached_property
    def rare_drift(self) -> dict[str, float]:
        """It needs further predictions, so it is asked for only to confirm a pass."""
        probe = self._scores.probe if self._scores else make_probe(self.plan)
        if probe is None:
            return {}
        outputs = self._scores.probed(probe) if self._scores else self.predict(probe.rows, probe.moved)
        return probe.drift(self.baseline, outputs)

    def moves(
        self, block: Block, baseline: Baseline, sigmas: Sequence[float]
    ) -> Iterator[tuple[np.ndarray, Iterator[Moves]]]:
        """For each batch of repeats, its draws and its moves at one level after another."""
        linear = self._shortcut and LinearChanges(block, self._shortcut, max(sigmas))

        def at(sigma: float, repeats: range, draws: np.ndarray) -> Moves:
            if self.plan.is_still(sigma):
                return baseline.moved_by(np.zeros((len(repeats), len(block.rows))))
            if linear:
                return baseline.moved_by(linear.at(sigma))
            return baseline.moves(self.outputs(block.rows, block.moved(draws, sigma), sigma, repeats))

        for repeats, draws in block.batches():
            if linear:
                linear.use(draws)
            yield draws, (at(sigma, repeats, draws) for sigma in sigmas)

    def outputs(self, rows: np.ndarray, moved: Moved, sigma: float, repeats: range) -> Outputs:
        """The predictions for some of the plan's own perturbed rows."""
        return self._scores.perturbed(sigma, repeats, rows) if self._scores else self.predict(rows, moved)

    def predict(self, rows: np.ndarray, moved: Moved) -> Outputs:
        parts = [moved]
        if not self._predictor.stacks:
            repeats = range(max(map(len, moved.values())))
            parts = [{place: values[[repeat]] for place, values in moved.items()} for repeat in repeats]
        return join([self._predictor(self.plan.as_given(self.plan.table(rows, part))) for part in parts])

    def _predict_original(self) -> Outputs:
        pieces = np.array_split(np.arange(len(self.plan.frame)), self.plan.block_count)
        tables = (self.plan.as_given(self.plan.table(rows, {})) for rows in pieces)
        return join([self._predictor(table, "original") for table in tables])
