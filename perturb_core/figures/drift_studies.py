"""Charts beside the main test: the accuracy lost, models compared, and one draw among many."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from perturb_core.drift import Comparison, Criterion, Diagnosis, Level
from perturb_core.drift.verdict import find_breaking_point
from perturb_core.figures.drift import HEIGHT, criterion_title, limit_line, short, sigma_axis
from perturb_core.figures.theme import BLUE, GREY, ORANGE, PALETTE, empty, figure, label

_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "x", "star")


def error_title(task: str, target: str | None) -> str:
    if task == "classification":
        return "Rows in the wrong class"
    return "Typical error" if target is None else f"Typical error in {short(target)}"


def accuracy_sweep(
    levels: Sequence[Level], target: str | None, scale: str, height: int = HEIGHT
) -> go.Figure:
    title = "What the noise costs in accuracy"
    accuracy, task = levels[0].drift.accuracy, levels[0].drift.task
    points = sorted(
        (one.sigma, one.drift.accuracy.perturbed) for one in levels if one.sigma and one.drift.accuracy
    )
    if accuracy is None or not points:
        return empty("Needs labels, and a σ above 0", title=title, height=height)
    x, y = zip(*points, strict=True)
    shown = ",.3~r" if task == "regression" else ".1%"
    hover = f"σ = %{{x:.3~r}}: %{{y:{shown}}}<extra></extra>"
    guides = (
        go.Scatter(x=x, y=[error] * len(x), name=name, mode="lines", line=line, hovertemplate=hover)
        for name, error, line in (
            ("Without noise", accuracy.original, {"color": GREY, "dash": "dot"}),
            ("Always the same guess", accuracy.constant, {"color": ORANGE, "dash": "dash"}),
        )
    )
    return figure(
        go.Scatter(
            x=x, y=y, name="With noise", mode="lines+markers", line={"color": BLUE}, hovertemplate=hover
        ),
        *guides,
        title=title,
        y=error_title(task, target),
        height=height,
        xaxis=sigma_axis(x, scale),
        yaxis={"rangemode": "tozero", "tickformat": None if task == "regression" else ".3~%"},
    )


def feature_sweep(
    diagnosis: Diagnosis, levels: Sequence[Level], criterion: Criterion, scale: str, height: int = HEIGHT
) -> go.Figure:
    """The sweep of all features together, and of the first few alone, with their breaking points."""
    title = "Where each feature breaks the limit"
    together = sorted((level.sigma, level.judged.value) for level in levels if level.judged)
    breaking = [one for one in diagnosis.features if one.breaking_point.side != "above"]
    if not breaking:
        reach = max(one.breaking_point.sigma for one in diagnosis.features)
        return empty(f"No feature breaks it alone, up to σ = {reach:g}", title=title, height=height)
    soonest = sorted(breaking, key=lambda one: (one.breaking_point.sigma, -one.curve[-1][1]))
    overall = find_breaking_point(together, criterion.limit)
    curves = [("All together", together, overall, GREY)]
    curves += [
        (one.name, list(one.curve), one.breaking_point, colour)
        for one, colour in zip(soonest, PALETTE[:4], strict=False)
    ]
    traces: list[go.Scatter] = []
    sigmas: list[float] = []
    for name, curve, point, colour in curves:
        if not (drawn := [pair for pair in curve if min(pair) > 0]):
            continue
        x, y = zip(*drawn, strict=True)
        sigmas += x
        shared = {
            "name": short(name),
            "legendgroup": str(len(traces)),
            "marker": {"color": colour, "size": 12, "symbol": "diamond"},
        }
        traces.append(go.Scatter(x=x, y=y, mode="lines", line={"color": colour}, hoverinfo="name", **shared))
        if point.side == "at":
            hover = "Breaks at σ ≈ %{x:.2~r}"
            traces.append(
                go.Scatter(
                    x=[point.sigma],
                    y=[criterion.limit],
                    mode="markers",
                    showlegend=False,
                    hovertemplate=hover,
                    **shared,
                )
            )
    if not traces or not criterion.limit:
        return empty("No drift to draw", title=title, height=height)
    limit = limit_line(criterion, sigmas, overall)
    # Plotly places a note on a logarithmic axis by its exponent.
    power = limit["annotations"][0]["y"] = float(np.log10(criterion.limit))
    return figure(
        *traces,
        title=title,
        y=criterion_title(criterion, levels[0].drift),
        height=height,
        margin={"t": 34},
        legend={"orientation": "v", "x": 1.02, "yanchor": "top"},
        xaxis=sigma_axis(sigmas, scale),
        yaxis={
            "type": "log",
            "range": [power - 1.7, power + 0.8],
            "dtick": "D2",
            "minorloglabels": "complete",
            "tickformat": ".3~%" if criterion.is_share else ",.3~r",
        },
        **limit,
    )


def comparison_figure(comparison: Comparison, height: int = HEIGHT) -> go.Figure:
    first, table = next(iter(comparison.tests.values())), comparison.table
    traces = [
        go.Scatter(
            x=[row["error"]],
            y=[row["drift"]],
            name=label(row["model"]),
            mode="markers",
            marker={"color": PALETTE[at % len(PALETTE)], "symbol": _SYMBOLS[at % len(_SYMBOLS)], "size": 12},
            error_y={
                "array": [row["drift_high"] - row["drift"]],
                "arrayminus": [row["drift"] - row["drift_low"]],
            },
            cliponaxis=False,
            hovertemplate="Error %{x:,.3~r}, drift %{y:.3~r}",
        )
        for at, row in enumerate(table.to_dict("records"))
    ]
    return figure(
        *traces,
        title="Accuracy against stability: lower left is better",
        x=error_title(first.task, first.target),
        y=criterion_title(first.criterion, first.levels[0].drift),
        height=height,
        showlegend=True,
        legend={"orientation": "v", "x": 1.02, "yanchor": "top"},
        margin={"t": 34},
        xaxis={"tickformat": None if first.task == "regression" else ".3~%"},
        yaxis={"rangemode": "tozero", "tickformat": ".3~%" if first.criterion.is_share else None},
        **limit_line(first.criterion),
    )


def draw_among_many(one: float, many: np.ndarray, title: str, x: str, height: int = HEIGHT) -> go.Figure:
    counts, edges = np.histogram(many, 50, (0, 1.05 * max(float(np.quantile(many, 0.99)), one) or 1.0))
    shares = counts / len(many)
    marks = (
        go.Scatter(x=[at] * 2, y=[0, 1.05 * shares.max()], name=f"{name}: {at:.3g}", mode="lines", line=line)
        for name, at, line in (
            ("Published draw", one, {"color": ORANGE, "width": 3}),
            ("Average", many.mean(), {"color": GREY, "dash": "dash"}),
        )
    )
    bars = go.Bar(
        x=(edges[:-1] + edges[1:]) / 2,
        y=shares,
        name=f"{len(many):,} other draws",
        marker={"color": BLUE, "line": {"width": 0}},
        hovertemplate="About %{x:.3~r}: %{y:.1%} of draws<extra></extra>",
    )
    return figure(
        bars,
        *marks,
        title=title,
        x=x,
        y="Share of draws",
        height=height,
        bargap=0.08,
        yaxis={"tickformat": ".3~%"},
    )
