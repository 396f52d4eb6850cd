"""The Report page."""

from pages.common.frame import heading

heading("Report", "The findings on one screen.")
