"""The sliders of the structural coefficient, whose bounds follow the default until someone sets them."""

import math
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from pages.common import state
from perturb_core.report.network import NetworkSettings
from perturb_core.sampling import MAX_COEFFICIENT, Coefficient

# Fine steps around 1, where most choices lie, and still all the way up to the limit.
_DEFAULTS = [
    *(step / 20 for step in range(41)),
    *(2.25, 2.5, 2.75, 3.0, 3.5, 4.0, 5.0, 6.0, 8.0, 10.0, 15.0, 20.0, 30.0, 50.0, 75.0, 100.0),
    MAX_COEFFICIENT,
]


@dataclass
class _Choice:
    """Kept here rather than in the sliders, because buttons move it too."""

    coefficient: Coefficient
    moved_by_button: int = 0

    def change(self, **changes: Any) -> None:
        self.coefficient = replace(self.coefficient, **changes)

    def press(self, **changes: Any) -> None:
        self.change(**changes)
        self.moved_by_button += 1


def default_coefficient() -> float:
    return _choice().coefficient.default


def set_default_coefficient(value: float) -> None:
    """From any page. The bounds follow it again."""
    _choice().press(default=float(value), low=None, high=None)


def coefficient_sliders() -> Coefficient:
    choice = _choice()
    now, stem = choice.coefficient, f"{state.keep('coefficient')['key']}-{choice.moved_by_button}"
    default_key = f"{stem}-default"
    st.select_slider(
        "Default coefficient",
        sorted({*_DEFAULTS, now.default}),
        now.default,
        lambda value: f"{value:.3g}",
        key=default_key,
        on_change=lambda: choice.change(default=st.session_state[default_key]),
        help="The price α of complexity, at which every network is judged. Below 1, weaker relationships "
        "earn an arc. Above 1, only strong ones do.",
    )
    top, step = _scale(max(2.0, now.default, now.sd))
    sd_key = f"{stem}-sd-{top}"
    st.slider(
        "Coefficient SD",
        0.0,
        top,
        float(now.sd),
        step,
        "%.3g",
        key=sd_key,
        on_change=lambda: choice.change(sd=st.session_state[sd_key]),
        help="Each iteration searches with its own α, drawn around the default with this spread. At 0, α is "
        "always the default.",
    )
    low, high = now.bounds
    top, step = _scale(max(3.0, 2 * now.default, now.three_sd_bounds[1], high))
    bounds_key = f"{stem}-bounds-{now.default}-{top}"
    st.slider(
        "Coefficient bounds",
        0.0,
        top,
        (float(low), float(high)),
        step,
        "%.3g",
        key=bounds_key,
        on_change=lambda: choice.change(**_ends(st.session_state[bounds_key])),
        help="α is drawn between these alone. Until you move them, they run from a tenth of the default up "
        "to the default, so that the search tries richer networks.",
    )
    st.button(
        "Default ± 3 SD",
        on_click=lambda: choice.press(**_ends(choice.coefficient.three_sd_bounds)),
        help="Sets the bounds to three SDs on either side of the default, and no lower than 0.",
    )
    return now


def _choice() -> _Choice:
    opening = state.opening("network", NetworkSettings()).coefficient
    return st.session_state.setdefault(state.keep("coefficient")["key"], _Choice(opening))


def _ends(bounds: tuple[float, float]) -> dict[str, float]:
    return {"low": round(min(bounds), 10), "high": round(max(bounds), 10)}


def _scale(reach: float) -> tuple[float, float]:
    """The end and the step of a slider that goes this far."""
    top = float(min(math.ceil(reach), MAX_COEFFICIENT)) if reach <= 2 * MAX_COEFFICIENT else reach
    return top, 0.01 if top <= 10 else 0.1
