"""What one browser tab holds: its table, its jobs and what they found."""

from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import streamlit as st

from pages.common.worker import Worker
from perturb_core.tables import DEFAULT_EXAMPLE, Dataset, load_example

if TYPE_CHECKING:
    from perturb_core.report.record import RunRecord

Settings = TypeVar("Settings")


@dataclass(frozen=True)
class Outcome:
    """What a job ended with, and the settings that it ran with."""

    settings: Any
    result: Any = None
    """What the work returned. None when the outcome was loaded from a saved run."""
    findings: Any = None
    """The part of the result that goes into the report and the saved run."""
    stopped: bool = False


@dataclass
class Job:
    outcome: Outcome | None = None
    worker: Worker | None = None
    wanted: Any = None
    """The settings that the controls last showed."""
    tried: Any = None
    """The settings of the last attempt, which is not repeated unless the user asks."""
    error: str | None = None
    seconds: float | None = None

    @property
    def stale(self) -> bool:
        return self.outcome is not None and self.outcome.settings != self.wanted


@dataclass
class Workspace:
    dataset: Dataset
    jobs: dict[str, Job] = field(default_factory=dict)
    saved_settings: dict[str, Any] = field(default_factory=dict)
    runs_loaded: int = 0
    awaiting_table: "RunRecord | None" = None
    """A loaded run whose table has not been uploaded yet."""

    def stop_jobs(self) -> None:
        for job in list(self.jobs.values()):
            if job.worker:
                job.worker.stop.set()


@cache
def opening_example() -> Dataset:
    """The only table that tabs share."""
    return load_example(DEFAULT_EXAMPLE)


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        st.session_state.workspace = Workspace(opening_example())
    return st.session_state.workspace


def dataset() -> Dataset:
    return workspace().dataset


def set_dataset(new: Dataset) -> None:
    """Make `new` the table of every page. Results about other data or other roles are dropped."""
    space = workspace()
    if (run := space.awaiting_table) and run.data.digest == new.table.digest:
        restore(run, new.source)
        return
    if new.key != space.dataset.key:
        space.awaiting_table = None
        space.stop_jobs()
        space.jobs = {}
    space.dataset = new


def job(name: str) -> Job:
    return workspace().jobs.setdefault(name, Job())


def publish(name: str, settings: Any, findings: Any) -> None:
    """Replace what the report says for `name`, for example once a diagnosis has been added."""
    old = job(name).outcome
    if old is not None and old.settings == settings:
        job(name).outcome = Outcome(settings, old.result, findings, old.stopped)


def restore(run: "RunRecord", source: bytes | None) -> None:
    """Put a saved run's table, settings and findings on every page. Only an example needs no `source`."""
    # A path in an uploaded run must never open a file on the server.
    assert source is not None or run.data.origin.kind == "example"
    new, space = run.data.reopen(source), workspace()
    space.stop_jobs()
    space.dataset, space.awaiting_table = new, None
    space.jobs = {
        name: Job(
            Outcome(part.settings, None, part.findings, part.stopped), None, part.settings, part.settings
        )
        for name, part in run.parts.items()
    }
    space.saved_settings = {name: (new.key, part.settings) for name, part in run.parts.items()}
    space.runs_loaded += 1


def opening(name: str, default: Settings) -> Settings:
    """The settings that a page's controls open on: those of a loaded run, or else `default`."""
    key, saved = workspace().saved_settings.get(name, (None, None))
    return saved if key == dataset().key else default


def keep(name: str, per_table: bool = False) -> dict[str, Any]:
    """Arguments for a widget, so that it survives a page change and reopens when a run is loaded.

    Use `per_table` where the widget's choices come from the table.
    """
    table = f"-{dataset().key[:12]}" if per_table else ""
    return {"key": f"{name}-{workspace().runs_loaded}{table}", "persist_state": "session"}
