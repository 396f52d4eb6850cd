"""The structural coefficient α: the price of a network's complexity."""

from dataclasses import dataclass

from perturb_core.errors import InputError, check_number
from perturb_core.sampling.truncated import TruncatedNormal

MAX_COEFFICIENT = 150.0


@dataclass(frozen=True)
class Coefficient:
    """Networks are judged at `default`. Each iteration draws its own α around it, within the bounds."""

    default: float = 1.0
    sd: float = 0.5
    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        check_number("The default coefficient", self.default, 0, MAX_COEFFICIENT)
        check_number("The coefficient's SD", self.sd, 0)
        low, high = self.bounds
        check_number("The coefficient's lower bound", low, 0, MAX_COEFFICIENT)
        check_number("The coefficient's upper bound", high, 0, MAX_COEFFICIENT)
        if low > high:
            raise InputError(
                f"The coefficient's bounds are the wrong way round: the lower ({low:g}) is above the "
                f"upper ({high:g}). Set both, with the lower one first."
            )

    @property
    def bounds(self) -> tuple[float, float]:
        """Bounds that are not set follow the default: a tenth of it, up to it."""
        return (
            self.default / 10 if self.low is None else self.low,
            self.default if self.high is None else self.high,
        )

    @property
    def three_sd_bounds(self) -> tuple[float, float]:
        return max(0.0, self.default - 3 * self.sd), min(MAX_COEFFICIENT, self.default + 3 * self.sd)

    @property
    def distribution(self) -> TruncatedNormal:
        return TruncatedNormal(self.default, self.sd, *self.bounds)
