"""What the cells of a column are taken to mean."""

import pandas as pd
import pytest

from perturb_core.tables import column_kind, read_table

NUMBERS = [str(number + 0.5) for number in range(40)]


def read(cells, name="x", separator=";", **options):
    rows = [
        f'r{row}{separator}"{cell}"' for row, cell in enumerate(cell.replace('"', '""') for cell in cells)
    ]
    return read_table("\n".join([f"row{separator}{name}", *rows]).encode(), **options)


def values(table):
    return [None if pd.isna(value) else value for value in table.frame.iloc[:, -1]]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,23,456.50", "12,34,56,789", "₹5"], [123456.5, 123456789, 5]),
        (["1.234.567", "10.306"], [1234567, 10306]),
        (["0,125", "10,306"], [0.125, 10.306]),
        (["1’234.5", "12"], [1234.5, 12]),
        (["12.5%", "-3 %"], [12.5, -3]),
        (["(1,200.5)", "($3)", "−4", "5-", "-€6", "€-7"], [-1200.5, -3, -4, -5, -6, -7]),
        (["12,-", "3,5"], [12, 3.5]),
        ([" $ -   ", " $ 4.5 "], [0, 4.5]),
        (["1,5E-03", "2,5e2"], [0.0015, 250]),
        ([".5", "-.25", "3."], [0.5, -0.25, 3]),
        (["0.1", "0.30000000000000004", "1e-320"], [0.1, 0.30000000000000004, 1e-320]),
        (
            ["1", "", "?", "NA", "n/a", "-", "#DIV/0!", ".", ".A", "NULL", "\\N", "NaN", ".."],
            [1] + [None] * 12,
        ),
        (["1", "inf", "-Infinity", "1e999", "-1.#INF"], [1] + [None] * 4),
        (["NA", "None", "x", "", "#N/A"], ["NA", "None", "x", None, None]),
        (["007", "12", ""], ["007", "12", None]),
        (['="007"', '="12"'], ["007", "12"]),
        (["9007199254740993", "9007199254740992"], ["9007199254740993", "9007199254740992"]),
        (["+4915112345678", "+441234567890"], ["+4915112345678", "+441234567890"]),
        (["12E3", "45E1"], ["12E3", "45E1"]),
        (["1.2.3", "1.10.2", "192.168.0.1"], ["1.2.3", "1.10.2", "192.168.0.1"]),
        (["10-20", "20-30", "1-5"], ["10-20", "20-30", "1-5"]),
        (["R1", "R2"], ["R1", "R2"]),
        (["2010-11", "2011-12", "2012-13"], ["2010-11", "2011-12", "2012-13"]),
        (["2001-02", "2002-03", "2001-02"], ["2001-02", "2002-03", "2001-02"]),
        (["2001/02", "", "2009/10"], ["2001/02", None, "2009/10"]),
        (["2001-02", "2002-02"], [pd.Timestamp("2001-02"), pd.Timestamp("2002-02")]),
        (["192.168.100.200", "10.123.255.101"], ["192.168.100.200", "10.123.255.101"]),
        (["1.200.100.200", "2.100.000.000"], [1200100200, 2100000000]),
        (["rs4680", "rs429358"], ["rs4680", "rs429358"]),
        (["CAD001", "CAD120"], ["CAD001", "CAD120"]),
        (["Rs500", "Rs0"], [500, 0]),
        (["May", "June"], ["May", "June"]),
        (["18:00", "19:30"], ["18:00", "19:30"]),
        (["0", "1", "2", "3+"] * 9, ["0", "1", "2", "3+"] * 9),
        (["Yes", "yes ", "YES", "Yes", "no"], ["Yes"] * 4 + ["no"]),
        (["M", "m", "F", "f"], ["M", "M", "F", "F"]),
        (["NY", "ny", "Ny", "CA"], ["NY", "NY", "NY", "CA"]),
        (["iPhone", "IPHONE", "iphone", "PhD", "PHD"], ["iPhone"] * 3 + ["PhD"] * 2),
        (["A"] * 9 + ["a", "B"], ["A"] * 10 + ["B"]),
        *(
            (codes, codes)
            for codes in (
                ["AA", "Aa", "aa"],
                ["AaBb", "aabb"],
                ["A", "a", "B", "b"],
                ["mW", "MW"],
                ["x7Qa", "X7qA"],
            )
        ),
    ],
)
def test_cells(cells, expected):
    assert values(read(cells)) == expected


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-02-29 13:05:09.25", "2024-02-29 13:05:09.250"),
        ("2/29/2024 1:05 PM", "2024-02-29 13:05"),
        ("29FEB2024:13:05:09", "2024-02-29 13:05:09"),
        ("3. März 2024", "2024-03-03"),
        ("1er août 2024", "2024-08-01"),
        ("5 de mayo de 2024", "2024-05-05"),
        ("Sept 3rd, 2024", "2024-09-03"),
        ("2024-03-01T00:30:00+02:00", "2024-02-29 22:30"),
        ("31-DEC-99", "1999-12-31"),
        ("9999-12-31", "9999-12-31"),
        ("Mar-24", "2024-03-01"),
        ("2024-03", "2024-03-01"),
        ("2024Q3", "2024-07-01"),
    ],
)
def test_dates(cell, moment):
    assert values(read([cell, "NA"])) == [pd.Timestamp(moment), None]


