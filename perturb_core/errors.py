"""The exceptions that callers are meant to catch, and the checks that raise them."""

import math
from collections.abc import Collection
from numbers import Integral, Real


class InputError(ValueError):
    """A fault in the user's data or settings. The message names the cause and the remedy."""


class Cancelled(Exception):
    """The caller stopped the work before there was any result to keep."""


def check_number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> None:
    if not (isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high):
        raise InputError(f"{name} must be a number{_span(low, high)}, but it is {value!r}.")


def check_whole(name: str, value: object, low: float = 0, high: float = math.inf) -> None:
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise InputError(f"{name} must be a whole number{_span(low, high)}, but it is {value!r}.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise InputError(f"{name} must be one of {', '.join(choices)}, but it is {value!r}.")


def check_settings(value: object, kind: type) -> None:
    """For an argument that is named after its class, as `search` is."""
    if not isinstance(value, kind):
        raise InputError(f"`{kind.__name__.lower()}` must be a {kind.__name__}(...), but it is {value!r}.")


def _span(low: float, high: float) -> str:
    if math.isfinite(high):
        return f" from {low:,.10g} to {high:,.10g}"
    return f" of at least {low:,.10g}" if math.isfinite(low) else ""
