"""The record of a run: which data, which settings and what was found. A report or a saved run shows one."""

import hashlib
import platform
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, TypeVar

import perturb_core
from perturb_core.errors import InputError
from perturb_core.report.network import NetworkFindings, NetworkSettings
from perturb_core.report.robustness import RobustnessFindings, RobustnessSettings
from perturb_core.report.stability import StabilityFindings, StabilitySettings
from perturb_core.tables import Dataset, Origin, ReadOptions, Roles, load_example, read_table
from perturb_core.tables.wording import quoted

FORMAT = 1
JOBS = ("robustness", "network", "stability")
_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "numba")

Settings = TypeVar("Settings")
Findings = TypeVar("Findings")


@dataclass(frozen=True)
class Part(Generic[Settings, Findings]):
    """One job's share of a run."""

    settings: Settings
    findings: Findings
    stopped: bool = False


@dataclass(frozen=True)
class DataRecord:
    name: str
    digest: str
    """SHA-256 of the file's bytes."""
    rows: int
    columns: int
    origin: Origin
    reading: ReadOptions
    roles: Roles
    warnings: tuple[str, ...] = ()
    """About the choice of target. The reader's notes are not kept, because they can quote whole lines."""

    @property
    def path(self) -> Path:
        if not (path := Path(self.origin.location)).is_file():
            raise InputError(f"The run's table is no longer at {path}. Name it with --data.")
        return path

    def reopen(self, source: bytes | Path | None = None) -> Dataset:
        """The table as the run saw it. Without a `source`, it is taken from where the run took it."""
        options, origin = asdict(self.reading), self.origin
        if source is None and origin.kind == "upload":
            raise InputError(
                f"This run was saved from an upload of {quoted(self.name)}. Name that file with --data."
            )
        if source is None and origin.kind == "example":
            source = load_example(origin.location).source
        elif source is None:
            source = self.path
        assert source is not None
        # Before reading, because the run's options may make no sense of another file.
        if (digest := _digest(source)) != self.digest:
            raise InputError(
                f"The data has changed: its digest starts with {digest[:12]}, but the run was made on "
                f"{quoted(self.name)} with digest {self.digest[:12]}. Use the original file."
            )
        table = read_table(source, **options)
        if isinstance(source, Path):
            return Dataset(self.name, table, self.roles, Origin("path", str(source.resolve())))
        origin = origin if origin.kind == "example" else Origin("upload", self.name)
        return Dataset(self.name, table, self.roles, origin, source)


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    # A misspelt setting must not pass for its default, and JSON has no NaN.
    __pydantic_config__ = {"extra": "forbid", "ser_json_inf_nan": "strings"}  # noqa: RUF012

    format: int = FORMAT
    versions: dict[str, str] = field(hash=False)
    data: DataRecord
    robustness: Part[RobustnessSettings, RobustnessFindings] | None = None
    network: Part[NetworkSettings, NetworkFindings] | None = None
    stability: Part[StabilitySettings, StabilityFindings] | None = None

    @property
    def parts(self) -> dict[str, Part[Any, Any]]:
        return {name: part for name in JOBS if (part := getattr(self, name))}


def record_run(dataset: Dataset, **parts: Part[Any, Any]) -> RunRecord:
    """The keywords are `robustness`, `network` and `stability`, as in `network=Part(settings, findings)`."""
    data = DataRecord(
        name=dataset.name,
        digest=dataset.table.digest,
        rows=len(dataset.frame),
        columns=len(dataset.frame.columns),
        origin=dataset.origin,
        reading=dataset.table.options,
        roles=dataset.roles,
        warnings=tuple(dataset.warnings) if "robustness" in parts else (),
    )
    return RunRecord(versions=dict(_versions()), data=data, format=FORMAT, **parts)


def _digest(source: bytes | Path) -> str:
    if isinstance(source, bytes):
        return hashlib.sha256(source).hexdigest()
    try:
        if not source.is_file():
            raise InputError(f"There is no file at {source}. Check the path.")
        with source.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{source} cannot be opened: {error.strerror}. Check the path.") from None


@cache
def _versions() -> tuple[tuple[str, str], ...]:
    libraries = [(name, version(name)) for name in _LIBRARIES]
    return ("perturb", perturb_core.__version__), ("python", platform.python_version()), *libraries
