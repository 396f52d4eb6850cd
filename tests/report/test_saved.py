import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perturb_core import InputError
from perturb_core.report.document import report_html
from perturb_core.report.record import FORMAT, record_run
from perturb_core.report.replay import replay_run, run_part
from perturb_core.report.robustness import RobustnessSettings
from perturb_core.report.saved import as_plain, load_run, run_from_json, run_to_json, save_run
from perturb_core.tables import Origin, load_example
from tests.report.documents import leaves, lost

FIXTURES = Path(__file__).parent / "fixtures"
FORMAT_1 = FIXTURES / "format-1.json"


def edited(place, value, content=None):
    document = parent = json.loads(content or FORMAT_1.read_bytes())
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    return json.dumps(document).encode()


@pytest.fixture(scope="module")
def fresh():
    """The fixture's table and settings, with what this version finds."""
    return replay_run(load_run(FORMAT_1)).recomputed


def test_a_format_1_file_opens_whole():
    record = run_from_json(FORMAT_1.read_bytes())
    assert lost(json.loads(FORMAT_1.read_bytes()), as_plain(record)) == {}
    assert list(record.parts) == ["robustness", "network", "stability"]
    assert record.robustness.settings.noise.columns["price"].size == 2
    assert record.network.settings.search.forbidden == (("spend", "price"),)
    assert record.data.digest in report_html(record)


def test_a_format_1_file_finds_its_table_and_reaches_its_verdict(fresh):
    saved = load_run(FORMAT_1)
    assert (fresh.data.roles, fresh.data.reading) == (saved.data.roles, saved.data.reading)
    assert fresh.robustness.findings.verdict == saved.robustness.findings.verdict
    assert fresh.network.findings.nodes == saved.network.findings.nodes


def test_a_run_moves_with_its_table_and_replays(fresh, tmp_path, monkeypatch):
    (tmp_path / "here" / "runs").mkdir(parents=True)
    table = shutil.copy(FIXTURES / "shop.csv", tmp_path / "here")
    run = replace(fresh, data=replace(fresh.data, origin=Origin("path", str(table))))
    save_run(run, tmp_path / "here" / "runs" / "run.json")
    (tmp_path / "here").rename(tmp_path / "there")
    monkeypatch.chdir(tmp_path)
    assert str(tmp_path) not in Path("there/runs/run.json").read_text("utf-8")
    loaded = load_run("there/runs/run.json")
    assert loaded.parts == run.parts
    assert replay_run(loaded).verdict == "match"


def test_an_examples_run_needs_no_file():
    dataset = load_example("textbook")
    part = run_part("robustness", dataset, RobustnessSettings(), diagnose=False)
    assert replay_run(run_from_json(run_to_json(record_run(dataset, robustness=part)))).verdict == "match"


def test_a_mismatch_names_the_figure_and_other_versions(fresh):
    content = edited(("network", "findings", "score"), 1.5, run_to_json(fresh))
    result = replay_run(run_from_json(content))
    assert result.verdict == "mismatch"
    assert [one.place for one in result.differences] == ["network.score"]
    assert "version numbers are the same" in result.sentences[-1]
    older = replay_run(run_from_json(edited(("versions", "numpy"), "1.0", content)))
    assert "other versions (numpy 1.0 → " in older.sentences[-1]


def test_the_last_digits_may_differ(fresh):
    content = edited(
        ("network", "findings", "score"), fresh.network.findings.score + 1e-9, run_to_json(fresh)
    )
    assert replay_run(run_from_json(content)).verdict == "match"


def test_a_stopped_job_cannot_be_confirmed(fresh):
    result = replay_run(replace(fresh, network=replace(fresh.network, stopped=True)))
    assert result.verdict == "inconclusive"
    assert "network job was stopped" in result.sentences[0]


def test_other_or_absent_data_is_refused(fresh, tmp_path):
    with pytest.raises(InputError, match="data has changed"):
        replay_run(fresh, (FIXTURES / "shop.csv").read_bytes().replace(b"north", b"south", 1))
    for origin in Origin("upload", "shop.csv"), Origin("path", str(tmp_path / "gone.csv")):
        with pytest.raises(InputError, match="with --data"):
            replay_run(replace(fresh, data=replace(fresh.data, origin=origin)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not complete JSON"),
        (b"\xff\xd8\xff", "not complete JSON"),
        (b"[" * 100_000, "not complete JSON"),
        (FORMAT_1.read_bytes()[:-200], "not complete JSON"),
        (b"[1]", "no format number"),
        (b'{"format": 1}', "versions: Field required"),
        (edited(("format",), FORMAT + 1), "newer .* Upgrade"),
        (edited(("network", "settings", "schedule", "sigam"), 1), "schedule.sigam"),
        (edited(("network", "settings", "schedule", "sigma"), -1), "σ must be"),
        (edited(("robustness", "findings", "levels"), []), "do not fit together"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_or_newer_file_gets_a_clear_message(content, cause):
    with pytest.raises(InputError, match=cause):
        run_from_json(content)


@given(
    place=st.sampled_from(list(leaves(json.loads(FORMAT_1.read_bytes())))),
    depth=st.integers(1, 7),
    value=st.sampled_from([None, -1, 0, 1e308, "x", "NaN", [], {}, [[]], True]),
)
def test_whatever_is_damaged_the_file_is_refused_or_can_be_shown(place, depth, value):
    try:
        record = run_from_json(edited(place[:depth], value))
    except InputError as error:
        assert "damaged" in str(error) or "newer" in str(error)
    else:
        assert "</html>" in report_html(record)
