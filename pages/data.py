"""The Data page: choose a table, check how it was read, and give its columns their roles."""

from functools import partial
from typing import Any

import streamlit as st

from pages.common import data_actions as actions
from pages.common import state
from pages.common.data_reading import reading_form
from pages.common.data_views import PREVIEW_ROWS, column_editor, preview, target_chart
from pages.common.frame import heading, technical
from pages.common.show import chart
from pages.common.text import literal
from perturb_core.tables import EXAMPLES, Dataset, ReadOptions
from perturb_core.tables.wording import counted, listed

SHOWN_AT_ONCE = 8


def choose_table(data: Dataset) -> None:
    st.subheader("1. Choose a table")
    key = actions.control("upload")
    st.file_uploader(
        "Upload CSV, Excel or Parquet",
        key=key,
        on_change=actions.take_upload,
        args=(key,),
        help="One row per case and one column per variable. Title lines, totals, other separators and "
        "European numbers are all understood. The file stays on the computer that runs Perturb.",
    )
    example = data.origin.location if data.origin.kind == "example" else None
    key = actions.control("example")
    st.selectbox(
        "Or try an example",
        EXAMPLES,
        list(EXAMPLES).index(example) if example else None,
        lambda name: EXAMPLES[name].title,
        placeholder="Choose an example",
        key=key,
        on_change=actions.open_example,
        args=(key,),
        help="Ready-made tables on which every page works.",
    )
    if example:
        st.caption(EXAMPLES[example].description)
    else:
        st.markdown(f":green[:material/check_circle:] Now using **{literal(data.name)}**")
    if len(sheets := data.table.sheets) > 1:
        key = actions.control("sheet")
        st.selectbox(
            "Sheet",
            sheets,
            sheets.index(data.table.detected.sheet),
            key=key,
            on_change=actions.choose_sheet,
            args=(key,),
            help="The sheet of the workbook that holds the table.",
        )


def choose_roles(data: Dataset) -> None:
    st.subheader("2. Say what to predict")
    roles, summaries = data.roles, data.table.summaries

    names, target_key = list(summaries), actions.control("target")
    st.selectbox(
        "Target",
        names,
        None if roles.target is None else names.index(roles.target),
        placeholder="Choose a column",
        key=target_key,
        on_change=lambda: actions.assign(st.session_state[target_key], "target"),
        help="The outcome that a model should predict from the other columns.",
    )
    with technical("weights"):
        key = actions.control("weight")
        numbers = [
            name for name, summary in summaries.items() if summary.kind == "number" and name != roles.target
        ]
        options = [None, *dict.fromkeys([*numbers, *filter(None, [roles.weight])])]
        st.selectbox(
            "Row weight",
            range(len(options)),
            options.index(roles.weight),
            lambda index: options[index] or "None: all rows count the same",
            key=key,
            on_change=lambda: actions.assign(options[st.session_state[key]], "row weight"),
            help="A column that says how much each row counts, such as a survey weight. "
            "Weights are rescaled to a mean of 1.",
        )
        if roles.weight is not None:
            st.checkbox(
                "These are counts",
                roles.weights_are_counts,
                key=actions.control("counts"),
                on_change=partial(actions.set_roles, weights_are_counts=not roles.weights_are_counts),
                help="Tick this if a row with weight 20 stands for 20 observed cases. "
                "The weights are then used as they are, which gives the network more evidence.",
            )
    with st.container(gap="xxsmall"):
        st.subheader("3. Ask a question")
        st.page_link("pages/robustness.py", label="Do the predictions hold?", icon=":material/arrow_forward:")
        st.page_link(
            "pages/network.py", label="Which relationships are real?", icon=":material/arrow_forward:"
        )


def show_faults() -> None:
    desk = actions.desk()
    if desk.fault:
        st.error(literal(desk.fault))
    if refused := desk.refused:
        st.error(f"{literal(refused.reason)}\n\nThe previous table and its results are still in place.")

        def try_again(**fields: Any) -> None:
            actions.open_file(refused.name, refused.source, ReadOptions(**fields))

        with st.expander("Try other reading options for this file"):
            reading_form(
                "refused", refused.options, ReadOptions(), try_again, refused.sheets, not refused.sheets
            )


def show_doubts(data: Dataset) -> None:
    doubts = [*data.warnings, *data.table.cautions]
    if data.roles.target is not None and not data.features:
        doubts.insert(0, "No column is left to predict the target from. Make at least one a feature.")
    if not doubts:
        return
    st.warning(f"**Please check**\n{bullets(doubts[:SHOWN_AT_ONCE])}", icon=":material/warning:")
    if rest := doubts[SHOWN_AT_ONCE:]:
        st.expander(f"{len(rest):,} more to check").markdown(bullets(rest))
    leaking = tuple(dict.fromkeys(name for names in data.leaks for name in names))
    if not (leaking or data.table.likely_missing):
        return
    with technical("remedies", horizontal=True):
        if leaking:
            st.button(
                literal(f"Leave out {listed(leaking, 3)}"),
                on_click=partial(actions.set_roles, ignored=(*data.roles.ignored, *leaking)),
                help="A model that sees these columns looks better than it would be in use.",
            )
        for marker in data.table.likely_missing[:SHOWN_AT_ONCE]:
            st.button(
                literal(f"Read {listed([marker])} as missing"),
                on_click=partial(actions.reread, missing=(*(data.table.options.missing or ()), marker)),
                help="Applies to every column. You can undo it under the reading options.",
            )


def show_reading(data: Dataset) -> None:
    st.subheader("How the file was read")
    table = data.table
    decisions = table.notes[: len(table.notes) - len(table.cautions)]
    with st.container(height=380 if len(decisions) > 2 * SHOWN_AT_ONCE else "content", border=False):
        st.markdown(bullets(decisions) or "Nothing had to be dropped or changed.")
    with st.expander(
        "Reading options",
        expanded=table.options != ReadOptions(kinds=table.options.kinds, sheet=table.options.sheet),
    ):
        reading_form(
            "reading", table.options, table.detected, actions.reread, is_text=bool(table.detected.encoding)
        )


def bullets(sentences: list[str]) -> str:
    return "\n".join(f"- {literal(sentence)}" for sentence in sentences)


heading(
    "Data",
    "Perturb shakes your data a little, to show whether a model's predictions hold and which "
    "relationships are real.",
)
dataset = state.dataset()
first, second, third = st.columns([1, 1, 1.25], gap="medium")
with first:
    choose_table(dataset)
with second:
    choose_roles(dataset)
with third:
    chart(target_chart(dataset), "target")
with st.container():
    show_faults()
    show_doubts(dataset)

rows, columns = dataset.frame.shape
with st.container(horizontal=True, vertical_alignment="bottom"):
    st.subheader("Preview", width="content")
    shown = f"The first {PREVIEW_ROWS} of " if rows > PREVIEW_ROWS else ""
    st.caption(f"{shown}{counted(rows, 'row')} and {counted(columns, 'column')}")
preview(dataset)
with technical("reading"):
    show_reading(dataset)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Columns", width="content")
        left_out = f", {len(dataset.left_out):,} left out" if dataset.left_out else ""
        st.caption(
            f"{counted(len(dataset.features), 'feature')}{left_out}. "
            "Double-click a kind or a role to change it."
        )
    column_editor(dataset)
