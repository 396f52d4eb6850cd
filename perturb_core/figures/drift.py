"""How far predictions move: the histogram, the sweep over σ, and the features that cause it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from perturb_core.drift import BreakingPoint, Criterion, Diagnosis, Drift, Level
from perturb_core.drift.linear import LinearLevel
from perturb_core.drift.wording import percent
from perturb_core.figures.theme import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, empty, faded, figure, label

HEIGHT = 320
_MOST_FEATURES = 12
_MOST_POINTS = 1_000
_LONGEST_NAME = 32
# Plotly would write 0.0002 as 200µ.
_PLAIN_TICKS = {"minexponent": 6, "separatethousands": True}
_SIGMA_UNITS = {
    "sd": "share of each column's SD",
    "absolute": "each column's own units",
    "percent": "share of each value",
    "quantile": "share of each column's ranks",
}


def quantity(drift: Drift, target: str | None) -> str:
    """What moves, for an axis title."""
    named = drift.task == "regression" and target is not None
    return f"predicted {short(target)}" if named else label(drift.subject)


def short(name: object) -> str:
    text = str(name)
    return label(text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…")


def drift_histogram(
    drift: Drift, target: str | None = None, title: str = "How far predictions move", height: int = HEIGHT
) -> go.Figure:
    """Predictions that did not move are counted in a note, because their bar would dwarf the rest."""
    histogram = drift.histogram
    if not histogram.edges:
        return empty("No prediction moved", title=title, height=height)
    edges = np.array(histogram.edges)
    width, centres = edges[1] - edges[0], (edges[:-1] + edges[1:]) / 2
    unchanged = f"; {percent(histogram.unchanged)} did not move" if histogram.unchanged > 0.0005 else ""
    bars = [
        go.Bar(
            x=centres,
            y=histogram.shares,
            width=0.92 * width,
            name=f"{drift.rows:,} rows × {drift.repeats:,} repeats{unchanged}",
            marker={"color": BLUE, "line": {"width": 0}},
            hovertemplate="About %{x:,.3~r}: %{y:.2~%} of predictions<extra></extra>",
        )
    ]
    if histogram.below + histogram.above > 1e-12:
        bars.append(
            go.Bar(
                x=[edges[0] - width, edges[-1] + width],
                y=[histogram.below, histogram.above],
                width=0.92 * width,
                name="Further out",
                marker={"color": ORANGE, "line": {"width": 0}},
                hovertemplate="Further out: %{y:.3~%} of predictions<extra></extra>",
            )
        )
    return figure(
        *bars,
        title=title,
        x=f"Change in {quantity(drift, target)}",
        y="Share of predictions",
        height=height,
        showlegend=True,
        barmode="overlay",
        xaxis={"range": [edges[0] - 2 * width, edges[-1] + 2 * width], **_PLAIN_TICKS},
        yaxis={"tickformat": ".3~%"},
    )


def drift_sweep(
    levels: Sequence[Level],
    criterion: Criterion,
    breaking_point: BreakingPoint | None,
    linear: Sequence[LinearLevel] = (),
    scale: str = "sd",
    height: int = HEIGHT,
) -> go.Figure:
    """The verdict's measure against σ, with its band, the limit and the breaking point. σ is logarithmic."""
    title = "How drift grows with noise"
    points = sorted(
        ((one.sigma, one.judged) for one in levels if one.judged and one.sigma), key=lambda p: p[0]
    )
    if not points:
        return empty("Needs a σ above 0 and a model whose predictions vary", title=title, height=height)
    x = [sigma for sigma, _ in points]
    values, lows, highs = np.array([(one.value, one.low, one.high) for _, one in points], dtype=float).T
    shown = ".1%" if criterion.is_share else ",.3~r"
    traces = [
        go.Scatter(
            x=[*x, *x[::-1]],
            y=[*highs, *lows[::-1]],
            name="95% interval",
            mode="lines",
            line={"width": 0},
            fill="toself",
            fillcolor=faded(BLUE, 0.25),
            hoverinfo="skip",
        ),
        go.Scatter(
            x=x,
            y=values,
            name="Measured",
            mode="lines+markers",
            line={"color": BLUE},
            hovertemplate=f"σ = %{{x:.3~r}}: %{{y:{shown}}}<extra></extra>",
        ),
    ]
    if linear and criterion.measure in ("relative_move", "rms"):
        unit = levels[0].drift.spread if criterion.is_share else 1.0
        exact = sorted(
            (one.sigma, one.expected_rms / unit, one.worst_case / unit) for one in linear if one.sigma
        )
        sigmas, expected, worst = zip(*exact, strict=True)
        for name, y, colour, dash in (
            ("Formula", expected, ORANGE, "dash"),
            ("Worst case", worst, PURPLE, "dot"),
        ):
            if y is worst and worst[-1] < expected[-1]:
                continue  # It covers the numeric columns alone, and here the categories matter more.
            line = {"color": colour, "dash": dash, "width": 1.5}
            hover = f"{name} at σ = %{{x:.3~r}}: %{{y:{shown}}}<extra></extra>"
            traces.append(go.Scatter(x=sigmas, y=y, name=name, mode="lines", line=line, hovertemplate=hover))
    # The axis stops at a few times the limit, so that the crossing is not squashed by the strongest noise.
    ceiling = 4 * criterion.limit
    if (tested := levels[0].judged) and levels[0].sigma:
        mark = _mark(levels[0].sigma, tested.value, "Tested", GREEN, "circle-open", "top center")
        if len(x) == 1 and tested.low is not None and tested.high is not None:
            mark.error_y = {"array": [tested.high - tested.value], "arrayminus": [tested.value - tested.low]}
        traces.append(mark)
        ceiling = max(ceiling, 2 * (tested.high or tested.value))
    if breaking_point and breaking_point.side == "at":
        text = f"Breaks at {breaking_point.text}"
        place = "top left" if 3 * breaking_point.sigma > x[-1] else "bottom right"
        traces.append(_mark(breaking_point.sigma, criterion.limit, text, RED, "diamond", place))
    top = min(1.15 * max(np.nanmax([*values, *highs]), 1.3 * criterion.limit), ceiling) or 1.0
    return figure(
        *traces,
        title=title,
        y=criterion_title(criterion, levels[0].drift),
        height=height,
        legend={"traceorder": "normal"},
        xaxis=sigma_axis(x, scale),
        yaxis={"range": [0, top], "tickformat": ".3~%" if criterion.is_share else None},
        **limit_line(criterion, x, breaking_point),
    )


