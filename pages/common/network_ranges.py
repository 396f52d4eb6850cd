"""The Network page's sliders, each group with the charts of the ranges that it allows."""

import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.common.controls import schedule_sliders
from pages.common.frame import technical
from pages.common.network_sliders import coefficient_sliders
from perturb_core.errors import InputError
from perturb_core.figures.ranges import coefficient_figure, schedule_figure, weight_factor_figure
from perturb_core.figures.theme import empty
from perturb_core.sampling import Coefficient, Schedule

HEIGHT = 200
HEAD_START_SECONDS = 0.25
BETWEEN_CHARTS_SECONDS = 0.05

Setting = TypeVar("Setting")


def show_ranges(sliders: DeltaGenerator, opening: Schedule) -> tuple[Schedule | InputError, Coefficient]:
    """The charts go in the current container."""
    factors, sigmas, alphas = st.columns(3)
    ends_drawn: set[tuple[float, float]] = set()

    def noise() -> Schedule | InputError:
        try:
            schedule = schedule_sliders("network", opening)
        except InputError as error:
            for place, name in ((factors, "weight-factor"), (sigmas, "schedule")):
                _draw(place, name, empty("The final σ is above σ", height=HEIGHT))
            return error
        _draw(factors, "weight-factor", _range_figure(weight_factor_figure, schedule))
        ends_drawn.add((schedule.sigma, schedule.final_sigma))
        if len(ends_drawn) > 1:
            # Both charts have changed. If they arrive together, neither is painted until both are built.
            time.sleep(BETWEEN_CHARTS_SECONDS)
        _draw(sigmas, "schedule", _range_figure(schedule_figure, schedule))
        return schedule

    def price() -> Coefficient:
        with technical("coefficient", gap="xxsmall"):
            coefficient = coefficient_sliders()
        _draw(alphas, "coefficient", _range_figure(coefficient_figure, coefficient))
        return coefficient

    with sliders:
        return _ahead_of_the_page(noise), _ahead_of_the_page(price)


def _ahead_of_the_page(part: Callable[[], Setting]) -> Setting:
    """When one of its controls moves, `part` is drawn alone and gets time to be painted before the rest."""
    in_full_run = True

    @st.fragment
    def alone() -> Setting:
        setting = part()
        if not in_full_run:
            time.sleep(HEAD_START_SECONDS)
            st.rerun()
        return setting

    setting = alone()
    in_full_run = False
    return setting


def _draw(place: DeltaGenerator, name: str, figure: go.Figure) -> None:
    """Without the toolbar, which the browser would build anew on every move."""
    place.plotly_chart(figure, key=f"chart-{name}", config={"displayModeBar": False})


@lru_cache(maxsize=64)
def _range_figure(draw: Callable[[Any, int], go.Figure], setting: Schedule | Coefficient) -> go.Figure:
    # Plotly lays a chart out again for each margin that it has to measure.
    axis = {"automargin": False, "fixedrange": True, "title": {"standoff": 11}}
    margin = {"l": 56, "b": 48, "autoexpand": False}
    return draw(setting, HEIGHT).update_layout(xaxis=axis, yaxis=axis, margin=margin)
