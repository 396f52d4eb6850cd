"""Numbers as a reader would say them."""

from decimal import Decimal


def number(value: float, digits: int = 3) -> str:
    """Three significant digits, with no exponent at everyday sizes."""
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    rounded = f"{value:.{digits}g}"
    return f"{Decimal(rounded):f}" if 1e-7 <= abs(value) < 1e15 else rounded


def percent(share: float) -> str:
    return f"{number(100 * share, 3 if share >= 0.01 else 2)}%"
