"""Perturbation tests for predictive models, and Data Perturbation for Bayesian networks."""

from typing import TYPE_CHECKING

from perturb_core.errors import Cancelled, InputError
from perturb_core.lazy import lazy_names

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
__getattr__ = lazy_names(__name__, _HOMES)
