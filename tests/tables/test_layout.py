"""Which rows and columns are the table, and the files that are refused."""

import gzip

import pytest

from perturb_core import InputError
from perturb_core.tables import limits, read_table

MANY = "".join(f"r{row % 7},{row},{row / 8}\n" for row in range(150_000))


def cells(text, **options):
    frame = read_table(text.encode(), **options).frame.astype(object)
    return [list(frame.columns), *frame.where(frame.notna(), None).to_numpy().tolist()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("price\n1.5\n2\n", [["price"], [1.5], [2]]),
        ("price\n1,5\n2,25\n3\n", [["price"], [1.5], [2.25], [3]]),
        ("unit price\n1 234,5\n2 000,5\n", [["unit price"], [1234.5], [2000.5]]),
        ("home town\nNew York\nLos Angeles\n", [["home town"], ["New York"], ["Los Angeles"]]),
        ("name\nSmith, Jo\nDoe, Al\n", [["name"], ["Smith, Jo"], ["Doe, Al"]]),
        ("address\n12 High St\n9 Low Rd\n", [["address"], ["12 High St"], ["9 Low Rd"]]),
        ("Title\n\nx\n1\n2\n", [["x"], [1], [2]]),
        ("4\n5\n6\n", [["column 1"], [4], [5], [6]]),
        ("a,1\nb,2\n", [["column 1", "column 2"], ["a", 1], ["b", 2]]),
        ("1,5;2,5\n3,5;4,5\n", [["column 1", "column 2"], [1.5, 2.5], [3.5, 4.5]]),
        ("p,x\ne,y\np,y\ne,x\n", [["column 1", "column 2"], ["p", "x"], ["e", "y"], ["p", "y"], ["e", "x"]]),
        ("?,1\n3,2\n4,5\n", [["column 1", "column 2"], [None, 1], [3, 2], [4, 5]]),
        ("x,2020\ny,2021\nz,2020\n", [["column 1", "column 2"], ["x", 2020], ["y", 2021], ["z", 2020]]),
        ("Title\n1,2,3\n4,5,7\n", [["column 1", "column 2", "column 3"], [1, 2, 3], [4, 5, 7]]),
        ("land,2019,2020\nx,1,2\ny,3,4\n", [["land", "2019", "2020"], ["x", 1, 2], ["y", 3, 4]]),
        ("GDP\n,2019,2020\nx,1,2\ny,3,4\n", [["column 1", "2019", "2020"], ["x", 1, 2], ["y", 3, 4]]),
        ("2019,2020\n1.5,2\n3,4\n", [["2019", "2020"], [1.5, 2], [3, 4]]),
        ("k,Jan-24,Feb-24\nx,1,2\n", [["k", "Jan-24", "Feb-24"], ["x", 1, 2]]),
        ("0,1\n0.5,2.5\n1.5,3.5\n", [["0", "1"], [0.5, 2.5], [1.5, 3.5]]),
        ("id,10,50\n1,2,3\n2,5,6\n", [["id", "10", "50"], [1, 2, 3], [2, 5, 6]]),
        (",1.5,2,2.5,3\n7,0,4,1,0\n", [["column 1", "1.5", "2", "2.5", "3"], [7, 0, 4, 1, 0]]),
        ("NA,EU\n1,2\n3,4\n", [["NA", "EU"], [1, 2], [3, 4]]),
        ("a,a,,a (2)\n1,2,3,4\n", [["a", "a (3)", "column 3", "a (2)"], [1, 2, 3, 4]]),
        (",a,b\nx,p,q\ny,r,s\n", [["column 1", "a", "b"], ["x", "p", "q"], ["y", "r", "s"]]),
        (",x\n0,1.5\n1,2.5\n", [["column 1", "x"], [0, 1.5], [1, 2.5]]),
        ("#,name\n1,x\n2,y\n", [["#", "name"], [1, "x"], [2, "y"]]),
        ('"a" "b"\n"1" "x y" 2\n"2" "z" NA\n', [["row id", "a", "b"], [1, "x y", 2], [2, "z", None]]),
        ("city  size\nNew York  8\nRome  3\n", [["city", "size"], ["New York", 8], ["Rome", 3]]),
        ("x y\n1,5 2,5\n3,5 4\n", [["x", "y"], [1.5, 2.5], [3.5, 4]]),
        ("id,tags\n1,a;b;c\n2,d;e;f\n", [["id", "tags"], [1, "a;b;c"], [2, "d;e;f"]]),
        ("name;price, net\nDoe, J;1,5\n", [["name", "price, net"], ["Doe, J", 1.5]]),
        ('"net\nprice",b\n1,"x,\r\n""y"""\n', [["net price", "b"], [1, 'x,\r\n"y"']]),
        ('a,b\n1,"say \\"hi\\", ok"\n', [["a", "b"], [1, 'say "hi", ok']]),
        ('a,b\n5" nail,1\n7" nail,2\n', [["a", "b"], ['5" nail', 1], ['7" nail', 2]]),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", [["a", "b", "c"], [1, 2, 3], [4, 5, None], [6, 7, 8]]),
        ("Fig,Nut\nFig,\nFig,Nut\n,Nut\n", [["Fig", "Nut"], ["Fig", None], ["Fig", "Nut"], [None, "Nut"]]),
        ("Name:,Job:\nAl,cook\nJo,vet\n", [["Name:", "Job:"], ["Al", "cook"], ["Jo", "vet"]]),
        ("#name,job\nAl,cook\nJo,vet\n", [["#name", "job"], ["Al", "cook"], ["Jo", "vet"]]),
        ("a,b\n1,2\n# pause\n3,5\n", [["a", "b"], [1, 2], [3, 5]]),
        ("a,b\n1,2\n3,5\n\nc,d\n6,7\n", [["a", "b"], [1, 2], [3, 5]]),
        ("Q1,Q2\nHow old are you?,Rate us\n31,2\n45,5\n", [["Q1", "Q2"], [31, 2], [45, 5]]),
        ("a,b\n1,\n2,\n", [["a", "b"], [1, None], [2, None]]),
        ("Report,Sales\nDate,2024-01-05\n\nk,n\nx,1\ny,2\nz,4\n", [["k", "n"], ["x", 1], ["y", 2], ["z", 4]]),
        ("k,n\nx,1\n\ny,soon\nz,4\nw,5\n", [["k", "n"], ["x", "1"], ["y", "soon"], ["z", "4"], ["w", "5"]]),
        ("k,n\nx,soon\ny,1\nz,4\nw,5\n", [["k", "n"], ["x", "soon"], ["y", "1"], ["z", "4"], ["w", "5"]]),
    ],
)
def test_layout(text, expected):
    assert cells(text) == expected


