"""Text columns: which spellings are one label, and which must stay apart."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perturb_core.tables.markers import ERRORS
from perturb_core.tables.notes import Notes
from perturb_core.tables.shapes import BLANKS, Cells, encode
from perturb_core.tables.wording import listed, quoted

_MOST_MERGED = 20_000
_SHORT_WORDS = frozenset({"y", "n", "m", "f", "t", "x", "no", "ok", "ja", "si", "na", "mr", "ms", "dr"})


def read_labels(name: str, cells: Cells, notes: Notes) -> pd.api.extensions.ExtensionArray:
    """A categorical with sorted labels, or plain text where nearly every cell is different."""
    texts = _tidy(name, cells.values, notes)
    if cells.rows is None and len(texts) > _MOST_MERGED and _hardly_repeats(texts):
        return pd.array(pc.if_else(pc.equal(texts, ""), None, texts), dtype="str")
    labels, codes = encode(texts)
    labels, merged = encode(pa.chunked_array([_merge_cases(name, labels, cells, codes, notes)]))
    order = pc.sort_indices(labels).to_numpy()
    labels = labels.take(order)
    has_blank = labels[0].as_py() == ""
    ranks = np.argsort(order).astype(np.int32) - has_blank
    categories = pd.Index(pd.array(labels[int(has_blank) :], dtype="str"))
    return pd.Categorical.from_codes(cells.expand(ranks[merged][codes]), categories, validate=False)


def _hardly_repeats(texts: pa.ChunkedArray) -> bool:
    return len(texts[:_MOST_MERGED].unique()) > 0.9 * _MOST_MERGED


def _tidy(name: str, values: pa.ChunkedArray, notes: Notes) -> pa.ChunkedArray:
    texts = pc.utf8_trim(values, BLANKS)
    if not texts.equals(values):
        notes.add("removed spaces around labels.", name)
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        composed = pc.replace_substring(pc.utf8_normalize(texts, "NFC"), "\u00a0", " ")
        if not composed.equals(texts):
            notes.add("gave accents and no-break spaces their usual form.", name)
        texts = composed
    if pc.any(pc.starts_with(texts, '="')).as_py():
        texts = pc.replace_substring_regex(texts, '^="([^"]*)"$', r"\1")
        notes.add('removed the ="…" that keeps codes as text in Excel.', name)
    errors = pc.is_in(texts, pa.array(ERRORS))
    if pc.any(errors).as_py():
        notes.add(f"read {listed(texts.filter(errors).unique().to_pylist())} as missing.", name)
        texts = pc.if_else(errors, "", texts)
    return texts


def _merge_cases(name: str, labels: pa.Array, cells: Cells, codes: np.ndarray, notes: Notes) -> pa.Array:
    """The labels, each replaced by the commonest of those that differ from it in letter case alone."""
    folded, groups = encode(pa.chunked_array([pc.utf8_lower(labels)]))
    if len(folded) == len(labels):
        return labels
    counts = np.bincount(cells.expand(codes))
    clashing = np.flatnonzero(np.bincount(groups)[groups] > 1)
    clashing = clashing[np.argsort(-counts[clashing], kind="stable")]
    variants: dict[int, dict[str, int]] = defaultdict(dict)
    chosen = np.arange(len(labels))
    commonest: dict[int, int] = {}
    for index, label in zip(clashing.tolist(), labels.take(clashing).to_pylist(), strict=True):
        variants[groups[index]][label] = counts[index]
        chosen[index] = commonest.setdefault(groups[index], index)
    if codes_apart := next((group for group in variants.values() if _case_matters(group)), None):
        notes.add(f"kept {listed(codes_apart)} apart, because letter case seems to carry meaning.", name)
        return labels
    kept, *others = next(iter(variants.values()))
    more = f", and did likewise for {len(variants) - 1:,} more" if len(variants) > 1 else ""
    notes.add(f"merged {listed(others)} into {quoted(kept)}{more}, as they differ only in letter case.", name)
    return labels.take(chosen)


def _case_matters(variants: dict[str, int]) -> bool:
    """Whether these spellings, commonest first, are different codes rather than careless typing."""
    first, second = list(variants.values())[:2]
    folded = next(iter(variants)).lower()
    if folded in _SHORT_WORDS or " " in folded or folded.upper() == folded:
        return False
    habitual = second >= 0.2 * first and second > 1
    mixed = [text for text in variants if not (text.islower() or text.isupper())]
    irregular = [text for text in mixed if not text.istitle()]
    # Genotypes and credit ratings: Aa, AaBb, Aaa.
    if re.fullmatch(r"(?:([a-z])/?\1+)+", folded):
        return bool(mixed) or habitual
    if len(folded) == 1:
        return habitual or second == first
    # Units and elements: mW and MW, Co and CO.
    if len(folded) == 2 and folded.isalpha():
        return bool(irregular) or (habitual and folded not in variants)
    # Generated keys: x7Qa and X7qA.
    return (len(irregular) > 1 and len(mixed) == len(variants)) or (bool(irregular) and _has_digit(folded))


def _has_digit(text: str) -> bool:
    return any(char.isdigit() for char in text)
