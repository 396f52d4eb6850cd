"""The Stability page's first tab: the relationships that hold, as a graph, a table and a heat map."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.common import state
from pages.common.controls import slider
from pages.common.frame import technical
from pages.common.jobs import run_job
from pages.common.show import chart, table
from pages.common.text import literal
from perturb_core.figures.stability import LIKELY, ORIENTED, consensus_figure, heat_map_figure
from perturb_core.report.stability import StabilityFindings, StabilitySettings, run_stability

# With more nodes or longer names, the graph and the table each take the page's whole width.
MOST_NODES_BESIDE_TABLE, LONGEST_NAME_BESIDE_GRAPH = 25, 20


def show_arcs(settings: StabilitySettings, status: DeltaGenerator) -> None:
    dataset = state.dataset()
    with status:
        job = run_job(
            "stability",
            settings,
            lambda progress, stop: run_stability(dataset, settings, progress=progress, stop=stop),
            kernels=True,
            findings=lambda findings: findings,
        )
    if job.outcome is None:
        st.markdown("The network is learned again on many copies of the data, and each arc is counted.")
        return
    findings: StabilityFindings = job.outcome.findings
    st.markdown(f"**{findings.headline}** {literal(' '.join(findings.details))}")

    longest = max(len(str(name)) for name in findings.nodes)
    beside = len(findings.nodes) <= MOST_NODES_BESIDE_TABLE and longest <= LONGEST_NAME_BESIDE_GRAPH
    first, second = st.columns(2, gap="medium") if beside else (st.container(), st.container())
    with first:
        _show_graph(findings, 620 if beside else 1200)
    with second:
        _show_table(findings, longest)
    st.caption(literal(" ".join([findings.method, *findings.notes])))
    if findings.relationships:
        with technical("heat-map"):
            st.subheader("Every pair at a glance")
            st.caption("A relationship whose direction is open is split between its two mirror cells.")
            chart(heat_map_figure(findings.relationships, findings.nodes), "heat-map")


@st.fragment
def _show_graph(findings: StabilityFindings, width: int) -> None:
    control, caption = st.columns([2, 3], gap="medium", vertical_alignment="center")
    with control:
        threshold = slider(
            "Threshold",
            "stability-threshold",
            5,
            100,
            round(100 * LIKELY),
            5,
            "The graph shows the relationships that came back in at least this share of the copies.",
            format="%d%%",
        )
    shown = sum(found.presence >= threshold / 100 for found in findings.relationships)
    caption.caption(
        f"Showing {shown:,} of {len(findings.relationships):,}: those in at least {threshold}% of copies. "
        f"A line has an arrow if at least {ORIENTED:.0%} of them point that way."
    )
    graph = consensus_figure(findings.relationships, findings.nodes, threshold / 100, findings.target, width)
    chart(graph, "consensus")


def _show_table(findings: StabilityFindings, longest_name: int) -> None:
    def share(title: str, help: str) -> object:
        return st.column_config.NumberColumn(title, help=help, format="percent", step=0.01)

    interval = "end of the 95% interval for the presence. More copies narrow it."
    # Left to itself, a column fits only the names in its first rows.
    name_width = min(20 + 6 * longest_name, 400)
    columns = {
        "parent": st.column_config.TextColumn("From", width=name_width),
        "link": st.column_config.TextColumn("", help="An arrow if the direction is settled.", width=32),
        "child": st.column_config.TextColumn("To", width=name_width),
        "presence": st.column_config.ProgressColumn(
            "Presence",
            help="The share of the copies with an arc between the two.",
            format="percent",
            width=100,
        ),
        "presence_low": share("Low", f"The lower {interval}"),
        "presence_high": share("High", f"The upper {interval}"),
        "direction": share(
            "Direction", "How often it points this way. At 50%, the data cannot tell the direction."
        ),
    }
    height = "auto" if len(findings.relationships) <= 10 else min(16, len(findings.relationships)) * 35 + 38
    frame = findings.table.assign(link=[found.arrow for found in findings.relationships])
    table(frame, "arc-confidence", column_config=columns, column_order=list(columns), height=height)
