"""The controls with which the user overrules the reader."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from pages.common.data_actions import control
from perturb_core.tables import ReadOptions
from perturb_core.tables.options import SEPARATOR_NAMES

_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese, simplified (GB 18030)",
    "big5": "Chinese, traditional (Big5)",
    "cp949": "Korean (Windows-949)",
    "mac-roman": "Western (Mac)",
    "cp850": "Western (DOS)",
}
_SEPARATORS = {**SEPARATOR_NAMES, ":": "colons", "~": "tildes", "^": "carets"}
_AUTOMATIC = "automatic"
_FIELD_WIDTH = 235


def reading_form(
    name: str,
    asked: ReadOptions,
    found: ReadOptions,
    apply: Callable[..., None],
    sheets: tuple[str, ...] = (),
    is_text: bool = True,
) -> None:
    """`apply` gets the fields of ReadOptions that the form shows. `sheets` adds a choice of sheet."""
    keys: dict[str, str] = {}

    def key(field: str) -> str:
        return keys.setdefault(field, control(f"{name}-{field}"))

    def choice(label: str, field: str, names: Mapping[Any, str], help: str) -> None:
        chosen, guess = getattr(asked, field), getattr(found, field)
        automatic = (
            "Automatic" if guess is None or chosen is not None else f"Automatic: {names.get(guess, guess)}"
        )
        names = {None: automatic, **names} | ({} if chosen in (None, *names) else {chosen: str(chosen)})
        options = [_AUTOMATIC if value is None else (value,) for value in names]
        st.selectbox(
            label,
            options,
            list(names).index(chosen),
            lambda option: names[None if option == _AUTOMATIC else option[0]],
            key=key(field),
            help=help,
            width=_FIELD_WIDTH,
        )

    def submit() -> None:
        values = {field: st.session_state[widget] for field, widget in keys.items()}
        fields = {
            field: None if value == _AUTOMATIC else value[0] if isinstance(value, tuple) else value
            for field, value in values.items()
        }
        apply(**fields | {"missing": tuple(fields["missing"] or ()) or None})

    with st.form(control(name), border=False):
        with st.container(horizontal=True):
            if sheets:
                choice(
                    "Sheet", "sheet", {sheet: sheet for sheet in sheets}, "The sheet that holds the table."
                )
            if is_text:
                choice("Encoding", "encoding", _ENCODINGS, "Change this if accented letters look wrong.")
                choice("Separator", "separator", _SEPARATORS, "What stands between the cells of a line.")
            choice(
                "Decimal mark",
                "decimal",
                {".": "point (1,234.5)", ",": "comma (1.234,5)"},
                "Decides whether 10.306 is a little over ten, or over ten thousand.",
            )
            choice(
                "Date order",
                "day_first",
                {True: "day first", False: "month first"},
                "Decides whether 01/02/2024 is in February (day first) or in January.",
            )
            st.number_input(
                "Header row",
                0,
                value=asked.header_row,
                placeholder="Automatic"
                if found.header_row is None
                else f"Automatic: {found.header_row or 'none'}",
                key=key("header_row"),
                help="The line that holds the column names, counted from 1. Enter 0 if there is none.",
                width=_FIELD_WIDTH,
            )
            st.multiselect(
                "Missing markers",
                list(dict.fromkeys([*(asked.missing or ()), "NA", "?", "-", "None", "-1", "-999"])),
                list(asked.missing or ()),
                placeholder="Choose or type",
                accept_new_options=True,
                key=key("missing"),
                help="Cells that mean “no value” in every column, such as -999 or ?. Blanks always do, and "
                "so do the usual markers (NA, n/a, -, #DIV/0!) among numbers.",
                width=_FIELD_WIDTH,
            )
        st.checkbox(
            "Keep every row",
            asked.keep_rows,
            key=key("keep_rows"),
            help="Tick this if a row of data was taken for a total, a note or a row of units. "
            "Every row below the header then stays, also a blank one.",
        )
        st.form_submit_button("Read again", on_click=submit, help="Reads the file with these options.")
