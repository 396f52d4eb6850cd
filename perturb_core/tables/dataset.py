"""A table together with the roles of its columns: what both jobs start from."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.errors import InputError, check_choice
from perturb_core.tables.columns import check_columns, column_kind, name_words, row_weights
from perturb_core.tables.leaks import find_leaks
from perturb_core.tables.reader import Table
from perturb_core.tables.wording import listed, quoted

_TARGET_NAMES = frozenset(
    {"target", "label", "class", "outcome", "response", "churn", "churned", "exited", "survived", "species"}
)
_MOST_CLASSES = 20
ROLES = ("feature", "target", "row weight", "left out")


@dataclass(frozen=True)
class Roles:
    target: str | None = None
    weight: str | None = None
    weights_are_counts: bool = False
    ignored: tuple[str, ...] = ()
    """Columns that the user leaves out."""
    included: tuple[str, ...] = ()
    """Columns that the user wants although they look like IDs or free text."""

    def __post_init__(self) -> None:
        for role in ("ignored", "included"):
            names = getattr(self, role)
            object.__setattr__(self, role, (names,) if isinstance(names, str) else tuple(names))
        if self.target is not None and self.target == self.weight:
            raise InputError(
                f"{quoted(self.target)} cannot be both the target and the row weight. Choose two columns."
            )


@dataclass(frozen=True)
class Origin:
    """Where a table came from. `location` is an example's key, a path, or an upload's file name."""

    kind: str = "upload"
    location: str = ""

    def __post_init__(self) -> None:
        check_choice("The origin", self.kind, ("example", "path", "upload"))


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    table: Table
    roles: Roles = field(default_factory=Roles)
    origin: Origin = field(default_factory=Origin)
    source: bytes | None = field(default=None, repr=False)
    """The file's bytes, where they are kept so that it can be read in another way."""

    def __post_init__(self) -> None:
        roles = self.roles
        check_columns(self.frame, (roles.target, roles.weight, *roles.ignored, *roles.included))
        if roles.weight is not None:
            row_weights(self.frame, roles.weight, roles.weights_are_counts)

    def with_roles(self, **changes: Any) -> "Dataset":
        return replace(self, roles=replace(self.roles, **changes))

    def role(self, name: str) -> str:
        """One of `ROLES`."""
        special = {self.roles.target: "target", self.roles.weight: "row weight"}
        return special.get(name, "left out" if name in self.left_out else "feature")

    def with_role(self, name: str, role: str) -> "Dataset":
        """Give one column one of `ROLES`. A former target or row weight goes back to its default role."""
        check_choice("The role", role, ROLES)
        roles = self.roles

        def holder(special: str, present: str | None) -> str | None:
            return name if role == special else None if present == name else present

        def among(names: tuple[str, ...], belongs: bool) -> tuple[str, ...]:
            return tuple(other for other in names if other != name) + (name,) * belongs

        weight, unusable = holder("row weight", roles.weight), name in self.table.unusable
        return self.with_roles(
            target=holder("target", roles.target),
            weight=weight,
            weights_are_counts=roles.weights_are_counts and weight is not None,
            ignored=among(roles.ignored, role == "left out" and not unusable),
            included=among(roles.included, role == "feature" and unusable),
        )

    def with_table(self, table: Table) -> "Dataset":
        """Another reading of the same file. Roles stay with the columns that are still there."""
        roles, columns = self.roles, table.frame.columns
        kept = Roles(
            roles.target if roles.target in columns else None,
            roles.weight if roles.weight in columns else None,
            roles.weights_are_counts and roles.weight in columns,
            tuple(name for name in roles.ignored if name in columns),
            tuple(name for name in roles.included if name in columns),
        )
        new = replace(self, table=table, roles=kept)
        return new if kept.target == roles.target else new.with_default_target()

    def with_default_target(self) -> "Dataset":
        """Unless a target is set: a column named like one, or else the last that a model could predict."""
        if self.roles.target is not None:
            return self
        names = [name for name in self.features if _predictable(self.frame[name])]
        named = [name for name in names if name == "y" or "".join(name_words(name)) in _TARGET_NAMES]
        filled = [name for name in names if self.frame[name].count() > len(self.frame) / 2]
        candidates = named or filled or names
        return self.with_roles(target=candidates[-1]) if candidates else self

    @property
    def frame(self) -> pd.DataFrame:
        return self.table.frame

    @cached_property
    def left_out(self) -> dict[str, str]:
        """The columns that neither job uses, each with its reason."""
        roles = self.roles
        reasons = {name: why for name, why in self.table.unusable.items() if name not in roles.included}
        reasons |= dict.fromkeys(roles.ignored, "ignored by choice")
        return {name: why for name, why in reasons.items() if name not in (roles.target, roles.weight)}

    @cached_property
    def features(self) -> list[str]:
        taken = {self.roles.target, self.roles.weight, *self.left_out}
        return [name for name in self.frame.columns if name not in taken]

    @cached_property
    def weights(self) -> np.ndarray | None:
        roles = self.roles
        return (
            None if roles.weight is None else row_weights(self.frame, roles.weight, roles.weights_are_counts)
        )

    @cached_property
    def key(self) -> str:
        """A digest of the data, the reading options and the roles."""
        parts = [self.table.digest, asdict(self.table.options), asdict(self.roles)]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    @cached_property
    def leaks(self) -> list[tuple[str, ...]]:
        """Groups of features that give the target away."""
        target = self.roles.target
        return [] if target is None else find_leaks(self.frame, target, self.features)

    @cached_property
    def warnings(self) -> list[str]:
        """What the user should know about this choice of target."""
        target = self.roles.target
        if target is None:
            return []
        warnings = [
            f"{listed(names)} {'gives' if len(names) == 1 else 'together give'} the target {quoted(target)} "
            "away. Leave out what would not be known when a prediction is made."
            for names in self.leaks
        ]
        if reason := self.table.unusable.get(target):
            warnings.append(f"The target {quoted(target)} is {reason}, so there is little to predict.")
        elif gaps := int(self.frame[target].isna().sum()):
            warnings.append(
                f"The target {quoted(target)} is missing in {gaps:,} of {len(self.frame):,} rows, "
                "which cannot train or score a model."
            )
        return warnings


def _predictable(series: pd.Series) -> bool:
    kind = column_kind(series)
    return kind != "date" and 1 < series.iloc[:100_000].nunique() <= (
        np.inf if kind == "number" else _MOST_CLASSES
    )
