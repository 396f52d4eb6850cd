"""Sliders that more than one page has."""

from typing import Any

import streamlit as st

from pages.common import state
from pages.common.frame import technical
from perturb_core.sampling import Schedule


def slider(
    label: str, name: str, low: Any, high: Any, value: Any, step: Any, help: str, **options: Any
) -> Any:
    """A slider that keeps its place, and widens to hold a loaded `value` (a number or a pair)."""
    ends = value if isinstance(value, tuple) else (value,)
    if isinstance(step, float):
        options.setdefault("format", "%g")
    low, high = min(low, *ends), max(high, *ends)
    return st.slider(label, low, high, value, step, help=help, **state.keep(name), **options)


def schedule_sliders(name: str, opening: Schedule, *, sweep: bool = False) -> Schedule:
    """The sliders of a σ schedule. Raises InputError, after drawing them all, if they contradict.

    For Data Perturbation, σ is the page's main slider and stays in a presentation. With `sweep`, they
    set the levels of a robustness sweep, on a finer scale.
    """
    top, step = (1.0, 0.005) if sweep else (2.0, 0.01)
    with technical(f"{name}-sigma") if sweep else st.container():
        sigma = slider(
            "Sweep start σ" if sweep else "Noise σ",
            f"{name}-sigma",
            0.0,
            top,
            opening.sigma,
            step,
            "The strongest noise in the sweep."
            if sweep
            else "How hard the row weights are shaken at first. At 0.5, a typical row counts for between "
            "half and one and a half rows. More noise explores further from the plain learner's network.",
        )
    with technical(f"{name}-schedule"):
        decay = slider(
            "Decay",
            f"{name}-decay",
            0.05,
            1.0,
            _decay(opening),
            0.01,
            "How the noise falls to its final level: a straight line at 1, and a faster early drop below it.",
        )
        final_sigma = slider(
            "Final σ",
            f"{name}-final-sigma",
            0.0,
            top,
            opening.final_sigma,
            step,
            "The weakest noise in the sweep."
            if sweep
            else "The noise in the last iteration. At 0, the search ends on the original data.",
        )
        iterations = slider(
            "Levels" if sweep else "Iterations",
            f"{name}-iterations",
            2,
            30 if sweep else 200,
            opening.iterations,
            1,
            "How many noise levels the sweep tests."
            if sweep
            else "How many times the data is shaken and the network learned again. More take longer, "
            "and may find a better network.",
        )
    return Schedule(iterations, sigma, opening.decay if decay == _decay(opening) else decay, final_sigma)


def _decay(schedule: Schedule) -> float:
    """Where the slider stands for a schedule that leaves its decay to be worked out."""
    if schedule.decay is not None:
        return schedule.decay
    return round(float(schedule.sigmas[1] / schedule.sigma), 2) if schedule.final_sigma else 1.0
