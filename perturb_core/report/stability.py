"""Arc confidence as the page, the report and replay run it, and its findings in sentences."""

import threading
from dataclasses import asdict, dataclass, field, fields

import pandas as pd

from perturb_core import network
from perturb_core.figures.stability import HOLDS, LIKELY, Relationship
from perturb_core.network import Binning, Resampling, Search
from perturb_core.network.states import left_out_notes as left_out_notes
from perturb_core.progress import OnProgress
from perturb_core.report.network import learning_inputs
from perturb_core.report.network_summary import NOT_A_CAUSE
from perturb_core.sampling import Coefficient
from perturb_core.tables import Dataset
from perturb_core.tables.wording import counted, listed, quoted


@dataclass(frozen=True)
class StabilitySettings:
    search: Search = field(default_factory=Search)
    binning: Binning = field(default_factory=Binning)
    resampling: Resampling = field(default_factory=Resampling)
    replicates: int = 100
    coefficient: Coefficient = field(default_factory=lambda: Coefficient(sd=0.0))
    seed: int = 0


@dataclass(frozen=True)
class StabilityFindings:
    nodes: tuple[str, ...]
    target: str | None
    relationships: tuple[Relationship, ...]
    """Most often found first."""
    resampling: Resampling
    replicates: int
    notes: tuple[str, ...]
    stopped: bool = False

    @property
    def holding(self) -> list[Relationship]:
        return [found for found in self.relationships if found.presence >= HOLDS]

    @property
    def table(self) -> pd.DataFrame:
        columns = [column.name for column in fields(Relationship)]
        return pd.DataFrame(map(asdict, self.relationships), columns=columns)

    @property
    def headline(self) -> str:
        copies = f"{self.replicates:,} {'copy' if self.replicates == 1 else 'copies'} of the data"
        if not (count := len(self.holding)):
            return f"No relationship holds: none came back in at least {HOLDS:.0%} of {copies}."
        subject = "1 relationship holds: it" if count == 1 else f"{count:,} relationships hold: each"
        return f"{subject} came back in at least {HOLDS:.0%} of {copies}."

    @property
    def details(self) -> list[str]:
        """What follows the headline. These are plain text, with the user's column names in them."""
        holding, sentences = self.holding, []
        if self.target is not None:
            linked = [
                found.parent if found.child == self.target else found.child
                for found in holding
                if self.target in (found.parent, found.child)
            ]
            sentences.append(
                f"The target {quoted(self.target)} is directly linked to {listed(linked)}."
                if linked
                else f"No direct link to the target {quoted(self.target)} holds."
            )
        if holding:
            oriented = sum(found.oriented for found in holding)
            sentences.append(
                f"The direction is settled for {oriented:,} of the {counted(len(holding), 'relationship')}."
            )
        if likely := sum(LIKELY <= found.presence < HOLDS for found in self.relationships):
            sentences.append(
                f"Likely but not firm, at {LIKELY:.0%} to {HOLDS:.0%}: {counted(likely, 'relationship')}."
            )
        if self.resampling.method != "bootstrap":
            sentences.append(
                "These copies can differ less than new samples would, so the shares may overstate confidence."
            )
        return sentences

    @property
    def method(self) -> str:
        resampling = self.resampling
        made = {
            "bootstrap": "drawing rows at random with replacement (the bootstrap)",
            "jackknife": f"leaving out a random {resampling.leave_out:.0%} of the rows (the jackknife)",
            "perturbation": f"shaking the row weights at σ = {resampling.sigma:g} (perturbation)",
        }[resampling.method]
        return f"Each copy was made by {made}, and a network was learned on it from scratch. {NOT_A_CAUSE}"


def run_stability(
    dataset: Dataset,
    settings: StabilitySettings,
    *,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> StabilityFindings:
    frame, search, options = learning_inputs(dataset, settings.search)
    result = network.arc_confidence(
        frame,
        search,
        replicates=settings.replicates,
        method=settings.resampling,
        coefficient=settings.coefficient,
        seed=settings.seed,
        binning=settings.binning,
        progress=progress,
        stop=stop,
        **options,
    )
    return StabilityFindings(
        nodes=tuple(result.nodes),
        target=search.target,
        relationships=tuple(Relationship(**row) for row in result.table.to_dict("records")),
        resampling=settings.resampling,
        replicates=result.replicates,
        notes=(*left_out_notes(dataset.left_out), *result.notes),
        stopped=result.stopped,
    )
