"""The truncated normal, with the point masses that SciPy's leaves undefined."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class TruncatedNormal:
    mean: float
    sd: float
    low: float
    high: float

    @property
    def point(self) -> float | None:
        """The only value that can be drawn, if there is just one."""
        if self.sd == 0:
            return self.mean
        return self.low if self.low == self.high else None

    def quantile(self, share: np.ndarray) -> np.ndarray:
        # SciPy is imported here so that settings can be made without loading it.
        from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

        if self.point is not None:
            return np.full(np.shape(share), float(self.point))
        low, high = self._standard_bounds()
        if low <= 0 <= high:
            standard = ndtri(ndtr(low) + share * (ndtr(high) - ndtr(low)))
        else:
            # Both bounds lie in one tail, whose mass may underflow: work in logs, in the left tail.
            side = 1 if high < 0 else -1
            with np.errstate(divide="ignore"):
                standard = side * ndtri_exp(
                    np.logaddexp(
                        log_ndtr(side * low) + np.log1p(-share), log_ndtr(side * high) + np.log(share)
                    )
                )
        return np.clip(self.mean + self.sd * standard, self.low, self.high)

    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        return self.quantile(rng.random(size))

    def density(self, x: np.ndarray) -> np.ndarray:
        """The density at `x`, zero outside the bounds. A point mass has none: check `point` first."""
        from scipy.special import log_ndtr

        low, high = self._standard_bounds()
        if low > 0:
            low, high = -high, -low
        log_mass = log_ndtr(high) + np.log(-np.expm1(log_ndtr(low) - log_ndtr(high)))
        log_density = (
            -0.5 * ((x - self.mean) / self.sd) ** 2 - np.log(self.sd * np.sqrt(2 * np.pi)) - log_mass
        )
        return np.exp(np.where((x >= self.low) & (x <= self.high), log_density, -np.inf))

    def _standard_bounds(self) -> tuple[float, float]:
        return (self.low - self.mean) / self.sd, (self.high - self.mean) / self.sd


def weight_factor(sigma: float) -> TruncatedNormal:
    """What each row's weight is multiplied by: Normal(1, σ) truncated to [0, 2]."""
    return TruncatedNormal(1.0, sigma, 0.0, 2.0)
