"""Finds the 0/1 columns that together spell one category."""

import re
from collections.abc import Mapping

import numpy as np

# Unrelated flags that should have met in this many rows, and never do, exclude each other.
_EXPECTED_MEETINGS = 5


def one_hot_groups(flags: Mapping[int, np.ndarray], names: list[str]) -> dict[tuple[int, ...], str]:
    """The positions of each group, with its name. `flags` says, by position, where a 0/1 column is 1.

    At most one column of a group is set in a row. None may be, because a first level is often dropped.
    """
    free, groups = dict(flags), {}

    def claim(members: list[int], name: str | None = None) -> None:
        groups[tuple(sorted(members))] = name or " / ".join(names[member] for member in sorted(members))
        for member in members:
            del free[member]

    for prefix, named in sorted(_by_prefix(flags, names).items(), key=lambda item: len(item[0])):
        members = [member for member in named if member in free]
        if len(members) > 1 and np.sum([free[member] for member in members], axis=0).max() == 1:
            claim(members, f"{prefix}*")
    for start in list(free):
        if start in free and (members := _complete_run(free, start)):
            claim(members)
    commonest_first = sorted(free, key=lambda position: -free[position].sum())
    for start in commonest_first:
        if start in free and len(members := _excluded_by(free, start, commonest_first)) > 1:
            claim(members)
    return groups


def _by_prefix(flags: Mapping[int, np.ndarray], names: list[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for position in flags:
        for mark in re.finditer(r"(?<=.)[_=:.\[ -]", names[position]):
            found.setdefault(names[position][: mark.end()], []).append(position)
    return found


def _complete_run(free: Mapping[int, np.ndarray], start: int) -> list[int]:
    """Neighbouring columns of which exactly one is set in every row."""
    members, taken = [start], free[start]
    for position in free:
        if position > start:
            if (taken & free[position]).any():
                break
            members.append(position)
            taken = taken | free[position]
    return members if len(members) > 1 and taken.all() else []


def _excluded_by(free: Mapping[int, np.ndarray], start: int, order: list[int]) -> list[int]:
    members, taken = [start], free[start]
    for position in order:
        flag = free.get(position)
        if flag is None or (taken & flag).any():
            continue
        # Where few rows are left, even a rare flag would hardly fall wholly among them by chance.
        if -flag.sum() * np.log1p(-taken.mean()) >= _EXPECTED_MEETINGS or (taken | flag).all():
            members.append(position)
            taken = taken | flag
    return members
