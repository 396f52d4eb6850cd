"""A network's graph. Boxes are sized in pixels and the height is fixed, so only the gaps stretch."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from perturb_core.figures.network_layout import Layout, lay_out_graph
from perturb_core.figures.theme import BLUE, GREEN, GREY, ORANGE, PURPLE, empty, faded, figure, label

MAX_NODES = 100
MAX_LINKS = 130
_LINE_LETTERS = 16
# Solid and light, so that the same dark text reads on them in both themes.
_FILLS = {GREY: "#eceff3", BLUE: "#b5d9f5", ORANGE: "#ffcf70"}
_TEXT = "#1b2533"
_GROUP_COLOURS = (BLUE, ORANGE, PURPLE, GREEN)


@dataclass(frozen=True)
class Link:
    parent: Any
    child: Any
    strength: float = 1.0
    """From 0 to 1. It sets the line's width."""
    directed: bool = True
    note: str = ""
    group: str = ""
    """Each group has a colour and an entry in the legend, in the order of their first links."""
    dashed: bool = False
    hidden: bool = False
    """It keeps its room, so that the picture stays put when it appears."""


@dataclass(frozen=True)
class _Box:
    lines: list[str]
    font: int

    @property
    def width(self) -> float:
        return 12 + self.font * max(sum(map(_letter_width, line)) for line in self.lines)

    @property
    def height(self) -> float:
        return 9 + 1.3 * self.font * len(self.lines)


def graph_figure(
    nodes: Sequence[Any],
    links: Sequence[Link],
    *,
    target: Any = None,
    blanket: Collection[Any] = (),
    chosen: Any = None,
    width: int = 1000,
    title: str = "",
) -> go.Figure:
    """No boxes overlap at `width` pixels or more. A box's point has its place in `nodes` as custom data."""
    if not nodes:
        return empty("There are no variables to draw.", title=title)
    groups = [group for group in dict.fromkeys(link.group for link in links) if group]
    colours = {"": GREY} | {
        group: _GROUP_COLOURS[at % len(_GROUP_COLOURS)] for at, group in enumerate(groups)
    }
    centre = chosen if chosen in nodes else target if target in nodes else None
    shown, links, caption = _nearest(nodes, links, centre)
    place = {node: at for at, node in enumerate(shown)}
    boxes = [_Box(_wrap(str(node)), 14 if len(shown) <= width / 45 else 12) for node in shown]
    pairs = [(place[link.parent], place[link.child]) for link in links]
    layout = lay_out_graph([box.width for box in boxes], pairs, width)

    thickness = np.zeros(layout.layer.max() + 1)
    np.maximum.at(thickness, layout.layer[: len(boxes)], [box.height for box in boxes])
    gaps = _gaps(layout, width)
    y = (np.cumsum(thickness + gaps) - gaps - thickness / 2)[layout.layer]
    curves = _curves(layout, y, thickness[layout.layer], boxes)
    drawn = [(link, curve) for link, curve in zip(links, curves, strict=True) if not link.hidden]

    roles = [ORANGE if node == target else BLUE if node in blanket else GREY for node in shown]
    numbers = {node: at for at, node in enumerate(nodes)}
    points = go.Scatter(
        x=layout.x[: len(boxes)],
        y=y[: len(boxes)],
        customdata=[[numbers[node]] for node in shown],
        hovertext=[label(node) for node in shown],
        hoverinfo="text",
        hoverlabel={"bgcolor": BLUE, "font": {"color": "white"}},
        mode="markers",
        marker={"size": 34, "color": faded(GREY, 0)},
        name="Variables",
        showlegend=False,
    )
    keys = [
        go.Scatter(x=[None], y=[None], name=name, mode="markers", marker=_swatch(colour))
        for name, colour in (("Target", ORANGE), ("Its Markov blanket", BLUE))
        if colour in roles
    ]
    notes = [
        _annotation(box, layout.x[at], y[at], colour, node == chosen)
        for at, (node, box, colour) in enumerate(zip(shown, boxes, roles, strict=True))
    ]
    if caption:
        corner = {"xref": "paper", "yref": "paper", "x": 0, "y": 1, "yanchor": "top"}
        notes.append({"text": label(caption), "showarrow": False, **corner})
    top, first, last = 60 if title else 32, -36 if caption else -8, float(y.max() + thickness[-1] / 2 + 8)
    return figure(
        *keys,
        *_link_traces(drawn, colours, chosen),
        points,
        title=title,
        height=round(top + last - first),
        annotations=notes,
        margin={"l": 0, "r": 0, "t": top, "b": 0, "autoexpand": False},
        xaxis={"visible": False, "range": [0, width], "fixedrange": True},
        yaxis={"visible": False, "range": [last, first], "fixedrange": True},
        legend={"itemclick": False, "itemdoubleclick": False},
        showlegend=True,
        hovermode="closest",
    )


