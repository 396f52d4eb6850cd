"""Perturbation tests for predictive models, and Data Perturbation for Bayesian networks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from perturb_core.errors import Cancelled, InputError

if TYPE_CHECKING:
    from perturb_core.drift import Noise, perturbation_test
    from perturb_core.network import Search, arc_confidence, data_perturbation, learn_network
    from perturb_core.sampling import Coefficient, Schedule
    from perturb_core.tables import read_table

__version__ = "0.1.0"
__all__ = [
    "Cancelled",
    "Coefficient",
    "InputError",
    "Noise",
    "Schedule",
    "Search",
    "arc_confidence",
    "data_perturbation",
    "learn_network",
    "perturbation_test",
    "read_table",
]

# Loaded on first use, so that `perturb --help` and the first page do not wait for numba or scikit-learn.
_HOMES = {
    "Coefficient": "sampling",
    "Noise": "drift",
    "Schedule": "sampling",
    "Search": "network",
    "arc_confidence": "network",
    "data_perturbation": "network",
    "learn_network": "network",
    "perturbation_test": "drift",
    "read_table": "tables",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
