"""The score of each iteration's network, on the original data."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from perturb_core.figures.theme import BLUE, GREEN, GREY, ORANGE, figure

CURVES_TITLE = "How the score improves (lower is better)"
SCORE_TITLES = {"bits": "MDL", "nats": "BIC"}


def curves_figure(
    history: pd.DataFrame, baseline: float, unit: str, iterations: int, refined: bool, height: int = 320
) -> go.Figure:
    """`history` is a run's, perhaps unfinished: the axis has room for all the `iterations`."""
    ends = [0.5, iterations + 0.5]
    plain = go.Scatter(
        x=ends,
        y=[baseline] * 2,
        name="Plain learner",
        mode="lines",
        line={"color": GREY, "dash": "dash"},
        hovertemplate=f"%{{y:,.1f}} {unit}<extra>Plain learner</extra>",
    )
    best = go.Scatter(
        x=history["iteration"] + 1,
        y=history["best_score"],
        name="Best so far",
        mode="lines",
        line={"color": GREEN, "width": 4, "shape": "hv"},
        hovertemplate=f"Iteration %{{x}}: %{{y:,.1f}} {unit}<extra>Best so far</extra>",
    )
    traces = [plain, best, _networks(history, "score", "arcs", "As learned", ORANGE, "circle", unit)]
    if refined:
        traces.append(_networks(history, "refined_score", "refined_arcs", "Refined", BLUE, "diamond", unit))
    return figure(
        *traces,
        title=CURVES_TITLE,
        x="Iteration",
        y=f"{SCORE_TITLES[unit]} score ({unit})",
        height=height,
        hovermode="closest",
        legend={"font": {"size": 11}, "itemwidth": 30},
        xaxis={"range": ends, "dtick": 1 if iterations < 10 else None},
        yaxis={"tickformat": ",.9~r", "title": {"standoff": 14}},
    )


def _networks(
    history: pd.DataFrame, score: str, arcs: str, name: str, colour: str, symbol: str, unit: str
) -> go.Scatter:
    return go.Scatter(
        x=history["iteration"] + 1,
        y=history[score],
        customdata=np.asarray(history[["sigma", "coefficient", arcs]], float),
        name=name,
        mode="lines+markers",
        line={"color": colour, "width": 1.5},
        marker={"symbol": symbol, "size": 6 if len(history) <= 60 else 3},
        hovertemplate=f"Iteration %{{x}}: %{{y:,.1f}} {unit}<br>σ = %{{customdata[0]:.3~g}}, "
        f"α = %{{customdata[1]:.3~g}}, %{{customdata[2]}} arcs<extra>{name}</extra>",
    )
