"""Each way of saving a table gives the same frame as its clean twin."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from perturb_core.tables import column_kind, read_table

CLEAN = """region,day,units,price
north,2024-01-15,12,1028.25
Zürich,2024-02-03,1338,21.5
east,2024-02-28,68,-25.47
north,2024-03-01,15,2700.7
south,2024-12-31,51,14.53
east,2025-01-02,86,10.48
"""
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)
REPORTED = Path(__file__).parent / "reported"


def respelt(separator=",", **spellings):
    frame = pd.read_csv(pd.io.common.StringIO(CLEAN), parse_dates=["day"])
    for name, spell in spellings.items():
        frame[name] = frame[name].map(spell)
    return frame.to_csv(index=False, sep=separator)


def each_line(template):
    return "".join(template.format(*line.split(",")) + "\n" for line in CLEAN.splitlines())


def european(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def dated(spelling):
    return respelt(day=lambda day: day.strftime(spelling))


TWINS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "single spaces": CLEAN.replace(",", " "),
    "aligned": each_line("  {:10} {:>12} {:>6}   {:>8}"),
    "space after comma": CLEAN.replace(",", ", "),
    "space before quotes": each_line('"{}", "{}", "{}", "{}"'),
    "single quotes": each_line("'{}','{}',{},{}"),
    "all quoted": each_line('"{}","{}","{}","{}"'),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "odd sep line": "\ufeffsep=~\r\n" + CLEAN.replace(",", "~"),
    "windows ends": CLEAN.replace("\n", "\r\n"),
    "mac ends": CLEAN.replace("\n", "\r"),
    "doubled ends": CLEAN.replace("\n", "\r\r\n"),
    "mixed ends": CLEAN.replace("\n", "\r\n", 2).replace("47\n", "47\r"),
    "no last end": CLEAN.strip(),
    "dos end of file": CLEAN + "\x1a",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": HEADER + BODY.replace("\n", ",\n"),
    "trailing separator in header": HEADER.replace("\n", ",\n") + BODY,
    "markdown": each_line("| {} | {} | {} | {} |")
    .replace("\n", "\n|---|:--|--:|---|\n", 1)
    .replace(":--|--:", ":---|---:"),
    "sqlcmd": HEADER + "------,---,-----,-----\n" + BODY + "\n(6 rows affected)\n",
    "psql": each_line(" {:8} | {:12} | {:5} | {:8}").replace("\n", "\n-----+----+----+----\n", 1)
    + "(6 rows)\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without mark": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Sales report\n" + CLEAN,
    "title with commas": "Sales, by region, 2024\n\n" + CLEAN,
    "padded title": "Sales report,,,\n,,,\n" + CLEAN,
    "bank details": "Account:;12345678\nPeriod:;01.01.2024;31.12.2024\nBalance;1200\n\n"
    + CLEAN.replace(",", ";"),
    "details without a gap": "Exported,2025-01-05\nRows,6\n" + CLEAN,
    "long preamble": "".join(f"Setting {number} is on\n" for number in range(30)) + CLEAN,
    "comments": "# made by a, b, c, d, and e\n# version 2\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "group names": "Where,When,Sales,Sales\n" + CLEAN,
    "thin group names": ",,Sales,\n" + CLEAN,
    "units row": HEADER + ",,pieces,EUR\n" + BODY,
    "blank rows": "\n\n" + HEADER + "\n" + ROWS[0] + ",,,\n  \n" + "".join(ROWS[1:]) + ",,,\n\n",
    "blank columns": each_line(",{},,{},{},{},,"),
    "joined files": HEADER + "".join(ROWS[:3]) + HEADER + "".join(ROWS[3:]),
    "totals": CLEAN + "Total,,1570,3749.99\n",
    "grand total and note": CLEAN
    + "\nGrand Total,,1570,3749.99\n\nSource: sales, stock, books, tills, and more\n",
    "total under dates": CLEAN + ",Summe,1570,\n",
    "unlabelled total": CLEAN + ",,1570,3749.99\n",
    "total of a filtered list": CLEAN + "TOTAL:,,99999,88888.5\n",
    "total and average": CLEAN + "Total,,1570,3749.99\nAverage,,261.67,625\n",
    "total in Finnish": CLEAN + "Yhteensä,,1570,3749.99\n",
    "total first": HEADER + "Total,,1570,3749.99\n" + BODY,
    "subtotals": HEADER
    + "".join(ROWS[:3])
    + "Q1 Total,,1418,1024.28\n"
    + "".join(ROWS[3:])
    + "Q2 Total,,152,2725.71\nGrand Total,,1570,3749.99\n",
    "source note": CLEAN + "Source: national statistics\n",
    "padded notes": CLEAN + ",,,\nProvisional,,,\n* figures are rounded,,,\n",
    "sentence at the end": CLEAN + "All figures are before tax\n",
    "export stamp": CLEAN + "\nExported on,2025-01-05\n",
    "european": respelt(";", units=european, price=european),
    "european with commas": respelt(units=european, price=european),
    "thousands commas": respelt(units="{:,}".format, price="{:,}".format),
    "french": respelt(";", price=lambda value: european(value).replace(".", "\u202f") + "\u00a0€"),
    "swiss": respelt(";", price=lambda value: f"CHF {value:,}".replace(",", "'")),
    "dollars": respelt(price=lambda value: f"{'-' * (value < 0)}${abs(value):,}"),
    "rupees": respelt(price="Rs. {:,}".format),
    "accounting": respelt(price=lambda value: f" $ ({-value:,})" if value < 0 else f" $ {value:,} "),
    "sap": respelt(";", price=lambda value: european(abs(value)) + "-" * (value < 0)),
    "debit and credit": respelt(price=lambda value: f"{abs(value)} {'DR' if value < 0 else 'CR'}"),
    "unicode minus": CLEAN.replace("-25", "−25"),
    "plus signs": respelt(price="{:+}".format),
    "percent": respelt(price="{}%".format),
    "exponents": respelt(units="{:E}".format, price="{:.6e}".format),
    "whole numbers with a point": respelt(units="{:.1f}".format),
    "zero-padded amounts": respelt(price="{:010.2f}".format),
    "spaces and case": CLEAN.replace("\nnorth,2024-03", "\n North ,2024-03"),
    "separate accents": CLEAN.replace("ü", "u\u0308"),
    **{
        f"dates {spelling}": dated(spelling)
        for spelling in (
            *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y", "%Y/%m/%d", "%d-%b-%y", "%d%b%Y"),
            *("%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%Y%m%d", "%Y年%m月%d日", "%Y-%m-%dT00:00:00Z"),
            *(
                "%d%b%Y:00:00:00",
                "%m/%d/%Y 12:00:00 AM",
                "%Y-%m-%d 01:00:00.000+01:00",
                "%a %b %d 00:00:00 UTC %Y",
            ),
        )
    },
}
# Nothing is dropped or changed in these.
NEED_NO_NOTE = (
    "ends",
    "end",
    "quoted",
    "quotes",
    "mark",
    "gzip",
    "exponents",
    "signs",
    "point",
    "amounts",
    "after comma",
)


def read(content):
    return read_table(content.encode() if isinstance(content, str) else content)


def test_the_clean_table():
    table = read(CLEAN)
    assert table.frame.to_dict("list") == {
        "region": ["north", "Zürich", "east", "north", "south", "east"],
        "day": [pd.Timestamp(row.split(",")[1]) for row in ROWS],
        "units": [12, 1338, 68, 15, 51, 86],
        "price": [1028.25, 21.5, -25.47, 2700.7, 14.53, 10.48],
    }
    assert table.notes == ["“day”: read as dates."]


@pytest.mark.parametrize("name", TWINS)
def test_twin(name):
    table, clean = read(TWINS[name]), read(CLEAN)
    assert_frame_equal(table.frame, clean.frame, check_exact=True)
    if not (name.endswith(NEED_NO_NOTE) or name.startswith(("dates", "trailing", "commented"))):
        assert table.notes != clean.notes


@pytest.mark.parametrize(("name", "expected"), json.loads((REPORTED / "expected.json").read_bytes()).items())
def test_reported_file(name, expected):
    frame = read_table(REPORTED / name).frame
    assert len(frame) == expected["rows"]
    for (label, series), column in zip(frame.items(), expected["columns"], strict=True):
        assert label.startswith(column["name"])
        assert series.isna().sum() == column["missing"]
        if column["kind"] == "number":
            assert series.sum() == pytest.approx(column["sum"])
        else:
            assert column_kind(series) == "category"
            assert sorted(series.dropna().unique()) == column["levels"]
