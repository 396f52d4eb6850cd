"""The editor for the noise of single columns."""

from dataclasses import asdict
from typing import Any

import pandas as pd
import streamlit as st

from pages.common import state
from pages.common.robustness_own import JOB
from perturb_core.drift import NOISE_KINDS, ColumnNoise
from perturb_core.errors import InputError
from perturb_core.report.robustness import RobustnessSettings
from perturb_core.tables.wording import quoted

_DEFAULT = asdict(ColumnNoise())


def column_noise() -> dict[str, ColumnNoise]:
    chosen = {}
    for name, fields in _entries().items():
        try:
            chosen[name] = ColumnNoise(**fields)
        except InputError as error:
            raise InputError(f"{quoted(name)}, under Noise by column: {error}") from None
    return {name: own for name, own in chosen.items() if own != ColumnNoise()}


def column_editor() -> None:
    names, entries = state.dataset().features, _entries()
    key = f"{_key()}-editor"

    def keep_edits() -> None:
        for row, edits in st.session_state[key]["edited_rows"].items():
            given = {field: _DEFAULT[field] if value is None else value for field, value in edits.items()}
            entries[names[int(row)]] = entries.get(names[int(row)], _DEFAULT) | given

    rows = [{"column": name, **entries.get(name, _DEFAULT)} for name in names]
    table = pd.DataFrame(rows, columns=["column", "frozen", "size", "low", "high", "kind"])
    config = st.column_config
    st.data_editor(
        table.astype({"low": float, "high": float, "kind": "str"}),
        key=key,
        on_change=keep_edits,
        hide_index=True,
        disabled=["column"],
        placeholder="automatic",
        column_config={
            "column": config.TextColumn("Column"),
            "frozen": config.CheckboxColumn("Frozen", help="Gets no noise, because it is always right."),
            "size": config.NumberColumn("Size (× σ)", help="2 gives twice the noise.", min_value=0.0),
            "low": config.NumberColumn("Lowest", help="In place of the lowest value in the data."),
            "high": config.NumberColumn("Highest", help="In place of the highest value in the data."),
            "kind": config.SelectboxColumn(
                "Treat as", help="For example, a category that is coded in numbers.", options=NOISE_KINDS
            ),
        },
    )


def _key() -> str:
    return state.keep("robustness-columns", per_table=True)["key"]


def _entries() -> dict[str, dict[str, Any]]:
    """An editor forgets its edits when it is not drawn, so they are kept here."""
    saved = state.opening(JOB, RobustnessSettings()).noise.columns
    return st.session_state.setdefault(_key(), {name: asdict(own) for name, own in saved.items()})
