"""One variable's states: where its bins are cut, and how evidence moves its probabilities."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from perturb_core.figures.drift import short
from perturb_core.figures.theme import BLUE, GREY, ORANGE, faded, figure, label
from perturb_core.network.variables import Variable, as_numbers

MOST_STATES = 12
_BARS = 60
_FAR_SHARE = 0.005


def cuts_figure(variable: Variable, cells: pd.Series, height: int = 300) -> go.Figure:
    """A histogram of a number's or a date's raw cells, with a line at each cut."""
    assert variable.cuts is not None
    values = as_numbers(cells)
    values = values[np.isfinite(values)]
    edges = _edges(values, variable.cuts)
    counts, _ = np.histogram(values, edges)
    beyond = len(values) - counts.sum()
    dates = variable.kind == "date"

    def on_axis(numbers: np.ndarray) -> np.ndarray:
        return numbers * 1000 if dates else numbers  # Plotly counts dates in milliseconds.

    top = 1.05 * counts.max()
    bars = go.Bar(
        x=on_axis(edges[:-1] / 2 + edges[1:] / 2),
        y=counts,
        width=on_axis(0.92 * np.diff(edges)),
        name=f"Rows ({beyond:,} more lie further out)" if beyond else "Rows",
        marker={"color": faded(BLUE, 0.7), "line": {"width": 0}},
        hovertemplate="About %{x}: %{y:,} rows<extra></extra>",
    )
    cuts = go.Scatter(
        x=np.repeat(on_axis(variable.cuts), 3),
        y=np.tile([0, top, np.nan], len(variable.cuts)),
        name="Cuts",
        mode="lines",
        line={"color": ORANGE, "width": 2},
        hovertemplate="Cut at %{x}<extra></extra>",
    )
    return figure(
        bars,
        cuts,
        title="Where the bins are cut",
        x=short(variable.name),
        y="Rows",
        height=height,
        xaxis={"type": "date" if dates else "linear"},
        yaxis={"range": [0, top]},
    )


def _edges(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Around all the cuts. A few far values are left out, rather than squeeze the rest into one bar."""
    least, low, high, most = np.quantile(values, [0, _FAR_SHARE, 1 - _FAR_SHARE, 1], method="nearest")
    low, high = cuts.min(initial=low), cuts.max(initial=high)
    low, high = max(least, low - 0.3 * (high - low)), min(most, high + 0.3 * (high - low))
    if low == high or (values == np.trunc(values)).all():
        # Bars of equally many whole numbers show no false pattern.
        step = np.ceil((high - low + 1) / _BARS)
        return np.floor(low) - 0.5 + step * np.arange(np.ceil((high - np.floor(low) + 1) / step) + 1)
    return np.linspace(low, high, _BARS + 1)


def what_if_figure(name: object, states: pd.DataFrame, changed: bool) -> go.Figure:
    """`states` holds one variable's rows of `Network.what_if`. Of many states, the likeliest are drawn."""
    states = states.loc[states[["before", "after"]].max(axis=1).nlargest(MOST_STATES).index].sort_index()
    series = [("after", "What if", BLUE), ("before", "Overall", faded(GREY, 0.6))][not changed :]
    bars = [
        go.Bar(
            x=states[column],
            y=np.arange(len(states)),
            customdata=[label(state) for state in states["state"]],
            orientation="h",
            name=title,
            marker={"color": colour, "line": {"width": 0}},
            texttemplate="%{x:.1%}",
            textposition="outside",
            textfont={"size": 12},
            constraintext="none",
            cliponaxis=False,
            hovertemplate="%{customdata}: %{x:.2%}",
        )
        for column, title, colour in series
    ]
    ticks = {"tickvals": np.arange(len(states)), "ticktext": [short(state) for state in states["state"]]}
    return figure(
        *bars,
        title=short(name),
        x="Probability",
        height=120 + (10 + 14 * len(bars)) * len(states),
        bargap=0.2,
        showlegend=True,
        xaxis={"range": [0, 1.15], "tickformat": ".0%", "tickvals": [0, 0.25, 0.5, 0.75, 1]},
        yaxis={"range": [len(states) - 0.5, -0.5], "showgrid": False, **ticks},
    )
