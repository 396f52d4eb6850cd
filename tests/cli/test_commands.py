import os
import subprocess
import sys
from pathlib import Path

import joblib
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split

from perturb_core import Schedule, Search, arc_confidence, data_perturbation, perturbation_test, read_table
from perturb_core.drift import make_model
from tests.browser.driver import ROOT
from tests.shop import shop

TEST = "test shop.csv --target spend"


@pytest.mark.parametrize(
    ("options", "verdict", "status"),
    [("", "pass", 0), ("--sigma 0.5", "fail", 1), ("--repeats 1", "inconclusive", 3)],
)
def test_the_verdict_sets_the_exit_status(perturb, options, verdict, status):
    done = perturb(f"{TEST} {options}")
    assert (done.status, done.out.partition(":")[0].lower()) == (status, verdict)
    done = perturb(f"{TEST} {options} --json")
    assert (done.status, done.json["verdict"], done.err) == (status, verdict, "")


def test_test_gives_the_figures_of_python(perturb):
    X = read_table("shop.csv").frame
    X_train, X_test, y_train, y_test = train_test_split(X, X.pop("spend"), test_size=0.3, random_state=42)
    test = perturbation_test(make_model("linear", "regression").fit(X_train, y_train), X_test, y_test)
    first = perturb(f"{TEST} --json").json["summary"][0]
    for measure in ("sigma", "mse", "relative_move", "percentage_change"):
        assert first[measure] == pytest.approx(test.summary[measure][0])


def test_learn_gives_the_figures_of_python(perturb):
    frame, search = read_table("shop.csv").frame, Search(score="bic", forbidden=[("member", "visits")])
    run = data_perturbation(frame, search, schedule=Schedule(6, 0.8), seed=2)
    options = "--score bic --forbid member visits --iterations 6 --sigma 0.8 --seed 2 --replicates 10"
    found = perturb(f"learn shop.csv {options} --json").json
    assert found["score"] == run.network.score
    assert {(arc["parent"], arc["child"]) for arc in found["arcs"]} == set(run.network.arcs)
    assert [step["score"] for step in found["steps"]] == list(run.history.score)
    confidence = arc_confidence(frame, search, replicates=10, seed=2).table
    relationships = found["stability"]["findings"]["relationships"]
    assert [one["presence"] for one in relationships] == list(confidence.presence)


@pytest.mark.parametrize(
    "command",
    [
        TEST,
        "test shop.csv --target member --model tree --no-sweep --no-diagnosis --freeze price",
        "learn shop.csv --stability --weight price --kind visits category --export shop.bif",
        "learn shop.csv --algorithm naive --target member --no-refine",
    ],
)
def test_a_saved_run_replays(perturb, command):
    assert perturb(f"{command} --save run.json --report first.html").status in (0, 1, 3)
    done = perturb("replay run.json --json --save again.json --report again.html")
    assert (done.status, done.json["matches"]) == (0, True)
    assert Path("again.json").read_bytes() == Path("run.json").read_bytes()
    assert Path("again.html").read_bytes() == Path("first.html").read_bytes()


def test_replay_tells_an_edited_run_from_changed_data(perturb):
    perturb(f"{TEST} --save run.json")
    Path("edited.json").write_bytes(Path("run.json").read_bytes().replace(b'"pass"', b'"fail"'))
    done = perturb("replay edited.json")
    assert done.status == 1
    assert "robustness.verdict: saved 'fail', now 'pass'" in done.out
    Path("shop.csv").rename("moved.csv")
    shop(seed=1).to_csv("shop.csv", index=False)
    done = perturb("replay run.json")
    assert (done.status, "data has changed" in done.err) == (2, True)
    assert perturb("replay run.json --data moved.csv").status == 0
    assert perturb("replay run.json --data moved.csv --save moved.csv").status == 2


