"""The controls for how a network is learned: its algorithm, its constraints and its bins."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.common import state
from pages.common.controls import slider
from pages.common.text import literal
from perturb_core.network import Binning, Search
from perturb_core.network.limits import MAX_PARENTS
from perturb_core.network.search import FREE_ALGORITHMS, TARGET_ALGORITHMS, Arc
from perturb_core.report.network import network_columns

MOST_TIERS = 10
_ALGORITHMS = {
    "spanning-tree": "Spanning tree",
    "hill-climbing": "Hill climbing",
    "tabu": "Tabu search",
    "order": "Order search",
    "naive": "Naive Bayes",
    "augmented-naive": "Augmented naive Bayes",
    "markov-blanket": "Markov blanket",
}
_SCORES = {"mdl": "MDL, in bits", "bic": "BIC, in nats"}
_METHODS = {
    "quantile": "Quantiles",
    "width": "Equal width",
    "kmeans": "k-means",
    "tree": "Tree on the target",
}
_MISSING = {"state": "A state of their own", "drop": "Drop those rows", "em": "Fill by structural EM"}


def search_controls(
    name: str, search: Search, binning: Binning, more: Callable[[], None] | None = None
) -> tuple[Search, Binning]:
    """Three popovers that open on these settings. `more` draws the page's own controls in the first.

    Raises InputError, after drawing them all, if they contradict.
    """
    dataset = state.dataset()
    target, columns = dataset.roles.target, network_columns(dataset)
    with st.popover("Algorithm", help="How the network is searched for, and how it is scored."):
        algorithm = _choice(
            "Search algorithm",
            f"{name}-algorithm",
            {
                key: title
                for key, title in _ALGORITHMS.items()
                if target is not None or key in FREE_ALGORITHMS
            },
            search.algorithm,
            "A spanning tree gives each variable one parent at most. Hill climbing changes one arc at a "
            "time, tabu search goes on past dead ends, and the order search looks furthest. With a target: "
            "naive Bayes links it to every variable, the augmented form adds links among those, and the "
            "Markov blanket keeps only what predicts it.",
        )
        score = _choice(
            "Score",
            f"{name}-score",
            _SCORES,
            search.score,
            "Both weigh fit against complexity, and lower is better. MDL also charges for each arc itself.",
        )
        if more:
            more()
    with st.popover("Constraints", help="What you know already: arcs to require or forbid, and time order."):
        # By the file rather than by the roles, so that another target does not clear them.
        constraints = _constraints(f"{name}-{dataset.table.digest[:12]}", search, columns)
    with st.popover("Bins and gaps", help="How numbers are cut into ranges, and what missing values become."):
        binning = _binning(name, binning, target is not None)
    needed = target if algorithm in TARGET_ALGORITHMS else search.target
    return Search(algorithm, score, target=needed, **constraints), binning


def _choice(label: str, name: str, titles: dict[str, str], value: str, help: str) -> str:
    index = list(titles).index(value)
    return st.selectbox(label, list(titles), index, titles.__getitem__, help=help, **state.keep(name))


def _binning(name: str, opening: Binning, has_target: bool) -> Binning:
    method = _choice(
        "Binning",
        f"{name}-binning",
        {key: title for key, title in _METHODS.items() if has_target or key != "tree"},
        opening.method,
        "Quantiles put equally many rows in each bin, equal width cuts the range evenly, k-means follows "
        "clusters, and the tree cuts where the target changes. A column of up to 10 values keeps them. "
        "The Bins tab under the graph shows the cuts.",
    )
    help = "More bins keep more detail, but need more rows to show a relationship."
    bins = slider("Bins", f"{name}-bins", 2, 20, opening.bins, 1, help)
    missing = _choice(
        "Missing values",
        f"{name}-missing",
        _MISSING,
        opening.missing,
        "As a state, a gap can itself carry information. Dropping loses every row that has one. Structural "
        "EM fills the gaps from the network while learning it, and takes longer.",
    )
    return Binning(bins, method, missing)


def _constraints(name: str, opening: Search, columns: list[str]) -> dict[str, Any]:
    with st.container(horizontal=True, gap="medium", width=650):
        arcs, order = st.container(gap="xsmall"), st.container(gap="xsmall")
    with arcs:
        required, forbidden = _arc_editor(name, opening, columns)
    with order:
        max_parents, tiers = _limit_and_tiers(name, opening, columns)
    return {"required": required, "forbidden": forbidden, "max_parents": max_parents, "tiers": tiers}


def _limit_and_tiers(name: str, opening: Search, columns: list[str]) -> tuple[int | None, list[list[str]]]:
    limits = sorted({*range(1, MAX_PARENTS // 2 + 1), opening.max_parents or 0})
    with st.container(horizontal=True):
        max_parents = st.selectbox(
            "Parent limit",
            [None, *limits],
            0 if opening.max_parents is None else limits.index(opening.max_parents) + 1,
            lambda limit: "No limit" if limit is None else str(limit),
            help="The most arcs that may enter one variable. A low limit keeps the network simple.",
            placeholder="No limit",
            **state.keep(f"{name}-max-parents"),
        )
        count = st.number_input(
            "Tiers",
            0,
            max(MOST_TIERS, len(opening.tiers)),
            len(opening.tiers),
            help="Groups of variables in time order. A later tier never points to an earlier one.",
            **state.keep(f"{name}-tiers"),
        )
    tiers = [
        st.multiselect(
            f"Tier {at + 1}",
            columns,
            list(opening.tiers[at]) if at < len(opening.tiers) else [],
            help="These cannot point to variables in the tiers above. Those in no tier are free.",
            **state.keep(f"{name}-tier-{at}"),
        )
        for at in range(count)
    ]
    return max_parents, tiers


def _arc_editor(name: str, opening: Search, columns: list[str]) -> tuple[list[Arc], list[Arc]]:
    rules: dict[str, list[Arc]] = st.session_state.setdefault(
        state.keep(f"{name}-arcs")["key"],
        {"Required": list(opening.required), "Forbidden": list(opening.forbidden)},
    )
    with st.container(horizontal=True):
        arc = tuple(
            st.selectbox(
                end,
                columns,
                None,
                placeholder="Variable",
                help=f"The variable that the arc {verb}.",
                **state.keep(f"{name}-arc-{end}"),
            )
            for end, verb in (("From", "leaves"), ("To", "enters"))
        )
    with st.container(horizontal=True):
        for rule, label, help in (
            ("Required", "Require", "Every network has this arc."),
            ("Forbidden", "Forbid", "No network has this arc. The opposite one stays allowed."),
        ):
            useless = None in arc or arc[0] == arc[1] or arc in rules[rule]
            st.button(label, f"{name}-{label}", help, rules[rule].append, (arc,), disabled=useless)
    for rule, arcs in rules.items():
        for at, (parent, child) in enumerate(arcs):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{rule}:** {literal(parent)} → {literal(child)}", width="stretch")
                help = "Drop this constraint."
                st.button(
                    "Remove", f"{name}-{rule}-{at}", help, arcs.remove, ((parent, child),), type="tertiary"
                )
    return rules["Required"], rules["Forbidden"]
