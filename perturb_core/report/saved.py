"""A run as a JSON file."""

import json
import os
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perturb_core.errors import InputError
from perturb_core.files import write_atomically
from perturb_core.report.record import FORMAT, RunRecord
from perturb_core.report.summary import cards
from perturb_core.report.tables import tables
from perturb_core.tables import Origin
from perturb_core.tables.wording import quoted

if TYPE_CHECKING:
    from pydantic import TypeAdapter

MAX_RUN_BYTES = 50_000_000


def save_run(record: RunRecord, path: str | os.PathLike[str]) -> None:
    """The table's path is stored relative to the file, so that the two can move together."""
    if record.data.origin.kind == "path":
        table, folder = Path(record.data.origin.location).resolve(), Path(path).resolve().parent
        if table.drive == folder.drive:
            table = Path(os.path.relpath(table, folder))
        record = _located(record, table.as_posix())
    write_atomically(path, run_to_json(record))


def load_run(path: str | os.PathLike[str]) -> RunRecord:
    try:
        with Path(path).open("rb") as file:
            record = run_from_json(file.read(MAX_RUN_BYTES + 1))
    except OSError as error:
        raise InputError(f"{quoted(path)} cannot be opened: {error.strerror}. Check the path.") from None
    if record.data.origin.kind != "path":
        return record
    return _located(record, os.path.normpath(Path(path).resolve().parent / record.data.origin.location))


def run_to_json(record: RunRecord) -> bytes:
    return _adapter().dump_json(record, indent=1) + b"\n"


def as_plain(record: RunRecord) -> dict[str, Any]:
    """The record as the dictionaries, lists and numbers of its file."""
    return json.loads(run_to_json(record))


def run_from_json(content: bytes) -> RunRecord:
    from pydantic import ValidationError

    if len(content) > MAX_RUN_BYTES:
        raise InputError(f"A saved run is at most {MAX_RUN_BYTES // 10**6} MB, so this file is not one.")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise _damaged("it is not complete JSON") from None
    number = document.get("format") if isinstance(document, dict) else None
    if type(number) is not int or number < 1:
        raise _damaged("it has no format number")
    if number > FORMAT:
        raise InputError(
            f"This run is in format {number}, which is newer than this version of Perturb reads "
            f"(format {FORMAT}). Upgrade Perturb."
        )
    try:
        record = _adapter().validate_python(document)
        # What cannot be written or shown is refused here, and not later on some page.
        run_to_json(record)
        cards(record)
        list(tables(record))
    except ValidationError as error:
        first = error.errors()[0]
        raise _damaged(f"{'.'.join(map(str, first['loc']))}: {first['msg'].rstrip('.')}") from None
    except Exception:
        raise _damaged("its results do not fit together") from None
    if not record.parts:
        raise _damaged("it holds no results")
    return record


def _damaged(cause: str) -> InputError:
    return InputError(f"This file is damaged or is not a saved run ({cause}). Save the run again.")


def _located(record: RunRecord, location: str) -> RunRecord:
    return replace(record, data=replace(record.data, origin=Origin("path", location)))


@cache
def _adapter() -> "TypeAdapter[RunRecord]":
    from pydantic import TypeAdapter

    return TypeAdapter(RunRecord)
