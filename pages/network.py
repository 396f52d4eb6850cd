"""The Network page."""

import streamlit as st

from pages.common.controls import schedule_sliders
from pages.common.frame import heading
from pages.common.show import chart
from perturb_core.figures.ranges import coefficient_figure, schedule_figure, weight_factor_figure
from perturb_core.sampling import Coefficient, Schedule

heading("Network", "Which network describes the data best?")
controls, factors, sigmas, coefficients = st.columns(4)
with controls:
    schedule = schedule_sliders("network", Schedule())
with factors:
    chart(weight_factor_figure(schedule), "weight-factor")
with sigmas:
    chart(schedule_figure(schedule), "schedule")
with coefficients:
    chart(coefficient_figure(Coefficient()), "coefficient")