@pytest.mark.parametrize(
    "last",
    [
        "Zimbabwe,,",
        "Federated States of Micronesia,,",
        "\nZed,4,",
        "Total,5,1",
        "Max,5,1",
        "Total Energies,50,70",
        "Note,3,4",
        "Sum 41,9,9",
        "All,2,3",
        ",4,4",
        "Cut",
        "* tbc,9,2",
    ],
)
def test_a_last_row_that_resembles_a_footer_is_kept(last):
    assert len(cells(f"name,a,b\nBP,3,7\nEni,9,2\nShell,4,6\nOMV,1,1\n{last}\n")) == 6


def test_a_category_called_total_is_data():
    text = "cover,claim\n" + "Partial,10\nTotal,10\nPartial,7\nTotal,30\nTotal,12\n" * 3 + "Total,17\n"
    assert len(read_table(text.encode()).frame) == 16


def test_short_rows_and_swallowed_rows_are_pointed_out():
    assert "line 3" in read_table(b"a,b,c\n1,2,3\n4,5\n").cautions[0]
    assert "from line 2 to line 4" in read_table(b'a,b\n"x,1\ny,2\nz",3\nw,4\n').cautions[0]


def test_overrides():
    assert cells("a:b\n1:2\n", separator=":") == [["a", "b"], [1, 2]]
    assert cells("a,b\nc,d\n1,2\n", header_row=2) == [["c", "d"], [1, 2]]
    assert cells("a,b\nc,d\n", header_row=0) == [["column 1", "column 2"], ["a", "b"], ["c", "d"]]
    assert cells("1,2\n3,4\n", header_row=1) == [["1", "2"], [3, 4]]
    assert read_table("m,n\nŁódź,1\n".encode("cp1250"), encoding="cp1250").frame.m[0] == "Łódź"


def test_the_detected_options_give_the_same_reading():
    first = read_table("Title\n\nk;n;d\né;1.234,5;03.04.2024\nb;7;13.04.2024\n".encode("cp1252"))
    assert (first.detected.separator, first.detected.decimal, first.detected.header_row) == (";", ",", 3)
    again = read_table(
        "Title\n\nk;n;d\né;1.234,5;03.04.2024\nb;7;13.04.2024\n".encode("cp1252"), **vars(first.detected)
    )
    assert again.frame.equals(first.frame)


@pytest.mark.parametrize(
    ("late", "column", "value", "note"),
    [
        ("Zürich,1,1", "k", "Zürich", None),
        ('"two\nlines",1,1', "k", "two\nlines", None),
        (' "a, b",1,1', "k", "a, b", None),
        ("x,1.5,1", "n", 1.5, None),
        ('x,"1,234",1', "n", 1234, "thousands"),
        ("x,007,1", "n", "007", "leading zeros"),
        ("x,1,oops", "v", None, "line 150002"),
        ("x,1,inf", "v", None, "“inf”"),
        ("x,0x1F,1", "n", None, "“0x1F”"),
        ("x,1", "v", None, "line 150002"),
    ],
)
def test_a_surprise_far_down(late, column, value, note):
    table = read_table(f"k,n,v\n{MANY}{late}\n{MANY}".encode())
    assert len(table.frame) == 300_001
    cell = table.frame[column][150_000]
    assert cell != cell if value is None else cell == value
    assert table.frame.v.iloc[-1] == 149_999 / 8
    assert note is None or note in " ".join(table.notes)


