"""What the Data page's controls do. A change that fails leaves the table and all results as they were."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

import streamlit as st

from pages.common import internals, state
from perturb_core.errors import InputError
from perturb_core.tables import Dataset, Origin, ReadOptions, load_example, read_table, sheet_names
from perturb_core.tables.wording import quoted

_LAYOUT = ("encoding", "separator", "header_row")


@dataclass(frozen=True)
class Refused:
    """An upload that could not be read, kept so that the user can try other options on it."""

    name: str
    source: bytes
    sheets: tuple[str, ...]
    options: ReadOptions
    reason: str


@dataclass
class Desk:
    changes: int = 0
    quiet_edits: int = 0
    """Changes that the table of columns already shows, and for which it keeps its scroll position."""
    refused: Refused | None = None
    fault: str | None = None
    """Why the last change to the present table was not made."""


def desk() -> Desk:
    return st.session_state.setdefault("data-desk", Desk())


def control(name: str) -> str:
    """A widget's key. Each change makes new widgets, so they always show the table as it is."""
    return f"data-{name}-{desk().changes}-{state.dataset().key[:12]}"


def editor_key() -> str:
    space = state.workspace()
    version = desk().changes - desk().quiet_edits
    return f"data-columns-{version}-{space.runs_loaded}-{space.dataset.table.digest[:12]}"


@contextmanager
def _change() -> Iterator[None]:
    desk().changes += 1
    desk().fault = desk().refused = None
    try:
        yield
    except InputError as error:
        desk().fault = f"Nothing was changed. {error}"


def take_upload(key: str) -> None:
    if file := st.session_state[key]:
        open_file(file.name, internals.take_bytes(file), ReadOptions())


def open_file(name: str, source: bytes, options: ReadOptions) -> None:
    with _change(), st.spinner("Reading the file"):
        try:
            table = read_table(source, **asdict(options))
        except InputError as error:
            reason = f"{quoted(name)} could not be read. {error}"
            desk().refused = Refused(name, source, sheet_names(source), options, reason)
        else:
            state.set_dataset(
                Dataset(name, table, origin=Origin("upload", name), source=source).with_default_target()
            )


def open_example(key: str) -> None:
    if example := st.session_state[key]:
        with _change(), st.spinner("Loading the example"):
            state.set_dataset(load_example(example))


def reread(**changes: Any) -> None:
    with _change(), st.spinner("Reading the file again"):
        state.set_dataset(_reread(state.dataset(), changes))


def _reread(data: Dataset, changes: dict[str, Any]) -> Dataset:
    if data.source is None:
        raise InputError("Upload the file again to read it in another way.")
    options = replace(data.table.options, **changes)
    if options.sheet != data.table.options.sheet:
        table = read_table(data.source, sheet=options.sheet)
        return Dataset(data.name, table, origin=data.origin, source=data.source).with_default_target()
    # These may give the columns other names.
    if any(getattr(options, name) != getattr(data.table.options, name) for name in _LAYOUT):
        options = replace(options, kinds={})
    return data.with_table(read_table(data.source, **asdict(options)))


def choose_sheet(key: str) -> None:
    name, data = st.session_state[key], state.dataset()
    reread(sheet=name)
    if desk().fault and data.source:
        # As a refused file, the sheet can be tried with other options.
        reason, options = str(desk().fault), ReadOptions(sheet=name)
        desk().fault, desk().refused = (
            None,
            Refused(data.name, data.source, data.table.sheets, options, reason),
        )


def set_roles(**roles: Any) -> None:
    with _change():
        state.set_dataset(state.dataset().with_roles(**roles))


def assign(name: str | None, role: str) -> None:
    """Make a column the target or the row weight. With None, no column is."""
    data = state.dataset()
    if name is None:
        set_roles(**{"target": None} if role == "target" else {"weight": None, "weights_are_counts": False})
        return
    with _change():
        state.set_dataset(data.with_role(name, role))


def edit_columns(key: str) -> None:
    """Apply those edits in the table of columns that are not yet in force."""
    before = data = state.dataset()
    edits = {data.frame.columns[int(row)]: edit for row, edit in st.session_state[key]["edited_rows"].items()}
    known = data.table.detected.kinds
    with _change():
        if kinds := {
            name: edit["Kind"] for name, edit in edits.items() if edit.get("Kind") not in (None, known[name])
        }:
            with st.spinner("Reading the file again"):
                data = _reread(data, {"kinds": {**data.table.options.kinds, **kinds}})
        for name, edit in edits.items():
            if edit.get("Role") not in (None, before.role(name)):
                data = data.with_role(name, edit["Role"])
        state.set_dataset(data)
        if all(edit.get("Role") in (None, data.role(name)) for name, edit in edits.items()):
            desk().quiet_edits += 1