@pytest.mark.parametrize(
    "years", [[1963, 1964], [*range(1931, 2006)], [*range(2024, 2056)], [1970, 2024], [1948, 1985], [2035]]
)
def test_two_digit_years_get_the_century_that_keeps_them_together(years):
    table = read([f"25/11/{year % 100:02}" for year in years] + [""])
    assert values(table) == [pd.Timestamp(year, 11, 25) for year in years] + [None]
    assert any(f"two-digit years as {years[0]}" in note for note in table.notes)


def test_many_times_of_day_are_no_category():
    table = read([f"{minute // 60}:{minute % 60:02}" for minute in range(500)])
    assert table.frame.x[61] == pd.Timestamp("1970-01-01 01:01")


def test_ambiguous_dates_are_pointed_out_and_can_be_settled():
    cells = ["01/02/2024", "03/04/2024"]
    table = read(cells, separator=",")
    assert table.frame.x[0].month == 1
    assert "“01/02/2024” as 2 January 2024" in table.cautions[0]
    table = read(cells, separator=",", day_first=True)
    assert (table.frame.x[0].month, table.cautions) == (2, [])
    table = read_table(b"a,b\n01/02/2024,13/02/2024\n")
    assert (table.frame.a[0].month, table.cautions) == (2, [])


def test_dates_in_both_orders_are_pointed_out():
    assert "13/02/2024" in read(["13/02/2024", "02/14/2024", "02/15/2024"]).cautions[0]
    assert "02/14/2024" in read(["13/02/2024", "02/14/2024"]).cautions[0]


def test_an_impossible_date_is_pointed_out():
    table = read(["2023-01-05"] * 30 + ["2023-02-29"])
    assert values(table)[-1] is None
    assert "“2023-02-29” (first in line 32)" in table.cautions[0]


def test_numbers_that_may_be_dates():
    assert values(read(["20240131"], "amount")) == [20240131]
    assert "day numbers" in read(["45322", "45323"], "Order Date").cautions[0]
    assert values(read(["45322.5"], kinds={"x": "date"})) == [pd.Timestamp("2024-01-31 12:00")]
    assert values(read(["2020"], kinds={"x": "date"})) == [pd.Timestamp("2020-01-01")]


def test_an_ambiguous_mark_is_settled_by_the_file_or_pointed_out():
    assert read_table(b"a;b\n10.306;1,5\n").frame.a[0] == 10306
    assert read_table(b"a;b\n10.306;1.5\n").frame.a[0] == 10.306
    assert read_table(b"a,b\n10.306,x\n").cautions == []
    assert "“10.306” as 10.306" in read(["10.306"]).cautions[0]
    assert "“1,234” as 1234" in read(["1,234"], separator="\t").cautions[0]
    table = read(["10.306"], decimal=",")
    assert (values(table), table.cautions) == ([10306], [])


def test_mixed_spellings_are_pointed_out():
    assert "both decimal points and" in read(["1.5", "2,5"]).cautions[0]
    assert "one unit" in read(["$5", "€6"]).cautions[0]
    assert "one unit" in read(["5%", "0.06"]).cautions[0]


def test_stray_words_are_named_with_their_line():
    table = read([*NUMBERS[:5], "pending", *NUMBERS])
    assert values(table)[4:6] == [4.5, None]
    assert "“pending” (first in line 7)" in table.cautions[0]
    assert values(read([*NUMBERS, "pending"], kinds={"x": "category"}))[-2:] == ["39.5", "pending"]


def test_codes_that_are_mostly_digits_lose_nothing():
    cells = [str(5000 + row) for row in range(200)] + ["C501", "C502", "C503"]
    assert values(read(cells)) == cells


def test_a_long_number_among_short_ones_is_not_rounded_silently():
    assert "15 digits" in " ".join(read(["1", "2", "3", "9007199254740993"]).notes)


def test_kinds_and_markers_can_be_set():
    assert values(read(["007", "12"], kinds={"x": "number"})) == [7, 12]
    assert column_kind(read(["1", "2"], kinds={"x": "category"}).frame.x) == "category"
    assert values(read(["-200", "-200,0", "1,5"], missing=[-200])) == [None, None, 1.5]
    assert values(read(["?", "a", " ? "], missing="?")) == [None, "a", None]


def test_likely_markers_are_pointed_out_but_kept():
    table = read([*NUMBERS, "-200", "-200", "-200"])
    assert (values(table)[-1], table.likely_missing) == (-200, ("-200",))
    assert read([*NUMBERS, "-1", "0", "-1", "-1", "-2"]).cautions == []
    assert read(["a", "?", "b"]).likely_missing == ("?",)


def test_the_frame_can_be_edited():
    frame = read_table(b"a,b,c\n1,1.5,2024-01-01\n2,2.5,2024-01-02\n").frame
    frame.loc[0] = frame.loc[1]
    assert frame.a.tolist() == [2, 2]


def test_full_width_digits_are_digits():
    assert values(read(["１２．５", "3"])) == [12.5, 3]


def test_a_unit_in_every_cell_is_pointed_out_and_can_be_dropped():
    cells = [f"{number} kg" for number in NUMBERS]
    assert "unit “kg”" in read(cells).cautions[0]
    assert values(read(cells, kinds={"x": "number"}))[:2] == [0.5, 1.5]


def test_labels_that_are_nearly_alike_are_pointed_out():
    assert "“north” and “north.”" in read(["north", "north.", "south"]).cautions[0]


def test_hundreds_beside_three_decimals_are_pointed_out():
    assert "“1.046” as 1.046" in read(["955", "1.046"], separator=",").cautions[0]
