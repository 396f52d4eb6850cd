"""From a file's bytes to a typed table, and the roles that its columns play."""

from perturb_core.tables.columns import (
    check_frame,
    column_kind,
    row_weights,
    sentinel,
    unusable_columns,
    unusable_reason,
)
from perturb_core.tables.dataset import ROLES, Dataset, Origin, Roles
from perturb_core.tables.examples import DEFAULT_EXAMPLE, EXAMPLES, Example, load_example
from perturb_core.tables.options import KINDS, ReadOptions
from perturb_core.tables.reader import Table, read_table
from perturb_core.tables.workbook import sheet_names

__all__ = [
    "DEFAULT_EXAMPLE",
    "EXAMPLES",
    "KINDS",
    "ROLES",
    "Dataset",
    "Example",
    "Origin",
    "ReadOptions",
    "Roles",
    "Table",
    "check_frame",
    "column_kind",
    "load_example",
    "read_table",
    "row_weights",
    "sentinel",
    "sheet_names",
    "unusable_columns",
    "unusable_reason",
]
