"""The Report page: the findings on one screen, and as files."""

from typing import Any

import streamlit as st

from pages.common import report_files, report_jobs, state
from pages.common.frame import heading
from pages.common.show import chart
from pages.common.text import literal
from perturb_core.report.summary import Card, cards

# Two rows of cards fill the window, on a laptop and on a projector.
STYLE = """<style>
.st-key-cards [class*="st-key-chart-"] { flex: none; height: max(14rem, 50vh - 9rem); }
[class*="st-key-card-"] p { font-size: clamp(0.95rem, 1vw, 1.3rem); line-height: 1.35; }
[class*="st-key-card-"] h4 { font-size: clamp(1.05rem, 1.25vw, 1.7rem); padding: 0.3rem 0 1.3rem; }
div:has(> .st-key-report-jobs):not(:has(button, [role="alert"])) { display: none; }
</style>"""
VERDICT_COLOURS = {"pass": "green", "fail": "red", "inconclusive": "orange"}


def show_card(card: Card, colour: str | None = None, **layout: Any) -> None:
    with st.container(border=True, height="stretch", key=f"card-{card.key}"):
        words, picture = st.columns([1, 1.8])
        with words, st.container(gap="xxsmall"):
            st.caption(card.question)
            answer = literal(card.answer)
            st.markdown(f"#### :{colour}[{answer}]" if colour else f"#### {answer}")
            st.markdown(literal(card.gist), help="\n\n".join(map(literal, card.details)) or None)
        with picture:
            chart(card.figure, f"report-{card.key}", **layout)


st.html(STYLE)
heading("Report")
toolbar = st.container(horizontal=True, vertical_alignment="center")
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
for warning in run.data.warnings:
    st.warning(literal(warning))
with toolbar:
    tested = literal(run.robustness.findings.model) if run.robustness else "The findings on one screen."
    st.markdown(tested, width="stretch")
    report_files.file_buttons(run, worst_rows)

shown = {card.key: card for card in cards(run, brief=True)}
network, small = shown.pop("network", None), list(shown.values())
colours = {"verdict": VERDICT_COLOURS[run.robustness.findings.verdict]} if run.robustness else {}
with st.container(key="cards"):
    for first in range(0, len(small), 2):
        for column, card in zip(st.columns(2), small[first : first + 2], strict=False):
            with column:
                show_card(card, colours.get(card.key), height="stretch")
if network:
    show_card(network)
