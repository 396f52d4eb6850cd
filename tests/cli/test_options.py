"""The options stand for the pages' settings, and the help tells the truth about them."""

import re
import subprocess
import sys

import pytest

from perturb_core import Coefficient, Noise, Schedule, Search
from perturb_core.cli.parser import make_parser
from perturb_core.cli.settings import network_settings, read_dataset, robustness_settings, stability_settings
from perturb_core.drift import MEASURES, NOISE_KINDS, SCALES, TASKS, ColumnNoise
from perturb_core.drift.verdict import DEFAULT_LIMIT
from perturb_core.network import Binning, Resampling, binning, resampling
from perturb_core.network.search import ALGORITHMS, SCORE_UNITS
from perturb_core.report.network import NetworkSettings
from perturb_core.report.robustness import RobustnessSettings
from perturb_core.report.robustness_models import MODEL_TITLES, OWN
from perturb_core.report.stability import StabilitySettings
from perturb_core.tables import KINDS, ReadOptions, Roles
from tests.browser.driver import ROOT


def parse(line):
    return make_parser().parse_args(line.split())


def learn(options=""):
    parsed = parse(f"learn shop.csv --stability {options}")
    return network_settings(parsed), stability_settings(parsed, network_settings(parsed))


def robustness(options=""):
    return robustness_settings(parse(f"test shop.csv {options}"))


@pytest.fixture
def help_of(perturb, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    return lambda command: re.sub(r"\n {10,}", " ", perturb(f"{command} --help").out)


def shown_defaults(help):
    return " ".join(map(" ".join, re.findall(r"^  (--\S+) .*\(default: (\S+)\)$", help, re.MULTILINE)))


def test_the_defaults_are_the_pages(help_of):
    assert learn() == learn(shown_defaults(help_of("learn"))) == (NetworkSettings(), StabilitySettings())
    assert robustness() == RobustnessSettings()
    assert robustness(shown_defaults(help_of("test"))) == RobustnessSettings(limit=DEFAULT_LIMIT)
    assert stability_settings(parse("learn shop.csv"), NetworkSettings()) is None


def test_the_help_lists_every_choice(help_of):
    for command, choices in {
        "learn": [*ALGORITHMS, *SCORE_UNITS, *binning.METHODS, *binning.MISSING, *resampling.METHODS, *KINDS],
        "test": [*MODEL_TITLES.keys() - {OWN}, *MEASURES, *SCALES, *TASKS, *NOISE_KINDS],
    }.items():
        assert set(choices) - set(re.findall(r"[\w-]+", help_of(command))) == set()


def test_the_help_loads_no_slow_library():
    command = [sys.executable, "-X", "importtime", "-m", "perturb_core.cli", "learn", "--help"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"pandas", "scipy", "sklearn", "numba", "plotly", "streamlit"}


def test_every_option_of_learn_reaches_its_setting():
    network, stability = learn(
        "--algorithm order --score bic --require a b --forbid c d --forbid d c --max-parents 2 "
        "--tier a --tier b c "
        "--bins 3 --binning width --gaps drop --sigma 0.7 --decay 0.5 --final-sigma 0.1 --iterations 9 "
        "--coefficient 2 --coefficient-sd 0 --coefficient-bounds 1 3 --no-refine --seed 4 --replicates 7 "
        "--resampling jackknife --leave-out 0.2 --replicate-sigma 0.3 --replicate-coefficient-sd 0.5"
    )
    search = Search("order", "bic", [("a", "b")], [("c", "d"), ("d", "c")], 2, [["a"], ["b", "c"]])
    bins = Binning(3, "width", "drop")
    assert network == NetworkSettings(
        search, bins, Schedule(9, 0.7, 0.5, 0.1), Coefficient(2, 0, 1, 3), False, 4
    )
    copies = Resampling("jackknife", 0.3, 0.2)
    assert stability == StabilitySettings(search, bins, copies, 7, Coefficient(2, 0.5, 0.5, 3.5), 4)


def test_every_option_of_test_reaches_its_setting():
    columns = {"a": ColumnNoise(frozen=True), "b": ColumnNoise(2, -1, 5, kind="whole")}
    assert robustness(
        "--model forest --task regression --test-size 0.2 --split-seed 1 --sigma 0 --scale percent "
        "--correlated --category-rate 0.1 --freeze a --noise-size b 2 --noise-bounds b -1 5 "
        "--noise-kind b whole --repeats 3 --seed 5 --sweep-sigma 0.3 --decay 1 --final-sigma 0 --levels 4 "
        "--measure rms --limit 7 --tolerance 2 --cutoff -3"
    ) == RobustnessSettings(
        "forest",
        "regression",
        Noise(0, "percent", columns, 0.1, True),
        Schedule(4, 0.3, 1, 0),
        repeats=3,
        seed=5,
        measure="rms",
        limit=7,
        tolerance=2,
        cutoff=-3,
        test_size=0.2,
        split_seed=1,
    )


def test_reading_options_and_roles_reach_the_dataset(perturb):
    dataset = read_dataset(
        parse(
            "test shop.csv --encoding cp1252 --separator , --decimal . --header-row 1 --missing west "
            "--month-first --kind price category --target spend --weight visits --counts --ignore member "
            "--include price"
        )
    )
    assert dataset.table.options == ReadOptions(
        "cp1252", ",", ".", 1, ("west",), {"price": "category"}, None, False
    )
    assert dataset.roles == Roles("spend", "visits", True, ("member",), ("price",))
