"""What the user may decide in place of the reader."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType

from perturb_core.errors import InputError, check_choice, check_whole

KINDS = ("number", "category", "date")
SEPARATOR_NAMES = MappingProxyType(
    {",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", " ": "runs of spaces"}
)


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for `read_table`. A field left at None is worked out from the file."""

    encoding: str | None = None
    separator: str | None = None
    """One character. A space stands for runs of spaces."""
    decimal: str | None = None
    header_row: int | None = None
    """The line (or sheet row) that holds the column names, counted from 1. With 0 there is none."""
    missing: tuple[str, ...] | None = None
    """Cells that mean "missing" in every column, besides the usual markers among numbers and dates."""
    kinds: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Column name -> "number", "category" or "date"."""
    sheet: str | None = None
    day_first: bool | None = None
    """Whether 01/02/2024 is in February."""
    keep_rows: bool = False
    """Whether to keep every row below the header, also those that look like totals, notes or units."""

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except (LookupError, TypeError, ValueError):
                raise InputError(
                    f"The encoding {self.encoding!r} is not known. Try utf-8, utf-16 or cp1252."
                ) from None
        if self.separator is not None and not _can_separate(self.separator):
            raise InputError(
                f"separator must be a tab, a space or one punctuation mark, but it is {self.separator!r}."
            )
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', but it is {self.decimal!r}.")
        if self.header_row is not None:
            check_whole("header_row", self.header_row)
            object.__setattr__(self, "header_row", int(self.header_row))
        if self.missing is not None:
            several = isinstance(self.missing, Iterable) and not isinstance(self.missing, str)
            markers = self.missing if several else [self.missing]
            object.__setattr__(self, "missing", tuple(str(marker).strip() for marker in markers))
        if not isinstance(self.kinds, Mapping):
            raise InputError("kinds must map column names to kinds, as in {'zip': 'category'}.")
        object.__setattr__(self, "kinds", dict(self.kinds))
        for name, kind in self.kinds.items():
            check_choice(f"The kind of {name!r}", kind, KINDS)
        if self.sheet is not None and not isinstance(self.sheet, str):
            raise InputError(f"sheet must be the name of a sheet, but it is {self.sheet!r}.")
        if self.day_first not in (None, True, False):
            raise InputError(f"day_first must be True or False, but it is {self.day_first!r}.")
        if self.keep_rows not in (True, False):
            raise InputError(f"keep_rows must be True or False, but it is {self.keep_rows!r}.")


def _can_separate(mark: object) -> bool:
    return (
        isinstance(mark, str)
        and len(mark) == 1
        and mark.isascii()
        and not mark.isalnum()
        and mark not in '"\r\n\0'
    )
