"""Random tables, written in random dialects, come back as they were."""

import contextlib
import csv
import io
from datetime import date

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from perturb_core import InputError
from perturb_core.tables import read_table

LABELS = ["north", "New York", "a,b", "c;d", "e|f", 'say "hi"', "two\nlines", "crème brûlée", "NA", "it's"]
NAMES = ["region", "unit price", "größe", "net, total", "q1", "x", "rate (%)", "when"]
NUMBER_STYLES = [("", "."), (",", "."), ("", ","), (".", ","), (" ", ","), ("'", ".")]
DATE_STYLES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]
# The first cell of each kind leaves no doubt about the decimal mark, the order of a date, or leading zeros.
KINDS = {
    "label": ("south", st.sampled_from(LABELS)),
    "code": ("0042", st.integers(0, 9999).map("{:04}".format)),
    "whole": (7, st.integers(-(10**9), 10**9)),
    "amount": (0.25, st.integers(-(10**9), 10**9).map(lambda cents: cents / 100)),
    "date": (date(2024, 1, 31), st.dates(date(1950, 1, 1), date(2050, 1, 1))),
}


@st.composite
def tables(draw):
    kinds = draw(
        st.permutations(["amount", *draw(st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=5))])
    )
    rows = draw(st.integers(2, 15))
    columns = {}
    for name, kind in zip(draw(st.permutations(NAMES)), kinds, strict=False):
        first, cells = KINDS[kind]
        gaps = cells if kind == "amount" else cells | st.none()
        columns[name] = [first, *draw(st.lists(gaps, min_size=rows, max_size=rows))]
    return columns


@st.composite
def files(draw, columns):
    group, mark = draw(st.sampled_from(NUMBER_STYLES))
    negative = draw(st.sampled_from(["-{}", "({})", "−{}", "{}-"]))
    dress = draw(st.sampled_from(["{}", "${}", "{} €", "{}%"]))
    dates, marker = draw(st.sampled_from(DATE_STYLES)), draw(st.sampled_from(["", "NA", "?", "-", "#N/A"]))

    def spell(value, first):
        if value is None:
            return "" if isinstance(first, str) else marker
        if isinstance(value, int | float):
            digits = dress.format(f"{abs(value):,}".translate({ord(","): group, ord("."): mark}))
            return negative.format(digits) if value < 0 else digits
        return value.strftime(dates) if isinstance(value, date) else value

    rows = [
        list(columns),
        *zip(*([spell(v, cells[0]) for v in cells] for cells in columns.values()), strict=True),
    ]
    trailing = [""] * draw(st.integers(0, 2))
    writer = csv.writer(
        text := io.StringIO(),
        delimiter=draw(st.sampled_from(",;\t|")),
        lineterminator=draw(st.sampled_from(["\n", "\r\n", "\r"])),
        quoting=csv.QUOTE_ALL
        if "two\nlines" in str(rows).replace("\\n", "\n")
        else draw(st.sampled_from([0, 1])),
    )
    writer.writerows(draw(st.sampled_from([[], [["Sales report"]], [["Sales report"], []]])))
    writer.writerows([*row, *trailing] for row in rows)
    writer.writerows(draw(st.sampled_from([[], [[]], [[], ["Source: our books"]]])))
    return text.getvalue().encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))


@settings(max_examples=150, phases=["generate"])
@given(st.data())
def test_round_trip(data):
    columns = data.draw(tables())
    frame = read_table(data.draw(files(columns))).frame
    assert list(frame.columns) == list(columns)
    for name, cells in columns.items():
        expected = [pd.Timestamp(cell) if isinstance(cell, date) else cell for cell in cells]
        assert [None if pd.isna(cell) else cell for cell in frame[name]] == expected


SCRAPS = [
    *",,,;\t| \"'\n\n\n\r\\-.%(#é\0",
    "1",
    "0",
    "2024",
    "1.5",
    "a",
    "Total",
    "NA",
    "1/2/2024",
    "Source: x",
    "---",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(SCRAPS), max_size=40).map("".join), st.sampled_from([None, None, 0, 1, 2]))
def test_any_text_gives_a_table_or_a_message(text, header_row):
    with contextlib.suppress(InputError):
        frame = read_table(text.encode(), header_row=header_row).frame
        assert frame.size > 0
        assert frame.columns.is_unique
