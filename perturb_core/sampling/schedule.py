"""How σ falls from its first to its final value."""

from dataclasses import dataclass

import numpy as np

from perturb_core.errors import InputError, check_number, check_whole


@dataclass(frozen=True)
class Schedule:
    iterations: int = 20
    sigma: float = 0.5
    decay: float | None = 0.9
    final_sigma: float = 0.0

    def __post_init__(self) -> None:
        check_whole("The number of iterations", self.iterations, 2, 100_000)
        check_number("σ", self.sigma, 0)
        check_number("The final σ", self.final_sigma, 0)
        if self.final_sigma > self.sigma:
            raise InputError(
                f"The final σ ({self.final_sigma:g}) is above the starting σ ({self.sigma:g}), but the "
                "noise can only fall. Lower the final σ or raise σ."
            )
        if self.decay is not None:
            check_number("The decay", self.decay, 0, 1)
            if self.decay == 0:
                raise InputError("The decay must be above 0. Use 1 for a straight line.")

    @property
    def sigmas(self) -> np.ndarray:
        """σ for each iteration: exactly `sigma` first and exactly `final_sigma` last."""
        last = self.iterations - 1
        decay = self.decay
        if decay is None:
            decay = (self.final_sigma / self.sigma) ** (1 / last) if self.final_sigma > 0 else 1.0
        step = np.arange(self.iterations)
        if decay == 1:
            share = 1 - step / last
        else:
            # (dᵗ − dᵀ⁻¹) / (1 − dᵀ⁻¹), in a form that stays accurate for d near 1.
            rate = np.log(decay)
            share = np.exp(rate * step) * np.expm1(rate * (last - step)) / np.expm1(rate * last)
        sigmas = self.final_sigma + (self.sigma - self.final_sigma) * share
        sigmas[0], sigmas[-1] = self.sigma, self.final_sigma
        return sigmas
