"""What the network gains and loses as the structural coefficient changes."""

from typing import TYPE_CHECKING, Any

import plotly.graph_objects as go

from perturb_core.figures.stability import name_axis, short
from perturb_core.figures.theme import BLUE, GREEN, GREY, ORANGE, empty, figure, label

if TYPE_CHECKING:
    from perturb_core.network import CoefficientAnalysis

HEIGHT = 320
MAX_PAIRS = 60


def complexity_figure(analysis: "CoefficientAnalysis") -> go.Figure:
    table = analysis.table
    trace = go.Scatter(
        x=table.coefficient,
        y=table.complexity,
        customdata=table.arcs,
        name="Complexity",
        mode="lines+markers",
        line={"color": BLUE},
        hovertemplate=f"α = %{{x:g}}: %{{y:,.0f}} {analysis.unit}, %{{customdata}} arcs<extra></extra>",
    )
    return _along_coefficient(
        analysis,
        [trace],
        title="Complexity",
        y=f"Size of the network ({analysis.unit})",
        yaxis={"rangemode": "tozero"},
    )


def fit_figure(analysis: "CoefficientAnalysis") -> go.Figure:
    table = analysis.table
    shared = {
        "x": table.coefficient,
        "mode": "lines+markers",
        "hovertemplate": f"α = %{{x:g}}: %{{y:.4f}} {analysis.unit} a row",
    }
    traces = [
        go.Scatter(y=table.fit, name="Rows learned from", line={"color": GREY, "dash": "dot"}, **shared),
        go.Scatter(
            y=table.held_out,
            name="Held-out rows",
            line={"color": ORANGE},
            error_y={"array": 2 * table.held_out_error, "width": 3, "thickness": 1},
            **shared,
        ),
    ]
    title, y = "Fit (higher is better)", f"Log-likelihood ({analysis.unit} a row)"
    return _along_coefficient(analysis, traces, title=title, y=y)


def appearance_figure(analysis: "CoefficientAnalysis") -> go.Figure:
    """A line for each pair, through the values of α at which it is joined."""
    pairs = list(zip(analysis.appearances.parent, analysis.appearances.child, strict=True))
    shown, title = pairs[:MAX_PAIRS], "Where each arc is present"
    if not shown:
        return empty("No arc appears at any of these coefficients", title=title)
    joined = {alpha: set(map(frozenset, arcs)) for alpha, arcs in analysis.arcs.items()}
    # A point without a height breaks the line.
    x = [*joined, None] * len(shown)
    y = [
        row if frozenset(pair) in present else None
        for row, pair in enumerate(shown)
        for present in [*joined.values(), set()]
    ]
    trace = go.Scatter(
        x=x,
        y=y,
        text=[f"{label(parent)} – {label(child)}" for parent, child in shown for _ in range(len(joined) + 1)],
        mode="lines+markers",
        line={"color": BLUE},
        hovertemplate="%{text}<br>Present at α = %{x:g}<extra></extra>",
    )
    names = [f"{short(str(parent))} – {short(str(child))}" for parent, child in shown]
    return _along_coefficient(
        analysis,
        [trace],
        title=title if len(shown) == len(pairs) else f"{title} (the first {len(shown)} of {len(pairs):,})",
        height=140 + 18 * len(shown),
        yaxis={**name_axis(names), "range": [len(shown) - 0.5, -0.5]},
    )


def _along_coefficient(
    analysis: "CoefficientAnalysis", traces: list[go.Scatter], height: int = HEIGHT, **options: Any
) -> go.Figure:
    alphas = analysis.table.coefficient.tolist()
    axis = {
        "type": "log" if alphas[0] > 0 else "linear",
        "tickvals": alphas,
        "tickformat": "~g",
        "showgrid": True,
    }
    suggestion = {
        "type": "line",
        "x0": analysis.suggested,
        "x1": analysis.suggested,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": GREEN, "dash": "dash", "width": 2},
        "name": "Suggested",
        "showlegend": True,
    }
    for trace in traces:
        trace.showlegend = len(traces) > 1
    x = "Structural coefficient α (higher is stricter)"
    return figure(
        *traces,
        x=x,
        height=height,
        xaxis=axis,
        yaxis_title_standoff=18,
        shapes=[suggestion],
        showlegend=True,
        **options,
    )
