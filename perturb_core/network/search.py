"""Which algorithm looks for a network, by which score, and within which constraints."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

from perturb_core.errors import InputError, check_choice, check_whole
from perturb_core.tables.wording import quoted

FREE_ALGORITHMS = ("spanning-tree", "hill-climbing", "tabu", "order")
TARGET_ALGORITHMS = ("naive", "augmented-naive", "markov-blanket")
ALGORITHMS = FREE_ALGORITHMS + TARGET_ALGORITHMS
SCORE_UNITS = {"mdl": "bits", "bic": "nats"}

Arc = tuple[Any, Any]


@dataclass(frozen=True)
class Search:
    algorithm: str = "tabu"
    score: str = "mdl"
    required: Sequence[Arc] = ()
    """(parent, child) pairs."""
    forbidden: Sequence[Arc] = ()
    max_parents: int | None = None
    tiers: Sequence[Sequence[Any]] = ()
    """Groups of columns, earliest first. A later tier never points to an earlier one."""
    target: Any = None

    def __post_init__(self) -> None:
        check_choice("The algorithm", self.algorithm, ALGORITHMS)
        check_choice("The score", self.score, SCORE_UNITS)
        if self.max_parents is not None:
            check_whole("The parent limit", self.max_parents)
        if self.algorithm in TARGET_ALGORITHMS and self.target is None:
            raise InputError(f"The {self.algorithm} algorithm needs a target. Choose the column to predict.")
        object.__setattr__(self, "required", _groups("required", self.required, "[(parent, child)]", 2))
        object.__setattr__(self, "forbidden", _groups("forbidden", self.forbidden, "[(parent, child)]", 2))
        object.__setattr__(self, "tiers", _groups("tiers", self.tiers, '[["a", "b"], ["c"]]'))
        self._check_tiers()
        self._check_required()

    @property
    def parent_limit(self) -> int | None:
        if self.algorithm == "spanning-tree":
            return 0 if self.max_parents == 0 else 1
        return self.max_parents

    @property
    def columns(self) -> list[Hashable]:
        """Every column that the constraints name."""
        named = [name for group in (*self.required, *self.forbidden, *self.tiers) for name in group]
        return list(dict.fromkeys(named + [self.target] * (self.target is not None)))

    def _check_tiers(self) -> None:
        tier_of: dict[Hashable, int] = {}
        for tier, names in enumerate(self.tiers):
            for name in names:
                if tier_of.setdefault(name, tier) != tier:
                    raise InputError(f"{quoted(name)} is in more than one tier. Keep it in one.")
        if backward := [
            arc for arc in self.required if tier_of.get(arc[0], -1) > tier_of.get(arc[1], len(self.tiers))
        ]:
            raise InputError(
                f"A required arc points from a later tier to an earlier one: {arc_list(backward)}. "
                "Remove the arc or change the tiers."
            )

    def _check_required(self) -> None:
        forbidden = set(self.forbidden)
        if both := [arc for arc in self.required if arc in forbidden]:
            raise InputError(f"An arc is both required and forbidden: {arc_list(both)}. Keep one of the two.")
        parents: dict[Hashable, list[Hashable]] = {}
        for parent, child in dict.fromkeys(self.required):
            parents.setdefault(child, []).append(parent)
        try:
            TopologicalSorter(parents).prepare()
        except CycleError as error:
            arcs = arc_list(list(pairwise(error.args[1])))
            raise InputError(f"The required arcs form a cycle: {arcs}. Remove one of them.") from None
        for child, members in parents.items():
            if self.parent_limit is not None and len(members) > self.parent_limit:
                limit = "a tree's limit" if self.algorithm == "spanning-tree" else "the limit"
                raise InputError(
                    f"The required arcs {arc_list([(parent, child) for parent in members])} give "
                    f"{quoted(child)} more parents than {limit} of {self.parent_limit}. "
                    "Remove some, or allow more parents."
                )


def arc_list(arcs: Sequence[Arc]) -> str:
    return ", ".join(f"{quoted(parent)} → {quoted(child)}" for parent, child in arcs)


def _groups(name: str, groups: Any, example: str, size: int | None = None) -> tuple[tuple[Any, ...], ...]:
    try:
        listed = [] if groups is None else list(groups)
        result = tuple(tuple(group) for group in listed)
        hash(result)
        if not any(isinstance(group, str) for group in listed) and all(
            size in (None, len(g)) for g in result
        ):
            return result
    except TypeError:
        pass
    raise InputError(f"`{name}` must be a list such as {example}, but it is {groups!r}.")
