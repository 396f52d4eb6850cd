"""The perturbation test: noise on a model's inputs, and the drift of its predictions."""

from perturb_core.drift.comparison import Comparison, compare_models
from perturb_core.drift.diagnosis import Diagnosis
from perturb_core.drift.elsewhere import ScoredElsewhere, perturbed_rows
from perturb_core.drift.measures import Drift, prediction_drift
from perturb_core.drift.model_file import load_model
from perturb_core.drift.models import MODELS, infer_task, make_model
from perturb_core.drift.noise import NOISE_KINDS, SCALES, ColumnNoise, Noise
from perturb_core.drift.predictor import TASKS
from perturb_core.drift.result import PerturbationTest
from perturb_core.drift.simulation import perturbation_test
from perturb_core.drift.training import TrainingDrift, training_drift
from perturb_core.drift.verdict import MEASURES, BreakingPoint, Criterion, Level

__all__ = [
    "MEASURES",
    "MODELS",
    "NOISE_KINDS",
    "SCALES",
    "TASKS",
    "BreakingPoint",
    "ColumnNoise",
    "Comparison",
    "Criterion",
    "Diagnosis",
    "Drift",
    "Level",
    "Noise",
    "PerturbationTest",
    "ScoredElsewhere",
    "TrainingDrift",
    "compare_models",
    "infer_task",
    "load_model",
    "make_model",
    "perturbation_test",
    "perturbed_rows",
    "prediction_drift",
    "training_drift",
]
