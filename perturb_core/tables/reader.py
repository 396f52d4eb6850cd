"""The one door through which files become tables."""

import hashlib
import io
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from perturb_core.errors import InputError
from perturb_core.tables.columns import unusable_columns
from perturb_core.tables.options import ReadOptions


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    notes: list[str]
    """Every decision that dropped or changed something, followed by the cautions."""
    cautions: list[str]
    """The notes that ask for the user's judgement."""
    digest: str
    """SHA-256 of the file's bytes."""
    options: ReadOptions
    """The overrides that were asked for."""
    detected: ReadOptions
    """The options that were in effect, whether asked for or worked out."""
    sheets: tuple[str, ...] = ()

    @cached_property
    def unusable(self) -> dict[str, str]:
        return unusable_columns(self.frame)


def read_table(source: str | os.PathLike[str] | bytes, **overrides: Any) -> Table:
    """Read a path or a file's bytes. The keywords are the fields of `ReadOptions`."""
    options = ReadOptions(**overrides)
    try:
        data = source if isinstance(source, bytes) else Path(source).read_bytes()
        frame = pd.read_csv(io.BytesIO(data), float_precision="round_trip")
    except (OSError, ValueError) as error:
        raise InputError(f"The file could not be read: {error}") from None
    return Table(frame, [], [], hashlib.sha256(data).hexdigest(), options, options)
