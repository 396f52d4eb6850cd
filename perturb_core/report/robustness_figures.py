"""The charts of a perturbation test, from its findings alone."""

import plotly.graph_objects as go

from perturb_core.figures.drift import HEIGHT, drift_histogram, drift_sweep, feature_ranking
from perturb_core.figures.theme import empty
from perturb_core.report.robustness import RobustnessFindings


def histogram_figure(findings: RobustnessFindings, height: int = HEIGHT) -> go.Figure:
    level = findings.levels[0]
    return drift_histogram(
        level.drift, findings.target, f"How far predictions move at σ = {level.sigma:g}", height
    )


def sweep_figure(findings: RobustnessFindings, height: int = HEIGHT) -> go.Figure:
    return drift_sweep(
        findings.levels, findings.criterion, findings.breaking_point, findings.linear, findings.scale, height
    )


def features_figure(findings: RobustnessFindings, height: int = HEIGHT) -> go.Figure:
    if findings.diagnosis is None:
        return empty("The features have not been ranked", height=height)
    return feature_ranking(findings.diagnosis, findings.levels[0].drift, findings.target, height)