def test_a_model_file_is_tested_but_never_loaded_by_a_saved_run(perturb):
    frame = shop()
    joblib.dump(LinearRegression().fit(frame[["visits", "price"]], frame.spend), "model.joblib")
    done = perturb("test shop.csv --model model.joblib --save run.json --json")
    assert (done.status, done.json["rows"]) == (0, len(frame))
    assert b"model.joblib" not in Path("run.json").read_bytes()
    assert "--model" in perturb("replay run.json").err
    assert perturb("replay run.json --model model.joblib").status == 0


def test_rows_can_be_scored_elsewhere(perturb):
    assert perturb(f"{TEST} --rows-to-score rows.csv").status == 0
    rows = pd.read_csv("rows.csv")
    pd.DataFrame({"row_key": rows.row_key, "score": rows.price}).to_csv("scores.csv", index=False)
    done = perturb(f"{TEST} --predictions scores.csv --save run.json --json")
    assert done.json["summary"][0]["relative_move"] == pytest.approx(0.01, rel=0.1)
    assert perturb("replay run.json --predictions scores.csv").status == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("learn gone.csv", "cannot be opened"),
        ("learn shop.csv --final-sigma 3", "above the starting σ"),
        ("learn shop.csv --coefficient-bounds 2 1", "wrong way round"),
        ("learn shop.csv --algorithm best", "must be one of"),
        ("learn shop.csv --algorithm naive", "needs a target"),
        ("learn shop.csv --require price cost", "cost"),
        ("learn shop.csv --counts", "--weight"),
        ("learn shop.csv --sigma nan", "σ must be"),
        ("learn shop.csv --bins many", "invalid int"),
        ("learn shop.csv --export shop.png", "format"),
        ("learn shop.csv --export shop.csv", "already reads or writes"),
        ("learn shop.csv --save out --report out", "already reads or writes"),
        ("learn shop.csv --save nowhere/run.json", "folder that exists"),
        ("learn shop.csv --report .", "folder that exists"),
        ("test shop.csv", "--target"),
        ("test shop.csv --target cost", "no column “cost”"),
        (f"{TEST} --model boost", "boosting"),
        (f"{TEST} --model shop.csv", "not a joblib file"),
        (f"{TEST} --freeze cost", "cost"),
        (f"{TEST} --noise-size price big", "must be numbers"),
        (f"{TEST} --no-sweep --levels 3", "switched off"),
        (f"{TEST} --include-rows", "--report"),
        (f"--model shop.csv {TEST}", "command first"),
        ("--model gone.joblib", "no model file"),
        ("replay shop.csv", "not a saved run"),
        ("replay gone.json", "cannot be opened"),
    ],
)
def test_bad_input_is_explained_on_standard_error_and_costs_no_file(perturb, line, cause):
    before = Path("shop.csv").read_bytes()
    done = perturb(line)
    assert (done.status, done.out) == (2, "")
    assert cause in done.err
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"shop.csv": before}


def test_raw_rows_are_in_the_report_only_on_request(perturb):
    prices = [f">{price}<" for price in shop().price if len(str(price)) == 6]
    for option, expected in ("", False), ("--include-rows", True):
        perturb(f"{TEST} --report report.html {option}")
        html = Path("report.html").read_text("utf-8")
        assert any(price in html for price in prices) == expected


def test_a_name_cannot_steer_the_terminal(perturb):
    shop(names=["vis\x1b[2Jits", "price", "re\x9bgion", "member", "spend"]).to_csv("odd.csv", index=False)
    for line in "learn odd.csv", "test odd.csv --target spend", "test odd.csv --target none":
        done = perturb(line)
        assert r"vis\x1b[2Jits" in done.out + done.err
        assert not {"\x1b", "\x9b"} & set(done.out + done.err)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals of this kind.")
def test_a_terminal_gets_a_progress_bar_and_a_narrow_code_page_is_no_error(perturb):
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    env = {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "ascii"}
    command = [sys.executable, "-m", "perturb_core.cli", *TEST.split()]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, env=env)
    assert (done.returncode, done.stdout[:5]) == (0, b"Pass:")
    assert b"% |" in os.read(ours, 4096)
    for end in ours, theirs:
        os.close(end)