def _nearest(nodes: Sequence[Any], links: Sequence[Link], centre: Any) -> tuple[list[Any], list[Link], str]:
    """As much as stays readable, nearest to the centre first, and a caption if that is not everything."""
    links = sorted(links, key=lambda link: (not link.directed, -link.strength))
    if len(nodes) <= MAX_NODES and len(links) <= MAX_LINKS:
        return list(nodes), links, ""
    strongest = sorted(links, key=lambda link: -link.strength)
    around = defaultdict(list)
    for link in strongest:
        around[link.parent].append(link.child)
        around[link.child].append(link.parent)
    order: dict[Any, None] = {}
    for start in [*[centre] * (centre is not None), *around, *nodes]:
        queue = [start]
        for node in queue:
            if node not in order and len(order) < MAX_NODES:
                order[node] = None
                queue += around[node]
    inside = [link for link in strongest if link.parent in order and link.child in order]
    # Each variable keeps its strongest link, so that none looks unrelated.
    main = set({end: link for link in reversed(inside) for end in (link.parent, link.child)}.values())
    ranked = sorted(inside, key=lambda link: (centre not in (link.parent, link.child), link not in main))
    kept = set(ranked[:MAX_LINKS])
    first = next(iter(order))
    parts = [f"the {len(order)} of {len(nodes):,} variables nearest to {first}"] * (len(order) < len(nodes))
    parts += [f"the {len(kept)} main ones of {len(inside):,} arcs"] * (len(kept) < len(inside))
    caption = f"Showing {', and '.join(parts)}."
    return [node for node in nodes if node in order], [link for link in links if link in kept], caption


def _gaps(layout: Layout, width: float) -> np.ndarray:
    """Below each layer. The further the curves run sideways there, the more room they get."""
    sideways = np.zeros(layout.layer.max() + 1)
    for path in layout.paths:
        layers = layout.layer[path]
        sideways[np.minimum(layers[:-1], layers[1:])] += np.abs(np.diff(layout.x[path]))
    least = np.clip(300 / len(sideways), 26, 50)
    return np.minimum(least + 24 * sideways / width, 130)


def _wrap(name: str) -> list[str]:
    """At most two lines. A long name loses its middle, since names often differ at the end."""
    name = " ".join(name.split()) or " "
    if len(name) <= _LINE_LETTERS:
        return [name]
    if len(name) > 2 * _LINE_LETTERS + 4:
        return [name[: _LINE_LETTERS + 1] + "…", name[-_LINE_LETTERS - 2 :]]
    breaks = [found.end() for found in re.finditer(r"[\s_./-]|(?<=[a-z])(?=[A-Z])", name)]
    at = min([*breaks, 0], key=lambda at: abs(at - len(name) / 2))
    if max(at, len(name) - at) > _LINE_LETTERS + 4:
        at = len(name) // 2
    return [line for line in (name[:at].strip(), name[at:].strip()) if line]


def _letter_width(letter: str) -> float:
    """In font sizes, for a sans-serif face."""
    if unicodedata.east_asian_width(letter) in "WF" or letter in "mwMW@%…":
        return 0.95
    return 0.32 if letter in " ijltfrI.,:;'()" else 0.68 if letter.isupper() else 0.56


def _swatch(colour: str) -> dict[str, Any]:
    return {
        "symbol": "square",
        "size": 12,
        "color": _FILLS[colour],
        "line": {"color": colour, "width": 1},
    }


def _annotation(box: _Box, x: float, y: float, colour: str, chosen: bool) -> dict[str, Any]:
    text = "<br>".join(map(label, box.lines))
    return {
        "x": x,
        "y": y,
        "text": f"<b>{text}</b>" if chosen or colour == ORANGE else text,
        "showarrow": False,
        "font": {"size": box.font, "color": _TEXT},
        "bgcolor": _FILLS[colour],
        "bordercolor": colour,
        "borderwidth": 3 if chosen else 1,
        "borderpad": 1 if chosen else 3,
    }


