"""The ways in which files say "no value here"."""

import re

from perturb_core.tables.shapes import BLANKS

# No label is ever spelt like these, so they are missing in a text column too.
ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"),
    *("#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#¡VALOR!", "#¡DIV/0!", "#N/D", "#N/B", "#Н/Д"),
    *("\\N", "<NA>"),
)
_MARKER = re.compile(
    r"""
    [-–—−?.*_:…\#]* | \.[a-z_] | n[./]?\s?[adv]\.? | k\.\s?a\.? | [+-]?nan | nat
    | [(\[<]?(?:null|none|nil|blank|empty|missing|unknown|undefined|not\ available|not\ applicable)[)\]>]?
    | -?\d\.\#(?:ind|qnan)\d* | err:\d{3}
    """,
    re.IGNORECASE | re.VERBOSE,
)
_INFINITY = re.compile(r"[-+−]?(?:inf|infinity|∞|\d\.#inf\d*)", re.IGNORECASE)


def is_marker(cell: str) -> bool:
    """Whether this cell, or shape, would be a missing value among numbers or dates."""
    cell = cell.strip(BLANKS)
    return cell in ERRORS or bool(_MARKER.fullmatch(cell) or _INFINITY.fullmatch(cell))
