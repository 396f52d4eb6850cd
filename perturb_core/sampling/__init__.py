"""The σ schedule and the truncated normals that both jobs draw from."""

from perturb_core.sampling.coefficient import MAX_COEFFICIENT, Coefficient
from perturb_core.sampling.schedule import Schedule
from perturb_core.sampling.seeds import generator
from perturb_core.sampling.truncated import TruncatedNormal, weight_factor

__all__ = ["MAX_COEFFICIENT", "Coefficient", "Schedule", "TruncatedNormal", "generator", "weight_factor"]
