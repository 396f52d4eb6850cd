"""A page with a job of a chosen length, for testing the frame apart from the real pages."""

import sys
from pathlib import Path

import streamlit as st

sys.path.insert(0, str(Path(__file__).parents[2]))

from pages.common import frame, server
from pages.common.controls import slider
from pages.common.jobs import run_job
from pages.common.text import literal
from perturb_core import InputError
from perturb_core.progress import Progress


def count(steps, progress, stop):
    if steps == 0:
        raise InputError("There is *nothing* to count.")
    for step in range(1, steps + 1):
        progress(Progress(step / steps, "Counting", step))
        if stop.wait(0.02):
            print(f"stopped counting to {steps}", flush=True)
            break
    return step


def main():
    with frame.around_page():
        frame.heading("Counter", "Counts.")
        steps = slider("Steps", "steps", 0, 5, 1, 1, "How far to count.")
        with frame.technical("scale"):
            steps *= 1000 ** slider("Thousands", "thousands", 0, 1, 0, 1, "Makes it long.")
        job = run_job(
            "count",
            steps,
            lambda progress, stop: count(steps, progress, stop),
            live=lambda step: st.text(f"So far {step}"),
        )
        if job.outcome:
            st.text(f"Counted {job.outcome.result} of {job.outcome.settings}")
        with st.container(key="echo"):
            for text in st.query_params.get_all("echo"):
                st.markdown(literal(text))


app = st.App(main, lifespan=server.lifespan)
