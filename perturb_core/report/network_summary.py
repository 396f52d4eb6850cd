"""A network run in sentences and figures, from its findings alone."""

from collections.abc import Sequence

import plotly.graph_objects as go

from perturb_core.figures.drift import drift_histogram
from perturb_core.figures.network_curves import curves_figure
from perturb_core.figures.network_graph import Link, graph_figure
from perturb_core.network.search import Arc, arc_list
from perturb_core.report.network import ArcForce, NetworkFindings, arc_changes
from perturb_core.tables.wording import counted, listed, quoted

DRIFT_TITLE = "How far the networks' predictions differ"
NOT_A_CAUSE = "An arc is a dependence in the data, and need not be a cause."


def network_sentences(findings: NetworkFindings) -> list[str]:
    strongest = [(arc.parent, arc.child) for arc in findings.arcs[:3]]
    sentences = [gain_sentence(findings)]
    if strongest:
        verb = "relationships are" if len(strongest) > 1 else "relationship is"
        sentences.append(f"The strongest {verb} {arc_list(strongest)}. {NOT_A_CAUSE}")
    return [*sentences, *filter(None, [blanket_sentence(findings), drift_sentence(findings)])]


def gain_sentence(findings: NetworkFindings) -> str:
    size = f"{counted(len(findings.arcs), 'arc')} among {counted(len(findings.nodes), 'variable')}"
    early = "The run was stopped early. " * findings.stopped
    if findings.gain <= 0:
        return f"{early}The search found nothing better than the plain learner's network, with {size}."
    gain = f"{findings.gain:,.0f}" if findings.gain >= 10 else f"{findings.gain:.2g}"
    return (
        f"{early}The search found a network that scores {gain} {findings.unit} better than the plain "
        f"learner's, with {size}."
    )


def blanket_sentence(findings: NetworkFindings) -> str:
    if findings.target is None:
        return ""
    if not findings.blanket:
        return f"In this network, no variable says anything about {quoted(findings.target)}."
    return (
        f"Given {listed(findings.blanket, 8)} (its Markov blanket), no other variable in this network says "
        f"more about {quoted(findings.target)}."
    )


def drift_sentence(findings: NetworkFindings) -> str:
    drift, target = findings.drift, quoted(findings.target)
    if drift is None:
        return ""
    if drift.histogram.unchanged == 1:
        return f"Every perturbed network predicts {target} exactly as the best one does."
    if drift.flip_rate is not None:
        return (
            f"The perturbed networks predict another class of {target} than the best one in "
            f"{drift.flip_rate:.1%} of rows."
        )
    rms = f"{drift.rms:,.0f}" if drift.rms >= 100 else f"{drift.rms:.3g}"
    share = "" if drift.relative_move is None else f", which is {drift.relative_move:.1%} of their spread"
    return f"The perturbed networks' predictions of {target} lie {rms} (RMS) from the best one's{share}."


def network_figures(findings: NetworkFindings, width: int = 900) -> dict[str, go.Figure]:
    links = force_links(findings.arcs)
    figures = {
        "graph": graph_figure(
            findings.nodes, links, target=findings.target, blanket=findings.blanket, width=width
        ),
        "curves": score_curves(findings),
    }
    return figures if findings.drift is None else figures | {"drift": networks_drift(findings)}


def score_curves(findings: NetworkFindings, height: int = 320) -> go.Figure:
    iterations = max(1, len(findings.steps))
    return curves_figure(
        findings.history, findings.baseline_score, findings.unit, iterations, findings.refined, height
    )


def networks_drift(findings: NetworkFindings, height: int = 320) -> go.Figure:
    assert findings.drift is not None
    return drift_histogram(findings.drift, target=findings.target, title=DRIFT_TITLE, height=height)


def force_links(arcs: Sequence[ArcForce], reference: Sequence[Arc] | None = None) -> list[Link]:
    """The arcs, as wide as their force. With a reference, those that differ from it are marked."""
    pairs = [(arc.parent, arc.child) for arc in arcs]
    changes = arc_changes(pairs, pairs if reference is None else reference)
    forces = {pair: arc.force for pair, arc in zip(pairs, arcs, strict=True)}
    top = max(forces.values(), default=0.0) or 1.0
    links = []
    for pair in dict.fromkeys([*changes, *pairs]):
        group = changes.get(pair, "").capitalize()
        if pair in forces:
            note = f"Arc force: {forces[pair]:.3g} bits per row"
            links.append(Link(*pair, forces[pair] / top, note=note, group=group))
        else:
            links.append(Link(*pair, 0.0, note="Not in this network", group=group, dashed=True))
    return links
