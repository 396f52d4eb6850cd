"""Workbooks and Parquet."""

import io
import zipfile
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal
from pyarrow import parquet

from perturb_core import InputError
from perturb_core.tables import limits, read_table, sheet_names

CSV = b"code,day,n,rate\n007,2024-01-15 08:30,12,10.306\n010,2024-02-03,,2.125\n011,2024-02-04,5,\n"
ROWS = [
    ["code", "day", "n", "rate"],
    ["007", datetime(2024, 1, 15, 8, 30), 12, 10.306],
    ["010", date(2024, 2, 3), None, 2.125],
    ["011", date(2024, 2, 4), "5", "#DIV/0!"],
]


def workbook(edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book.worksheets[0])
    book.save(file := io.BytesIO())
    return file.getvalue()


def as_parquet(**columns):
    parquet.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def test_a_sheet_is_read_like_its_csv():
    rows = [
        [],
        [],
        [None, "Title"],
        [],
        *([None, *row] for row in ROWS),
        [],
        [None, "Total", None, 17, 12.431],
    ]
    table = read_table(workbook(data=rows))
    assert_frame_equal(table.frame, read_table(CSV).frame)
    assert table.detected.header_row == 5
    assert "row 10" in " ".join(table.notes)
    assert read_table(workbook(data=rows), header_row=5).frame.equals(table.frame)


def test_the_choice_of_sheet():
    data = workbook(cover=[["Read me"]], blank=[], sales=ROWS, other=[["a", "b"], [1, True]])
    table = read_table(data)
    assert (table.detected.sheet, table.sheets) == ("sales", ("cover", "blank", "sales", "other"))
    assert sheet_names(data) == table.sheets
    assert sheet_names(CSV) == ()
    assert read_table(data, sheet="other").frame.to_dict("list") == {"a": [1], "b": ["TRUE"]}
    for sheet, message in (("blank", "is empty"), ("Sales", "no sheet “Sales”"), ("cover", "no rows")):
        with pytest.raises(InputError, match=message):
            read_table(data, sheet=sheet)


def test_stored_numbers_keep_their_value_beside_european_text():
    frame = read_table(
        workbook(s=[["a", "b", 2020], [10.306, "1.234,5", time(8)], [2.125, "10.306", time(9)]])
    ).frame
    assert frame.to_dict("list") == {
        "a": [10.306, 2.125],
        "b": [1234.5, 10306],
        "2020": ["08:00:00", "09:00:00"],
    }


def test_a_merged_cell_holds_for_all_its_rows():
    rows = [["region", "n"], ["north", 1], [None, 2], [None, 4]]
    frame = read_table(workbook(lambda sheet: sheet.merge_cells("A2:A3"), s=rows)).frame
    assert frame.region.tolist()[:2] == ["north", "north"]
    assert pd.isna(frame.region[2])


@pytest.mark.parametrize(("cell", "message"), [("XFD1048576", "2,000 columns"), ("ZZ1048576", "cells")])
def test_a_far_cell_is_refused_before_the_sheet_is_loaded(cell, message):
    with pytest.raises(InputError, match=message):
        read_table(workbook(lambda sheet: sheet.__setitem__(cell, 1), s=ROWS))


def test_unpacked_size_is_capped(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    for data in (workbook(s=[[1] * 10] * 1000), as_parquet(a=["x" * 1000] * 1000)):
        assert len(data) < 100_000
        with pytest.raises(InputError, match="unpacks to"):
            read_table(data)


def test_another_archive_is_named_as_such():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", CSV)
    with pytest.raises(InputError, match="ZIP archive"):
        read_table(file.getvalue())


def test_parquet_is_read_like_its_csv():
    frame = read_table(CSV).frame
    assert_frame_equal(read_table(frame.to_parquet()).frame, frame)


def test_parquet_types():
    table = read_table(
        as_parquet(
            ratio=[np.inf, 1.5],
            money=[Decimal("10.306"), None],
            flag=[True, None],
            key=[2**62 + 1, 2**62],
            at=pa.array([0, 3600], pa.timestamp("s", "Asia/Tokyo")),
            grade=pa.array(["1", "2"]).dictionary_encode(),
            nothing=[None, None],
            tags=[[1], [2]],
        )
    )
    frame = table.frame.astype(object)
    assert frame.where(frame.notna(), None).to_dict("list") == {
        "ratio": [None, 1.5],
        "money": [10.306, None],
        "flag": ["True", None],
        "key": [str(2**62 + 1), str(2**62)],
        "at": [datetime(1970, 1, 1), datetime(1970, 1, 1, 1)],
        "grade": ["1", "2"],
        "nothing": [None, None],
    }
    assert "“tags”: left out" in table.notes[0]


def test_an_old_workbook_reads_like_its_csv():
    twin = "region,sales,day\nnorth,1204.5,2024-01-31\nZürich,980,2024-02-29\n".encode()
    assert_frame_equal(read_table(Path(__file__).with_name("sales.xls")).frame, read_table(twin).frame)
