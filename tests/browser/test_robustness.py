import io

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from perturb_core import Noise
from perturb_core.report.robustness import RobustnessSettings, run_robustness
from perturb_core.tables import DEFAULT_EXAMPLE, load_example
from tests.browser.driver import Server

HOSTILE = "![x](http://127.0.0.1:9/x.png) <b>b</b>"


@pytest.fixture(scope="module")
def sales():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"price": rng.normal(9, 2, 200), HOSTILE: rng.normal(size=200)}).round(4)
    return table.assign(target=(table["price"] + 5 * table[HOSTILE] + rng.normal(size=200)).round(4))


def enter(tab, label, value):
    box = tab.page.get_by_role("spinbutton", name=label)
    box.fill(str(value))
    box.press("Enter")
    tab.idle()


def test_the_page_gives_the_answer_of_python_and_follows_its_controls(tab):
    def expected(**settings):
        return run_robustness(
            load_example(DEFAULT_EXAMPLE), RobustnessSettings(**settings), diagnose=False
        ).findings

    tab.open("/robustness")
    tab.sees(expected().sentence)
    tab.sees("trained here")
    assert {"95% interval", "Measured", "Formula"} <= {trace["name"] for trace in tab.chart("drift-sweep")}

    tab.slide("Noise σ", 2)
    findings = expected(noise=Noise(0.012))
    tab.sees(findings.sentence)
    assert tab.chart("drift-histogram")[0]["y"] == pytest.approx(findings.levels[0].drift.histogram.shares)

    enter(tab, "Limit (%)", 0.1)
    tab.sees("The predictions do not hold")
    tab.choose("Model", "Decision tree").go("Data").go("Robustness")
    tab.sees(expected(model="tree", noise=Noise(0.012), limit=0.001).sentence)

    tab.click("Sweep").slide("Levels", -4)
    assert len(tab.chart("drift-sweep")[1]["x"]) == 5
    tab.slide("Sweep start σ", -128)
    tab.sees("above the starting σ")


def test_each_tab_answers_and_names_stay_text(tab, sales):
    tab.open().upload(sales.to_csv(index=False)).go("Robustness")
    assert len(tab.chart("before-and-after")[1]["x"]) == 600

    tab.click("Where it breaks")
    tab.sees(f"most sensitive to “{HOSTILE}”")
    assert len(tab.chart("features")[0]["x"]) == 2
    worst = pd.read_csv(io.BytesIO(tab.download(tab.page.locator(".st-key-download-worst-rows button"))))
    assert list(worst["version"][:2]) == ["before", "after"]

    tab.click("Compare models")
    assert [trace["name"] for trace in tab.chart("comparison")] == [
        "Linear regression",
        "Decision tree",
        "Gradient boosting",
    ]
    tab.click("All measures").sees("Wasserstein")
    tab.click("Training drift")
    assert sum(tab.chart("training-drift")[0]["y"]) > 0.95
    tab.choose("Model", "Nearest neighbours").sees("takes no row weights")
    assert not [url for url in tab.requests if "x.png" in url]


def test_a_frozen_column_stays_frozen_when_its_editor_is_closed(tab, sales):
    tab.open().upload(sales.to_csv(index=False)).go("Robustness").click("Noise by column")
    editor = tab.page.get_by_test_id("stDataFrame").first
    editor.scroll_into_view_if_needed()
    box = editor.bounding_box()
    tab.page.mouse.click(box["x"] + 60, box["y"] + 50)
    for key in ("ArrowRight", "Space"):
        tab.page.wait_for_timeout(300)
        tab.page.keyboard.press(key)
    tab.sees("except where set by column")
    tab.go("Data").go("Robustness").click("Noise by column")
    changes = pd.read_csv(io.BytesIO(tab.download("Download CSV")))
    assert list(changes["cells_changed"]) == [600, 0]


def test_rows_are_scored_elsewhere_and_matched_by_key(tab, sales):
    tab.open().upload(sales.to_csv(index=False)).go("Robustness").choose(
        "Model", "Your own, scored elsewhere"
    )
    rows = pd.read_csv(io.BytesIO(tab.download("rows to score"))).sample(frac=1, random_state=0)
    assert len(rows) == 200 * 11

    tab.upload(rows[["row_key"]].assign(score=rows["price"]).to_csv(index=False))
    tab.sees("The predictions hold")
    tab.upload(rows[["row_key"]].assign(score=np.sin(99 * rows["price"])).to_csv(index=False))
    tab.sees("The predictions do not hold")
    tab.click("Where it breaks").sees("The rows that move most")
    tab.slide("Noise σ", 1).sees("None of these keys")


def test_a_model_file_named_at_launch_is_tested(new_tab, tmp_path):
    frame = load_example(DEFAULT_EXAMPLE).frame
    joblib.dump(
        LinearRegression().fit(frame[["seats", "weekly_hours"]], frame["annual_spend"]), tmp_path / "m.joblib"
    )
    with Server(env={"PERTURB_MODEL": str(tmp_path / "m.joblib")}) as server:
        tab = new_tab(server).open("/robustness")
        tab.sees("Your own model (LinearRegression), tested on all 4,000 rows")
        tab.sees("The predictions hold")
        tab.click("1 note on this test").sees("its accuracy here flatters it")
        tab.click("Compare models")
        assert tab.chart("comparison")[0]["name"] == "Your own model"
        tab.click("Training drift").sees("cannot be refitted")
        tab.choose("Model", "Your own, scored elsewhere").sees("44,000+ rows to score")
        tab.assert_clean()


def test_the_textbook_s_published_draw_is_marked_among_many(tab):
    tab.open().choose("Or try an example", "Textbook regression").go("Robustness")
    tab.sees("an MSE of 1.53 and a change of 1.83%")
    assert tab.chart("published-mse")[1]["x"] == pytest.approx([1.5338425690313238] * 2)
