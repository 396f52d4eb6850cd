"""What the settings of Data Perturbation allow to be drawn, before any data is touched."""

import numpy as np
import plotly.graph_objects as go

from perturb_core.figures.theme import BLUE, GREY, ORANGE, faded, figure
from perturb_core.sampling import Coefficient, Schedule, TruncatedNormal, weight_factor

HEIGHT = 250


def weight_factor_figure(schedule: Schedule, height: int = HEIGHT) -> go.Figure:
    """The density of the factor on each row's weight, at the first and at the last σ."""
    ends = [("First", schedule.sigma, BLUE), ("Last", schedule.final_sigma, ORANGE)]
    factors = [weight_factor(sigma) for _, sigma, _ in ends]
    top = 1.1 * max((_curve(factor)[1].max() for factor in factors if factor.point is None), default=1.0)
    traces = [
        _trace(factor, f"{name}: σ = {sigma:g}", colour, top)
        for factor, (name, sigma, colour) in zip(factors, ends, strict=True)
    ]
    return figure(
        *traces,
        title="How much a row can count",
        x="Factor on a row's weight (×)",
        y="Density",
        height=height,
        xaxis={"range": [0, 2]},
        yaxis={"range": [0, top]},
    )


def schedule_figure(schedule: Schedule, height: int = HEIGHT, step: str = "Iteration") -> go.Figure:
    trace = go.Scatter(
        x=np.arange(1, schedule.iterations + 1),
        y=schedule.sigmas,
        mode="lines+markers" if schedule.iterations <= 40 else "lines",
        line={"color": BLUE},
        cliponaxis=False,
        hovertemplate=step + " %{x}: σ = %{y:.3g}<extra></extra>",
    )
    return figure(
        trace,
        title="How the noise falls",
        x=step,
        y="Noise σ",
        height=height,
        yaxis={"range": [0, 1.1 * schedule.sigma or 1]},
    )


def coefficient_figure(coefficient: Coefficient, height: int = HEIGHT) -> go.Figure:
    """The density that α is drawn from, with the tails that its bounds cut off."""
    drawn = coefficient.distribution
    left = min(drawn.low, drawn.mean - 3 * drawn.sd)
    right = max(drawn.high, drawn.mean + 3 * drawn.sd)
    if drawn.point is None:
        top = 1.1 * _curve(drawn)[1].max()
        name = f"Drawn: {drawn.low:.3g} to {drawn.high:.3g}"
        traces = [_trace(drawn, name, BLUE, top), _tails(drawn, left, right, top)]
    else:
        top = 1.0
        traces = [_trace(drawn, f"Always {drawn.point:.3g}", BLUE, top)]
    margin = 0.03 * (right - left) or 0.5
    return figure(
        *traces,
        title="The price of complexity",
        x="Structural coefficient α",
        y="Density",
        height=height,
        showlegend=True,
        xaxis={"range": [left - margin, right + margin]},
        yaxis={"range": [0, top]},
    )


def _curve(drawn: TruncatedNormal) -> tuple[np.ndarray, np.ndarray]:
    # Extra points around the peak keep a narrow density smooth.
    peak = np.clip(drawn.mean, drawn.low, drawn.high) + drawn.sd * np.linspace(-4, 4, 81)
    x = np.union1d(np.linspace(drawn.low, drawn.high, 61), np.clip(peak, drawn.low, drawn.high))
    return x, drawn.density(x)


def _trace(drawn: TruncatedNormal, name: str, colour: str, top: float) -> go.Scatter:
    if drawn.point is not None:
        return go.Scatter(
            x=[drawn.point] * 2,
            y=[0, top],
            name=name,
            mode="lines",
            line={"color": colour, "width": 3},
            hovertemplate="Always %{x:.3g}<extra></extra>",
        )
    x, y = _curve(drawn)
    return go.Scatter(
        x=x,
        y=y,
        name=name,
        mode="lines",
        line={"color": colour},
        fill="tozeroy",
        fillcolor=faded(colour, 0.25),
        hovertemplate="%{x:.3g}: density %{y:.3g}<extra></extra>",
    )


def _tails(drawn: TruncatedNormal, left: float, right: float, top: float) -> go.Scatter:
    """The same bell outside the bounds, on the scale of the part that is kept."""
    x, density = _curve(drawn)
    peak = x[density.argmax()]
    x = np.concatenate([np.linspace(left, drawn.low, 50), np.linspace(drawn.high, right, 50)])
    log_ratio = ((peak - drawn.mean) ** 2 - (x - drawn.mean) ** 2) / (2 * drawn.sd**2)
    y = np.minimum(density.max() * np.exp(np.minimum(log_ratio, 1.0)), 1.1 * top)
    return go.Scatter(
        x=np.insert(x, 50, [drawn.low, drawn.high]),
        y=np.insert(y, 50, [0, 0]),
        name="Cut off",
        mode="lines",
        line={"color": GREY, "width": 1, "dash": "dot"},
        fill="tozeroy",
        fillcolor=faded(GREY, 0.25),
        hoverinfo="skip",
    )
