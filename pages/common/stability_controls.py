"""How the Stability page copies the data and learns from each copy."""

from dataclasses import replace

import streamlit as st

from pages.common import state
from pages.common.controls import slider
from pages.common.network_controls import search_controls
from pages.common.network_sliders import default_coefficient
from perturb_core.network import Resampling
from perturb_core.network.resampling import METHODS
from perturb_core.report.network import NetworkSettings
from perturb_core.report.stability import StabilitySettings
from perturb_core.sampling import MAX_COEFFICIENT, Coefficient

COEFFICIENTS = (
    0.05,
    0.1,
    0.2,
    0.3,
    0.4,
    0.5,
    0.7,
    1.0,
    1.5,
    2.0,
    3.0,
    5.0,
    10.0,
    20.0,
    50.0,
    MAX_COEFFICIENT,
)


def stability_controls() -> StabilitySettings:
    """The search and the bins are the Network page's too, unless a loaded run has two sets of them."""
    network = state.opening("network", NetworkSettings())
    alpha = Coefficient(network.coefficient.default, sd=0.0)
    opening = state.opening(
        "stability", StabilitySettings(network.search, network.binning, coefficient=alpha)
    )
    shared = (opening.search, opening.binning) == (network.search, network.binning)

    with st.popover("Copies", help="How the copies of the data are made, and how many."):
        resampling = _resampling(opening.resampling)
        replicates = slider(
            "Number of copies",
            "stability-replicates",
            10,
            1000,
            opening.replicates,
            10,
            "A network is learned on each copy. More copies take longer, and give narrower intervals.",
        )
        seed = st.number_input(
            "Seed",
            0,
            value=opening.seed,
            help="The same seed gives the same copies. Try another to see how much is luck.",
            **state.keep("stability-seed"),
        )
    with st.popover("Coefficient", help="The price of complexity when a copy's network is learned."):
        coefficient = _coefficient(opening.coefficient, network.coefficient.default)
    search, binning = search_controls("network" if shared else "stability", opening.search, opening.binning)
    return StabilitySettings(search, binning, resampling, replicates, coefficient, seed)


def _resampling(opening: Resampling) -> Resampling:
    method = st.radio(
        "Method",
        METHODS,
        METHODS.index(opening.method),
        str.capitalize,
        captions=[
            "Draws rows with replacement. Its shares can be read as confidence.",
            "Leaves some rows out. It shows what hangs on a few rows.",
            "Shakes the row weights, as the Network page does.",
        ],
        help="The bootstrap varies as much as a new sample would. With the others, more arcs look firm.",
        **state.keep("stability-method"),
    )
    if method == "jackknife":
        help = "Each row's chance of being left out of a copy. At 0.5, copies vary as in the bootstrap."
        share = slider("Share left out", "stability-leave-out", 0.01, 0.5, opening.leave_out, 0.01, help)
        return replace(opening, method=method, leave_out=share)
    if method == "perturbation":
        help = "How hard the row weights are shaken, the same in every copy."
        sigma = slider("Noise σ", "stability-sigma", 0.0, 2.0, opening.sigma, 0.01, help)
        return replace(opening, method=method, sigma=sigma)
    return replace(opening, method=method)


def _coefficient(opening: Coefficient, network_opening: float) -> Coefficient:
    followed = default_coefficient()
    value = opening.default if followed == network_opening else followed
    default = st.select_slider(
        "Coefficient α",
        sorted({*COEFFICIENTS, value}),
        value,
        "{:g}".format,
        help="Below 1, weaker relationships earn an arc. It follows the Network page's default coefficient.",
        **state.keep(f"stability-coefficient-{followed}"),
    )
    help = "Above 0, each copy draws its own α, within three SDs of the value above."
    sd = slider("Coefficient SD", "stability-coefficient-sd", 0.0, 1.0, opening.sd, 0.05, help)
    if (default, sd) == (opening.default, opening.sd):
        return opening
    drawn = Coefficient(default, sd)
    return Coefficient(default, sd, *drawn.three_sd_bounds) if sd else drawn
