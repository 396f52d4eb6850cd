"""How much the reader takes on. Each limit is checked before the memory is spent."""

from perturb_core.errors import InputError

MEGABYTE = 2**20
MAX_BYTES = 200 * MEGABYTE
MAX_UNPACKED_BYTES = 500 * MEGABYTE
MAX_LINE_BYTES = 10 * MEGABYTE
MAX_COLUMNS = 2000
# As many as a CSV file of the largest size can hold.
MAX_CELLS = MAX_BYTES // 2


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file is larger than the limit of {MAX_BYTES // MEGABYTE} MB. "
            "Save a sample of its rows, or fewer columns."
        )


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"The file unpacks to {size / MEGABYTE:,.0f} MB, and the limit is "
            f"{MAX_UNPACKED_BYTES // MEGABYTE} MB. Save only the table that you need, or a sample of it."
        )


def check_line(size: int) -> None:
    if size > MAX_LINE_BYTES:
        raise InputError(
            f"A line is longer than the limit of {MAX_LINE_BYTES // MEGABYTE} MB. "
            "Save the table with one row on each line."
        )


def check_extent(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has more than the limit of {MAX_COLUMNS:,} columns. Save only the columns you need."
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"The table spans {rows:,} rows and {columns:,} columns, and the limit is {MAX_CELLS:,} cells. "
            "Save a sample of its rows, and remove stray cells far from the table."
        )
