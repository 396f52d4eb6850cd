"""The Stability page."""

from pages.common.frame import heading

heading("Stability", "Which relationships hold when the data is shaken?")
