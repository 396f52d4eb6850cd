"""The Robustness page."""

from pages.common.frame import heading

heading("Robustness", "Do the model's predictions hold when its inputs are a little off?")
