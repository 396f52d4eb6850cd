"""Each feature through Python, the command and the page: python -m benchmarks.interfaces [MEGABYTES ...].

Python is warm. A command is a new process that also reads the file. A page is timed from the click to its
finished result, which includes half a second in which the driver makes sure that nothing more comes.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.learning import print_header, print_row, timed
from benchmarks.pages import write_table
from perturb_core import read_table
from perturb_core.report.network import NetworkSettings, run_network
from perturb_core.report.robustness import RobustnessSettings, run_robustness
from perturb_core.report.stability import StabilitySettings, run_stability
from perturb_core.tables import Dataset, Roles
from tests.browser.driver import Server, Tab, chromium


def through_python(path: Path) -> dict[str, float]:
    seconds, table = timed(lambda: read_table(path), 1)
    dataset = Dataset(path.name, table, Roles(target="y"))
    jobs = {
        "Robustness": lambda: run_robustness(dataset, RobustnessSettings()),
        "Network": lambda: run_network(dataset, NetworkSettings()),
        "Stability": lambda: run_stability(dataset, StabilitySettings()),
    }
    return {"Data": seconds} | {name: timed(job, 1)[0] for name, job in jobs.items()}


def through_commands(path: Path) -> dict[str, float]:
    saved, report = path.with_suffix(".json"), path.with_suffix(".html")
    commands = {
        "Robustness": ["test", path, "--target", "y", "--save", saved],
        "Network": ["learn", path],
        "Stability": ["learn", path, "--stability"],
        "Report": ["replay", saved, "--report", report],
    }
    run = partial(subprocess.run, check=True, capture_output=True)
    return {
        name: timed(partial(run, [sys.executable, "-m", "perturb_core.cli", *arguments]), 1)[0]
        for name, arguments in commands.items()
    }


def through_pages(browser: Browser, server: Server, path: Path) -> dict[str, float]:
    tab = Tab(browser, server).open("/network").go("Data")

    def visit(title: str) -> None:
        # A large table waits for the button.
        waiting = tab.go(title).page.locator('[class*="st-key-run-"] [kind="primary"]')
        if waiting.count():
            waiting.first.click()
            tab.idle()

    seconds = {"Data": timed(lambda: tab.upload(path), 1)[0]}
    for title in ("Robustness", "Network", "Stability", "Report"):
        seconds[title] = timed(partial(visit, title), 1)[0]
    tab.assert_clean()
    tab.context.close()
    return seconds


def main(sizes: list[float]) -> None:
    print_header("Feature", "Table", "Python", "Command", "Page")
    with tempfile.TemporaryDirectory() as folder, chromium() as browser, Server() as server:
        through_python(write_table(Path(folder, "warm.csv"), 0.05))
        for size in sizes:
            path = write_table(Path(folder, "table.csv"), size, seed=1)
            times = through_python(path), through_commands(path), through_pages(browser, server, path)
            for name in times[-1]:
                print_row(
                    name, f"{size:g} MB", *(f"{each[name]:.2f} s" if name in each else "" for each in times)
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", type=float, nargs="*", default=[0.3, 50])
    main(parser.parse_args().megabytes)
