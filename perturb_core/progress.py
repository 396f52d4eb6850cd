"""How long calls report their progress. They take `progress=` and `stop=` (a threading.Event)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Progress:
    fraction: float
    message: str
    partial: Any = None
    """The result so far, of the type that the call returns, once there is one."""


OnProgress = Callable[[Progress], None]