def _curves(layout: Layout, y: np.ndarray, thickness: np.ndarray, boxes: list[_Box]) -> list[np.ndarray]:
    """Points × (x, y) for each link, from box edge to box edge. Links fan out along an edge."""
    sides = defaultdict(list)
    for number, path in enumerate(layout.paths):
        for box, towards in ((path[0], path[1]), (path[-1], path[-2])):
            sides[box, y[towards] > y[box]].append((layout.x[towards], number))
    ports = {}
    for (box, _), arriving in sides.items():
        spacing = min(11.0, 0.5 * boxes[box].width / len(arriving))
        for rank, (_, number) in enumerate(sorted(arriving)):
            ports[box, number] = layout.x[box] + spacing * (rank - (len(arriving) - 1) / 2)

    curves = []
    for number, path in enumerate(layout.paths):
        first, *between, last = path
        half = np.sign(y[last] - y[first]) / 2
        xs = np.array([ports[first, number], *layout.x[between], ports[last, number]])
        ys = np.array(
            [y[first] + half * boxes[first].height, *y[between], y[last] - half * boxes[last].height]
        )
        slopes = _slopes(np.diff(xs) / np.diff(ys))
        # Straight through each layer, to stay clear of its boxes, and bent between the layers.
        reach = half * np.array([0, *thickness[between], 0])
        knots = np.column_stack([xs, ys, slopes])
        shift = np.column_stack([slopes * reach, reach, 0 * reach])
        curves.append(np.concatenate([*map(_bend, (knots + shift)[:-1], (knots - shift)[1:])]))
    return curves


def _slopes(chords: np.ndarray) -> np.ndarray:
    """Of x over y at each point of a path: the gentler of the two beside it, and upright where it turns."""
    before, after = np.append(chords[0], chords), np.append(chords, chords[-1])
    slopes = np.where(np.abs(before) < np.abs(after), before, after) * (before * after > 0)
    limits = np.array([1.2, *[0.6] * (len(slopes) - 2), 1.2])
    return slopes.clip(-limits, limits)


def _bend(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """A Bézier curve between two knots, each (x, y, slope)."""
    t, lift = np.linspace(0, 1, 11)[:, None], 0.45 * (end[1] - start[1])
    first, last = start[:2], end[:2]
    second, third = first + lift * np.array([start[2], 1]), last - lift * np.array([end[2], 1])
    return (1 - t) ** 3 * first + 3 * t * (1 - t) * ((1 - t) * second + t * third) + t**3 * last


def _link_traces(
    drawn: list[tuple[Link, np.ndarray]], colours: dict[str, str], chosen: Any
) -> list[go.Scatter]:
    """A trace for each kind of line, one for the arrowheads and one for the hover texts."""
    lines: dict[tuple[str, str, bool, float], list[np.ndarray]] = defaultdict(list)
    heads = []
    for link, curve in drawn:
        width = round(2 * (1 + 4 * float(np.clip(link.strength, 0, 1)))) / 2
        colour = BLUE if chosen in (link.parent, link.child) and len(colours) == 1 else colours[link.group]
        if link.directed:
            size = 9.5 + 1.7 * width
            # The line ends inside the head, where a wide one cannot blunt the tip.
            shaft = curve[np.hypot(*(curve - curve[-1]).T) > size]
            aim = shaft[-1] - curve[-1]
            heads.append((shaft[-1], curve[-1], size, colour))
            curve = np.vstack([shaft, curve[-1] + aim * 0.5 * size / np.hypot(*aim)])
        lines[link.group, colour, link.dashed, width] += [curve, np.full((1, 2), np.nan)]

    traces, listed = [], {""}
    for (group, colour, dashed, width), curves in sorted(lines.items()):
        x, y = np.concatenate(curves).astype(np.float32).T
        line = {"color": colour, "width": width, "dash": "4px,3px" if dashed else "solid"}
        named = {"name": label(group), "showlegend": group not in listed}
        traces.append(go.Scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip", **named))
        listed.add(group)
    if heads:
        tails, tips, sizes, shades = zip(*heads, strict=True)
        x, y = np.stack([tails, tips], axis=1).reshape(-1, 2).T
        marker = {"symbol": "arrow", "angleref": "previous", "opacity": 1, "line": {"width": 0}}
        marker |= {"size": np.outer(sizes, [0, 1]).ravel(), "color": np.repeat(shades, 2).tolist()}
        quiet = {"hoverinfo": "skip", "showlegend": False}
        traces.append(go.Scatter(x=x, y=y, mode="markers", marker=marker, name="Arrowheads", **quiet))
    if drawn:
        x, y = np.array([curve[len(curve) // 2] for _, curve in drawn]).T
        texts = [
            f"{label(link.parent)} {'→' if link.directed else '–'} {label(link.child)}<br>{label(link.note)}"
            for link, _ in drawn
        ]
        hover = {
            "hovertext": texts,
            "hoverinfo": "text",
            "hoverlabel": {"bgcolor": BLUE, "font": {"color": "white"}},
        }
        marker = {"size": 10, "color": faded(GREY, 0)}
        traces.append(
            go.Scatter(x=x, y=y, mode="markers", marker=marker, name="Arcs", showlegend=False, **hover)
        )
    return traces
