"""The record of what the reader decided."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from perturb_core.tables.wording import listed


@dataclass
class Notes:
    """Sentences in the order they came. One that is said of several columns is said once."""

    _decisions: dict[str, list[str]] = field(default_factory=dict)
    _cautions: dict[str, list[str]] = field(default_factory=dict)
    likely_missing: list[str] = field(default_factory=list)
    """Cells that were kept, but probably mean "missing"."""

    def add(self, sentence: str, column: str | None = None) -> None:
        _record(self._decisions, sentence, column)

    def caution(self, sentence: str, column: str | None = None) -> None:
        _record(self._cautions, sentence, column)

    def absorb(self, other: "Notes") -> None:
        for mine, theirs in ((self._decisions, other._decisions), (self._cautions, other._cautions)):
            for sentence, columns in theirs.items():
                mine.setdefault(sentence, []).extend(columns)

    @property
    def decisions(self) -> list[str]:
        return _sentences(self._decisions)

    @property
    def cautions(self) -> list[str]:
        return _sentences(self._cautions)


def _record(record: dict[str, list[str]], sentence: str, column: str | None) -> None:
    record.setdefault(sentence, []).extend([] if column is None else [column])


def _sentences(record: dict[str, list[str]]) -> list[str]:
    return [f"{listed(names, 15)}: {text}" if names else text for text, names in record.items()]


def places(unit: str, numbers: Sequence[int] | np.ndarray) -> str:
    """Such as "line 4", or "lines 4, 9, 11 and 20 more"."""
    words = [str(number) for number in numbers[:3]]
    if len(numbers) == 1:
        return f"{unit} {words[0]}"
    last = f"{len(numbers) - 3:,} more" if len(numbers) > 3 else words.pop()
    return f"{unit}s {', '.join(words)} and {last}"
