"""The one door through which files become tables."""

import gzip
import hashlib
import io
import mmap
import os
import re
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from perturb_core.errors import InputError
from perturb_core.tables import rows
from perturb_core.tables.blocks import Text
from perturb_core.tables.columns import column_kind, unusable_columns
from perturb_core.tables.delimited import find_encoding, read_delimited
from perturb_core.tables.doubts import point_out_doubts
from perturb_core.tables.evidence import File
from perturb_core.tables.grid import Grid
from perturb_core.tables.kinds import typed_frame
from perturb_core.tables.limits import MAX_BYTES, check_extent, check_size
from perturb_core.tables.notes import Notes
from perturb_core.tables.options import ReadOptions
from perturb_core.tables.summary import Summary, summarise
from perturb_core.tables.totals import drop_totals
from perturb_core.tables.workbook import is_workbook, read_workbook

Source = str | os.PathLike[str] | bytes


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    notes: list[str]
    """Every decision that dropped or changed something, followed by the cautions."""
    cautions: list[str]
    """The notes that ask for the user's judgement."""
    digest: str
    """SHA-256 of the file's bytes."""
    options: ReadOptions
    """The overrides that were asked for."""
    detected: ReadOptions
    """The options that were in effect, whether asked for or worked out."""
    sheets: tuple[str, ...] = ()
    likely_missing: tuple[str, ...] = ()
    """Cells such as -200 that were kept, but probably belong in the `missing` option."""

    @cached_property
    def unusable(self) -> dict[str, str]:
        return unusable_columns(self.frame)

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        return {str(name): summarise(series) for name, series in self.frame.items()}


def read_table(source: Source, **overrides: Any) -> Table:
    """Read a path or a file's bytes. The keywords are the fields of `ReadOptions`."""
    known = [field.name for field in fields(ReadOptions)]
    if unknown := set(overrides) - set(known):
        raise InputError(f"There is no reading option {min(unknown)!r}. The options are {', '.join(known)}.")
    options, notes = ReadOptions(**overrides), Notes()
    grid, detected, sheets, digest = _open(source, options, notes)
    if not len(grid.lines):
        raise InputError("The file has a header but no rows of data. Check that the export finished.")
    names = rows.column_names(grid.header, notes)
    check_extent(len(grid.lines), len(names))
    file = File(grid, options)
    frame = typed_frame(file, names, notes)
    point_out_doubts(frame, file.markers, notes)
    detected = replace(
        detected,
        separator=grid.separator,
        header_row=grid.header_row,
        decimal=file.decimal,
        day_first=file.day_first,
        kinds={name: column_kind(frame[name]) for name in names},
    )
    return Table(
        frame,
        notes.decisions + notes.cautions,
        notes.cautions,
        digest,
        options,
        detected,
        sheets,
        tuple(dict.fromkeys(notes.likely_missing)),
    )


def _open(
    source: Source, options: ReadOptions, notes: Notes
) -> tuple[Grid, ReadOptions, tuple[str, ...], str]:
    """The rows of data, the options so far, the sheets and the digest. The file's bytes are not kept."""
    data = _load(source)
    sheets: tuple[str, ...] = ()
    with ThreadPoolExecutor(1) as pool:
        digest = pool.submit(hashlib.sha256, data)
        data = _gunzip(data) if data[:2] == b"\x1f\x8b" else data
        if not re.search(rb"\S", data):
            raise InputError("The file is empty. Check that the export finished.")
        if data[:5] == b"PAR1\x15" or data[:4] == data[-4:] == b"PAR1":
            from perturb_core.tables.parquet import read_parquet

            return read_parquet(data[:], notes), options, sheets, digest.result().hexdigest()
        if is_workbook(data[:8]):
            grid, sheet, sheets = read_workbook(data[:], options, notes)
            detected = replace(options, sheet=sheet)
        else:
            detected = replace(options, encoding=options.encoding or find_encoding(data))
            grid = read_delimited(data, str(detected.encoding), options, notes)
    rows.drop_blank_rows(grid, notes, only_last=options.keep_rows)
    if not options.keep_rows:
        rows.drop_rules_and_headers(grid, notes)
        rows.drop_comments(grid, notes)
        rows.drop_second_table(grid, notes)
        rows.drop_closing_notes(grid, notes)
        drop_totals(grid, notes)
    rows.check_widths(grid, notes)
    rows.drop_blank_columns(grid, notes)
    return grid, detected, sheets, digest.result().hexdigest()


def _load(source: Source) -> Text:
    if isinstance(source, bytes | bytearray | memoryview):
        check_size(len(source))
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Pass a path or a file's bytes, not a {type(source).__name__}.")
    try:
        path = Path(source).expanduser()
        check_size(path.stat().st_size)
        with path.open("rb") as file:
            # Mapping spares a copy. Pipes, empty files and some file systems do not allow it.
            with suppress(OSError, ValueError):
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"The file {str(source)[:200]!r} cannot be opened: {cause}. Check the path."
        ) from None
    check_size(len(data))
    return data


def _gunzip(data: Text) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError("The gzip file is damaged or incomplete. Export it again.") from None
    check_size(len(unpacked))
    return unpacked
