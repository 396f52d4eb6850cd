"""The Network page below its first screen: the best network, and what can be done with it."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from pages.common import state
from pages.common.frame import technical
from pages.common.network_use import show_bins, show_export, show_probabilities, show_what_if
from pages.common.show import download_csv, table
from pages.common.state import Outcome
from pages.common.text import literal
from perturb_core.figures.network_graph import graph_figure
from perturb_core.figures.theme import CHART_CONFIG
from perturb_core.network.network import Network
from perturb_core.network.search import Arc, arc_list
from perturb_core.report.network import ArcForce, NetworkFindings, NetworkResult, ranked_arcs
from perturb_core.report.network_summary import (
    NOT_A_CAUSE,
    blanket_sentence,
    drift_sentence,
    force_links,
    gain_sentence,
)
from perturb_core.tables.wording import counted

GRAPH_WIDTH = 1150
MOST_LISTED_ARCS = 20
_RUN_AGAIN = "A saved run holds no probabilities. Press Run to learn the network again."
_PLAIN, _BEST = "Plain learner", "Best"


def show_result(outcome: Outcome) -> None:
    findings: NetworkFindings = outcome.findings
    st.header("The best network" + " (stale)" * state.job("network").stale)
    st.markdown(literal(" ".join([gain_sentence(findings), drift_sentence(findings)])))
    with st.container(horizontal=True, gap="large"):
        for name, value, help in (
            (
                "Gain",
                f"{findings.gain:,.1f} {findings.unit}",
                "How much better it scores than the plain learner's.",
            ),
            (
                "Best score",
                f"{findings.score:,.1f}",
                f"In {findings.unit}, on the original data. Lower is better.",
            ),
            (
                "Plain learner's score",
                f"{findings.baseline_score:,.1f}",
                "The same algorithm, run once, unshaken.",
            ),
            (
                "Arcs that differ",
                len(findings.changes),
                "Added, reversed or removed, from the plain learner's.",
            ),
        ):
            st.metric(name, value, help=help, width="content")
    if findings.notes:
        st.info("  \n".join(map(literal, findings.notes)))
    _explore(findings, outcome.result)
    _details(findings, outcome.result)


@st.fragment
def _explore(findings: NetworkFindings, result: NetworkResult | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        picker = state.keep("network-variable", per_table=True)
        chosen = st.selectbox(
            "Probabilities of",
            findings.nodes,
            None,
            placeholder="Choose a variable, or click one",
            help="Shows this variable's probability table, and picks out its arcs.",
            width=280,
            **picker,
        )
        with technical("stepping"), st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            network, description = _stepper(result) if result else (None, "")
            compare = st.toggle(
                "Mark differences",
                help="Colours the arcs that differ from the plain learner's, and dashes the removed ones.",
                **state.keep("network-compare"),
            )
    arcs, blanket = findings.arcs, findings.blanket
    if network is not None:
        arcs = ranked_arcs(network)
        blanket = () if findings.target is None else tuple(network.blanket(findings.target))
    reference = findings.baseline_arcs if compare else None

    def choose_clicked() -> None:
        for point in st.session_state["chart-graph"].selection.points:
            if "customdata" in point:
                st.session_state[picker["key"]] = findings.nodes[point["customdata"][0]]

    with st.container():
        if chosen is not None and network is not None:
            show_probabilities(network, chosen)
        elif chosen is not None:
            st.info(_RUN_AGAIN)
    graph = _graph(findings.nodes, arcs, reference, findings.target, blanket, chosen)
    with st.container(border=True, gap="xsmall"):
        st.markdown(literal(description or blanket_sentence(findings)))
        st.plotly_chart(
            graph, key="chart-graph", config=CHART_CONFIG, on_select=choose_clicked, selection_mode="points"
        )
        st.caption(
            f"{NOT_A_CAUSE} The wider it is, the more the network would lose without it (its arc force)."
        )


def _stepper(result: NetworkResult) -> tuple[Network, str]:
    """The network to show, and a sentence on it unless it is the best."""
    run, findings = result.run, result.findings
    step = st.select_slider(
        "Network shown",
        [_PLAIN, *(f"Iteration {step.iteration + 1}" for step in findings.steps), _BEST],
        _BEST,
        help="Steps from the plain learner's network through each iteration's to the best one.",
        **state.keep(f"network-step-{len(findings.steps)}"),
    )
    refined = findings.refined and st.toggle(
        "As refined",
        help="Shows each iteration's network after refinement, rather than as learned on the shaken rows.",
        **state.keep("network-as-refined"),
    )
    if step == _BEST:
        return run.network, ""
    network, subject = run.baseline, "The plain learner's network"
    if step != _PLAIN:
        row = findings.steps[int(step.split()[-1]) - 1]
        network = (run.refined if refined else run.learned)[row.iteration]
        stage = "refined" if refined else "learned"
        subject = f"{step} (σ = {row.sigma:.3g}, α = {row.coefficient:.3g}), as {stage},"
    size, behind = counted(len(network.arcs), "arc"), max(0.0, network.score - findings.score)
    return network, f"{subject} has {size} and scores {behind:,.1f} {network.unit} behind the best."


@st.cache_resource(max_entries=30, scope="session", show_spinner=False)
def _graph(
    nodes: Sequence[str],
    arcs: Sequence[ArcForce],
    reference: Sequence[Arc] | None,
    target: str | None,
    blanket: Sequence[str],
    chosen: str | None,
) -> go.Figure:
    links = force_links(arcs, reference)
    return graph_figure(nodes, links, target=target, blanket=blanket, chosen=chosen, width=GRAPH_WIDTH)


@st.fragment
def _details(findings: NetworkFindings, result: NetworkResult | None) -> None:
    of_findings = {"Differences": _show_changes, "Arc forces": _show_forces, "Iterations": _show_history}
    of_network = {"What if": show_what_if, "Bins": show_bins, "Export": show_export}
    names = [*of_findings, *of_network]
    # A tab is empty until the server has drawn it, and the page would jump meanwhile.
    st.html("<style>.st-key-network-details { min-height: 34rem; }</style>")
    for name, tab in zip(names, st.tabs(names, key="network-details", on_change="rerun"), strict=True):
        if not tab.open:
            continue
        with tab:
            if name in of_findings:
                of_findings[name](findings)
            elif result is None:
                st.info(_RUN_AGAIN)
            else:
                of_network[name](result.run.network)


def _show_changes(findings: NetworkFindings) -> None:
    changes = findings.changes
    if changes.empty:
        st.markdown("The best network has the same arcs as the plain learner's.")
        return
    lines = ["How the best network's arcs differ from the plain learner's:\n"]
    for change, arcs in changes.groupby("change", sort=False):
        shown = arc_list(arcs[["parent", "child"]].to_numpy()[:MOST_LISTED_ARCS].tolist())
        more = f" and {len(arcs) - MOST_LISTED_ARCS:,} more" * (len(arcs) > MOST_LISTED_ARCS)
        lines.append(f"- **{len(arcs):,} {change}:** {literal(shown)}{more}")
    st.markdown("\n".join(lines))
    download_csv(changes, "arc-changes")


def _show_forces(findings: NetworkFindings) -> None:
    bar = st.column_config.ProgressColumn(
        "Arc force (bits per row)",
        format="%.3f",
        max_value=max((arc.force for arc in findings.arcs), default=0.0) or 1.0,
        color="blue",
        help="The KL divergence between the network with and without the arc.",
    )
    table(findings.arc_table, "arc-forces", column_config={"parent": "From", "child": "To", "force": bar})


def _show_history(findings: NetworkFindings) -> None:
    scores = {"score": "As learned", "refined_score": "Refined", "best_score": "Best so far"}
    number = st.column_config.NumberColumn
    titles = {
        "iteration": "Iteration",
        "sigma": number("σ", format="%.3f"),
        "coefficient": number("α", format="%.3f"),
        **{column: number(f"{title} ({findings.unit})", format="%,.1f") for column, title in scores.items()},
        "arcs": "Arcs as learned",
        "refined_arcs": "Arcs refined",
    }
    table(findings.history_from_one, "iterations", column_config=titles)
