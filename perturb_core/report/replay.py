"""Computing a saved run again, and comparing the two."""

import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from perturb_core.errors import InputError
from perturb_core.progress import OnProgress
from perturb_core.report.network import run_network
from perturb_core.report.record import Part, RunRecord, record_run
from perturb_core.report.robustness import run_robustness
from perturb_core.report.robustness_models import OWN
from perturb_core.report.saved import as_plain
from perturb_core.report.stability import run_stability
from perturb_core.tables import Dataset
from perturb_core.tables.wording import counted

# Processors and linear algebra libraries differ in the last digits.
TOLERANCE = 1e-6
_ROUNDING_NOISE = 1e-12
_MOST_SHOWN = 10


@dataclass(frozen=True)
class Difference:
    place: str
    saved: Any
    recomputed: Any


@dataclass(frozen=True)
class Replay:
    saved: RunRecord
    recomputed: RunRecord
    differences: tuple[Difference, ...]
    """Among the jobs that had run to their end."""

    @property
    def unfinished(self) -> list[str]:
        return [name for name, part in self.saved.parts.items() if part.stopped]

    @property
    def verdict(self) -> str:
        """One of "match", "mismatch" and "inconclusive"."""
        return "mismatch" if self.differences else "inconclusive" if self.unfinished else "match"

    @property
    def sentences(self) -> list[str]:
        sentences = self._mismatch() if self.differences else []
        sentences += [
            f"Inconclusive: the {name} job was stopped early, so a full run cannot be compared with it."
            for name in self.unfinished
        ]
        return sentences or [
            f"Match: the recomputed results equal the saved ones ({', '.join(self.saved.parts)})."
        ]

    def _mismatch(self) -> list[str]:
        then, now = self.saved.versions, self.recomputed.versions
        changed = [
            f"{name} {then[name]} → {now[name]}" for name in now if then.get(name, now[name]) != now[name]
        ]
        return [
            f"Mismatch: the recomputed results differ in {counted(len(self.differences), 'place')}.",
            *(
                f"  {one.place}: saved {one.saved!r}, now {one.recomputed!r}"
                for one in self.differences[:_MOST_SHOWN]
            ),
            f"The run was made with other versions ({', '.join(changed)}), which may be the cause. "
            "Replay it with those to be sure."
            if changed
            else "The data and the version numbers are the same. Either the file was edited, or the model, "
            "the code or the kind of processor differs.",
        ]


def replay_run(
    saved: RunRecord,
    data: bytes | str | Path | None = None,
    *,
    model: Any = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Replay:
    """`data` takes the place of the run's own path. A run never names a model file: pass the `model`."""
    own = saved.robustness is not None and saved.robustness.settings.model == OWN
    if own != (model is not None):
        raise InputError(
            "This run tested your own model. Name its file with --model, or its scores with --predictions."
            if own
            else "This run did not test a model of your own, so it takes none. Leave the model out."
        )
    dataset = saved.data.reopen(Path(data) if isinstance(data, str) else data)
    diagnose = bool(saved.robustness and (saved.robustness.findings.diagnosis or saved.robustness.stopped))
    parts = {
        name: run_part(name, dataset, part.settings, model, diagnose, progress, stop)
        for name, part in saved.parts.items()
    }
    recomputed = record_run(dataset, **parts)
    then, now = as_plain(saved), as_plain(recomputed)
    differences = [
        difference
        for name, part in saved.parts.items()
        if not part.stopped
        for difference in _differences(name, then[name]["findings"], now[name]["findings"])
    ]
    return Replay(saved, recomputed, tuple(differences))


def run_part(
    name: str,
    dataset: Dataset,
    settings: Any,
    model: Any = None,
    diagnose: bool = True,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Part[Any, Any]:
    if name == "stability":
        findings = run_stability(dataset, settings, progress=progress, stop=stop)
        return Part(settings, findings, findings.stopped)
    run = (
        run_network(dataset, settings, progress=progress, stop=stop)
        if name == "network"
        else run_robustness(dataset, settings, model=model, diagnose=diagnose, progress=progress, stop=stop)
    )
    return Part(settings, run.findings, run.stopped)


def _differences(place: str, saved: Any, now: Any) -> Iterator[Difference]:
    if isinstance(saved, dict) and isinstance(now, dict):
        for key in saved:
            yield from _differences(f"{place}.{key}", saved[key], now.get(key))
    elif isinstance(saved, list) and isinstance(now, list):
        if len(saved) != len(now):
            yield Difference(f"{place} (how many)", len(saved), len(now))
        else:
            for at, pair in enumerate(zip(saved, now, strict=True)):
                yield from _differences(f"{place}[{at}]", *pair)
    elif isinstance(saved, float) and isinstance(now, float):
        if not math.isclose(saved, now, rel_tol=TOLERANCE, abs_tol=_ROUNDING_NOISE):
            yield Difference(place, saved, now)
    elif saved != now:
        yield Difference(place, saved, now)
