"""Data that only resembles a total, a note, a header or an ID, and the option that keeps every row."""

import io

import numpy as np
import pandas as pd
import pytest

from perturb_core import InputError
from perturb_core.tables import blocks, read_table, unusable_columns

ORDINARY = {
    "the largest firm": "firm,sales\nShell,3\nBP,4\nTotal,9\n",
    "equal to the one row before": "firm,sales\nShell,5\nTotal,5\nBP,9\n",
    "row numbers that add up": "id,knee,age\n1,partial,60\n2,partial,70\n3,total,65\n",
    "a flag that adds up": "knee,smokes,age\nleft,0,60\nright,1,70\ntotal,1,65\n",
    "a label that comes again": "type,v\npartial,1\ntotal,1\npartial,3\ntotal,3\npartial,2\ntotal,8\n",
    "a blank label beside a flag": "name,paid\nAl,0\nBo,1\nCy,0\nDi,0\n,1\n",
    "Max of middling age": "name,age\nAl,30\nBo,50\nMax,40\n",
    "Max at the top": "name,score\nAl,3\nBo,5\nMax,5\n",
    "Max with a gap": "name,a,b\nAl,3,1\nBo,5,2\nMax,,7\n",
    "a rating at the mean": "rating,year\nGood,2019\nPoor,2021\nAverage,2020\n",
    "a name beside other labels": "name,sex,flag\nAl,f,1\nBo,m,1\nMin,f,1\nMax,m,1\n",
    "a first row that adds up": "shop,tills\nTotal Wine,2\nAldi,1\nLidl,1\n",
    "a title with a gap": "film,year,score\nAlien,1979,8.5\nHeat,1995,8.3\nTotal Recall,,7.5\n",
    "a title like a note": "film,year\nAlien,1979\nHeat,1995\nEnd of Watch,2012\n",
    "a list of titles": "film\nAlien\nHeat\nEnd of Watch\n",
    "a long name alone": "name,a,b\nAl Roe,1,2\nBo Poe,3,4\nMary Jane van der Berg,,\n",
    "codes in the first row": "code,zip\nA1,SW1\n12,1000\n13,2000\n14,3000\n",
    "an aside in the first row": "name,score\nAl,(absent)\nBo,3\nCy,5\nDi,2\n",
    "pandas' own names": "0,1,2\n5,15,25\n1,2,7\n31,12,3\n",
    "years over yearlike values": "country,2019,2020\nFR,2010,2200\nDE,1990,2044\nIT,1850,2016\n",
    "weeks": "store,1,2,3\nA,15,25,31\nB,32,41,11\nC,55,65,20\n",
    "wavelengths": "leaf,400,450,500\na,0.15,0.25,0.31\nb,0.32,0.41,0.11\nc,0.5,0.6,0.2\nd,0.1,0.1,0.4\n",
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_file_reads_as_in_pandas(name):
    ours, theirs = read_table(ORDINARY[name].encode()).frame, pd.read_csv(io.StringIO(ORDINARY[name]))
    assert ours.to_csv() == theirs.to_csv()


@pytest.mark.parametrize(
    "footer",
    ["Total,16,15", "Total,16,5", "Total,17,16", "Mean,5.33,5", "Min,3,2\nMax,9,7", "Count,3,3", ",16,15"],
)
def test_a_true_summary_is_left_out(footer):
    frame = read_table(f"firm,a,b\nBP,3,7\nEni,9,2\nOMV,4,6\n{footer}\n".encode()).frame
    assert frame.firm.cat.categories.tolist() == frame.firm.tolist() == ["BP", "Eni", "OMV"]


def test_a_total_below_firms_called_total_is_left_out():
    table = read_table(b"firm,n\nTotal Gas,2\nBP,30\nTotal Wine,5\nEni,9\nOMV,8\nTotal,54\n")
    assert table.frame.n.sum() == 54


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_is_far_down(encoding):
    text = "town,n\n" + "Bern,1\n" * 1_500_000 + "Zürich,2\n"
    assert read_table(text.encode(encoding)).frame.town.iloc[-1] == "Zürich"


def test_a_title_with_a_year_is_no_header():
    assert list(read_table(b"Report, 2020\nk,n\nx,1\ny,2\nz,5\n").frame) == ["k", "n"]


@pytest.mark.parametrize(
    "body",
    [
        "x,1,2\ny,3,5\nTotal,4,7",
        "x,1,2\ny,3,5\nSource: a survey",
        ",kg,cm\nx,1,2\ny,3,5",
        "x,1,2\n# pause\ny,3,5",
        "x,1,2\nk,a,b\ny,3,5",
        "x,1,2\n---,---,---\ny,3,5",
        "x,1,2\n,,\ny,3,5",
        "x,1,2\ny,3,5\n\nl,c,d\nz,6,7",
    ],
)
def test_keep_rows_overrules_every_dropped_row(body):
    data = f"k,a,b\n{body}\n\n\n".encode()
    assert len(read_table(data).frame) == 2
    assert len(read_table(data, keep_rows=True).frame) == body.count("\n") + 1


def test_keep_rows_is_checked():
    with pytest.raises(InputError, match="keep_rows"):
        read_table(b"a\n1\n", keep_rows="yes")


@pytest.mark.parametrize("rows", [12, 400])
def test_ids_go_by_name_and_quantities_stay(rows):
    random = np.random.default_rng(0)
    ids = ["id", "customer_no", "account number", "CUSTOMERID"]
    quantities = ["salary", "serial_interval", "number of visits", "amount paid"]
    frame = pd.DataFrame({name: random.permutation(10**5)[:rows] for name in ids + quantities})
    frame = frame.assign(dose=np.arange(rows), rank=random.permutation(rows) + 1)
    assert unusable_columns(frame) == dict.fromkeys(ids, "ID-like")


def test_repeated_sentences_are_free_text():
    reviews = [f"I would buy number {row % 150} again if it were cheaper" for row in range(400)]
    assert unusable_columns(pd.DataFrame({"review": reviews})) == {"review": "free text"}


def test_blocks_of_different_widths_and_labels_join_up(monkeypatch, tmp_path):
    monkeypatch.setattr(blocks, "_BLOCK", 1)
    rows = np.arange(12_000)
    frame = pd.DataFrame(
        {
            "label": [f"L{row // 1000}" for row in rows],
            "growing": rows**3,
            "flag": rows % 2,
            "gappy": pd.array(np.where(rows == 11_000, None, rows % 7), "Int64"),
            "share": np.where(rows < 9000, rows % 50, 0.25),
            "said": ['a "b", c', "d"] * 6000,
        }
    )
    frame.to_csv(tmp_path / "long.csv", index=False, float_format="%g")
    read = read_table(tmp_path / "long.csv").frame
    assert read.astype({"gappy": "Int64"}).to_csv() == frame.to_csv()
    read.loc[0, "flag"] = 5
    assert read.flag[0] == 5
