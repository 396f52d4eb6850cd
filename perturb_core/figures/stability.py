"""How often each relationship came back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from perturb_core.figures.network_graph import Link, graph_figure
from perturb_core.figures.theme import BLUE, GREEN, PURPLE, RED, empty, faded, figure, label

HOLDS = 0.9
LIKELY = 0.5
ORIENTED = 0.8
MAX_HEAT_MAP_NODES = 60
NOTHING_FOUND = "No relationship was found"
_LONGEST_NAME = 24
_BANDS = {
    f"Holds ({HOLDS:.0%} or more)": (HOLDS, GREEN),
    f"Likely ({LIKELY:.0%} or more)": (LIKELY, PURPLE),
    "Doubtful": (0.0, RED),
}


@dataclass(frozen=True)
class Relationship:
    """A row of `ArcConfidence.table`."""

    parent: str
    child: str
    presence: float
    direction: float
    presence_low: float
    presence_high: float
    unoriented: float

    @property
    def oriented(self) -> bool:
        return self.direction >= ORIENTED

    @property
    def arrow(self) -> str:
        return "→" if self.oriented else "–"

    @property
    def summary(self) -> str:
        direction = f"this way in {self.direction:.0%}" if self.oriented else "direction not settled"
        return f"found in {self.presence:.0%} of the copies, {direction}"


def consensus_figure(
    relationships: Sequence[Relationship],
    nodes: Sequence[str],
    threshold: float = LIKELY,
    target: str | None = None,
    width: int = 900,
) -> go.Figure:
    """The relationships found at least `threshold` of the time. Above a half, the layout stays put."""
    links = [
        Link(
            found.parent,
            found.child,
            strength=0.5 * found.presence**2,
            directed=found.oriented,
            note=found.summary.capitalize(),
            group=_band(found),
            dashed=found.presence < HOLDS,
            hidden=found.presence < threshold,
        )
        for found in relationships
        if found.presence >= min(threshold, LIKELY)
    ]
    return graph_figure(nodes, links, target=target, width=width)


def presence_figure(relationships: Sequence[Relationship], most: int = 15, title: str = "") -> go.Figure:
    """A bar with its interval for each of the first `most` relationships."""
    shown = relationships[:most]
    if not shown:
        return empty(NOTHING_FOUND, title=title)
    traces = [
        _bars(name, colour, members)
        for name, (_, colour) in _BANDS.items()
        if (members := {at: found for at, found in enumerate(shown) if _band(found) == name})
    ]
    names = [f"{short(found.parent)} {found.arrow} {short(found.child)}" for found in shown]
    return figure(
        *traces,
        title=title,
        x="Share of copies with the relationship (%), with 95% interval",
        height=130 + 22 * len(shown),
        barmode="overlay",
        showlegend=True,
        xaxis={"range": [0, 101]},
        yaxis={**name_axis(names), "range": [len(shown) - 0.5, -0.5]},
    )


def heat_map_figure(relationships: Sequence[Relationship], nodes: Sequence[str]) -> go.Figure:
    """From × to. A pair's presence is split between its two cells by its direction."""
    if not relationships:
        return empty(NOTHING_FOUND)
    linked = list(dict.fromkeys(name for found in relationships for name in (found.parent, found.child)))
    firmest = set(linked[:MAX_HEAT_MAP_NODES])
    names = [name for name in nodes if name in firmest or len(nodes) <= MAX_HEAT_MAP_NODES]
    place = {name: at for at, name in enumerate(names)}
    shares = np.zeros((len(names), len(names)))
    texts = np.full(shares.shape, "", object)
    for found in relationships:
        if found.parent in place and found.child in place:
            cell = place[found.parent], place[found.child]
            shares[cell] = found.presence * found.direction
            shares[cell[::-1]] = found.presence * (1 - found.direction)
            texts[cell] = texts[cell[::-1]] = _hover(found)
    trace = go.Heatmap(
        z=100 * shares,
        text=texts.tolist(),
        zmin=0,
        zmax=100,
        xgap=1,
        ygap=1,
        colorscale=[[0, faded(BLUE, 0.06)], [1, BLUE]],
        colorbar={"title": {"text": "Share of copies (%)", "side": "right"}, "thickness": 12},
        hovertemplate="%{text}<extra></extra>",
    )
    axis = name_axis([short(name) for name in names])
    return figure(
        trace,
        title=f"The {len(names)} columns with the firmest links" if len(names) < len(nodes) else "",
        x="To",
        y="From",
        height=max(460, 180 + 14 * len(names)),
        xaxis={**axis, "tickangle": -45},
        yaxis={**axis, "autorange": "reversed", "title": {"standoff": 18}},
    )


def short(name: str) -> str:
    return label(name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…")


def name_axis(names: Sequence[str]) -> dict[str, object]:
    """Numbered places with names on them, so that names may repeat or look like numbers."""
    return {"tickvals": list(range(len(names))), "ticktext": names, "showgrid": False}


def _band(found: Relationship) -> str:
    return next(name for name, (least, _) in _BANDS.items() if found.presence >= least)


def _bars(name: str, colour: str, members: dict[int, Relationship]) -> go.Bar:
    presence, low, high = (
        100
        * np.array(
            [(found.presence, found.presence_low, found.presence_high) for found in members.values()]
        ).T
    )
    return go.Bar(
        x=presence,
        y=list(members),
        orientation="h",
        name=name,
        width=0.7,
        marker={"color": faded(colour, 0.65)},
        error_x={"array": high - presence, "arrayminus": presence - low, "color": colour, "width": 3},
        hovertext=[_hover(found) for found in members.values()],
        hoverinfo="text",
    )


def _hover(found: Relationship) -> str:
    return f"{label(found.parent)} {found.arrow} {label(found.child)}<br>{found.summary.capitalize()}"
