"""From a Parquet file to a grid."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet, types

from perturb_core.errors import InputError
from perturb_core.tables.grid import Grid
from perturb_core.tables.limits import check_extent, check_unpacked_size
from perturb_core.tables.notes import Notes


def read_parquet(data: bytes, notes: Notes) -> Grid:
    try:
        return _read(data, notes)
    except (pa.ArrowException, OSError, UnicodeError):
        raise InputError("The Parquet file is damaged or incomplete. Export it again.") from None


def _read(data: bytes, notes: Notes) -> Grid:
    file = parquet.ParquetFile(pa.BufferReader(data))
    about, schema = file.metadata, file.schema_arrow
    check_extent(about.num_rows, len(schema))
    check_unpacked_size(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
    flat = []
    for field in schema:
        if types.is_nested(field.type) or isinstance(field.type, pa.BaseExtensionType):
            notes.add("left out, because the cells hold lists, records or other special values.", field.name)
        elif field.name.startswith("__index_level_"):
            notes.add("left out, because it is a pandas index without a name.", field.name)
        else:
            flat.append(field.name)
    if not flat:
        raise InputError("The Parquet file has no column of plain numbers, dates or text. Flatten it first.")
    # A long text that is stored once may stand in every row, so its full size is checked first.
    table = parquet.ParquetFile(pa.BufferReader(data), read_dictionary=flat).read(list(dict.fromkeys(flat)))
    check_unpacked_size(sum(_text_size(chunk) for column in table.columns for chunk in column.chunks))
    declared = {field.name for field in schema if types.is_dictionary(field.type)}
    names = table.column_names
    return Grid(
        names,
        [_cells(name, column, notes) for name, column in zip(names, table.columns, strict=True)],
        np.arange(1, len(table) + 1),
        unit="row",
        decimal=".",
        labelled={index for index, name in enumerate(names) if name in declared},
    )


def _text_size(chunk: pa.Array) -> int:
    if not types.is_dictionary(chunk.type):
        return 0
    return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0


def _cells(name: str, column: pa.ChunkedArray, notes: Notes) -> pa.ChunkedArray:
    kind = column.type
    if types.is_floating(kind):
        return column
    if types.is_integer(kind):
        ends = pc.min_max(column).as_py().values()
        if all(abs(end or 0) < 10**15 for end in ends):
            return column
    elif types.is_boolean(kind):
        column = pc.if_else(column, "True", "False")
    elif types.is_duration(kind):
        notes.add("read durations as seconds.", name)
        per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), per_second)
    elif types.is_timestamp(kind) and kind.tz:
        notes.add("converted times to UTC.", name)
        column = column.cast(pa.timestamp(kind.unit))
    try:
        return column.cast(pa.string()).fill_null("")
    except pa.ArrowInvalid:
        notes.add("read as empty, because the cells hold binary data.", name)
        return pa.chunked_array([pa.repeat("", len(column))])
