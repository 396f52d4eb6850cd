"""Small helpers for the sentences in notes and messages."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: object) -> str:
    words = " ".join(str(text).split())
    return f"“{words if len(words) <= 60 else words[:59] + '…'}”"


def listed(items: Iterable[object], most: int = 6) -> str:
    """“a”, “b” and “c”, cut short after `most` items."""
    items = list(items)
    words = [quoted(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