def sigma_axis(sigmas: Sequence[float], scale: str) -> dict[str, Any]:
    low, high = min(sigmas) / 1.25, max(sigmas) * 1.25
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [
        f"{digit * 10.0**power:g}" for power in powers for digit in ((1, 2, 5) if len(powers) <= 5 else (1,))
    ]
    return {
        "type": "log",
        "title": {"text": f"Noise σ ({_SIGMA_UNITS[scale]})"},
        "range": [math.log10(low), math.log10(high)],
        "tickvals": [float(tick) for tick in ticks],
        "ticktext": ticks,
    }


def limit_line(
    criterion: Criterion, sigmas: Sequence[float] = (), crossing: BreakingPoint | None = None
) -> dict[str, Any]:
    """Its label goes to the end that is further from the crossing."""
    right = crossing is not None and crossing.sigma**2 < min(sigmas) * max(sigmas)
    y, text = criterion.limit, f"Limit {criterion.show(criterion.limit)}"
    line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y}
    note = {"xref": "paper", "x": int(right), "y": y, "yanchor": "bottom", "showarrow": False}
    return {
        "shapes": [{**line, "line": {"color": RED, "width": 1.5}}],
        "annotations": [{**note, "xanchor": "right" if right else "left", "text": text}],
    }


def criterion_title(criterion: Criterion, drift: Drift) -> str:
    return {
        "relative_move": "Typical move (% of spread)",
        "rms": f"Typical move of the {label(drift.subject)}",
        "flip_rate": "Flips in the worst class",
        "beyond_tolerance": "Rows beyond the tolerance",
    }[criterion.measure]


def feature_ranking(
    diagnosis: Diagnosis, drift: Drift, target: str | None, height: int = HEIGHT
) -> go.Figure:
    title = "Drift caused by each feature alone"
    features = diagnosis.features[:_MOST_FEATURES]
    if not features or not features[0].rms:
        return empty(diagnosis.sentence, title=title, height=height)
    places = list(range(len(features)))
    bars = go.Bar(
        x=[feature.rms for feature in features],
        y=places,
        orientation="h",
        marker={"color": BLUE},
        text=[
            "" if one.breaking_point.side == "above" else label(f"breaks at {one.breaking_point.text}")
            for one in features
        ],
        textposition="outside",
        cliponaxis=False,
        customdata=[label(feature.name) for feature in features],
        hovertemplate="%{customdata}: %{x:,.3~r}<extra></extra>",
    )
    return figure(
        bars,
        title=title,
        x=f"Typical move of the {quantity(drift, target)}",
        height=height,
        margin={"t": 34},
        xaxis={"range": [0, 1.4 * features[0].rms], **_PLAIN_TICKS},
        yaxis={
            "autorange": "reversed",
            "showgrid": False,
            "tickvals": places,
            "ticktext": [short(feature.name) for feature in features],
        },
    )


def before_and_after(
    before: np.ndarray, after: np.ndarray, drift: Drift, target: str | None, height: int = HEIGHT
) -> go.Figure:
    """Original against perturbed predictions, for an even sample of `after` (repeats × rows)."""
    chosen = np.unique(np.linspace(0, after.size - 1, _MOST_POINTS).astype(int))
    x, y = before[chosen % len(before)], after.ravel()[chosen]
    ends = [min(x.min(), y.min()), max(x.max(), y.max())]
    return figure(
        go.Scatter(
            x=ends, y=ends, name="No change", mode="lines", line={"color": GREY, "width": 1}, hoverinfo="skip"
        ),
        go.Scatter(
            x=x,
            y=y,
            name="One row, one draw",
            mode="markers",
            marker={"color": faded(BLUE, 0.5), "size": 5},
            hovertemplate="%{x:,.4~r} became %{y:,.4~r}<extra></extra>",
        ),
        title="Original against perturbed predictions",
        x=f"Original {quantity(drift, target)}",
        y="After the noise",
        height=height,
    )


def _mark(x: float, y: float, text: str, colour: str, symbol: str, position: str) -> Any:
    return go.Scatter(
        x=[x],
        y=[y],
        name=text,
        text=[text],
        mode="markers+text",
        textposition=position,
        marker={"color": colour, "size": 12, "symbol": symbol, "line": {"width": 2, "color": colour}},
        showlegend=False,
        cliponaxis=False,
        hoverinfo="skip",
    )
