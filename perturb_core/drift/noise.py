"""The settings of the noise: how much, on what scale, and the exceptions for single columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from perturb_core.errors import InputError, check_choice, check_number

SCALES = ("sd", "absolute", "percent", "quantile")
NOISE_KINDS = ("continuous", "whole", "category")


@dataclass(frozen=True)
class ColumnNoise:
    """How one column differs from the rest."""

    size: float = 1.0
    """A multiple of σ."""
    low: float | None = None
    high: float | None = None
    """Bounds that take the place of the observed range."""
    frozen: bool = False
    kind: str | None = None
    """One of `NOISE_KINDS`, in place of the kind that the values suggest."""

    def __post_init__(self) -> None:
        check_number("A column's size of noise", self.size, 0)
        for bound in (self.low, self.high):
            if bound is not None:
                check_number("A column's bound", bound)
        if self.low is not None and self.high is not None and self.low > self.high:
            raise InputError(
                f"A column's bounds are the wrong way round: {self.low:g} is above {self.high:g}. Swap them."
            )
        if self.kind is not None:
            check_choice("A column's kind", self.kind, NOISE_KINDS)


@dataclass(frozen=True)
class Noise:
    sigma: float | tuple[float, ...] = 0.01
    """One level or several. The verdict is given at the first."""
    scale: str = "sd"
    columns: Mapping[str, ColumnNoise] = field(default_factory=dict, hash=False)
    category_rate: float | None = None
    """The chance that a category is redrawn, at every level, in place of σ²/2."""
    correlated: bool = False
    """Whether the noise in numeric columns follows their correlations."""

    def __post_init__(self) -> None:
        several = isinstance(self.sigma, Iterable) and not isinstance(self.sigma, str)
        levels: list[Any] = list(self.sigma) if several else [self.sigma]  # type: ignore[arg-type]
        if not levels:
            raise InputError("There is no σ to test. Give at least one, such as 0.01.")
        for level in levels:
            check_number("σ", level, 0)
        floats = tuple(float(level) for level in levels)
        object.__setattr__(self, "sigma", floats if several else floats[0])
        check_choice("The scale", self.scale, SCALES)
        if self.category_rate is not None:
            check_number("The rate at which categories are redrawn", self.category_rate, 0, 1)
        if not isinstance(self.columns, Mapping) or not all(
            isinstance(own, ColumnNoise) for own in self.columns.values()
        ):
            raise InputError(
                "columns must map names to ColumnNoise, as in {'age': ColumnNoise(frozen=True)}."
            )
        object.__setattr__(self, "columns", dict(self.columns))

    @property
    def levels(self) -> tuple[float, ...]:
        return self.sigma if isinstance(self.sigma, tuple) else (self.sigma,)
