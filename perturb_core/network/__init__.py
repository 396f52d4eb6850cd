"""Bayesian networks: learning them, Data Perturbation, and putting them to use."""

from typing import TYPE_CHECKING

from perturb_core.lazy import lazy_names
from perturb_core.network.binning import Binning
from perturb_core.network.resampling import Resampling
from perturb_core.network.search import Search

if TYPE_CHECKING:
    from perturb_core.network.coefficients import CoefficientAnalysis, coefficient_analysis
    from perturb_core.network.confidence import ArcConfidence, arc_confidence
    from perturb_core.network.learning import learn_network, warm_up
    from perturb_core.network.model import NetworkModel
    from perturb_core.network.network import Network
    from perturb_core.network.perturbation import Run, data_perturbation

__all__ = [
    "ArcConfidence",
    "Binning",
    "CoefficientAnalysis",
    "Network",
    "NetworkModel",
    "Resampling",
    "Run",
    "Search",
    "arc_confidence",
    "coefficient_analysis",
    "data_perturbation",
    "learn_network",
    "warm_up",
]

# Loaded on first use, so that settings can be made without waiting for numba.
_HOMES = {
    "ArcConfidence": "confidence",
    "CoefficientAnalysis": "coefficients",
    "Network": "network",
    "NetworkModel": "model",
    "Run": "perturbation",
    "arc_confidence": "confidence",
    "coefficient_analysis": "coefficients",
    "data_perturbation": "perturbation",
    "learn_network": "learning",
    "warm_up": "learning",
}
__getattr__ = lazy_names(__name__, _HOMES)
