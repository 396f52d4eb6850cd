"""The look that all figures share. Backgrounds are clear and text takes the page's colour."""

import html
from typing import Any

import plotly.graph_objects as go

# Okabe and Ito's colour-blind-safe hues, at lightnesses that show on both white and near-black.
BLUE = "#2a86cf"
ORANGE = "#e08e00"
GREEN = "#009e73"
RED = "#d55e00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
GREY = "#858f9c"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, GREY)

CHART_CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,
    "responsive": True,
    "modeBarButtons": [["toImage", "resetScale2d"]],
}


def faded(colour: str, opacity: float = 0.2) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def label(text: object) -> str:
    """A user's name or cell for any text in a figure, where Plotly reads tags and `%{...}` fields."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def figure(
    *traces: Any, title: str = "", x: str = "", y: str = "", height: int = 320, **layout: Any
) -> go.Figure:
    """A figure in the house style. `x` and `y` are the axis titles; pass users' text through `label`.

    A legend, shown when there are several named traces, lies in a row above the plot.
    """
    axis = {"gridcolor": faded(GREY), "zeroline": False, "automargin": True}
    base = {
        # Plotly's default template takes longer to copy than the rest of a figure takes to build.
        "template": {"layout": {"colorway": PALETTE}},
        "colorway": PALETTE,
        "height": height,
        "title": {"text": title, "x": 0, "y": 1, "yanchor": "top", "pad": {"t": 6}, "font": {"size": 15}},
        "margin": {"l": 8, "r": 12, "t": 58 if title else 30, "b": 8},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "xaxis": {**axis, "title": {"text": x, "standoff": 8}},
        "yaxis": {**axis, "title": {"text": y, "standoff": 8}},
    }
    made = go.Figure(traces, base)
    return made.update_layout(layout) if layout else made


def empty(message: str, *, title: str = "", height: int = 320) -> go.Figure:
    """A figure that says why it has nothing to show."""
    note = {"text": label(message), "showarrow": False, "xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5}
    return figure(title=title, height=height, annotations=[note], xaxis_visible=False, yaxis_visible=False)
