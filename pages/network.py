"""The Network page."""

from pages.common import state
from pages.common.frame import heading
from pages.common.network_result import show_result
from pages.common.network_tuning import show_tuning

heading(
    "Network", "Which network describes the data best? Shaking the rows helps the search out of dead ends."
)
show_tuning()
if outcome := state.job("network").outcome:
    show_result(outcome)