def test_quoted_line_breaks_across_blocks_keep_the_line_count():
    text = "a,b\n" + '1,"x\ny\nz"\n' * 130_000
    assert read_table(text.encode()).frame.b.tolist() == ["x\ny\nz"] * 130_000
    with pytest.raises(InputError, match="Line 390002 has too many"):
        read_table(f"{text}1,2,3\n".encode())


REFUSED = {
    "empty": (b"", "empty"),
    "blank": (b"\xef\xbb\xbf \r\n\r\n", "empty"),
    "separators only": (b",,\n,,\n", "empty"),
    "header": (b"a,b,c\n", "no rows"),
    "header and blanks": (b"Title\n\na,b,c\n,,\n", "no rows"),
    "binary": (bytes(range(256)) * 9, "binary"),
    "picture": (b"\x89PNG\r\n\x1a\n" + bytes(50), "binary"),
    "json": (b'[{"a": 1, "b": 2}]', "JSON"),
    "web page": (b"<!DOCTYPE html>\n<table>", "HTML"),
    "long row": (b"a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has too many cells: 3"),
    "long first row": (b"a,b\n1,2,3\n4,5\n6,7\n", "Line 2 has too many"),
    "long last row": (b"a,b\nx,2\ny,5\nz,7,8\n", "Line 4 has too many"),
    "long row of words": (b"a,b\nx,p\ny,q,r\nz,s\n", "Line 3 has too many"),
    "all rows long": (b"a,b\n1,2,3\n4,5,6\n", "Line 2 has too many"),
    "bare decimal commas": (b"k,n\nx,1,5\ny,2,5\nz,3\n", "Line 2 has too many"),
    "shifted under a trailing separator": (b"a,b,\n1,2,\n3,4,5,\n6,7,\n", "Line 3 has too many"),
    "late long row": (f"k,n,v\n{MANY}x,1,2,3\n".encode(), "Line 150002 has too many"),
    "open quote": (b'a,b\n1,x\n2,"y\n3,z\n', "line 3 is not closed"),
    "open quote at the end": (b'a,b\n1,x\n2,"y', "line 3 is not closed"),
    "two stray quotes": (b'a,b\n1,"x\n2,y\n3,"z\n4,w\n', "line 2 is not closed"),
    "late open quote": (f'k,n,v\n{MANY}x,1,"2\n{MANY}'.encode(), "line 150002 is not closed"),
    "gap among spaces": (("a b c\n" + "1 2 3\n" * 20 + "4 5\n6 7 8\n").encode(), "Line 22 has too few"),
    "too wide": ((b"1," * 2001 + b"\n") * 3, "2,000 columns"),
    "one endless cell": (b"a,b\n" + b"x" * 11_000_000, "line is longer"),
    "one endless line": (b"1," * 3_000_000, "2,000 columns"),
    "padding without end": (b",".join(b"c%d" % n for n in range(2000)) + b"\n1,2" * 300_000, "cells"),
    "cut gzip": (gzip.compress(b"a,b\n1,2\n")[:-9], "damaged"),
    "cut workbook": (b"PK\x03\x04" + bytes(40), "damaged"),
    "cut parquet": (b"PAR1\x15" + bytes(40), "damaged"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusal(name):
    data, message = REFUSED[name]
    with pytest.raises(InputError, match=message):
        read_table(data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "utf-8"}, "Line 3 is not valid utf-8"),
        ({"encoding": "rot13"}, "not known"),
        ({"header_row": 9}, "line 9"),
        ({"kinds": {"c": "number"}}, "no such column"),
        ({"kinds": {"a": "number"}}, "cannot be read as numbers"),
        ({"kinds": {"a": "date"}}, "cannot be read as dates"),
        ({"sep": ";"}, "no reading option 'sep'"),
    ],
)
def test_options_that_do_not_fit(options, message):
    with pytest.raises(InputError, match=message):
        read_table("a,b\nx,1\né,2\n".encode("cp1252"), **options)


def test_paths(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="cannot be opened"):
            read_table(path)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="200 MB"):
        read_table(str(tmp_path / "huge.csv"))


def test_the_widest_table_is_read():
    header = ",".join(f"c{index}" for index in range(2000))
    assert read_table(f"{header},\n{'1,' * 2000}\n{'2,' * 2000}\n".encode()).frame.shape == (2, 2000)
