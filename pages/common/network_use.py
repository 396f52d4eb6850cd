"""Panels that put a learned network to use: its tables, what-if, its bins and its files."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from pages.common import state
from pages.common.frame import plain_errors
from pages.common.show import chart, table
from pages.common.text import literal
from perturb_core.figures.network_states import cuts_figure, what_if_figure
from perturb_core.network.export import FORMATS, file_content, rewriting_notes
from perturb_core.network.network import Network
from perturb_core.network.prediction import expected_values, is_binned
from perturb_core.network.variables import distinct_names
from perturb_core.tables.wording import listed, quoted

WATCHED = 6
MOST_TABLE_ROWS = 2_000
_FORMAT_USES = {
    ".bif": "Plain text with the probabilities, for pgmpy, pyAgrum and others.",
    ".xml": "XML with the probabilities, which keeps names as they are.",
    ".xdsl": "GeNIe's format, with the probabilities.",
    ".dot": "The graph alone, for Graphviz.",
    ".csv": "The arcs and their forces, for a spreadsheet.",
}


def show_probabilities(network: Network, node: str) -> None:
    parents, chances = network.parents(node), network.table(node)
    given = f"for each combination of {listed(parents, 16)}" if parents else "which has no parents"
    st.markdown(literal(f"The probabilities of {quoted(node)}, {given}."))
    counts = network.probabilities.counts(network.probabilities.place(node)).sum(axis=-1)
    parts = [chances.reset_index(drop=True), pd.Series(counts.ravel().round(2))]
    frame = pd.concat([chances.index.to_frame(index=False)] * bool(parents) + parts, axis=1)
    frame.columns = distinct_names([*parents, *(f"P({label})" for label in chances.columns), "Rows"])
    bar = st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1, color="blue")
    columns = dict.fromkeys(frame.columns[len(parents) : -1], bar)
    columns[frame.columns[-1]] = st.column_config.NumberColumn(
        format="%,.0f", help="How many rows this line rests on. With none, it repeats the overall shares."
    )
    table(frame, "probabilities", rows=MOST_TABLE_ROWS, column_config=columns)


def show_what_if(network: Network) -> None:
    controls, answers = st.columns([1, 3.6], gap="medium")
    with controls:
        names = st.multiselect(
            "Suppose we know",
            network.nodes,
            placeholder="Choose variables",
            help="Set these variables, and see how the probabilities of the others move.",
            **state.keep("what-if-known", per_table=True),
        )
        evidence = {
            name: st.selectbox(
                literal(name),
                network.variable(name).labels,
                help="The value to suppose for this variable.",
                **state.keep(f"what-if-state-{network.nodes.index(name)}", per_table=True),
            )
            for name in names
        }
        watched = st.multiselect(
            "Watch",
            network.nodes,
            placeholder="Those that move most",
            help="The variables to draw. If you choose none: the target and those that move most.",
            **state.keep("what-if-watched", per_table=True),
        )
        st.caption(
            "This is what to expect of cases where these values are seen. Changing a value by decision may "
            "have another effect."
        )
    with answers, plain_errors():
        answer = network.what_if(evidence)
        variables = dict(iter(answer.groupby("variable", sort=False)))
        shown = watched or _most_moved(network, answer, names)
        if evidence and np.allclose(
            *answer.loc[~answer["variable"].isin(names), ["before", "after"]].T.to_numpy()
        ):
            st.info("No other variable moves: in this network, none depends on what you have set.")
        for start in range(0, len(shown), 3):
            for at, (column, name) in enumerate(zip(st.columns(3), shown[start : start + 3], strict=False)):
                with column:
                    chart(what_if_figure(name, variables[name], bool(evidence)), f"what-if-{start + at}")
                    _show_mean(network, name, variables[name], bool(evidence))
        with st.expander("All probabilities"):
            share = partial(st.column_config.NumberColumn, format="percent")
            titles = {
                "variable": "Variable",
                "state": "State",
                "before": share("Overall"),
                "after": share("What if"),
            }
            table(answer, "what-if", column_config=titles)


def _most_moved(network: Network, answer: pd.DataFrame, known: list[str]) -> list[str]:
    moves = (answer["after"] - answer["before"]).abs().groupby(answer["variable"], sort=False).sum()
    moved = moves[moves > 1e-9].sort_values(ascending=False, kind="stable").index
    target = network.search.target
    first = [] if target is None else [target]
    others = moved if known else network.blanket(target) if first else network.nodes
    return [name for name in dict.fromkeys([*first, *others]) if name not in known][: WATCHED if known else 3]


def _show_mean(network: Network, name: str, states: pd.DataFrame, changed: bool) -> None:
    variable = network.variable(name)
    odds = states[["before", "after"]].to_numpy()[: variable.size - variable.has_missing].T
    if variable.kind == "number" and is_binned(variable) and odds.sum(axis=1).all():
        before, after = (
            f"{mean:,.0f}" if abs(mean) >= 1000 else f"{mean:.4g}"
            for mean in expected_values(variable, odds / odds.sum(axis=1, keepdims=True))
        )
        st.caption(f"Expected value: **{after}**" + f", against {before} overall" * changed)


def show_bins(network: Network) -> None:
    binned = [variable.name for variable in network.states.variables if variable.cuts is not None]
    if not binned:
        st.markdown("No column was binned: each is a category.")
        return
    controls, histogram = st.columns([2, 3], gap="medium")
    with controls:
        name = st.selectbox(
            "Bins of",
            binned,
            help="Change how numbers are cut under “Bins and gaps”, at the top of the page.",
            **state.keep("network-bins-of", per_table=True),
        )
        variable = network.variable(name)
        bins = pd.DataFrame({"state": variable.labels, "share": variable.mass / variable.mass.sum()})
        share = st.column_config.NumberColumn("Share of rows", format="percent")
        table(bins, "bins", column_config={"state": "State", "share": share})
    with histogram:
        chart(cuts_figure(variable, state.dataset().frame[name].iloc[np.unique(network.states.rows)]), "cuts")


def show_export(network: Network) -> None:
    for suffix, form in FORMATS.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.download_button(
                f"Download {form.title}",
                partial(file_content, network, suffix),
                f"network{suffix}",
                "application/octet-stream",
                help=f"Saves the best network as network{suffix}.",
                on_click="ignore",
                width=200,
            )
            st.markdown(_FORMAT_USES[suffix], width="content")
            if notes := rewriting_notes(network, suffix):
                with st.popover(
                    "Some names are rewritten", type="tertiary", help="What this format cannot hold."
                ):
                    st.text("\n".join(notes))
