"""An installed copy, away from the clone, opens the themed dashboard."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.browser.driver import ROOT, Server

SOURCES = ["app.py", "pages", "perturb_core", ".streamlit", "pyproject.toml", "requirements.txt", "README.md"]


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The scripts and site-packages of an environment in which pip built the wheel from a git URL."""
    repository, home = tmp_path_factory.mktemp("repository"), tmp_path_factory.mktemp("environment")
    for name in [*SOURCES, ".gitignore"]:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, repository / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Sources"]):
        run(*git, *step, cwd=repository)
    venv.create(home)
    scripts, site = (
        Path(sysconfig.get_path(part, "venv", {"base": home})) for part in ("scripts", "purelib")
    )
    # The dependencies are borrowed from this environment, so that nothing is downloaded.
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--ignore-installed"]
    python = scripts / Path(sys.executable).name
    run(python, "-m", "pip", "install", *offline, f"git+{repository.as_uri()}", cwd=home)
    return scripts, site


def test_the_package_is_the_only_top_level_name(installed):
    names = {path.name for path in installed[1].iterdir() if path.suffix not in (".pth", ".dist-info")}
    assert names == {"perturb_core"}


def test_the_command_opens_the_themed_dashboard_from_any_folder(installed, browser, new_tab, tmp_path):
    # A folder of the user's may well have an `app` and `pages` of its own.
    (tmp_path / "app.py").write_text("raise SystemExit")
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages" / "__init__.py").write_text("raise SystemExit")
    with Server([installed[0] / "perturb"], cwd=tmp_path) as server:
        tab = new_tab(server, theme="dark").open("/network", jobs=False)
        assert tab.chart("weight-factor")
        background = tab.page.get_by_test_id("stApp").evaluate("app => getComputedStyle(app).backgroundColor")
        assert background == "rgb(17, 22, 29)"
        tab.go("Report", jobs=False).assert_clean()
