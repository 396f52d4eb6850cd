import csv
import io

import pandas as pd
import pytest

from perturb_core.tables.spreadsheet import to_csv


def cells(frame):
    return list(csv.reader(io.StringIO(to_csv(frame).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("dtype", ["str", "category", object])
@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-1\n=2"])
def test_a_formula_stays_text_in_a_cell_and_in_the_header(formula, dtype):
    assert cells(pd.DataFrame({formula: [formula]}, dtype=dtype)) == [[f"'{formula}"]] * 2


def test_numbers_gaps_and_plain_text_are_untouched():
    frame = pd.DataFrame({"n": [-1.5, None], "text": ["-3e2", None], 7: ['é, "x"', "a=b"]}, index=[5, 5])
    before = frame.copy()
    assert cells(frame) == [["n", "text", "7"], ["-1.5", "-3e2", 'é, "x"'], ["", "", "a=b"]]
    pd.testing.assert_frame_equal(frame, before)


def test_an_empty_table_keeps_its_header():
    assert cells(pd.DataFrame({"a": pd.Series(dtype="str")})) == [["a"]]
