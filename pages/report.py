"""The Report page: the findings on one screen, and as files."""

import streamlit as st

from pages.common import report_files, report_jobs, state
from pages.common.frame import heading
from pages.common.show import chart
from pages.common.text import literal
from perturb_core.report.summary import Card, network_card, robustness_cards, stability_card

CHART_HEIGHT = 250
MOST_RELATIONSHIPS = 6


def show_card(card: Card) -> None:
    with st.container(border=True, height="stretch", key=f"card-{card.key}"):
        words, picture = st.columns([1, 1.9])
        with words, st.container(gap="xxsmall"):
            st.caption(card.question)
            st.markdown(f"**{literal(card.answer)}**")
            for sentence in card.details[:1]:
                st.markdown(f":small[{literal(sentence)}]")
        with picture:
            chart(card.figure, f"report-{card.key}")


heading("Report")
toolbar = st.container(horizontal=True, vertical_alignment="center")
toolbar.markdown("The findings on one screen.", width="stretch")
report_files.show_upload_fault()
if run := state.workspace().awaiting_table:
    report_files.ask_for_table(run)
    worst_rows = None
else:
    with st.container(horizontal=True, key="report-jobs"):
        with st.container():
            report_jobs.complete_robustness()
        with st.container():
            report_jobs.complete_stability()
    run, worst_rows = report_jobs.current_run(), report_jobs.worst_rows()
    if stale := [name.capitalize() for name in run.parts if state.job(name).stale]:
        st.warning(f"Stale: settings changed after these results were computed ({', '.join(stale)}).")
if stopped := [name.capitalize() for name, part in run.parts.items() if part.stopped]:
    st.warning(f"Stopped early, so these results rest on less work than was set ({', '.join(stopped)}).")
with toolbar:
    report_files.file_buttons(run, worst_rows)

cards = robustness_cards(run.robustness.findings, CHART_HEIGHT) if run.robustness else []
if run.stability:
    cards.append(stability_card(run.stability.findings, MOST_RELATIONSHIPS))
for first in range(0, len(cards), 2):
    for column, card in zip(st.columns(2), cards[first : first + 2], strict=False):
        with column:
            show_card(card)
if run.network:
    show_card(network_card(run.network.findings))
