"""Data Perturbation on a dataset: the one entry of the Network page, `perturb learn` and replay."""

import threading
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from perturb_core.drift.measures import Drift, prediction_drift
from perturb_core.errors import InputError, check_whole
from perturb_core.network import Binning, Search
from perturb_core.network.search import Arc
from perturb_core.network.states import left_out_notes
from perturb_core.progress import OnProgress
from perturb_core.sampling import Coefficient, Schedule
from perturb_core.tables import Dataset
from perturb_core.tables.wording import quoted

if TYPE_CHECKING:
    from perturb_core.network import Network, Run


@dataclass(frozen=True)
class NetworkSettings:
    search: Search = field(default_factory=Search)
    """Its target gives way to the dataset's."""
    binning: Binning = field(default_factory=Binning)
    schedule: Schedule = field(default_factory=Schedule)
    coefficient: Coefficient = field(default_factory=Coefficient)
    refine: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        check_whole("The seed", self.seed)


@dataclass(frozen=True)
class ArcForce:
    parent: str
    child: str
    force: float
    """In bits for each row."""


@dataclass(frozen=True)
class Step:
    """A row of a run's history."""

    iteration: int
    sigma: float
    coefficient: float
    score: float
    refined_score: float
    best_score: float
    arcs: int
    refined_arcs: int


@dataclass(frozen=True)
class NetworkFindings:
    nodes: tuple[str, ...]
    target: str | None
    blanket: tuple[str, ...]
    unit: str
    score: float
    arcs: tuple[ArcForce, ...]
    """The best network's, strongest first."""
    baseline_score: float
    baseline_arcs: tuple[tuple[str, str], ...]
    steps: tuple[Step, ...]
    refined: bool
    drift: Drift | None
    """How far the iterations' networks, as learned, predict from the best one."""
    notes: tuple[str, ...]
    stopped: bool

    @property
    def gain(self) -> float:
        return self.baseline_score - self.score

    @property
    def history(self) -> pd.DataFrame:
        return pd.DataFrame(map(astuple, self.steps), columns=[column.name for column in fields(Step)])

    @property
    def history_from_one(self) -> pd.DataFrame:
        """With the iterations numbered as the charts show them."""
        return self.history.assign(iteration=range(1, len(self.steps) + 1))

    @property
    def arc_table(self) -> pd.DataFrame:
        return pd.DataFrame(map(astuple, self.arcs), columns=["parent", "child", "force"])

    @property
    def changes(self) -> pd.DataFrame:
        """How the best network differs from the plain learner's."""
        changes = arc_changes([(arc.parent, arc.child) for arc in self.arcs], self.baseline_arcs)
        return pd.DataFrame(
            [(*arc, how) for arc, how in changes.items()], columns=["parent", "child", "change"]
        )


@dataclass(frozen=True, eq=False)
class NetworkResult:
    run: "Run"
    findings: NetworkFindings

    @property
    def stopped(self) -> bool:
        return self.run.stopped


def run_network(
    dataset: Dataset,
    settings: NetworkSettings,
    *,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> NetworkResult:
    """`Progress.partial` is the `Run` so far."""
    from perturb_core.network import data_perturbation

    frame, search, options = learning_inputs(dataset, settings.search)
    run = data_perturbation(
        frame,
        search,
        schedule=settings.schedule,
        coefficient=settings.coefficient,
        refine=settings.refine,
        seed=settings.seed,
        binning=settings.binning,
        progress=progress,
        stop=stop,
        **options,
    )
    best, target = run.network, search.target
    findings = NetworkFindings(
        nodes=tuple(best.nodes),
        target=target,
        blanket=() if target is None else tuple(best.blanket(target)),
        unit=best.unit,
        score=best.score,
        arcs=ranked_arcs(best),
        baseline_score=run.baseline.score,
        baseline_arcs=tuple(run.baseline.arcs),
        steps=tuple(Step(**row) for row in run.history.to_dict("records")),
        refined=settings.refine,
        drift=None if target is None else _drift(run, dataset.frame[target], settings.seed),
        notes=(*left_out_notes(dataset.left_out), *best.notes),
        stopped=run.stopped,
    )
    return NetworkResult(run, findings)


def learning_inputs(dataset: Dataset, search: Search) -> tuple[pd.DataFrame, Search, dict[str, Any]]:
    """The frame, the search and the options that the dataset's roles call for."""
    roles = dataset.roles
    names = network_columns(dataset)
    if not names:
        reasons = " ".join(left_out_notes(dataset.left_out))
        raise InputError(f"No column is usable. {reasons} Include some, or use a table whose values repeat.")
    search = replace(search, target=roles.target)
    for name in search.columns:
        if name in dataset.left_out:
            raise InputError(
                f"A constraint names {quoted(name)}, which is left out ({dataset.left_out[name]}). "
                "Include the column, or remove the constraint."
            )
    options = {"weights": dataset.weights, "counts": roles.weights_are_counts, "keep": names}
    return dataset.frame[names], search, options


def network_columns(dataset: Dataset) -> list[str]:
    used = {*dataset.features, dataset.roles.target}
    return [name for name in dataset.frame.columns if name in used]


def ranked_arcs(network: "Network") -> tuple[ArcForce, ...]:
    arcs = [ArcForce(*arc, force) for arc, force in network.arc_forces.items()]
    # Rounded, so that the last digits, which differ between machines, never decide the order.
    return tuple(sorted(arcs, key=lambda arc: -round(arc.force, 9)))


def arc_changes(arcs: Sequence[Arc], reference: Sequence[Arc]) -> dict[Arc, str]:
    """The arcs that were "added", "reversed" or "removed" on the way from the reference."""
    ours, theirs = set(arcs), set(reference)
    changes = {arc: "added" for arc in arcs if theirs.isdisjoint([arc, arc[::-1]])}
    changes |= {arc: "reversed" for arc in arcs if arc[::-1] in theirs}
    return changes | {arc: "removed" for arc in reference if ours.isdisjoint([arc, arc[::-1]])}


def _drift(run: "Run", target: pd.Series, seed: int) -> Drift | None:
    from perturb_core.drift import infer_task
    from perturb_core.network.agreement import predictions_of
    from perturb_core.network.prediction import outcomes

    variable = run.network.variable(target.name)
    classes = outcomes(variable)
    if not run.learned or len(classes) < 2:
        return None
    numbers = variable.kind == "number" and infer_task(target) == "regression"
    best, *others = predictions_of([run.network, *run.learned], target.name, numbers, seed)
    return prediction_drift(best, others, classes=None if numbers else list(classes))
